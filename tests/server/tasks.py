"""Tasks for the pool's tests. Files in a folder tell when one starts and when it may end."""

import os
import threading
import time

from tapewalk import clock

BUSY_SECONDS = 0.3  # enough to count as slow


def hold(folder, name):
    """Runs until the file `release` exists. Gives its thread's niceness at the end."""
    with (folder / name).open("a") as starts:
        print(os.getpid(), file=starts)
    while time.thread_time() < BUSY_SECONDS and not (folder / "release").exists():
        pass
    (folder / f"{name}.rests").touch()
    while not (folder / "release").exists():
        time.sleep(0.005)
    return niceness()


def until_deadline(folder):
    deadline = clock.monotonic() + 300
    (folder / "began").touch()
    while clock.monotonic() < deadline:
        time.sleep(0.001)
    (folder / "ended").touch()


def niceness():
    return os.getpriority(os.PRIO_PROCESS, threading.get_native_id())


def allocate(size):
    try:
        return len(bytearray(size))
    except MemoryError:
        return "refused"


def fill(size):
    b"x" * size
    return os.getpid()


def threads_after_a_matrix_product():
    import numpy as np

    np.ones((300, 300)) @ np.ones((300, 300))
    return len(os.listdir("/proc/self/task")) - threading.active_count()


def recurse_through_c(depth):
    return sum(map(recurse_through_c, [depth - 1])) + 1 if depth else 0
