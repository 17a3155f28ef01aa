"""Overload, clients that leave, workers that die, and stopping."""

import asyncio
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil
import pytest

from tests.server.errors import error_of
from tests.server.running import run_async, running_server, wait_until

QUICK = {"program": "x = 2; 3x + x^2"}
ENDLESS = {"program": "x = 1\nwhile x > 0:\n    pass"}
NO_BUDGET = 10**12
REPLACED = "tapewalk_workers_replaced_total"
WAITING = "tapewalk_waiting_requests"


def busy_workers(server):
    """A worker runs its requests on a second thread."""
    busy = []
    for worker in server.workers():
        with suppress(psutil.NoSuchProcess):
            others = [psutil.Process(t.id) for t in worker.threads() if t.id != worker.pid]
            if any(thread.status() == psutil.STATUS_RUNNING for thread in others):
                busy.append(worker)
    return busy


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def answers(server):
    return server.http.post("api/v1/grad", json=QUICK).json()["gradients"] == {"x": 7}


@pytest.fixture(scope="module")
def patient():
    with running_server(
        max_statements=NO_BUDGET, timeout_seconds=300, max_waiting_requests=2
    ) as server:
        yield server


def test_overload_is_busy_and_clients_that_leave_take_their_work_along(patient):
    async def overload():
        async with httpx.AsyncClient(base_url=patient.url, timeout=300, trust_env=False) as http:
            sent = [asyncio.create_task(http.post("api/v1/grad", json=ENDLESS)) for _ in range(8)]
            refused = await next(asyncio.as_completed(sent))
            await asyncio.to_thread(wait_until, lambda: patient.metric(WAITING) == 2)
            for request in sent:
                request.cancel()
            await asyncio.gather(*sent, return_exceptions=True)
            return refused

    refused = run_async(overload())
    error_of(refused, 503, "busy")
    assert int(refused.headers["retry-after"]) >= 1
    wait_until(lambda: patient.metric(WAITING) == 0)
    wait_until(lambda: not busy_workers(patient))
    assert answers(patient)


def test_a_killed_worker_costs_one_request_and_is_replaced(patient):
    replaced = patient.metric(REPLACED)
    with ThreadPoolExecutor() as threads:
        endless = threads.submit(patient.http.post, "api/v1/grad", json=ENDLESS)
        [victim] = wait_until(lambda: busy_workers(patient))
        assert answers(patient)
        victim.kill()
        assert "was stopped" in error_of(endless.result(), code="limit")["message"]
    assert answers(patient)
    wait_until(lambda: patient.metric(REPLACED) > replaced and victim not in patient.workers())


def test_the_server_outlives_every_one_of_its_processes():
    with running_server() as server:
        for process in server.descendants():
            process.kill()
        assert answers(server)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_lets_a_running_request_end_and_leaves_no_process(stop):
    with running_server(max_statements=NO_BUDGET, timeout_seconds=2) as server:
        with ThreadPoolExecutor() as threads:
            running = threads.submit(server.http.post, "api/v1/grad", json=ENDLESS)
            wait_until(lambda: busy_workers(server))
            processes = server.descendants()
            server.process.send_signal(stop)
            assert error_of(running.result(), code="limit")["limit"] == "timeout_seconds"
        assert server.process.wait(120) == 0
        assert not [process for process in processes if process.is_running()]
        assert server.log() == ""


def test_no_worker_outlives_a_server_that_was_killed():
    with running_server(max_statements=NO_BUDGET) as server, ThreadPoolExecutor() as threads:
        threads.submit(server.http.post, "api/v1/grad", json=ENDLESS)
        wait_until(lambda: busy_workers(server))
        processes = server.descendants()
        for worker in busy_workers(server):
            worker.suspend()  # as deaf as one that is deep in a C loop
        server.process.kill()
        wait_until(lambda: all(map(has_ended, processes)))
