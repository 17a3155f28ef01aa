import math

import numpy as np
import orjson
import pytest

from tapewalk.errors import TapewalkError
from tapewalk.jobs.numbers import from_json
from tapewalk.limits import Limits
from tapewalk.runs.encoding import corner_shape, to_json

SAME = [
    (0.1, np.float64(0.1)),
    ("NaN", np.float64("nan")),
    ([[1.0, "Infinity"], ["-Infinity", "NaN"]], np.array([[1, math.inf], [-math.inf, math.nan]])),
    ({"re": 3.0, "im": "-Infinity"}, np.complex128(complex(3, -math.inf))),
    ([[{"re": 1.0, "im": 2.0}], [{"re": 0.0, "im": 0.5}]], np.array([[1 + 2j], [0.5j]])),
    ([[], []], np.zeros((2, 0))),
]


@pytest.mark.parametrize(("numbers", "value"), SAME)
def test_numbers_go_both_ways(numbers, value):
    np.testing.assert_array_equal(from_json(numbers, "x", Limits()), value, strict=True)
    assert orjson.loads(orjson.dumps(to_json(value))) == numbers


def test_whole_and_complex_numbers_mix():
    assert from_json([1, {"re": 0, "im": 1}], "x", Limits()).tolist() == [1, 1j]


@pytest.mark.parametrize(
    "numbers",
    [True, None, "2", [1, [2]], [[1], [2, 3]], [1, None], {"re": 1}, {"re": [1], "im": 0}, 10**400],
)
def test_what_is_not_an_array_is_a_bad_request_that_names_the_field(numbers):
    with pytest.raises(TapewalkError) as caught:
        from_json(numbers, "inputs.x", Limits())
    assert caught.value.code == "bad_request"
    assert "inputs.x" in caught.value.message


def test_too_many_elements_are_refused():
    with pytest.raises(TapewalkError) as caught:
        from_json([[1, 2], [3, 4]], "seed", Limits(max_array_elements=3))
    assert caught.value.details == {"limit": "max_array_elements"}


@pytest.mark.parametrize(
    ("shape", "corner"),
    [((1000,), (256,)), ((64, 784), (16, 16)), ((2, 500), (2, 128)), ((9, 9, 9), (6, 6, 7))],
)
def test_a_corner_uses_its_256_elements_well(shape, corner):
    assert corner_shape(shape, 256) == corner
