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
    if rule.output is None or rule.target is None:
        return "that was asked for"
    return naming.local(cast.names[rule.output], cast.names[rule.target]).text[0]


def _higher_derivative(cast: Cast, input: int) -> str:
    """If the output is itself a gradient, an input's gradient is one order higher."""
    function, by = cast.run.output_node or 0, [input]
    while (origin := cast.run.origins[function]).is_gradient and (rule := origin.rule):
        if rule.output is None or rule.target is None or rule.output >= function:
            return ""
        function, by = rule.output, [rule.target, *by]
    if len(by) == 1:
        return ""
    names = [cast.names[node].plain.text[3] for node in (function, *by)]
    has_arrays = any(cast.values[node].shape for node in (function, *by[:-1]))
    return sentences.higher_derivative(names[0], names[1:], has_arrays)
