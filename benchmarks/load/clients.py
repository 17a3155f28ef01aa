"""The simulated clients, and the tally of what they saw."""

import time
from contextlib import contextmanager
from dataclasses import dataclass, field

import gevent
import numpy as np
import orjson
from locust import FastHttpUser, constant, task
from locust.env import Environment

from benchmarks.load.exercises import any_exercise
from tests.asking import XOR

random = np.random.default_rng(0)


@dataclass
class Tally:
    milliseconds: list[float] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    loops_stopped: int = 0
    training_seconds: list[float] = field(default_factory=list)


class _Client(FastHttpUser):
    abstract = True
    tally: Tally

    network_timeout = 600

    def trace(self, program):
        return self.post("trace", program=program)

    def post(self, route, **fields):
        body = orjson.dumps(fields)
        headers = {"Content-Type": "application/json", "Accept-Encoding": "gzip"}
        return self.client.post(f"api/v1/{route}", data=body, headers=headers)

    def ask_and_check(self):
        exercise = any_exercise(random)
        started = time.perf_counter()
        response = self.trace(exercise.program)
        self.tally.milliseconds.append(1000 * (time.perf_counter() - started))
        if response.status_code != 200:
            self.tally.failures.append(f"status {response.status_code}: {exercise.program!r}")
        elif not exercise.is_answered_by(orjson.loads(response.content)):
            self.tally.failures.append(f"wrong answer: {exercise.program!r}")


class Student(_Client):
    """Sends one program a second, at a moment of the second that is its own."""

    def on_start(self):
        self.due = time.perf_counter() + random.random()

    def wait_time(self):
        return 0

    @task
    def ask(self):
        gevent.sleep(max(0, self.due - time.perf_counter()))
        self.due += 1
        self.ask_and_check()


class Script(_Client):
    """Sends the next program as soon as it has an answer."""

    wait_time = constant(0)

    @task
    def ask(self):
        self.ask_and_check()


class Looper(_Client):
    """Sends one endless loop after another. A bare `while True` would be refused at once."""

    wait_time = constant(0)

    @task
    def loop(self):
        response = self.trace(f"x = {1 + random.random()}\nwhile x > 0:\n    pass")
        if response.status_code == 422 and response.json()["error"]["code"] == "limit":
            self.tally.loops_stopped += 1
        else:
            self.tally.failures.append(f"an endless loop got status {response.status_code}")


class Flooder(_Client):
    """Asks again at once, also when it is told that the server is busy."""

    wait_time = constant(0)

    @task
    def loop(self):
        self.trace(f"x = {1 + random.random()}\nwhile x > 0:\n    pass")


class Stranger(_Client):
    """Sends one slow program that is like no other."""

    wait_time = constant(3600)

    @task
    def loop(self):
        name = "x" + "".join(random.choice(list("abcdefgh"), 12))
        self.trace(f"{name} = 1\nwhile {name} > 0:\n    pass")


class Trainer(_Client):
    """Presses Train once, within five seconds."""

    wait_time = constant(3600)

    @task
    def train(self):
        gevent.sleep(5 * random.random())
        started = time.perf_counter()
        response = self.post("train", program=XOR, steps=300, lr=0.05)
        self.tally.training_seconds.append(time.perf_counter() - started)
        if response.status_code != 200:
            self.tally.failures.append(f"training got status {response.status_code}")


@contextmanager
def crowd(url, counts):
    """Runs `counts[kind]` clients of each kind until the block ends, and gives their tally."""
    tally = Tally()
    runners = []
    for kind, count in counts.items():
        kind.tally, kind.host = tally, url
        runners.append(Environment(user_classes=[kind]).create_local_runner())
        runners[-1].start(count, spawn_rate=count)
    try:
        yield tally
    finally:
        for runner in runners:
            runner.quit()
