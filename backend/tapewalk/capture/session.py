"""One capture, from the moment that it starts listening to its `Run`."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Final

import numpy as np
import torch

from tapewalk.capture.agreement import Mismatch, differences
from tapewalk.capture.graph import Instruction
from tapewalk.capture.groups import groups_of
from tapewalk.capture.passes import Finished, Pass, too_large
from tapewalk.capture.recorder import CallRecorder
from tapewalk.capture.sources import Sources, is_users
from tapewalk.capture.stack import CHECKPOINT
from tapewalk.capture.tensors import MAX_NODES, MAX_NUMBERS
from tapewalk.capture.transcript import Transcript
from tapewalk.digits import digits
from tapewalk.engine.backward import backward
from tapewalk.engine.budget import within
from tapewalk.engine.rules import RuleSet
from tapewalk.engine.tape import Tape
from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.limits import Limits
from tapewalk.ops import FAMILIES
from tapewalk.runs.flows import keeping
from tapewalk.runs.names import node_names
from tapewalk.runs.recorded import PyTorchRun
from tapewalk.runs.run import Input, Origin, Run, RunError
from tapewalk.schema.common import Note

DIFFERS: Final = "differs_from_pytorch"
# Recipes add nodes to those that were counted, and each edge keeps a gradient or two.
_LIMITS = Limits(max_nodes=3 * MAX_NODES, max_tape_bytes=4 * 8 * MAX_NUMBERS)


class CaptureSession:
    """`main` is the file that leads the text. With `stops`, the program ends at its chosen pass."""

    def __init__(self, main: str, backward_pass: int, stops: bool = False) -> None:
        if type(backward_pass) is not int or backward_pass == 0 or backward_pass < -1:
            message = f"backward_pass is {backward_pass!r}."
            raise TapewalkError("bad_request", message, "Count from 1, or give -1 for the last.")
        self.sources = Sources(main)
        self._wanted = backward_pass
        self._recorder = CallRecorder(self.sources, backward_pass, stops)
        self._failure: tuple[TapewalkError, Pass] | None = None
        self._refusal: TapewalkError | None = None

    @contextmanager
    def listening(self) -> Iterator[None]:
        """An error of the program passes on, as it would without us."""
        recorder = self._recorder
        try:
            with recorder.listening():
                yield
        except Finished:
            pass
        except TapewalkError as error:
            self._refusal = error
            raise
        except Exception as error:
            recorder.mirror.locate()
            self._failure = self._in_our_words(error), recorder.passes.gather(recorder.latest)
            raise
        finally:
            recorder.mirror.locate()
            recorder.mirror.stack.clear()
            recorder.passes.decide()

    def run(self) -> Run:
        """Raises `RunError`, with the graph up to there, if the program failed before its pass."""
        passes = self._recorder.passes
        if self._refusal:
            raise self._refusal
        with np.errstate(all="ignore"):
            if self._failure and (passes.chosen is None or self._wanted == -1):
                error, partial = self._failure
                with suppress(TapewalkError):  # too large to show, but the error matters more
                    error = RunError(error, self._run_of(partial, is_whole=False))
                raise error
            if passes.chosen is None:
                raise _no_such_pass(self._wanted, passes.count)
            run = self._run_of(passes.chosen, is_whole=True)
        spans = filter(None, map(self.sources.span, passes.sites))
        lines = list(dict.fromkeys(span["line"] for span in spans))
        run.backward_passes = {"count": passes.count, "lines": lines}
        return run

    def _in_our_words(self, error: Exception) -> TapewalkError:
        site, place = None, error.__traceback__
        while place:
            if is_users(place.tb_frame.f_code.co_filename):
                site = Instruction(place.tb_frame.f_code, place.tb_lasti)
            place = place.tb_next
        misuse = self._recorder.misuse
        if isinstance(error, SyntaxError) and error.filename and is_users(error.filename):
            span = self.sources.whole_line(error.filename, error.lineno or 1)
            return TapewalkError("syntax", f"SyntaxError: {error.msg}", None, span)
        said = traceback.format_exception_only(error)[-1].strip()
        note = misuse.explain(error, site)
        if note is None:
            return TapewalkError("type", said, None, self.sources.span(site))
        misuse.notes["would_raise", site] = note
        error.add_note(f"Tapewalk: {note['message']}")
        return TapewalkError("type", note["message"], None, note.get("span"))

    def _run_of(self, source: Pass, is_whole: bool) -> Run:
        source.require_room()
        try:
            return self._transcribed(source, is_whole)
        except TapewalkError as error:
            if error.code == "limit":
                raise too_large("needs more than a gigabyte for its steps") from None
            raise

    def _transcribed(self, source: Pass, is_whole: bool) -> Run:
        with within(_LIMITS):
            tape = Tape()
        transcript = Transcript(tape, source)
        with tape:
            transcript.write()
            output, seed = transcript.output() if is_whole else (None, None)
        inputs = source.asked or [n for n in source.values if n.is_tracked and n.call is None]
        computed = (node for node in source.values if node.call)
        roots = [transcript.ids[node] for node in (*source.outputs, *inputs, *computed)]
        ids = transcript.prune(roots if output is None else [*roots, output])

        run = PyTorchRun(_rules_for(tape), tape=tape)
        run.notes = [*source.notes, *self._recorder.misuse.notes.values()]
        if output is not None:
            run.output_node, run.seed = ids[output], seed
            entry = transcript.entries[run.output_node]
            entry.name = entry.name or "loss"
        self._add_origins(run, transcript)
        names = node_names(run)
        for id, leaf in sorted({transcript.ids[node]: node.tensor for node in inputs}.items()):
            why = source.starved.get(leaf)
            run.inputs[names[id]] = Input(tape.records[id].value, id, None, why_no_gradient=why)
        if run.output_node is not None:
            run.output_name, run.value = names[run.output_node], tape.records[run.output_node].value
            only = [transcript.ids[node] for node in inputs] if source.asked else None
            watch = keeping(run.flows, _LIMITS)
            run.node_gradients = backward(tape, run.output_node, seed, watch=watch, only=only)
            nodes = {name: input.node or 0 for name, input in run.inputs.items()}
            run.gradients = {name: run.node_gradients.get(node) for name, node in nodes.items()}
            run.notes[:0] = self._disagreement(run, transcript, names)
        return run

    def _add_origins(self, run: Run, transcript: Transcript) -> None:
        entries, names = transcript.entries, transcript.unique_names()
        scopes = [entry.place.scope for entry in entries]
        run.groups, innermost = groups_of(scopes, transcript.source.place.scope, self.sources)
        run.origins = [
            Origin(self.sources.span(entry.place.site), name, group, entry.derivative)
            for entry, name, group in zip(entries, names, innermost, strict=True)
        ]
        regions = (group for group in run.groups if group["label"] == CHECKPOINT)
        run.checkpoints = [range(group["first"], group["last"] + 1) for group in regions]

    def _disagreement(self, run: Run, transcript: Transcript, names: list[str]) -> list[Note]:
        source, ids = transcript.source, transcript.ids
        copies: dict[int, dict[int, None]] = {}
        for node in source.asked or (n for n in ids if n.is_tracked and n.call is None):
            copies.setdefault(id(node if node.call else node.tensor), {})[ids[node]] = None
        given = {id(node if node.call else node.tensor): g for node, g in source.theirs.items()}
        theirs: dict[tuple[int, ...], Value] = {}
        for key, nodes in copies.items():
            shape = transcript.tape.records[next(iter(nodes))].value.shape
            theirs[tuple(nodes)] = np.asarray(given[key]) if key in given else np.zeros(shape)
        dtypes = {node.like.dtype for node in source.values if node.is_tracked}
        precisions = [torch.finfo(dtype) for dtype in dtypes]
        coarsest = max(precisions, key=lambda precision: precision.eps)
        tiniest = max(precision.tiny * precision.eps for precision in precisions)
        found = differences(run, theirs, coarsest.eps, max(tiniest, torch.finfo().tiny))
        return [self._differs(found, names, coarsest.dtype, source)] if found else []

    def _differs(self, found: list[Mismatch], names: list[str], dtype: str, source: Pass) -> Note:
        node, ours, theirs = found[-1]
        others = f", as do {len(found) - 1} more" if found[1:] else ""
        message = (
            f"The gradient of {names[node]} differs from PyTorch’s by more than {dtype} explains"
            f"{others}: these steps give {digits(ours)} where PyTorch got {digits(theirs)}."
        )
        leaves = (node.tensor for node in source.values if node.tensor is not None)
        if hooks := self._recorder.misuse.hooks:
            cause = f"The hook{self.sources.line(hooks[-1])} may have changed it."
        elif any(leaf._backward_hooks for leaf in leaves):
            cause = "A hook on a parameter may have changed it."
        elif not np.isfinite(theirs) or not np.isfinite(ours):
            cause = f"One of them overflowed or met a NaN. The steps are in float64, not {dtype}."
        else:
            cause = (
                "A saved value may have been changed through `.data`, which PyTorch does not "
                "notice. If not, the fault is Tapewalk’s: please report it."
            )
        return {"code": DIFFERS, "message": f"{message} {cause}", "node": node}


def _rules_for(tape: Tape) -> RuleSet:
    ops = {record.op for record in tape.records}.union(*FAMILIES.values())
    return RuleSet((op, op.rule) for op in ops if op and op.rule)


def _no_such_pass(wanted: int, count: int) -> TapewalkError:
    if count:
        message = f"There is no backward pass {wanted}: the program ran {count}."
        return TapewalkError("bad_request", message)
    hint = "Call .backward() on a loss, or torch.autograd.grad, in the code that is captured."
    return TapewalkError("bad_request", "PyTorch ran no backward pass.", hint)
