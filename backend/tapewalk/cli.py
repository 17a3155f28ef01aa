"""The `tapewalk` command: serve the page, or run one program file as the API would."""

import argparse
import io
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlencode

from pydantic import ValidationError

from tapewalk import ipynb
from tapewalk.errors import TapewalkError
from tapewalk.language.reader import decode
from tapewalk.limits import Limits
from tapewalk.server.answer import RawRequest, answer
from tapewalk.server.replies import Error, Reply, error_reply
from tapewalk.server.routes import ROUTES
from tapewalk.server.settings import Settings, limits_from_environment
from tapewalk.server.stack import start_with_deep_stack
from tapewalk.terminal import print_gradients, underlined
from tapewalk.terminal_review import review_lines


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # Not every terminal can show × or π.
    words = list(sys.argv[1:] if arguments is None else arguments)
    own = words.index("--") if words[:1] == ["open"] and "--" in words else len(words)
    options = _parser().parse_args(words[:own], argparse.Namespace(arguments=words[own + 1 :]))
    try:
        status: int = options.command(options, limits_from_environment())
    except ValidationError as error:
        for problem in error.errors():
            setting = f"TAPEWALK_{problem['loc'][0]}".upper()
            print(f"error: {setting} = {problem['input']}: {problem['msg']}.", file=sys.stderr)
        return 2
    except TapewalkError as error:
        return _fail(error_reply(error), options)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "tapewalk", description="Step through automatic differentiation, one rule at a time."
    )
    parser.add_argument("--version", action="version", version=f"tapewalk {version('tapewalk')}")
    parser.set_defaults(json=False)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    serve = commands.add_parser("serve", help="serve the page and the API")
    serve.add_argument("--host", help="the address to listen on (default 127.0.0.1)")
    serve.add_argument("--port", type=int, help="default 8000; 0 takes any free port")
    serve.add_argument("--workers", type=int, help="programs run at once (default one a core)")
    serve.set_defaults(command=_serve)

    grad = commands.add_parser("grad", help="print a program's value and gradients")
    grad.add_argument("--json", action="store_true", help="print the API's reply, for scripts")
    grad.set_defaults(command=_grad)

    draw = commands.add_parser("draw", help="draw a program's graph as SVG")
    draw.add_argument("-o", "--output", default="-", help="the SVG file (default standard output)")
    draw.add_argument("--style", choices=["boxes", "circuit", "auto"], default="boxes")
    draw.set_defaults(command=_draw)

    review = commands.add_parser("review", help="mark the gradients that programs work out by hand")
    review.add_argument("files", metavar="FILE", nargs="+", help="programs or notebooks")
    review.add_argument("--json", action="store_true", help="print one line of JSON for each file")
    review.set_defaults(command=_review)

    for command in (grad, draw):
        command.add_argument("file", metavar="FILE", help="a program, a notebook, or - for stdin")
    for command in (grad, draw, review):
        command.add_argument(
            "--backward-pass",
            type=int,
            metavar="N",
            help="which of the program's own backward passes, from 1; -1 is the last",
        )

    opening = commands.add_parser(
        "open",
        help="run a PyTorch script or notebook, and step through it",
        epilog="Whatever follows -- is passed to the script.",
    )
    opening.add_argument("file", metavar="FILE", type=Path, help="a .py or an .ipynb")
    opening.add_argument(
        "--backward-pass", type=int, default=1, metavar="N", help="default 1; -1 is the last"
    )
    opening.add_argument("-o", "--output", type=Path, help="write the walk as one HTML file")
    opening.add_argument("--port", type=int, default=0, help="any free port by default")
    opening.add_argument("--no-browser", action="store_true", help="only print the address")
    opening.set_defaults(command=_open)
    return parser


def _serve(options: argparse.Namespace, limits: Limits) -> int:
    from tapewalk.server.serve import serve  # The other commands start sooner without it.

    flags = {name: getattr(options, name) for name in ("host", "port", "workers")}
    serve(Settings(**{name: flag for name, flag in flags.items() if flag is not None}), limits)
    return 0


def _open(options: argparse.Namespace, limits: Limits) -> int:
    from tapewalk.opening import child, command  # `serve` must never load what runs Python.

    order = child.FileRequest(options.file, options.arguments, options.backward_pass, limits)
    command.check(order)
    if options.output is None:
        command.show(order, options.port, not options.no_browser)
        return 0
    reply, text = command.write(order, options.output)
    return 0 if reply.status == 200 else _fail(reply, options, text)


