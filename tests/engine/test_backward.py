import numpy as np
import pytest

from tapewalk.engine.backward import backward
from tapewalk.engine.basics import broadcast_to, sum_to
from tapewalk.engine.dispatch import no_grad
from tapewalk.engine.faults import FAULTS
from tapewalk.engine.tape import Tape
from tapewalk.ops.core import sin, stop_gradient, where


def record(f, *values):
    with Tape() as tape:
        leaves = [tape.leaf(value, requires_grad=True) for value in values]
        return tape, f(*leaves), leaves


def gradients(f, *values, **options):
    tape, output, leaves = record(f, *values)
    found = backward(tape, output.id, np.ones(output.shape), **options)
    return [found.get(leaf.id) for leaf in leaves]


def test_contributions_add_up():
    assert gradients(lambda x: 3 * x + x * x, 2) == [7]


def test_backward_leaves_the_tape_alone_and_runs_twice():
    tape, output, _ = record(lambda x, y: sin(x * y) / y, 2, 3)
    length = len(tape.records)
    assert backward(tape, output.id, 1) == backward(tape, output.id, 1)
    assert len(tape.records) == length


def test_not_reached_is_not_zero():
    found = gradients(lambda a, b, c, d: 0 * a + stop_gradient(b) + (c > 0), 1, 2, 3, 4)
    assert found == [0, None, None, None]


def test_a_condition_is_not_an_edge():
    assert gradients(lambda c, a, b: where(c, a, b), 1, 2, 3) == [None, 1, 0]


def test_no_grad_still_records_the_node():
    def f(x):
        with no_grad():
            k = x * x
        return k * x

    tape, _, _ = record(f, 3)
    assert [r.requires_grad for r in tape.records] == [True, False, True]
    assert gradients(f, 3) == [9]


def test_edges_go_newest_first_in_operand_order_and_skip_constants():
    flows = []
    gradients(lambda x, y: x * y + 5, 2, 3, watch=flows.append)
    assert [(f.edge.node, f.edge.target, f.total) for f in flows] == [
        (4, 2, 1),
        (2, 0, 3),
        (2, 1, 2),
    ]


def test_a_chain_deeper_than_the_recursion_limit():
    def f(x):
        for _ in range(5000):
            x = -x
        return x

    assert gradients(f, 1) == [1]


def test_same_shapes_record_no_broadcast():
    tape, _, _ = record(lambda x: sum_to(broadcast_to(x, (2,)), (2,)), [1, 2])
    assert len(tape.records) == 1


def test_a_recorded_pass_has_the_same_bits_and_can_be_differentiated():
    with Tape() as tape:
        x = tape.leaf(0.7, requires_grad=True)
        y = sin(x) * x**3 / (1 + x)
        assert backward(tape, y.id, 1, record=True)[x.id].value == backward(tape, y.id, 1)[x.id]
        cube = x**3
        slope = backward(tape, cube.id, 1, record=True)[x.id]
    assert backward(tape, slope.id, 1)[x.id] == pytest.approx(6 * 0.7)


def test_only_keeps_to_the_edges_that_lead_to_its_nodes():
    tape, output, (x, y) = record(lambda x, y: x * sin(y), 2, 3)
    assert backward(tape, output.id, 1, only=[x.id]).keys() == {output.id, x.id}
    assert y.id in backward(tape, output.id, 1)


def doubled_twice(a):
    b = a + a
    return b + b


@pytest.mark.parametrize(
    ("fault", "f", "values", "wrong"),
    [
        ("overwrite", doubled_twice, [1], [1]),
        ("wrong_order", doubled_twice, [1], [2]),
        ("swap_operands", lambda a, b: a * b, [2, 5], [2, 5]),
        ("mean_unbroadcast", lambda b: b * np.array([1.0, 2, 6]), [1], [3]),
    ],
)
def test_each_fault_gives_its_own_wrong_answer(fault, f, values, wrong):
    assert gradients(f, *values, parts=FAULTS[fault]) == wrong
