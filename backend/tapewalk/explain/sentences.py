"""What a step does, in one sentence that holds no numbers."""

from collections.abc import Sequence

from tapewalk.engine.backward import Edge
from tapewalk.engine.op import Op
from tapewalk.engine.tape import Record

_HOW_TANGENTS_MOVE = {
    "linear": "it is linear, so a tangent goes through it just as a value does",
    "product": "by the product rule, each factor moves in turn while the rest stand still",
}


def computed(equation: str, record: Record, mode: str) -> str:
    if mode == "evaluate":
        return f"{equation} is computed."
    if mode == "forward":
        return f"{equation} is computed. No moving input reaches it, so its tangent is 0."
    if not record.requires_grad:
        return f"{equation} is computed. No gradient will pass through it."
    if mode == "effects":
        return f"{equation} is an effect: a handler computes it, resumes the program, and waits."
    return f"{equation} is computed, and written on the tape for the way back."


def recomputed(equation: str) -> str:
    return f"{equation} is computed again, since its checkpoint kept only the arguments."


def moved(equation: str, op: Op, sources: Sequence[str], has_arrays: bool) -> str:
    if len(sources) > 2:
        source = f"those of its {len(sources)} moving inputs"
    else:
        source = f"{'those' if sources[1:] else 'that'} of {' and '.join(sources)}"
    if op.family == "custom":
        how = "it follows the rule that the program gave"
    elif op.rule and op.rule.kind == "general" and has_arrays:
        how = "every element that moves adds its own effect, by its local derivative"
    else:
        usual = "each is scaled by its local derivative, and they add"
        usual = usual if sources[1:] else "it is scaled by the local derivative"
        how = _HOW_TANGENTS_MOVE.get(op.rule.kind if op.rule else "", usual)
    return f"{equation} gets its tangent from {source}: {how}."


def seeded(output: str, is_scalar: bool, is_ones: bool) -> str:
    if not is_ones:
        return (
            f"{output} starts the backward pass with the seed that was given: its gradient with "
            "respect to some later result ℒ."
        )
    if is_scalar:
        return (
            f"{output} starts the backward pass with a gradient of 1: it moves as much as itself."
        )
    return (
        f"{output} is not one number, so each element starts with a gradient of 1. The pass finds "
        f"the gradient of their sum, Σ{output}."
    )


def sent(equation: str, target: str, edge: Edge, repeated: bool, faulty: bool) -> str:
    """`repeated` is true when `target` is more than one of the operation's inputs."""
    op, position = edge.op, edge.position
    if faulty:
        how = "by a faulty rule"
    elif op.symbol == "@" and any(x.ndim == 1 for x in edge.inputs):
        how = "multiplied by the other factor, since each element met its partners there"
    elif op.story:
        how = op.story[min(position, len(op.story) - 1)]
    elif op.family == "custom":
        how = "by the rule that the program gave"
    else:
        how = f"scaled by the slope of {op.name}"
    use = f" (its use as operand {position + 1})" if repeated else ""
    return f"{equation} passes its gradient back to {target}{use}, {how}."


SUMS_TO_ONE = (
    "The outputs of softmax always sum to 1. Here they all count equally, so no input can move "
    "the result, and what is sent is 0."
)
_ORDINALS = ("first", "second", "third", "fourth", "fifth")


def inside_grad(op: str, gradient: str, is_whole: bool) -> str:
    """A node of a backward pass that the program put on the tape."""
    role = "gives" if is_whole else "is working out"
    return f"Inside grad: the rule of {op} {role} the gradient {gradient}."


def through_grad(op: str, gradient: str) -> str:
    return f"Inside grad: this differentiates the rule of {op}, as it was used for {gradient}."


def higher_derivative(function: str, by: Sequence[str], has_arrays: bool) -> str:
    """`by` lists the variables in the order of differentiating."""
    order = len(by)
    power = str(order).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))
    below = f"∂{by[0]}{power}" if len(set(by)) == 1 else " ".join(f"∂{x}" for x in reversed(by))
    which = f"{_ORDINALS[order - 1]} derivative" if order <= len(_ORDINALS) else "derivative"
    summed = ", summed over the other axes" if has_arrays else ""
    return f"The gradient of {by[-1]} is now the {which}, ∂{power}{function}/{below}{summed}."
