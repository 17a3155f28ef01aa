"""What a step means beyond its own rule, where a student would not see it unaided."""

from tapewalk.engine.backward import Flow
from tapewalk.explain import naming, sentences
from tapewalk.explain.named_nodes import NamedNodes
from tapewalk.explain.noise import is_level
from tapewalk.runs.run import RuleUse


def on_value(named: NamedNodes, node: int) -> str | None:
    origin = named.run.origins[node]
    if not origin.rule:
        return None
    return sentences.inside_grad(origin.rule.op, _gradient(named, origin.rule), origin.is_gradient)


def on_flow(named: NamedNodes, flow: Flow) -> str | None:
    edge, said = flow.edge, []
    if edge.op.name == "softmax" and is_level(flow.gradient, edge.params.get("axis")):
        said.append(sentences.SUMS_TO_ONE)
    if rule := named.run.origins[edge.node].rule:
        said.append(sentences.through_grad(rule.op, _gradient(named, rule)))
    is_an_input = named.records[edge.target].op is None
    is_last = is_an_input and flow.total is named.run.node_gradients.get(edge.target)
    if is_last and named.seed_is_ones:
        said.append(_higher_derivative(named, edge.target))
    return " ".join(said).strip() or None


def _gradient(named: NamedNodes, rule: RuleUse) -> str:
    target = naming.ELIDED if rule.target is None else named.names[rule.target]
    return naming.local(_function(named, rule), target).text[0]


def _function(named: NamedNodes, rule: RuleUse) -> naming.Name:
    return (
        naming.named(rule.output_name or "f") if rule.output is None else named.names[rule.output]
    )


def _higher_derivative(named: NamedNodes, input: int) -> str:
    """If the output is itself a gradient, an input's gradient is one order higher."""
    node, by, function = named.run.output_node, [input], None
    order = 1 + named.run.origins[node or 0].derivative
    while node is not None and (origin := named.run.origins[node]).is_gradient and origin.rule:
        if origin.rule.target is None or len(by) == order:
            return ""
        function = _function(named, origin.rule)
        node, by = origin.rule.output, [origin.rule.target, *by]
    if function is None or len(by) != order:
        return ""
    has_arrays = any(named.values[id].shape for id in (node, *by[:-1]) if id is not None)
    names = [named.names[id].plain.text[3] for id in by]
    return sentences.higher_derivative(function.plain.text[3], names, has_arrays)
