import http.client
import json
import resource
import socket
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest

from tapewalk.server.capacity import usable_cores
from tests.server.running import running_server

BODY = b'{"program": "x = 2; 3x + x^2"}'
UPGRADE = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAMAAABk"}


def connection_to(server):
    return http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=300)


def gradients(connection):
    return json.load(connection.getresponse())["gradients"]


@pytest.mark.parametrize("body", [BODY, [BODY[:9], BODY[9:]]], ids=["whole", "chunked"])
def test_an_offer_of_http_2_is_declined_and_the_body_is_read(server, body):
    with closing(connection_to(server)) as connection:
        for _ in range(2):
            connection.request("POST", "/api/v1/grad", body, UPGRADE)
            assert gradients(connection) == {"x": 7}
    assert "pgrade" not in server.log()


def test_the_same_when_the_head_and_the_body_come_in_one_packet(server):
    head = "".join(f"{name}: {value}\r\n" for name, value in UPGRADE.items())
    head = f"POST /api/v1/grad HTTP/1.1\r\nHost: x\r\n{head}Content-Length: {len(BODY)}\r\n\r\n"
    address = urlsplit(server.url)
    with socket.create_connection((address.hostname, address.port), 300) as connection:
        connection.sendall(head.encode() + BODY)
        reply = http.client.HTTPResponse(connection)
        reply.begin()
        assert json.load(reply)["gradients"] == {"x": 7}


@pytest.mark.parametrize(("hard_limit", "warns"), [(1024, False), (128, True)])
def test_more_connections_than_the_limit_on_files_are_all_served(hard_limit, warns):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, hard_limit))

    with running_server(before_start=limit_files) as server, ExitStack() as open_tabs:
        for _ in range(200):
            connection = open_tabs.enter_context(closing(connection_to(server)))
            connection.request("GET", "/healthz")
            assert json.load(connection.getresponse()) == {"status": "ok"}
        connection.request("POST", "/api/v1/grad", BODY)
        assert gradients(connection) == {"x": 7}
        assert server.log().count("ulimit -n") == warns


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu.max": "50000 100000\n"}, 1),
        ({"cpu.max": "max 100000\n"}, 64),
        ({"cpu/cpu.cfs_quota_us": "300000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 64),
        ({}, 64),
    ],
)
def test_workers_fit_a_container_s_cpu_quota(files, cores, tmp_path, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64))
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path) == cores
