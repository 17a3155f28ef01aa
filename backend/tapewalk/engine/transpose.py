"""Either direction of a rule gives the other.

A rule is linear in the tangent or gradient that it is given, and the backward pass of a linear
function is its transpose. So the engine transposes a rule by differentiating it.
"""

from collections.abc import Callable, Sequence

from tapewalk.engine.backward import backward
from tapewalk.engine.basics import add_up, broadcast_to, real_part, sum_to
from tapewalk.engine.op import Jvp, Params, Vjp
from tapewalk.engine.tape import Tape
from tapewalk.engine.values import Value, is_complex, zeros_like


def transposed(linear: Callable[[Value], Value], like: Value, g: Value) -> Value:
    """The transpose of `linear`, which takes values shaped `like` that one, applied to `g`."""
    with Tape() as tape:
        argument = tape.leaf(zeros_like(like), requires_grad=True)
        result = linear(argument)
    if not tape.owns(result):
        return zeros_like(like)
    seed = g if is_complex(result) else real_part(g)
    return backward(tape, result.id, seed).get(argument.id, zeros_like(like))


def vjp_from(jvp: Jvp) -> Vjp:
    def vjp(position: int, g: Value, out: Value, inputs: Sequence[Value], params: Params) -> Value:
        def push(tangent: Value) -> Value:
            tangents = [tangent if i == position else None for i in range(len(inputs))]
            return broadcast_to(jvp(tangents, out, inputs, params), out.shape)

        return transposed(push, inputs[position], g)

    return vjp


def jvp_from(vjp: Vjp) -> Jvp:
    def jvp(
        tangents: Sequence[Value | None], out: Value, inputs: Sequence[Value], params: Params
    ) -> Value:
        def pull(position: int) -> Callable[[Value], Value]:
            return lambda g: sum_to(vjp(position, g, out, inputs, params), inputs[position].shape)

        return add_up(transposed(pull(i), out, t) for i, t in enumerate(tangents) if t is not None)

    return jvp
