"""A real `tapewalk serve` on a free loopback port."""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil


@dataclass
class Server:
    url: str
    process: subprocess.Popen
    http: httpx.Client
    log_file: Path

    def log(self):
        return self.log_file.read_text()

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def workers(self):
        """The server's own child forks these."""
        helpers = psutil.Process(self.process.pid).children()
        return [worker for helper in helpers for worker in helper.children()]

    def metric(self, name):
        lines = self.http.get("metrics").text.splitlines()
        return next((float(line.split()[-1]) for line in lines if line.startswith(f"{name} ")), 0)


@contextmanager
def running_server(environment=(), before_start=None, **settings):
    """`running_server(max_nodes=10)` runs with TAPEWALK_MAX_NODES=10."""
    settings = {"workers": 1, "port": 0} | settings
    environment = dict(environment)
    environment |= {f"TAPEWALK_{name.upper()}": str(value) for name, value in settings.items()}
    with tempfile.NamedTemporaryFile("w") as log:
        command = [sys.executable, "-m", "tapewalk", "serve"]
        with subprocess.Popen(
            command,
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            preexec_fn=before_start,
        ) as process:
            try:
                announcement = process.stdout.readline()
                assert announcement, Path(log.name).read_text()
                url = announcement.split()[-1]
                with httpx.Client(base_url=url, timeout=300, trust_env=False) as http:
                    yield Server(url, process, http, Path(log.name))
            finally:
                process.terminate()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


def run_async(coroutine):
    """On a thread of its own, since Playwright keeps an event loop running on the main one."""
    with ThreadPoolExecutor() as threads:
        return threads.submit(asyncio.run, coroutine).result()
