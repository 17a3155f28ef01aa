"""The process that runs the file, once. It then answers questions about that run until it is ended.

Each message, both ways, is one pickle.
"""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any

from tapewalk.errors import TapewalkError
from tapewalk.jobs.sources import reading_as
from tapewalk.limits import Limits
from tapewalk.opening.files import File
from tapewalk.opening.script import record
from tapewalk.runs.recorded import RecordedProgram
from tapewalk.server.stack import start_with_deep_stack


@dataclass(frozen=True)
class FileRequest:
    path: Path
    arguments: Sequence[str]
    backward_pass: int
    limits: Limits


@dataclass(frozen=True)
class Outcome:
    text: str
    is_recorded: bool
    """False for a file that the interpreter runs, which can be run in other ways too."""
    modules: Sequence[Path] = ()
    """The files beside it that it imported."""


def send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def main() -> None:
    # The program must not read or write our messages. What it prints goes to the terminal.
    questions, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    order: FileRequest = pickle.load(questions)
    tasks: SimpleQueue[Callable[[], Any]] = SimpleQueue()

    def listen() -> None:
        with suppress(EOFError):
            while True:
                tasks.put(pickle.load(questions))
        os._exit(0)  # the command has ended, so a long training must too

    threading.Thread(target=listen, daemon=True).start()
    recorded, ran = _run(order)
    send(answers, ran)

    def answer() -> None:
        with reading_as(recorded) if recorded else nullcontext():
            while True:
                send(answers, tasks.get()())

    start_with_deep_stack(answer).join()
    os._exit(1)


def _run(order: FileRequest) -> tuple[RecordedProgram | None, Outcome]:
    try:
        file = File.read(order.path)
    except TapewalkError as error:
        return RecordedProgram("", error), Outcome("", True)
    if not file.uses_pytorch():
        return None, Outcome(file.text, False)
    folder, before = order.path.absolute().parent, set(sys.modules)
    recorded = record(file, order.arguments, order.backward_pass)
    new = [module for name, module in list(sys.modules.items()) if name not in before]
    paths = {Path(getattr(module, "__dict__", {}).get("__file__") or "") for module in new}
    beside = [p for p in paths if p.is_relative_to(folder) and "site-packages" not in p.parts]
    return recorded, Outcome(recorded.text, True, beside)
