import math
from decimal import Decimal

import numpy as np
import pytest

from tests.asking import MODES, XOR, array, ask, refusal

SHARED = "x = 2\ny = 3\na = x * y\nb = sin(x)\ns = a + b\nloss = s * s"


def doublings(count):
    return f"x = 1\nfor i in range({count}):\n    x = x + x"


def test_the_products_along_the_paths_sum_to_the_gradient():
    reply = ask("paths", SHARED)
    s = 6 + math.sin(2)
    routes = [[edge["name"] for edge in path["edges"]] for path in reply["paths"]]
    assert routes == [["a", "s", "loss"], ["b", "s", "loss"]] * 2
    locals = [[edge["local"] for edge in path["edges"]] for path in reply["paths"]]
    np.testing.assert_allclose(locals, [[3, 1, s], [math.cos(2), 1, s]] * 2)
    assert [path["product"] for path in reply["paths"]] == pytest.approx(np.prod(locals, axis=1))
    assert [reply["total"], reply["gradient"]] == pytest.approx([2 * s * (3 + math.cos(2))] * 2)
    assert (reply["count"], reply["backward_steps"]) == ("4", 7)


@pytest.mark.parametrize("mode", MODES)
def test_the_edges_are_those_of_the_trace(mode):
    nodes = ask("trace", SHARED, mode=mode)["nodes"]
    paths = ask("paths", SHARED, input="y", mode=mode)["paths"]
    assert len(paths) == 2
    for path in paths:
        at = next(node["id"] for node in nodes if node["name"] == "y")
        for edge in path["edges"]:
            assert nodes[edge["node"]]["inputs"][edge["operand"]] == at
            at = edge["node"]
        assert nodes[at]["name"] == "loss"


@pytest.mark.parametrize("count", [30, 64, 15_000])
def test_paths_are_counted_exactly_without_being_listed(count):
    reply = ask("paths", doublings(count), most=3)
    assert int(Decimal(reply["count"])) == 2**count and reply["backward_steps"] == 2 * count
    assert 1 <= len(reply["paths"]) == reply["total"] <= 3


def test_paths_pass_through_arrays():
    reply = ask("paths", "k = 2\nv = const([1, 2, 3])\ny = sum(k * v) + exp(k)")
    assert [path["product"] for path in reply["paths"]] == pytest.approx([6, math.exp(2)])
    assert [edge["local"] for edge in reply["paths"][0]["edges"]] == [None, None, 1]


def test_an_array_input_has_array_products():
    reply = ask("paths", XOR, input="W1")
    assert reply["count"] == "2"
    np.testing.assert_allclose(2 * array(reply["paths"][0]["product"]), reply["gradient"])


def test_the_seed_is_a_factor():
    assert ask("paths", "x = 2\ny = 3 * x", seed=10)["paths"][0]["product"] == 30


def test_no_path_and_the_empty_path():
    stopped = ask("paths", "x = 2\nz = 1\ny = z * stop_gradient(x)")
    assert (stopped["count"], stopped["paths"], stopped["gradient"]) == ("0", [], None)
    assert ask("paths", "x = 2")["paths"] == [{"edges": [], "product": 1}]


def test_under_a_fault_the_sum_shows_what_the_gradient_should_be():
    reply = ask("paths", "x = 3\ny = x * x", fault="overwrite")
    assert (reply["total"], reply["gradient"]) == (6, 3)


def test_refusals():
    assert "x, y" in refusal("paths", SHARED, input="a").hint
    assert refusal("paths", "c = const(2)\ny = c * c").code == "bad_request"
