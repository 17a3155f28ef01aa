"""Schemathesis makes requests from the OpenAPI description, and holds the replies to it."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tapewalk.server.answer import OUR_FAULT
from tapewalk.server.routes import API, FIXED_ROUTES, ROUTES

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]
# Made-up text seldom runs, so some requests get one of these instead.
PROGRAMS = [
    "x = 2; y = 3x + x^2",
    "x = [1, -2]; b = 0; unused = 1; y = sum(relu(x + b) * sqrt(b))",
    "x = 3+4j; y = abs(x)^2",
    "x = 1\ndef f(x): return sin(x)\nfor i in range(2):\n    x = f(x)\nprint(x)",
    "x = ones((2, 3)); y = x @ x",
    "y = x * w",
]


@pytest.fixture(scope="module")
def api(server):
    return schemathesis.openapi.from_url(f"{server.url}openapi.json")


def check(case):
    response = case.call()
    case.validate_response(response, checks=CHECKS)
    assert OUR_FAULT not in response.text


@pytest.mark.parametrize("mode", GenerationMode, ids=lambda mode: mode.value)
@pytest.mark.parametrize("route", ROUTES, ids=lambda route: route.name)
def test_no_request_gets_a_500_or_a_reply_outside_the_schema(api, route, mode):
    cases = api[API + route.name][route.method].as_strategy(generation_mode=mode)

    @settings(max_examples=20, derandomize=True, deadline=None, suppress_health_check=HealthCheck)
    @given(cases, st.sampled_from([*PROGRAMS, None]))
    def holds(case, program):
        for fields in (case.body, case.query):
            if program and isinstance(fields, dict) and "program" in fields:
                fields["program"] = program
        check(case)

    holds()


@pytest.mark.parametrize("route", [r for r in ROUTES if r.method == "POST"], ids=lambda r: r.name)
def test_each_request_s_example_works_and_real_programs_get_replies_in_the_schema(api, route):
    operation = api[API + route.name]["POST"]
    request = api.raw_schema["paths"][API + route.name]["post"]["requestBody"]["content"]
    name = request["application/json"]["schema"]["$ref"].rpartition("/")[2]
    example = api.raw_schema["components"]["schemas"][name]["examples"][0]
    assert operation.Case(body=example, media_type="application/json").call().status_code == 200
    for program in PROGRAMS:
        for mode in ("reverse", "forward", "effects", "evaluate"):
            body = example | {"program": program, "mode": mode}
            check(operation.Case(body=body, media_type="application/json"))


@pytest.mark.parametrize("route", FIXED_ROUTES, ids=lambda route: route.name)
def test_fixed_replies_are_in_the_schema(api, route):
    check(api[API + route.name]["GET"].Case())
