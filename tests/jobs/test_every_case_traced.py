"""What holds for the trace of any program, tried on every case in every mode."""

from dataclasses import replace

import pytest

from tapewalk.errors import TapewalkError
from tests.asking import EVERY_MODE, PATIENT, backward_steps, differentiated, traced
from tests.cases.stored import CASES

QUICK = replace(PATIENT, max_trace_nodes=200, max_statements=5000)


@pytest.mark.parametrize("mode", EVERY_MODE)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_trace_is_well_formed_and_agrees_with_grad(case, mode):
    program, fields = case["program"], case.get("request", {}) | {"mode": mode}
    try:
        reply = traced(program, QUICK, **fields)
    except TapewalkError as error:
        assert (
            error.code == "limit"
            or "error" in case
            or mode != case.get("request", {}).get("mode", "reverse")
        )
        assert_nodes(getattr(error, "nodes", []), program)
        return
    nodes, steps = reply["nodes"], reply["steps"]
    assert_nodes(nodes, program)
    assert [(s["kind"], s["node"]) for s in steps[: len(nodes)]] == [
        ("forward", id) for id in range(len(nodes))
    ]
    assert reply["svg"]
    if "fault" in fields:
        return
    short = differentiated(program, QUICK, **fields)
    assert short == {key: reply[key] for key in short}
    edges = [(-step["node"], step["operand"]) for step in backward_steps(reply)]
    assert edges == sorted(set(edges))
    totals = {step.get("target", step["node"]): step["total"] for step in steps[len(nodes) :]}
    assert totals == {n["id"]: n["grad"] for n in nodes if n.get("grad") is not None}
    for step in backward_steps(reply):
        assert nodes[step["node"]]["inputs"][step["operand"]] == step["target"]
        assert nodes[step["target"]]["requires_grad"]


def assert_nodes(nodes, program):
    assert len({node["name"] for node in nodes}) == len(nodes)
    for id, node in enumerate(nodes):
        assert node["id"] == id
        assert all(input < id for input in node["inputs"])
        assert 0 <= node["span"]["start"] <= node["span"]["end"] <= len(program)
