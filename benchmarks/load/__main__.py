"""Starts its own servers on loopback, loads them with Locust, checks every answer, and stops.

Exits with 1 if any request failed or a scenario missed its target.
"""

import locust  # noqa: F401  Its gevent patches must come before every other import.

# isort: split
import argparse
import logging
import signal
import time
from contextlib import contextmanager, suppress

import numpy as np
import psutil

from benchmarks.load.balancer import running_balancer
from benchmarks.load.clients import Flooder, Looper, Script, Stranger, Student, Trainer, crowd
from tapewalk.server.capacity import raise_file_limit
from tests.server.running import running_server, wait_until

WARM_UP_SECONDS = 3
SCRIPTS = 16
BYSTANDERS = 20
REPLACED = "tapewalk_workers_replaced_total"


def lecture(options):
    tally = _measure(f"{options.students} students", {Student: options.students}, options)
    return _kept_up(tally, options)


def _kept_up(tally, options):
    """A student who waits over a second sends less, so a server that lags shows in the count."""
    sent = options.students * options.seconds
    return not tally.failures and len(tally.milliseconds) > 0.95 * sent


def saturation(options):
    return not _measure(f"{SCRIPTS} scripts, no pause", {Script: SCRIPTS}, options).failures


def neighbour(options):
    title = f"{options.students} students, {options.loops} endless loops at a time"
    tally = _measure(title, {Student: options.students, Looper: options.loops}, options)
    median, p99 = np.percentile(tally.milliseconds, [50, 99])
    print(f"  {tally.loops_stopped} loops stopped; p99 / median = {p99 / median:.1f} (target < 10)")
    return _kept_up(tally, options) and p99 < 10 * median


def training(options):
    with _bystanders("50 students press Train", options) as (server, tally):
        with crowd(server.url, {Trainer: 50}) as trained:
            wait_until(lambda: len(trained.training_seconds) == 50)
        replaced = server.metric(REPLACED)
    median, longest = np.percentile(trained.training_seconds, [50, 100])
    print(f"  training: median {median:.1f} s, longest {longest:.1f} s; {replaced:.0f} replaced")
    failed = tally.failures or trained.failures
    return not failed and not replaced and np.percentile(tally.milliseconds, 99) < 250


def burst(options):
    with (
        _bystanders("30 different slow programs at once", options) as (server, tally),
        crowd(server.url, {Stranger: 30}),
    ):
        time.sleep(6)
    return not tally.failures and max(tally.milliseconds) < 1250


def flood(options):
    with (
        _bystanders("600 slow programs in flight", options) as (server, tally),
        crowd(server.url, {Flooder: 600}),
    ):
        time.sleep(options.seconds)
    kept_up = len(tally.milliseconds) > 0.9 * BYSTANDERS * options.seconds
    return kept_up and not tally.failures and np.percentile(tally.milliseconds, 95) < 1000


@contextmanager
def _bystanders(title, options):
    """Students who trace, on a server that something else is about to hit."""
    with (
        running_server(workers=options.workers) as server,
        crowd(server.url, {Student: BYSTANDERS}) as tally,
    ):
        time.sleep(WARM_UP_SECONDS)
        tally.milliseconds.clear()
        started = time.perf_counter()
        yield server, tally
    _report(f"{BYSTANDERS} students beside {title}", tally, time.perf_counter() - started)


def memory(options):
    """Flat means that the second half adds under 5%, when the caches have filled in the first."""
    with running_server(workers=options.workers) as server:
        started = time.perf_counter()
        megabytes = []
        with crowd(server.url, {Script: SCRIPTS}) as tally:
            for tenth in range(1, 11):
                while len(tally.milliseconds) < options.requests * tenth / 10:
                    time.sleep(0.05)
                processes = [psutil.Process(server.process.pid), *server.descendants()]
                megabytes.append(sum(map(_megabytes, processes)))
        _report("memory", tally, time.perf_counter() - started)
        replaced = server.metric(REPLACED)
    print("  MB in all processes (PSS) after each tenth:", *(f"{mb:.0f}" for mb in megabytes))
    print(f"  {replaced:.0f} workers replaced")  # which would hide a leak
    return not tally.failures and not replaced and megabytes[-1] < 1.05 * megabytes[4]


def _megabytes(process):
    try:
        return process.memory_full_info().pss / 1e6
    except psutil.NoSuchProcess:
        return 0


def failover(options):
    passed = True
    for stop in (signal.SIGTERM, signal.SIGKILL):
        with (
            running_server() as first,
            running_server() as second,
            running_balancer([first.url, second.url]) as url,
        ):
            with crowd(url, {Script: SCRIPTS}) as tally:
                time.sleep(options.seconds / 2)
                served = first.metric('tapewalk_requests_total{route="/api/v1/trace",status="200"}')
                first.process.send_signal(stop)
                time.sleep(options.seconds / 2)
            _report(f"nginx over two servers, {stop.name} to one", tally, options.seconds)
            print(f"  the stopped server had answered {served:,.0f}")
            passed = passed and served > 0 and not tally.failures
    return passed


def _measure(title, counts, options):
    with running_server(workers=options.workers) as server, crowd(server.url, counts) as tally:
        time.sleep(WARM_UP_SECONDS)
        before = _cpu_seconds(server)
        tally.milliseconds.clear()
        time.sleep(options.seconds)
        each = 1000 * (_cpu_seconds(server) - before) / len(tally.milliseconds)
    _report(title, tally, options.seconds)
    print("  CPU ms a request: workers {:.2f}, event loop {:.2f}, Locust {:.2f}".format(*each))
    return tally


def _cpu_seconds(server):
    """A worker that has ended is counted in its parent's time."""
    workers = 0
    for process in server.descendants():
        with suppress(psutil.NoSuchProcess):
            workers += sum(process.cpu_times()[:4])
    loop = sum(psutil.Process(server.process.pid).cpu_times()[:2])
    return np.array([workers, loop, time.process_time()])


def _report(title, tally, seconds):
    count = len(tally.milliseconds)
    median, p99, worst = np.percentile(tally.milliseconds, [50, 99, 100])
    print(
        f"{title}: {count:,} requests, {count / seconds:.0f}/s, {len(tally.failures)} failed; "
        f"median {median:.1f} ms, p99 {p99:.1f} ms, worst {worst:.0f} ms",
        *(f"  {failure}" for failure in tally.failures[:3]),
        sep="\n",
        flush=True,
    )


def main():
    every = (lecture, saturation, neighbour, training, burst, flood, memory, failover)
    scenarios = {scenario.__name__: scenario for scenario in every}
    raise_file_limit()
    parser = argparse.ArgumentParser("make load", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=scenarios, default=list(scenarios))
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--loops", type=int, default=4, help="endless loops sent at once")
    parser.add_argument("--requests", type=int, default=100_000, help="for the memory scenario")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    logging.getLogger("locust").setLevel(logging.ERROR)  # It warns that 300 start at once.
    missed = [name for name in options.only if not scenarios[name](options)]
    if missed:
        raise SystemExit(f"Missed: {', '.join(missed)}")


main()
