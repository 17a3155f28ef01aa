"""A rule needs what it is said to read, and nothing else."""

import numpy as np
import pytest

from tapewalk.engine.backward import Edge, apply_rule
from tapewalk.engine.tape import Tape
from tapewalk.explain.formulas import Formulas
from tests.explain.sampled import DIFFERENTIABLE
from tests.ops.calls import calls_of


def edges_of(name):
    for call in calls_of(name):
        with Tape() as tape:
            call([tape.leaf(x, True) for x in call.arrays])
        for record in (record for record in tape.records if record.op is call.op):
            inputs = [tape.records[id].value for id in record.inputs]
            for position in record.live:
                yield Edge(0, position, 0, record.op, record.value, inputs, record.params)


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_a_rule_gives_the_same_once_all_that_it_does_not_read_is_nan(name):
    for edge in edges_of(name):
        g = np.ones_like(edge.result)[()]
        formulas = Formulas(edge.op, edge.result, edge.inputs, edge.params, {})
        reads = {symbol[:2] for symbol in formulas.backward(edge, g, apply_rule).rule.reads}
        sent = apply_rule(edge, g)
        if ("result", 0) not in reads:
            edge.result = edge.result * np.nan
        edge.inputs = [
            x if ("input", i) in reads else x * np.nan for i, x in enumerate(edge.inputs)
        ]
        np.testing.assert_array_equal(apply_rule(edge, g), sent)


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_a_linear_rule_reads_nothing_and_a_product_only_its_other_factors(name):
    for edge in edges_of(name):
        formulas = Formulas(edge.op, edge.result, edge.inputs, edge.params, {})
        rule = formulas.backward(edge, np.ones_like(edge.result)[()], apply_rule).rule
        others = [("input", i) for i in range(len(edge.inputs)) if i != edge.position]
        expected = {"linear": [], "product": others}.get(edge.op.rule.kind)
        assert expected in (None, [symbol[:2] for symbol in rule.reads])
