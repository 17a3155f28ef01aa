"""One run of a compiled program, under the handlers of one mode.

The mode's own handler is outermost. A tape goes inside it only when the nodes are to be shown, or
when the program asks for `.grad` or `grad(y, x)`.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace

from tapewalk.engine.backward import Flow, backward
from tapewalk.engine.basics import add_up
from tapewalk.engine.effects import Effects, GradCell
from tapewalk.engine.forward import Forward
from tapewalk.engine.rules import RuleSet
from tapewalk.engine.tape import Tape
from tapewalk.engine.values import Box, Value, as_value, concrete
from tapewalk.errors import TapewalkError
from tapewalk.language import garbage
from tapewalk.language.compiler import Code
from tapewalk.language.compiler.logged import names_with_gradients
from tapewalk.language.compiler.names import free_names
from tapewalk.language.output import choose_output, seed_for
from tapewalk.language.reader import Source
from tapewalk.language.runtime import convert, inputs
from tapewalk.language.runtime.budget import Budget
from tapewalk.language.runtime.leaves import Leaf, Leaves
from tapewalk.language.runtime.logbook import Logbook
from tapewalk.language.runtime.machine import Machine, Scope
from tapewalk.language.runtime.misuse import refusals
from tapewalk.language.runtime.recorder import Recorder, Site, UniqueNames
from tapewalk.language.runtime.roles import Hints, StartOver
from tapewalk.language.runtime.tensor import Tensor
from tapewalk.language.spelling import did_you_mean
from tapewalk.language.survey import Survey
from tapewalk.runs.flows import keeping
from tapewalk.runs.run import Input, Options, Run, RunError
from tapewalk.schema.common import Span


class Attempt:
    def __init__(
        self,
        source: Source,
        survey: Survey,
        options: Options,
        hints: Hints,
        rules: RuleSet,
        budget: Budget,
        tape: Tape | None = None,
    ) -> None:
        self._source, self._options, self._result = source, options, Run(rules)
        self._watch = keeping(self._result.flows, options.limits) if options.watch else None
        self._handler: Forward | Effects | None = None
        if options.mode == "forward":
            self._handler = Forward()
        elif options.mode == "effects":
            self._handler = Effects(options.parts, self._watch)
        taped = options.mode == "reverse" or options.record or survey.needs_tape
        self._tape = tape or (Tape(options.node_limit) if taped else None)
        self._recorder = Recorder(self._tape, options.record)
        leaves = Leaves(options, self._recorder, self._handler)
        leaves.first_input = hints.first_input
        self._machine = Machine(survey, options, hints, rules, budget, self._recorder, leaves)
        self._machine.literals = source.literals
        if options.log:
            self._machine.logbook = Logbook(self._machine, names_with_gradients(source.tree))
            self._result.log = self._machine.logbook.log

    def run(self, code: Code) -> Run | Hints:
        """The result, or better hints to start over with."""
        machine = self._machine
        garbage.collect()
        try:
            with machine.running():
                try:
                    self._differentiate(code)
                except RecursionError:
                    raise machine.budget.too_deep() from None
        except StartOver as start_over:
            return start_over.hints
        except TapewalkError as error:
            if machine.roles.read_none and "None" in error.message:
                return replace(machine.roles.hints, zero_for_none=True)
            if error.code == "missing_rule" and not error.span:
                error.span = self._span_of(error.details["op"])
            run = self._finished()
            raise RunError(refusals.explained(error, run.notes), run) from None
        finally:
            garbage.note(machine)
        return self._finished()

    def _differentiate(self, code: Code) -> None:
        handler, result, tape = self._handler, self._result, self._tape
        if isinstance(handler, Effects):
            handler.run(lambda: self._evaluate(code))
            result.node_gradients = {n: c.grad for n, c in self._cells() if c.grad is not None}
        elif handler:
            with handler:
                result.tangent = concrete(handler.tangent_of(self._evaluate(code)[0]))
        else:
            self._evaluate(code)
        output, parts = result.output_node, self._options.parts
        reverse = self._options.mode == "reverse"
        if reverse and tape and output is not None and tape.records[output].requires_grad:
            found = backward(tape, output, result.seed, parts=parts, watch=self._watch)
            result.node_gradients = found
        self._collect_gradients()

    def _evaluate(self, code: Code) -> tuple[Value, Value]:
        """The output, as the mode's handler sees it, and its seed."""
        machine, result, tape = self._machine, self._result, self._tape
        with tape or nullcontext():
            self._supply_free_names()
            code(Scope(machine, machine.variables, None))
            machine.printer.is_finished = True
            self._output = output = choose_output(machine)
            for leaf, tensor in list(machine.leaves.waiting.items()):
                if leaf.marked and leaf in machine.leaves.waiting:
                    machine.leaves.place_at_first_use(tensor, leaf)
            value = output.value.value
            while isinstance(value, Box) and value.handler not in (tape, self._handler):
                value = value.value
            if tape:
                box = value if tape.owns(value) else tape.leaf(value)
                result.output_node, value = box.id, box.value
                self._recorder.fill(output.span)
        self._require_best_hints(output.value.sources)
        self.refuse_unused_names(self._options.inputs)
        result.value, result.seed = concrete(value), seed_for(machine, output)
        result.output_name = output.name or UniqueNames(machine.variables).take("out")
        result.output_span = output.span
        result.outputs = [
            name
            for name, held in machine.variables.items()
            if type(held) is Tensor and held.requires_grad and not held.leaf
        ]
        return value, result.seed

    def _supply_free_names(self) -> None:
        machine, given = self._machine, self._options.inputs
        for name, use in free_names(machine.survey).items() if given else ():
            if name in given:
                inputs.from_request(machine, name, self._source.span(use.node))

    def _require_best_hints(self, output_sources: int) -> None:
        machine, hints = self._machine, self._machine.roles.hints
        only_counted = machine.roles.counted & ~output_sources & ~machine.roles.differentiated
        found = dict(machine.leaves.inputs())
        counts = {n for n, leaf in found.items() if leaf.source & only_counted and leaf.implied}
        better = replace(hints, counts=hints.counts | counts)
        if found.keys() <= counts and machine.roles.running_totals and not machine.survey.has_marks:
            better = replace(better, only_input=hints.only_input or machine.roles.running_totals[0])
        elif not counts and machine.leaves.first_input not in (None, *found):
            better = replace(better, first_input=next(iter(found), None))
        if better != hints:
            raise StartOver(better)

    def refuse_unused_names(self, names: Iterable[str]) -> None:
        machine, leaves = self._machine, self._machine.leaves
        for name in names:
            root = re.split(r"[\[#.]", name)[0]
            not_run = root in machine.survey.assigned and root not in machine.variables
            if name not in leaves.replaced and not not_run:
                why = "the program computes it" if name in machine.variables else "it is not used"
                message = f"A value is given for `{name[:80]}` beside the program, but {why}."
                raise TapewalkError("bad_request", message, _choices(name, list(leaves.named)))
        known = [name for name, _ in leaves.inputs()]
        for name in (self._options.tangents or ()) if self._options.mode == "forward" else ():
            if name not in known:
                message = f"`tangents` names `{name[:80]}`, which is not a differentiated input."
                raise TapewalkError("bad_request", message, _choices(name, known))

    def _collect_gradients(self) -> None:
        machine, result, mode = self._machine, self._result, self._options.mode
        gradients: dict[str, Value | None] = {}
        for name, leaf in machine.leaves.inputs():
            used = [(v, g) for v in leaf.versions if (g := self._gradient_at(v)) is not None]
            gradients[name] = add_up([g for _, g in used]) if used else None
            result.inputs[name] = self._input(leaf, [version for version, _ in used])
        depends = self._output.value.requires_grad
        if mode in ("reverse", "effects"):
            result.gradients = gradients
            depends = any(gradient is not None for gradient in gradients.values())
            depends |= bool(result.node_gradients)
        if not depends and mode != "evaluate":
            machine.site = Site(self._output.span)
            machine.note("no_param", _no_param(result.output_name, bool(gradients)))

    def _gradient_at(self, version: Value) -> Value | None:
        if not isinstance(self._handler, Effects):
            node = self._recorder.node_of(version)
            return None if node is None else self._result.node_gradients.get(node)
        cell = version.value if self._tape else version
        return cell.grad if type(cell) is GradCell else None

    def _input(self, leaf: Leaf, used: list[Value]) -> Input:
        node_of, last = self._recorder.node_of, (used or leaf.versions)[-1]
        return Input(
            concrete(last),
            node_of(last),
            leaf.value_span,
            constructor=leaf.constructor,
            item=leaf.item,
            counts=bool(leaf.source & self._machine.roles.counted),
            reached=[node for node in map(node_of, used) if node is not None],
        )

    def _cells(self) -> list[tuple[int, GradCell]]:
        values = (record.value for record in self._recorder.records)
        return [(node, value) for node, value in enumerate(values) if type(value) is GradCell]

    def _span_of(self, op_name: object) -> Span | None:
        pairs = zip(self._recorder.records, self._recorder.origins, strict=False)
        spans = [o.span for r, o in pairs if r.op and r.op.name == op_name and r.requires_grad]
        return spans[-1] if spans else None

    def _finished(self) -> Run:
        machine, recorder, result = self._machine, self._recorder, self._result
        recorder.fill(machine.site.span)
        machine.misuse.finish(machine)
        for name, input in result.inputs.items():
            input.why_no_gradient = machine.misuse.cuts.why_no_gradient.get(name)
        if (node := result.output_node) is not None and result.output_name:
            recorder.origins[node].name = recorder.origins[node].name or result.output_name
        first = (
            recorder.node_of(leaf.versions[0])
            for leaf in machine.leaves.named.values()
            if leaf.versions
        )
        recorder.make_names_unique({node for node in first if node is not None})
        if isinstance(self._handler, Effects) and result.flows:
            result.flows = _on_tape(result.flows, {cell.id: n for n, cell in self._cells()})
        if self._options.keep_variables:
            result.variables = dict(_numeric_variables(machine))
        result.tape, result.origins, result.groups = self._tape, recorder.origins, recorder.groups
        marked = (group for group in result.groups if "checkpoint" in group)
        result.checkpoints = [range(group["first"], group["last"] + 1) for group in marked]
        result.notes = [*self._source.notes, *machine.notes.values()]
        result.printed, result.statements = (
            "".join(machine.printer.lines),
            machine.budget.statements,
        )
        result.detached = list(machine.autograd.detached.values())
        return result


def _numeric_variables(machine: Machine) -> Iterator[tuple[str, Value]]:
    with machine.running():
        for name, held in machine.variables.items():
            with suppress(TapewalkError):
                yield name, as_value(convert.plain(held))


def _on_tape(flows: list[Flow], nodes: dict[int, int]) -> list[Flow]:
    """The flows, with the tape's ids in the place of the cells'."""
    for flow in flows:
        flow.edge.node, flow.edge.target = nodes[flow.edge.node], nodes[flow.edge.target]
    return flows


def _choices(name: str, known: list[str]) -> str | None:
    listed = ", ".join(f"`{other[:80]}`" for other in known[:20])
    return did_you_mean(name, known) or (
        f"The names that can be given: {listed}." if known else None
    )


def _no_param(output: str, has_inputs: bool) -> str:
    if has_inputs:
        return f"No gradient flows from `{output}` to any input, so there is no backward pass."
    return (
        f"`{output}` depends on no input, so there is no backward pass. "
        "Assign a number to a name, as in `x = 2`, and compute with that name."
    )
