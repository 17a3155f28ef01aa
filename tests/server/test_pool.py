import asyncio
import multiprocessing
import os
import signal
from functools import partial

import psutil
import pytest

from tapewalk import clock
from tapewalk.errors import TapewalkError
from tapewalk.limits import Limits
from tapewalk.server import supervisor
from tapewalk.server.launchers import Spawning
from tapewalk.server.pool import SLOW_SECONDS, Pool
from tapewalk.server.stack import RECURSION_LIMIT
from tapewalk.server.worker import BLOATED_BYTES, GIVING_WAY_NICENESS
from tests.server import tasks
from tests.server.running import run_async

DEADLINE = "timeout_seconds"


def with_pool(size=1, **limits):
    """Runs an async test with a pool of its own and a folder for `tasks.hold`."""

    def decorate(test):
        async def run(folder):
            pool = Pool(size, Limits(**{"timeout_seconds": 300} | limits))
            async with pool.supervisor.running(), asyncio.timeout(300):
                await test(pool, folder)

        def plain_test(tmp_path):
            run_async(run(tmp_path))

        return plain_test

    return decorate


async def until(condition):
    while not condition():
        await asyncio.sleep(0.005)


def hold(pool, folder, name, **sender):
    task = partial(tasks.hold, folder, name)
    return asyncio.create_task(pool.run(task, DEADLINE, **sender))


def starts(folder, name):
    """The process of each start of that task."""
    file = folder / name
    return [int(pid) for pid in file.read_text().split()] if file.exists() else []


async def started(folder, name):
    await until(lambda: starts(folder, name))
    return starts(folder, name)[-1]


async def holding_the_slow_lane(pool, folder, name, **sender):
    task = hold(pool, folder, name, **sender)
    await until((folder / f"{name}.rests").exists)
    await asyncio.sleep(SLOW_SECONDS)
    return task


async def warmest(pool):
    """The process that the next task will get."""
    return await pool.run(os.getpid, DEADLINE)


async def works(pool):
    return await pool.run(partial(pow, 2, 10), DEADLINE) == 1024


@with_pool(train_timeout_seconds=0.5)
async def test_a_task_past_its_deadline_is_killed_and_its_worker_replaced(pool, folder):
    process = await warmest(pool)
    with pytest.raises(TapewalkError, match="TAPEWALK_TRAIN_TIMEOUT_SECONDS") as refusal:
        await pool.run(partial(tasks.hold, folder, "endless"), "train_timeout_seconds")
    assert refusal.value.details == {"limit": "train_timeout_seconds"}
    await until(lambda: pool.supervisor.replaced == 1 and not psutil.pid_exists(process))
    assert await works(pool)


@with_pool(size=2)
async def test_a_crash_costs_only_its_own_request(pool, folder):
    neighbour = hold(pool, folder, "neighbour")
    await started(folder, "neighbour")
    for _ in range(pool.supervisor.most + 1):
        with pytest.raises(TapewalkError, match="was stopped"):
            await pool.run(os.abort, DEADLINE)
    (folder / "release").touch()
    await neighbour
    assert len(starts(folder, "neighbour")) == 1
    assert await works(pool)


@with_pool()
async def test_a_worker_that_dies_while_idle_costs_nobody(pool, folder):
    for _ in range(5):
        os.kill(await pool.run(os.getpid, DEADLINE), signal.SIGKILL)
        assert await works(pool)


@with_pool(size=2)
async def test_quick_tasks_pass_any_number_of_slow_ones_which_all_finish(pool, folder):
    slow = [hold(pool, folder, f"slow{i}") for i in range(12)]
    for _ in range(20):
        assert await works(pool)
    await until(lambda: pool.supervisor.replaced == 10)
    assert pool.waiting == 10
    assert await works(pool)
    assert not any(task.done() for task in slow)
    (folder / "release").touch()
    await asyncio.gather(*slow)
    assert pool.supervisor.replaced == 10  # none was stopped twice


@with_pool(size=2)
async def test_training_waits_in_its_own_lane_and_is_never_run_twice(pool, folder):
    names = [f"training{i}" for i in range(12)]
    training = [hold(pool, folder, name, is_training=True) for name in names]
    await started(folder, names[1])
    await asyncio.sleep(2 * SLOW_SECONDS)
    assert await works(pool) and pool.waiting == 10
    (folder / "release").touch()
    await asyncio.gather(*training)
    assert [len(starts(folder, name)) for name in names] == [1] * 12
    assert pool.supervisor.replaced == 0