def _grad(options: argparse.Namespace, limits: Limits) -> int:
    text = _read(options.file, limits)
    reply = _ask("grad", limits, body=text.encode(errors="replace"), query=_query(options))
    if reply.status != 200:
        return _fail(reply, options, text)
    if options.json:
        sys.stdout.buffer.write(reply.body + b"\n")
    else:
        print_gradients(json.loads(reply.body))
    return 0


def _draw(options: argparse.Namespace, limits: Limits) -> int:
    text = _read(options.file, limits)
    reply = _ask("graph.svg", limits, query=_query(options, program=text, style=options.style))
    if reply.status != 200:
        return _fail(reply, options, text)
    if options.output == "-":
        sys.stdout.buffer.write(reply.body)
        return 0
    target = Path(options.output)
    try:
        if options.file != "-" and target.exists() and target.samefile(options.file):
            raise TapewalkError("bad_request", f"{target} is the program. Choose another name.")
        target.write_bytes(reply.body)
    except OSError as error:
        raise TapewalkError("bad_request", f"Cannot write {target}: {error.strerror}.") from None
    if target.suffix.lower() in (".png", ".pdf", ".jpg", ".jpeg"):
        print(f"note: {target} holds SVG, the only format that `draw` writes.", file=sys.stderr)
    return 0


def _review(options: argparse.Namespace, limits: Limits) -> int:
    """1 if some file has a wrong line, and 2 if some file could not be run."""
    status = 0
    for name in options.files:
        try:
            text = _read(name, limits)
            reply = _ask("review", limits, text.encode(errors="replace"), _query(options))
        except TapewalkError as error:
            text, reply = "", error_reply(error)
        found = json.loads(reply.body)
        if options.json:
            print(json.dumps({"file": name, **found}), flush=True)
        if reply.status != 200:
            print(f"{name}: could not be reviewed", file=sys.stderr)
            _print_error(found["error"], name, text)
        elif not options.json:
            print(*review_lines(name, text, found), sep="\n", flush=True)
        status = max(status, 2 if reply.status != 200 else int(found["ok"] is False))
    return status


def _query(options: argparse.Namespace, **fields: str) -> bytes:
    if options.backward_pass is not None:
        fields["backward_pass"] = options.backward_pass
    return urlencode(fields).encode()


def _read(name: str, limits: Limits) -> str:
    """The program in a file. That of a notebook is its code cells."""
    most = max(limits.max_body_bytes, ipynb.MOST_BYTES)
    try:
        with sys.stdin.buffer if name == "-" else open(name, "rb") as file:
            content = file.read(most + 1)
    except OSError as error:
        raise TapewalkError("bad_request", f"Cannot read {name}: {error.strerror}.") from None
    notebook = ipynb.is_notebook(name) or ipynb.looks_like_notebook(
        content.decode("utf-8-sig", errors="replace")
    )
    limits = replace(limits, max_body_bytes=most) if notebook else limits
    if len(content) > limits.max_body_bytes:
        raise limits.exceeded("max_body_bytes", "The file has too many bytes.")
    return ipynb.code_cells(decode(content)) if notebook else decode(content)


def _ask(name: str, limits: Limits, body: bytes = b"", query: bytes = b"") -> Reply:
    route = next(route for route in ROUTES if route.name == name)
    call = RawRequest(route, body, query, plain_text=True)
    replies: list[Reply] = []
    start_with_deep_stack(lambda: replies.append(answer(call, limits))).join()
    return replies[0]


def _fail(reply: Reply, options: argparse.Namespace, text: str = "") -> int:
    if options.json:
        sys.stdout.buffer.write(reply.body + b"\n")
    _print_error(json.loads(reply.body)["error"], getattr(options, "file", ""), text)
    return 1


def _print_error(error: Error, file: str, text: str) -> None:
    name, lines = "<stdin>" if file == "-" else file, [f"error: {error['message']}"]
    if span := error.get("span"):
        lines = [f"{name}:{span['line']}:{span['column']}: {lines[0]}", *underlined(text, span)]
    if "hint" in error:
        lines.append(f"hint: {error['hint']}")
    print(*lines, sep="\n", file=sys.stderr)
