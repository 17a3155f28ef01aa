"""The recipes for recurrent layers, written out through time. A long or wide one is PyTorch's."""

from collections.abc import Callable, Sequence
from functools import partial

from tapewalk.capture import layers
from tapewalk.capture.recipes import Labeller, require, scribed, xp
from tapewalk.engine.values import Value
from tapewalk.ops import getitem

State = Sequence[Value]
Cell = Callable[[Labeller, Value, Value, State], State]
"""From the input's and the state's linear maps, and the old state, to the new: h, or h and c."""

_MOST_STEPS = 128
_MOST_NUMBERS = 5_000_000
_ARRAYS_A_STEP = 30


def _gates(both: Value, count: int) -> list[Value]:
    size = both.shape[-1] // count
    return [getitem(both, (..., slice(i * size, (i + 1) * size))) for i in range(count)]


def _plain(activation: Callable[[Value], Value]) -> Cell:
    return lambda labeller, from_x, from_h, state: [
        labeller.named("h", activation(from_x + from_h))
    ]


def _lstm(labeller: Labeller, from_x: Value, from_h: Value, state: State) -> State:
    i, f, g, o = _gates(labeller.named("gates", from_x + from_h), 4)
    i = labeller.named("input_gate", layers.sigmoid(i))
    f = labeller.named("forget_gate", layers.sigmoid(f))
    g = labeller.named("candidate", layers.tanh(g))
    o = labeller.named("output_gate", layers.sigmoid(o))
    c = labeller.named("c", f * state[1] + i * g)
    return [labeller.named("h", o * layers.tanh(c)), c]


def _gru(labeller: Labeller, from_x: Value, from_h: Value, state: State) -> State:
    x, h = _gates(from_x, 3), _gates(from_h, 3)
    r = labeller.named("reset_gate", layers.sigmoid(x[0] + h[0]))
    z = labeller.named("update_gate", layers.sigmoid(x[1] + h[1]))
    n = labeller.named("candidate", layers.tanh(x[2] + r * h[2]))
    return [labeller.named("h", (1 - z) * n + z * state[0])]


def _step(cell: Cell, labeller: Labeller, x: Value, state: State, weights: State) -> State:
    """`weights` are those for the input and for the state, and then their biases, if any."""
    from_x, from_h = layers.linear(x, *weights[::2]), layers.linear(state[0], *weights[1::2])
    return cell(labeller, from_x, from_h, state)


def _as_state(state: Value) -> State:
    return state if isinstance(state, tuple | list) else [state]


def _one_step(
    cell: Cell, labeller: Labeller, x: Value, state: Value, *weights: Value
) -> Callable[[int], Value]:
    given = [weight for weight in weights if weight is not None]
    return _step(cell, labeller, x, _as_state(state), given).__getitem__


def _layer(
    cell: Cell,
    labeller: Labeller,
    input: Value,
    start: Value,
    weights: State,
    has_biases: bool,
    depth: int,
    dropout: float,
    training: bool,
    bidirectional: bool,
    batch_first: bool,
) -> Callable[[int], Value]:
    start, time = _as_state(start), int(batch_first)
    length, directions, each = input.shape[time], 1 + bidirectional, 2 + 2 * has_biases
    require(len(weights) == depth * directions * each and not (dropout and training))
    require(length * depth * directions <= _MOST_STEPS)
    require(length * (_ARRAYS_A_STEP * start[0].size + input.size) <= _MOST_NUMBERS)

    below: list[list[Value]] = []  # the last layer's h, by direction and time
    ends = []

    def given(t: int) -> Value:
        if not below:
            return getitem(input, (slice(None), t) if batch_first else t)
        return xp.concatenate([hs[t] for hs in below], -1) if bidirectional else below[0][t]

    for layer in range(depth):
        outputs = []
        for backwards in range(directions):
            which, hs = layer * directions + backwards, {}
            state: State = [getitem(part, which) for part in start]
            with labeller.inside("loop", f"layer {layer}{', backwards' * backwards}"):
                for t in range(length)[:: -1 if backwards else 1]:
                    with labeller.inside("round", f"step {t + 1}"):
                        own = weights[which * each : (which + 1) * each]
                        state = _step(cell, labeller, given(t), state, own)
                    hs[t] = state[0]
            outputs.append([hs[t] for t in range(length)])
            ends.append(state)
        below = outputs

    def result(number: int) -> Value:
        if number == 0:
            return xp.stack(list(map(given, range(length))), time)
        return xp.stack([state[number - 1] for state in ends])

    return result


_CELLS = {"rnn_tanh": _plain(layers.tanh), "rnn_relu": _plain(xp.relu), "lstm": _lstm, "gru": _gru}
for _name, _cell in _CELLS.items():
    scribed(_name)(partial(_layer, _cell))
    scribed(f"{_name}_cell")(partial(_one_step, _cell))