@with_pool()
async def test_a_kind_that_was_slow_goes_straight_to_the_slow_lane_until_one_is_quick(pool, folder):
    first = await holding_the_slow_lane(pool, folder, "first", kind="loop")
    second = asyncio.create_task(pool.run(os.getpid, DEADLINE, kind="loop"))
    assert await works(pool) and pool.waiting == 1
    (folder / "release").touch()
    await asyncio.gather(first, second)
    (folder / "release").unlink()
    other = await holding_the_slow_lane(pool, folder, "other")
    assert await pool.run(os.getpid, DEADLINE, kind="loop") and not other.done()
    other.cancel()


@with_pool(max_waiting_requests=20)
async def test_a_full_queue_turns_away_the_greediest_and_the_others_pass_it(pool, folder):
    served = []

    async def ask(name, client, kind):
        await pool.run(os.getpid, DEADLINE, client, kind, is_training=True)
        served.append(name)

    flood = [ask("flood", ("school", "script"), kind) for kind in range(60)]
    others = [ask("classmate", ("school", "browser"), 0), ask("stranger", ("home", "browser"), 0)]
    results = await asyncio.gather(*flood, *others, return_exceptions=True)
    assert {"classmate", "stranger"} <= set(served[:4])
    assert [error.code for error in results if error] == ["busy"] * 41


def test_workers_can_also_be_spawned_and_only_two_are_at_first(monkeypatch):
    monkeypatch.setattr(supervisor, "launcher", Spawning)

    async def run():
        pool = Pool(8, Limits(timeout_seconds=300))
        async with pool.supervisor.running():
            assert len(multiprocessing.active_children()) == 2
            assert await works(pool)
        assert not multiprocessing.active_children()

    run_async(run())


@with_pool()
async def test_a_slow_task_gives_way_and_the_next_task_of_its_process_does_not(pool, folder):
    usual = tasks.niceness()
    slow = hold(pool, folder, "slow")
    process = await started(folder, "slow")
    threads = [psutil.Process(thread.id) for thread in psutil.Process(process).threads()]
    while not any(thread.nice() == GIVING_WAY_NICENESS for thread in threads):
        assert await pool.run(tasks.niceness, DEADLINE) == usual
    (folder / "release").touch()
    assert await slow == GIVING_WAY_NICENESS
    assert await pool.run(os.getpid, DEADLINE) == process
    assert await pool.run(tasks.niceness, DEADLINE) == usual


@with_pool()
async def test_a_task_that_gets_no_time_on_a_core_is_not_taken_for_a_slow_one(pool, folder):
    process = await warmest(pool)
    os.kill(process, signal.SIGSTOP)
    first, second = (asyncio.create_task(pool.run(os.getpid, DEADLINE)) for _ in range(2))
    await asyncio.sleep(2 * SLOW_SECONDS)
    os.kill(process, signal.SIGCONT)
    assert await first == await second == process


@with_pool(max_waiting_requests=2)
async def test_past_the_queue_s_length_the_pool_is_busy(pool, folder):
    results = await asyncio.gather(*(works(pool) for _ in range(5)), return_exceptions=True)
    assert results[:3] == [True] * 3
    assert [error.code for error in results[3:]] == ["busy"] * 2
    assert await works(pool)


@with_pool()
async def test_cancelled_work_leaves_the_queue_and_its_worker(pool, folder):
    running = hold(pool, folder, "running")
    process = await started(folder, "running")
    first, queued = hold(pool, folder, "first"), hold(pool, folder, "queued")
    await asyncio.sleep(0)
    assert pool.waiting >= 1
    for task in (queued, first, running):
        task.cancel()
    await until(lambda: not psutil.pid_exists(process))
    assert pool.waiting == 0
    assert await works(pool)
    assert not starts(folder, "queued")


@with_pool()
async def test_cancelled_work_that_watches_the_clock_spares_its_worker(pool, folder):
    running = asyncio.create_task(pool.run(partial(tasks.until_deadline, folder), DEADLINE))
    await until((folder / "began").exists)
    running.cancel()
    await until((folder / "ended").exists)
    assert await pool.run(clock.monotonic, DEADLINE) <= clock.monotonic()


@with_pool()
async def test_a_worker_that_has_used_much_memory_answers_and_is_replaced(pool, folder):
    process = await warmest(pool)
    assert await pool.run(partial(tasks.fill, BLOATED_BYTES), DEADLINE) == process
    await until(lambda: not psutil.pid_exists(process))
    assert await works(pool)


@with_pool()
async def test_a_worker_has_a_memory_cap_one_blas_thread_and_a_deep_stack(pool, folder):
    assert await pool.run(partial(tasks.allocate, 10**9), DEADLINE) == "refused"
    assert await pool.run(partial(tasks.allocate, 10**8), DEADLINE) == 10**8
    assert await pool.run(tasks.threads_after_a_matrix_product, DEADLINE) == 0
    depth = RECURSION_LIMIT // 3
    assert await pool.run(partial(tasks.recurse_through_c, depth), DEADLINE) == depth
