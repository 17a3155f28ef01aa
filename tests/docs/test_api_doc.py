"""Each `http` block of docs/api.md is sent, and its reply must hold the `json` block after it."""

import json
import re
from html import unescape
from pathlib import Path

import pytest

from tests.server.running import running_server

TEXT = (Path(__file__).parents[2] / "docs/api.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```http\n(GET|POST) /(\S+)\n(.*?)```\s*```json\n(.*?)```", TEXT, re.DOTALL)


@pytest.fixture(scope="module")
def http():
    with running_server() as server:
        yield server.http


def assert_holds(reply, shown):
    """The page leaves fields out, and may round."""
    if isinstance(shown, dict):
        for key, part in shown.items():
            assert_holds(reply[key], part)
    elif isinstance(shown, list):
        for got, part in zip(reply, shown, strict=True):
            assert_holds(got, part)
    else:
        assert reply == (pytest.approx(shown, rel=1e-3) if isinstance(shown, float) else shown)


def test_every_request_on_the_page_has_a_reply():
    assert len(EXAMPLES) == TEXT.count("```http") > 0


@pytest.mark.parametrize(
    ("method", "path", "body", "shown"), EXAMPLES, ids=[e[1] for e in EXAMPLES]
)
def test_example(http, method, path, body, shown):
    reply = http.request(method, path, json=json.loads(body) if body else None)
    assert_holds(reply.json(), json.loads(shown))


def test_the_curl_example(http):
    program, path = re.search(r"--data-binary '(.*)' localhost:8000/(\S+)", TEXT).groups()
    reply = http.post(path, content=program, headers={"content-type": "text/plain"})
    assert reply.json()["gradients"] == {"x": 7}


def test_the_image_example(http):
    reply = http.get(unescape(re.search(r'<img src="http://localhost:8000/(.*)"', TEXT)[1]))
    assert (reply.status_code, reply.headers["content-type"]) == (200, "image/svg+xml")
