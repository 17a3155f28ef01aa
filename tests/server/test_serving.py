"""Headers, files, metrics and settings."""

import re

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tapewalk.server.serve import url_to_open
from tapewalk.server.settings import Settings
from tests.server.errors import error_of
from tests.server.running import running_server

REQUEST = {"program": "x = 2\ny = 3x + x^2"}
ORIGIN = "https://course.example"
PREFLIGHT = {
    "access-control-request-method": "POST",
    "access-control-request-headers": "content-type",
}


@pytest.fixture(scope="module")
def configured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    (folder / "week-one.py").write_text("w = 3\nloss = w^4\n")
    with running_server(
        path_prefix="/tools/autodiff/",
        cors_origins=f"{ORIGIN}/, https://other.example",
        examples_dir=folder,
        max_nodes=10,
    ) as server:
        yield server


def links(html):
    return [link for link in re.findall(r'(?:src|href)="([^"]+)"', html) if link != "data:,"]


def test_the_limits_are_those_of_the_contract(http):
    limits = http.get("api/v1/limits").json()
    assert limits["max_body_bytes"] == 2_000_000
    assert limits["max_trace_nodes"] == 5000
    assert limits["max_waiting_requests"] == 512


def test_a_limit_is_a_setting(configured):
    assert configured.http.get("api/v1/limits").json()["max_nodes"] == 10
    response = configured.http.post("api/v1/grad", json={"program": "x = 1; x" + " * x" * 10})
    assert "10 (setting TAPEWALK_MAX_NODES)" in error_of(response, code="limit")["message"]


def test_a_teacher_s_folder_joins_the_gallery(configured, http):
    assert "loss = w^4" in configured.http.get("api/v1/examples").text
    assert "loss = w^4" not in http.get("api/v1/examples").text


def test_replies_are_compressed_for_those_who_accept_it(http):
    def trace(encoding):
        return http.post("api/v1/trace", json=REQUEST, headers={"accept-encoding": encoding})

    compressed = trace("br, gzip;q=0.5")
    assert compressed.headers["content-encoding"] == "gzip"
    assert compressed.num_bytes_downloaded < len(compressed.content) / 2
    for encoding in ("identity", "gzip;q=0", "gzip; q=0.0"):
        plain = trace(encoding)
        assert "content-encoding" not in plain.headers
        assert plain.content == compressed.content


def test_every_replica_gives_the_same_bytes(http, configured):
    replies = [
        client.post("api/v1/trace", json=REQUEST) for client in (http, http, configured.http)
    ]
    assert replies[0].status_code == 200
    assert len({reply.content for reply in replies}) == 1


def test_nothing_of_one_request_is_seen_by_the_next(http):
    draw = {"program": "x = randn(2); sum(x)"}
    before = http.post("api/v1/grad", json=draw).json()
    defines = "np.random.seed(5)\n@op\ndef cube(x): return x^3\nsum = 3\nprint(sum)\nsum"
    assert http.post("api/v1/grad", json={"program": defines}).status_code == 200
    assert http.post("api/v1/grad", json=draw).json() == before
    error_of(http.post("api/v1/grad", json={"program": "cube(2)"}), code="unknown_name")


def test_the_page_is_checked_each_time_and_its_assets_are_kept_for_good(http):
    page = http.get("")
    assert page.headers["cache-control"] == "no-cache"
    assert http.get("", headers={"if-none-match": page.headers["etag"]}).status_code == 304
    script = http.get(next(link for link in links(page.text) if link.endswith(".js")))
    assert script.headers["cache-control"] == "public, max-age=31536000, immutable"
    assert script.headers["content-type"].startswith("text/javascript")
    assert script.headers["content-encoding"] == "gzip"


@pytest.mark.parametrize("path", ["", "docs", "api/v1/graph.svg?program=1", "nothing"])
def test_scripts_may_come_only_from_our_own_origin(http, path):
    headers = http.get(path).headers
    assert "script-src 'self'" in headers["content-security-policy"].split("; ")
    assert headers["x-content-type-options"] == "nosniff"


def test_cross_origin_calls_are_off_by_default(http):
    call = http.post("api/v1/grad", json=REQUEST, headers={"origin": ORIGIN})
    preflight = http.options("api/v1/grad", headers={"origin": ORIGIN} | PREFLIGHT)
    assert "access-control-allow-origin" not in {*call.headers, *preflight.headers}


def test_only_the_named_origins_may_call(configured):
    http = configured.http
    for response in (
        http.options("api/v1/grad", headers={"origin": ORIGIN} | PREFLIGHT),
        http.post("api/v1/grad", json=REQUEST, headers={"origin": ORIGIN}),
        http.post("api/v1/grad", json={}, headers={"origin": ORIGIN}),
    ):
        assert response.headers["access-control-allow-origin"] == ORIGIN
    stranger = http.options("api/v1/grad", headers={"origin": "https://no.example"} | PREFLIGHT)
    assert "access-control-allow-origin" not in stranger.headers
    error_of(stranger, 403, "bad_request")


@pytest.mark.parametrize("page", ["", "docs"])
def test_all_that_a_page_loads_is_ours_and_under_the_prefix(configured, page):
    response = configured.http.get(page)
    assert len(links(response.text)) >= 3
    for link in links(response.text):
        url = response.url.join(link)
        assert str(url).startswith(configured.url)
        assert configured.http.get(url).status_code == 200


def test_the_prefix_may_be_stripped_or_lack_its_slash(configured):
    assert configured.url.endswith("/tools/autodiff/")
    bare = configured.http.get(configured.url.rstrip("/"), follow_redirects=True)
    assert (bare.status_code, bare.url) == (200, configured.url)
    root = configured.url.removesuffix("tools/autodiff/")
    assert configured.http.get(f"{root}healthz").status_code == 200
    assert configured.http.post(f"{root}api/v1/grad", json=REQUEST).json()["gradients"] == {"x": 7}


def test_metrics_count_requests_by_route_in_prometheus_s_format(server):
    counter = 'tapewalk_requests_total{route="/api/v1/grad",status="200"}'
    before = server.metric(counter)
    server.http.post("api/v1/grad", json=REQUEST)
    server.http.get("a-path-made-up")
    assert server.metric(counter) == before + 1
    text = server.http.get("metrics").text
    kinds = {family.name: family.type for family in text_string_to_metric_families(text)}
    assert kinds["tapewalk_request_duration_seconds"] == "histogram"
    assert "made-up" not in text


def test_ordinary_requests_and_their_errors_log_nothing(configured):
    for program in ("private = 2; log(-private) / 0", "private = (", "private = '\\d'; 1 is 1"):
        configured.http.post("api/v1/trace", json={"program": program})
        configured.http.get("api/v1/graph.svg", params={"program": program})
    assert configured.log() == ""


@pytest.mark.parametrize(
    ("host", "address", "shown"),
    [
        ("0.0.0.0", "0.0.0.0", "127.0.0.1"),
        ("::", "::", "[::1]"),
        ("localhost", "127.0.0.1", "localhost"),
    ],
)
def test_the_printed_url_is_one_that_a_browser_can_open(host, address, shown):
    settings = Settings(host=host, path_prefix="tools")
    assert url_to_open(settings, address, 81) == f"http://{shown}:81/tools/"
