"""How a request is read, and what a bad one gets."""

import json
import socket
from http.client import HTTPResponse

import httpx
import pytest

from tapewalk.jobs.requests import ProgramRequest
from tapewalk.limits import Limits
from tapewalk.server.answer import OUR_FAULT, RawRequest, answer
from tapewalk.server.routes import ROUTES, Route
from tests.server.errors import error_of

PROGRAM = "x = 2\ny = 3x + x^2"
TEXT = {"content-type": "text/plain"}
JSON = {"content-type": "application/json"}
FORM = {"content-type": "application/x-www-form-urlencoded"}
POSTS = [f"api/v1/{route.name}" for route in ROUTES if route.method == "POST"]


def send_raw(server, *parts):
    """The status and JSON of the reply to bytes that an HTTP client would not send."""
    url = httpx.URL(server.url)
    with socket.create_connection((url.host, url.port), timeout=30) as connection:
        for part in parts:
            connection.sendall(part)
        response = HTTPResponse(connection)
        response.begin()
        return response.status, json.loads(response.read())


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (json.dumps({"program": PROGRAM}), JSON),
        (json.dumps({"program": PROGRAM}), FORM),
        (json.dumps({"program": PROGRAM}), {}),
        ("\ufeff" + json.dumps({"program": PROGRAM}), JSON),
        (PROGRAM, TEXT),
        (PROGRAM, {"content-type": "Text/Plain; charset=UTF-8"}),
        ("\ufeff\r\nx = 2\r\n\r\ny = 3x + x²\r\n", TEXT),
    ],
)
def test_every_way_to_send_a_program_gives_its_gradient(http, body, headers):
    reply = http.post("api/v1/grad", content=body, headers=headers).json()
    assert reply["output"] == {"name": "y", "shape": [], "value": 10}
    assert reply["gradients"] == {"x": 7}


def test_a_bare_program_takes_other_fields_from_the_query(http):
    reply = http.post("api/v1/grad?mode=forward", content=PROGRAM, headers=TEXT).json()
    assert reply["output"]["tangent"] == 7


