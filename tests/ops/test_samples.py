"""Every operation, on every one of its samples."""

import numpy as np
import pytest

from tapewalk.engine.rules import using_rules
from tapewalk.engine.tape import Tape
from tapewalk.engine.trees import leaves
from tapewalk.ops import FAMILIES
from tests.ops.calls import OPS, calls_of
from tests.ops.derivatives import check_derivatives
from tests.ops.references import reference
from tests.ops.samples import SAMPLES

TYPED = [name for name, op in OPS.items() if not op.internal]
DIFFERENTIABLE = [name for name, op in OPS.items() if op.rule]


def test_every_operation_has_a_sample_and_a_name_of_its_own():
    assert sorted(op.name for family in FAMILIES.values() for op in family) == sorted(SAMPLES)


# An operation with no reference still has its rule and its values checked against each other.
@pytest.mark.parametrize("name", [name for name in TYPED if reference(OPS[name])])
def test_values_match_the_reference(name):
    for call in calls_of(name):
        expected = call.through(reference(call.op), call.arrays)
        for got, want in zip(leaves(call(call.arrays)), leaves(expected), strict=True):
            assert got.shape == np.shape(want), call
            np.testing.assert_allclose(got, want, rtol=1e-12, atol=1e-13, err_msg=repr(call))


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_derivatives_to_second_order_with_only_the_familys_own_rules(name):
    rules = FAMILIES["core"].rules | FAMILIES["array"].rules
    if OPS[name].family not in ("core", "array"):
        rules |= FAMILIES[OPS[name].family].rules
    for call in calls_of(name):
        before = [np.copy(x) for x in call.arrays]
        try:
            with using_rules(rules):
                check_derivatives(call.unique, call.arrays, np.random.default_rng(0))
        except Exception as error:
            error.add_note(repr(call))
            raise
        assert all(map(np.array_equal, before, call.arrays)), call


@pytest.mark.parametrize("name", TYPED)
def test_a_call_is_one_node_for_each_result(name):
    for call in calls_of(name):
        with Tape() as tape:
            results = leaves(call([tape.leaf(x, requires_grad=True) for x in call.arrays]))
        assert [r.op.name for r in tape.records if r.op] == [name] * len(results), call


@pytest.mark.parametrize("name", [name for name in OPS if name not in DIFFERENTIABLE])
def test_an_operation_with_no_rule_passes_no_gradient(name):
    for call in calls_of(name):
        with Tape() as tape:
            result = call([tape.leaf(x, requires_grad=True) for x in call.arrays])
        assert not (tape.owns(result) and tape.records[result.id].requires_grad), call


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_kinks_can_be_looked_for_on_every_sample(name):
    for call in calls_of(name):
        with Tape() as tape:
            call([tape.leaf(x) for x in call.arrays])
        for record in (r for r in tape.records if r.op):
            inputs = [tape.records[id].value for id in record.inputs]
            for kink in record.op.kinks:
                assert np.asarray(kink.at(*inputs, **record.params)).dtype == bool, call


@pytest.mark.parametrize("name", [name for name in TYPED if name in DIFFERENTIABLE])
def test_an_operation_that_students_type_has_a_story(name):
    assert OPS[name].story
