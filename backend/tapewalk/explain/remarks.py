"""What a step means beyond its own rule, where a student would not see it unaided."""

from tapewalk.engine.backward import Flow
from tapewalk.explain import naming, sentences
from tapewalk.explain.cast import Cast
from tapewalk.explain.noise import is_level
from tapewalk.runs.run import RuleUse


def on_value(cast: Cast, node: int) -> str | None:
    origin = cast.run.origins[node]
    if not origin.rule:
        return None
    return sentences.inside_grad(origin.rule.op, _gradient(cast, origin.rule), origin.is_gradient)


def on_flow(cast: Cast, flow: Flow) -> str | None:
    edge, said = flow.edge, []
    if edge.op.name == "softmax" and is_level(flow.gradient, edge.params.get("axis")):
        said.append(sentences.SUMS_TO_ONE)
    if rule := cast.run.origins[edge.node].rule:
        said.append(sentences.through_grad(rule.op, _gradient(cast, rule)))
    is_an_input = cast.records[edge.target].op is None
    if is_an_input and flow.total is cast.run.node_gradients.get(edge.target) and cast.seed_is_ones:
        said.append(_higher_derivative(cast, edge.target))
    return " ".join(said).strip() or None


def _gradient(cast: Cast, rule: RuleUse) -> str:
    target = naming.ELIDED if rule.target is None else cast.names[rule.target]
    return naming.local(_function(cast, rule), target).text[0]


def _function(cast: Cast, rule: RuleUse) -> naming.Name:
    return naming.named(rule.output_name or "f") if rule.output is None else cast.names[rule.output]


def _higher_derivative(cast: Cast, input: int) -> str:
    """If the output is itself a gradient, an input's gradient is one order higher."""
    node, by, function = cast.run.output_node, [input], None
    order = 1 + cast.run.origins[node or 0].derivative
    while node is not None and (origin := cast.run.origins[node]).is_gradient and origin.rule:
        if origin.rule.target is None or len(by) == order:
            return ""
        function = _function(cast, origin.rule)
        node, by = origin.rule.output, [origin.rule.target, *by]
    if function is None or len(by) != order:
        return ""
    has_arrays = any(cast.values[id].shape for id in (node, *by[:-1]) if id is not None)
    names = [cast.names[id].plain.text[3] for id in by]
    return sentences.higher_derivative(function.plain.text[3], names, has_arrays)
