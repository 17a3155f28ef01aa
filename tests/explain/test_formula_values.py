"""What a formula says is what the rule computed."""

import numpy as np
import pytest

from tapewalk.explain.expression import evaluate
from tests.explain.sampled import DIFFERENTIABLE, sampled

WRITTEN_BY_NAME = {
    "svd",
    "qr",
    "eigh",
    "product_of_others",
    "layer_norm",
    "cross_entropy",
    "binary_cross_entropy",
}


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_the_tidied_formula_evaluates_to_what_the_rule_gives(name):
    # Later rounds are served from the cache that the earlier ones filled, at kinks and off them.
    checked = 0
    with np.errstate(all="ignore"):
        for seed, rounded in [(0, True), (1, False), (2, True), (3, False)]:
            for one in sampled(name, seed, rounded):
                if one.formula.text.startswith((f"{name}_vjp(", f"{name}_jvp(")):
                    assert name in WRITTEN_BY_NAME
                    continue
                said = evaluate(one.formula.expression, one.values)
                said, computed = np.broadcast_arrays(said, one.computed)
                finite = np.isfinite(computed)
                np.testing.assert_allclose(
                    said[finite], computed[finite], 1e-9, 1e-12, err_msg=one.formula.text
                )
                checked += 1
    assert checked