@pytest.mark.parametrize(
    ("body", "headers", "says"),
    [
        (PROGRAM, FORM, "text/plain"),
        ("", JSON, "not valid JSON"),
        ('{"program": "x"', JSON, "not valid JSON"),
        ('{"program": "\\ud800"}', JSON, "surrogate"),
        ('{"program": "x", "inputs": {"x": NaN}}', JSON, "as strings"),
        ('{"program": "x", "inputs": {"x": 1e999}}', JSON, "not valid JSON"),
        ("[" * 1_000_000, JSON, "not valid JSON"),
        ("[]", JSON, "JSON object"),
        ("{}", JSON, "`program` is missing"),
        ('{"programme": "x"}', JSON, "Unknown field `programme`"),
        ('{"program": 2}', JSON, "`program`"),
        ('{"program": "x", "mode": "sideways"}', JSON, "'reverse'"),
        ("x = 2 # café".encode("latin-1"), TEXT, "UTF-8"),
        ("x = 2".encode("utf-16"), TEXT, "UTF-8"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_told_its_cause(http, body, headers, says):
    error = error_of(http.post("api/v1/grad", content=body, headers=headers), code="bad_request")
    assert says in error["message"] + error.get("hint", "")


@pytest.mark.parametrize("field", ['"inputs": {"x": %s}', '"seed": %s', '"tangents": {"x": %s}'])
def test_numbers_nested_a_thousand_deep_are_refused(http, field):
    nested = field % ("[" * 1000 + "1" + "]" * 1000)
    mode = "forward" if "tangents" in field else "reverse"
    body = f'{{"program": "x = 1; 2x", "mode": "{mode}", {nested}}}'
    error_of(http.post("api/v1/grad", content=body, headers=JSON))


def test_a_program_that_spells_half_a_surrogate_pair_gets_json(http):
    response = http.post("api/v1/trace", json={"program": "x = 2; print('\\ud800'); 3x"})
    assert error_of(response, code="syntax")["span"]["line"] == 1


@pytest.mark.parametrize(
    "path", ["api/v1/nothing", "api/v2/grad", "api/v1/grad/", "assets", "%00", "x" * 5000]
)
def test_an_unknown_route_has_the_error_shape(http, path):
    error_of(http.get(path), 404, "bad_request")
    error_of(http.post(path), 404, "bad_request")


@pytest.mark.parametrize("path", ["..%2Froutes.py", "%2E%2E/routes.py", "assets/..%2F..%2Fapp.py"])
def test_no_file_outside_the_page_is_served(http, path):
    error_of(http.get(path), 404, "bad_request")


@pytest.mark.parametrize(
    ("method", "path", "allowed"),
    [
        ("GET", "api/v1/grad", "POST"),
        ("POST", "api/v1/limits", "GET, HEAD"),
        ("PUT", "docs", "GET, HEAD"),
    ],
)
def test_a_wrong_method_is_told_the_right_one(http, method, path, allowed):
    response = http.request(method, path)
    assert allowed in error_of(response, 405, "bad_request")["message"]
    assert response.headers["allow"] == allowed


def test_what_is_not_http_gets_the_error_shape(server):
    status, reply = send_raw(server, b"GET /api/v1/graph.svg?program=x = 2 HTTP/1.1\r\n\r\n")
    assert (status, reply["error"]["code"]) == (400, "bad_request")


@pytest.mark.parametrize("path", POSTS)
def test_a_body_declared_too_large_is_refused_before_it_is_sent(server, path):
    head = f"POST /{path} HTTP/1.1\r\nhost: a\r\ncontent-length: 2000001\r\n\r\n"
    status, reply = send_raw(server, head.encode())
    assert (status, reply["error"]["limit"]) == (413, "max_body_bytes")
    assert "TAPEWALK_MAX_BODY_BYTES" in reply["error"]["message"]


def test_a_body_in_chunks_is_refused_before_it_ends(server):
    head = b"POST /api/v1/grad HTTP/1.1\r\nhost: a\r\ntransfer-encoding: chunked\r\n\r\n"
    status, reply = send_raw(server, head, *[b"10000\r\n" + b" " * 0x10000 + b"\r\n"] * 31)
    assert (status, reply["error"]["code"]) == (413, "limit")


def test_a_client_that_sends_all_of_a_large_body_still_hears_why(http):
    error_of(http.post("api/v1/grad", content=b" " * 20_000_000, headers=TEXT), 413, "limit")


def test_a_body_at_the_limit_is_read(http):
    body = json.dumps({"program": PROGRAM}).ljust(2_000_000)
    assert http.post("api/v1/grad", content=body, headers=JSON).json()["gradients"] == {"x": 7}


def test_a_head_without_end_is_refused(server):
    status, reply = send_raw(server, b"GET /?".ljust(2_000_001, b"a"))
    assert (status, reply["error"]["code"]) == (413, "limit")


def test_a_url_can_hold_the_longest_program(server):
    too_long = b"GET /api/v1/graph.svg?program=" + b"%20" * 50_001 + b" HTTP/1.1\r\nhost: a\r\n\r\n"
    status, reply = send_raw(server, too_long)
    assert (status, reply["error"]["limit"]) == (422, "max_program_chars")


def test_the_drawing_is_an_image_and_its_errors_are_json(http):
    image = http.get("api/v1/graph.svg", params={"program": PROGRAM, "step": 2})
    assert image.headers["content-type"] == "image/svg+xml"
    assert 'id="n0"' in image.text
    assert "UTF-8" in error_of(http.get("api/v1/graph.svg?program=%FF"))["message"]
    assert "step" in error_of(http.get("api/v1/graph.svg?program=1&step=two"))["message"]


def test_a_trace_that_fails_part_way_holds_what_it_had_done(http):
    response = http.post("api/v1/trace", json={"program": "A = ones((2, 3))\nB = 2A\nB @ A"})
    assert error_of(response, code="shape")["span"]["line"] == 3
    assert [node["op"] for node in response.json()["nodes"]] == ["input", "const", "multiply"]
    assert [step["node"] for step in response.json()["steps"]] == [0, 1, 2]


def failing_job(request: ProgramRequest, limits):
    raise {"memory": MemoryError, "depth": RecursionError}.get(request.program, KeyError)(request)


@pytest.mark.parametrize(
    ("program", "limit"), [(b"memory", "max_worker_bytes"), (b"depth", "max_call_depth")]
)
def test_running_out_of_memory_or_stack_is_a_limit(program, limit):
    reply = answer(
        RawRequest(Route("POST", "fail", failing_job), program, plain_text=True), Limits()
    )
    assert (reply.status, json.loads(reply.body)["error"]["limit"]) == (422, limit)


def test_a_bug_of_ours_is_no_500_and_is_logged_without_the_program(caplog):
    reply = answer(
        RawRequest(Route("POST", "fail", failing_job), b"private", plain_text=True), Limits()
    )
    assert (reply.status, json.loads(reply.body)["error"]["message"]) == (422, OUR_FAULT)
    assert "KeyError" in caplog.text
    assert "failing_job" in caplog.text
    assert "private" not in caplog.text
