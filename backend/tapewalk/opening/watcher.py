"""Keeps one finished run of the file at hand, and starts another whenever the file is saved."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from tapewalk.errors import TapewalkError
from tapewalk.opening.child import FileRequest, Outcome, send

Result = TypeVar("Result")

_LOOK_SECONDS = 0.25
# No window may wait for a click, and compiled code makes no calls to be seen.
_ENVIRONMENT = {"MPLBACKEND": "Agg", "TORCHDYNAMO_DISABLE": "1", "PYTHONUNBUFFERED": "1"}


class Child:
    """One run of the file, in a new process of the Python that runs us."""

    def __init__(self, order: FileRequest) -> None:
        command = [sys.executable, "-P", "-c", "from tapewalk.opening.child import main; main()"]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | _ENVIRONMENT
        )
        self._order, self._turn = order, threading.Lock()

    def run(self) -> Outcome:
        ran: Outcome = self._exchange(self._order)
        return ran

    def ask(self, task: Callable[[], Result]) -> Result:
        result: Result = self._exchange(task)
        return result

    def end(self) -> None:
        self._process.kill()
        with self._turn, suppress(OSError), self._process:
            pass  # leaving it closes the pipes, and waits

    def _exchange(self, message: object) -> Any:
        process = self._process
        assert process.stdin and process.stdout
        with self._turn:
            try:
                send(process.stdin, message)
                return pickle.load(process.stdout)
            except (EOFError, OSError, ValueError, pickle.UnpicklingError):
                what = f"Python ended with status {process.wait()} while it ran the file."
                raise TapewalkError("unsupported", what, "The terminal may say why.") from None


class Watcher:
    def __init__(self, order: FileRequest) -> None:
        self.order = order
        self.shown: tuple[int, Child, Outcome] | None = None
        """The latest run that has ended, and its number."""
        self.is_running = True
        self._newest: Child | None = None
        self._stopping, self._changing = threading.Event(), threading.Lock()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> "Watcher":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        for child in filter(None, (self._newest, self.shown and self.shown[1])):
            child.end()

    def _watch(self) -> None:
        known = {self.order.path: _stamp(self.order.path)}
        self._start()
        while not self._stopping.wait(_LOOK_SECONDS):
            paths = [*known, *(self.shown[2].modules if self.shown else ())]
            now = {path: _stamp(path) for path in paths}
            # An editor may remove the file for a moment as it saves.
            if now[self.order.path] and any(now[path] != known[path] for path in known):
                print(f"Running {self.order.path.name} again.", flush=True)
                self._start()
            known = now

    def _start(self) -> None:
        with self._changing:
            if self._newest and self.is_running:
                self._newest.end()
            child = self._newest = Child(self.order)
            self.is_running = True
        threading.Thread(target=self._finish, args=(child,), daemon=True).start()

    def _finish(self, child: Child) -> None:
        try:
            ran = child.run()
        except TapewalkError:  # the page is told when it asks
            ran = Outcome("", True)
        with self._changing:
            if child is not self._newest:
                return
            before = self.shown
            self.shown, self.is_running = (before[0] + 1 if before else 1, child, ran), False
        if before:
            before[1].end()


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
