"""`tapewalk open`, as a person starts it."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx

COMMAND = [sys.executable, "-m", "tapewalk", "open"]
PATIENCE_SECONDS = 180


@contextmanager
def opened(file, *arguments):
    """Yields a client for the page's address."""
    command = [*COMMAND, file.name, "--no-browser", *arguments]
    with subprocess.Popen(command, cwd=file.parent, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://\S+", process.stdout.readline())[0]
            with httpx.Client(base_url=url, timeout=PATIENCE_SECONDS, trust_env=False) as client:
                yield client
        finally:
            process.terminate()
    assert process.returncode == 0


def next_run(client, known=0):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while "run" not in (state := client.get("api/v1/opened", params={"known": known}).json()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return state["run"]


def ask(client, route, run, **fields):
    session = run["session"]
    body = {"program": session["program"], **session["options"], **fields}
    return client.post(f"api/v1/{route}", json=body)
