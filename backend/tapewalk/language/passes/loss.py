"""Chooses the loss and the inputs of a backward pass that was written by hand.

`docs/language.md` lists the choices, in the order in which `find` tries them.
"""

from typing import Final

import numpy as np

from tapewalk.engine.values import concrete
from tapewalk.language.passes import words
from tapewalk.language.passes.cut import Pass, PassInput, add_input, language_input
from tapewalk.language.passes.dataflow import DataFlow
from tapewalk.runs.ancestors import ancestors
from tapewalk.runs.assignments import Assignment
from tapewalk.runs.gradient_names import (
    GRADIENT_ATTRIBUTES,
    VALUE_ATTRIBUTES,
    bare,
    hints,
)
from tapewalk.schema.common import Note

_MEASURES_ONLY: Final = {"abs", "max", "min", "round", "sqrt"}  # of a residual: a figure to print
_LONG_HISTORY: Final = 200  # nodes
_WRITE_ONE: Final = "To see the gradient of a loss, compute one before the backward lines."


class HandWrittenPass(DataFlow):
    def find(self) -> Pass | None:
        """None if the flow of data shows that this is no backward pass."""
        seen = self._seen
        for output in (seen.receiver, self._seeded_object(), self._named_loss()):
            if output is not None:
                return self._pass(output)
        if not self._parameters:
            return None
        if supplied := self._supplied_seed():
            return self._pass(*supplied)
        if (output := self._other_loss()) is not None:
            return self._pass(output)
        if self._is_doubtful():
            return None
        if residual := self._residual():
            return self._pass(*residual)
        if (output := self._last_forward_value()) is not None:
            if (guess := self._prediction_in(output)) is not None:
                return self._pass(guess, self._names[output][0], is_loss=False)
            return self._pass(output, is_loss=not self._records[output].value.shape)
        feedback = [update.old for update in seen.updates if update.old in self._used]
        return self._pass(feedback[0], is_loss=False) if feedback else None

    def _is_doubtful(self) -> bool:
        """A simulation also subtracts a small multiple in each round."""
        return not (self._gradients or self._marks.names_a_learning_rate)

    def _seeded_object(self) -> int | None:
        """The number of the object whose gradient the program sets to 1, as in `y.grad = 1`."""
        entries, records = self._log.assignments, self._records
        numbers = {entry.holder: entry.node for entry in entries if entry.key in VALUE_ATTRIBUTES}
        seeded = [
            numbers[entry.holder]
            for entry in entries[self._seen.first_entry :]
            if entry.key in GRADIENT_ATTRIBUTES and entry.holder in numbers and "." in entry.name
            if not records[entry.node].op and np.all(records[entry.node].value == 1)
        ]
        return max((node for node in seeded if records[node].op), default=None)

    def _merit(self, node: int, rank: int = 0) -> tuple[int, ...]:
        is_early = node < self._first_gradient or node in self._sharing
        return (
            self._depends[node].bit_count(),
            node in self._sharing,
            rank,
            node not in self._late,
            node if is_early else -node,
        )

    def _named_loss(self) -> int | None:
        tops = {hint.top for entry in self._gradients for hint in hints(entry.name)[:1]}
        ranks: dict[int, int] = {}
        most = max((self._depends[node].bit_count() for node in self._forward()), default=0)
        for node in self._forward():
            is_number = self._records[node].value.size == 1
            for name in self._spellings(node):
                rank = max(words.loss_rank(name), 2 * (bare(name) in tops and is_number))
                if node in self._used and (words.is_error(name) or not is_number):
                    rank = 0  # a residual
                if rank and (self._depends[node].bit_count() == most or words.loss_rank(name) > 1):
                    ranks[node] = max(ranks.get(node, 0), 2 * rank + is_number)
        ranks |= self._returned_means(ranks)
        for rank in set(ranks.values()):  # a term is not the loss, where the sum is named as well
            sums = [n for n, its in ranks.items() if its >= rank and n not in self._late]
            operands = [operand for node in sums for operand in self._records[node].inputs]
            terms = ancestors(self._records, operands, self._updated)
            ranks = {n: its for n, its in ranks.items() if its != rank or n not in terms}
        last = max(ranks, key=lambda node: self._merit(node, ranks[node]), default=None)
        if last is None or (ranks[last] < 4 and self._only_measures(last)):
            return None
        return self._without_running_total(last)

    def _returned_means(self, ranks: dict[int, int]) -> dict[int, int]:
        """A function that adds up `loss` and returns `loss / n` means the second."""
        found = {}
        for node in ranks:
            op, operands = self._records[node].op, self._records[node].inputs
            if op and op.name == "divide" and operands[0] in ranks:
                calls = {entry.call for entry in self._names[operands[0]]}
                if any(e.kind == "return" and e.call in calls for e in self._names[node]):
                    found[node] = max(ranks[node], ranks[operands[0]])
        return found

    def _without_running_total(self, node: int) -> int:
        record = self._records[node]
        if record.op and record.op.name == "add":
            total, term = record.inputs
            is_old = total < self._seen.start and bool(self._records[total].op)
            is_named = any(entry.kind == "assign" for entry in self._names.get(term, ()))
            is_start = is_named and not self._records[total].op
            if not self._depends.get(total) and self._depends.get(term) and (is_old or is_start):
                return term
        return node

    def _only_measures(self, node: int) -> bool:
        """Whether it is only a figure for the log, as the mean of a residual's sizes is."""
        own = ancestors(self._records, [node], self._used) - self._used
        ops = {op.name for each in own if (op := self._records[each].op)}
        used = {op.name for each in self._used if (op := self._records[each].op)}
        return bool(ops & _MEASURES_ONLY) and "sign" not in used

    def _other_loss(self) -> int | None:
        """A single number that is the end of a forward computation, whatever it is called."""
        forward = self._forward()
        operands = {operand for node in forward for operand in self._records[node].inputs}
        reduced = any(self._records[node].value.size > 1 for node in self._used)
        everything = max((self._depends[node].bit_count() for node in forward), default=0)
        ends = [
            node
            for node in forward
            if self._records[node].value.size == 1 and node not in self._used
            if self._depends[node].bit_count() == everything
            if self._spellings(node) or node not in operands
            if not reduced or self._is_penalty(node)
            if node not in self._late or not self._is_doubtful()
        ]
        last = max(ends, key=lambda n: self._merit(n, bool(self._spellings(n))), default=None)
        if last is None or not self._is_confirmed(last):
            return None
        return self._without_running_total(last)

    def _is_penalty(self, node: int) -> bool:
        """Among arrays, a number that is picked out or only measures is no loss."""
        op = self._records[node].op
        return bool(op) and op.name != "index" and not self._only_measures(node)  # type: ignore[union-attr]

    def _is_confirmed(self, output: int) -> bool:
        """Whether anything but a lucky name says that gradients were worked out."""
        named = {bare(e.name).lower() for node in self._depends for e in self._names.get(node, ())}
        says_so = any(
            entry.kind == "return" or words.says_gradient(entry.name) for entry in self._gradients
        )
        feeds_back = any(update.old in self._used for update in self._seen.updates)
        if says_so or feeds_back:
            return True
        return bool(named & self._namesakes()) and self._has_to_do_with(output)

    def _has_to_do_with(self, output: int) -> bool:
        """The `dx` of an ODE's arrows is made from a grid, which is no function's result."""
        behind = ancestors(self._records, [output], self._updated)
        ops = (op for node in behind if (op := self._records[node].op))
        computes = any(op.rule and op.rule.kind != "linear" for op in ops) or not self._shape(
            output
        )
        used = self._used.intersection(self._parameters)
        return computes and (not used or not used.isdisjoint(behind))

    def _supplied_seed(self) -> tuple[int, Assignment] | None:
        """An upstream gradient such as `dout`, and the value that it belongs to."""
        forward = [node for node in self._forward() if self._names.get(node)]
        for seed in sorted(self._used - self._depends.keys()):
            entries = self._names.get(seed, [])
            given = [e for e in entries if self._is_seed(e.name) or self._has_namesake(e, forward)]
            if not given or self._records[seed].inputs:
                continue
            alike = [n for n in forward if self._records[n].value.shape == self._shape(seed)]
            named = [n for n in alike if any(self._has_namesake(entry, [n]) for entry in given)]
            if not named and all(map(_is_local_slope, given)):
                continue
            found = named or [n for n in alike if n < self._first_gradient]
            is_nudge = found and seed in ancestors(self._records, found[-1:], self._updated)
            if found and not is_nudge and not self._feeds_more(found[-1], forward):
                return found[-1], given[0]
        return None

    def _feeds_more(self, node: int, forward: list[int]) -> bool:
        """Then its gradient is that of one step, as `dh = 1` is after `y = g + h`."""
        later = [other for other in forward if node < other < self._first_gradient]
        return node in ancestors(self._records, set(later) - self._used, self._updated)

    def _has_namesake(self, entry: Assignment, nodes: list[int]) -> bool:
        wanted = {hint.of for hint in hints(entry.name)}
        return any(bare(other.name) in wanted for node in nodes for other in self._names[node])

    def _residual(self) -> tuple[int, Assignment | None, bool] | None:
        """The prediction that the backward lines compare with a target, and their difference."""
        steps = {update.step for update in self._seen.updates}  # such as a momentum's `m * v - g`
        for node in sorted(self._used - steps):
            record = self._records[node]
            if not (record.op and record.op.name == "subtract"):
                continue
            target, guess = sorted(record.inputs, key=lambda each: bool(self._depends.get(each)))
            is_literal = not self._records[target].op and not self._names.get(target)
            has_all = self._depends.get(guess, 0).bit_count() == len(self._parameters)
            if has_all and not self._depends.get(target) and not is_literal:
                names = self._names.get(node, []) if self._shape(node) == self._shape(guess) else []
                if self._records[guess].op and guess not in self._parameters:
                    return guess, names[0] if names else None, False
        return None

    def _prediction_in(self, node: int) -> int | None:
        """The `out` of `y - out`, where no update tells the target from the parameters."""
        op, operands = self._records[node].op, self._records[node].inputs
        if not (op and op.name == "subtract" and node in self._used):
            return None
        target, guess = sorted(operands, key=lambda each: self._depends.get(each, 0).bit_count())
        its, others = self._depends.get(target, 0), self._depends.get(guess, 0)
        is_target = self._names.get(target) and its.bit_count() <= 1 and not its & others
        fits = self._names.get(guess) and self._shape(guess) == self._shape(node)
        return guess if is_target and fits and others.bit_count() > 1 else None

    def _last_forward_value(self) -> int | None:
        first_gradient, calls = self._first_gradient, self._log.calls

        def is_forward(entry: Assignment) -> bool:
            is_local = words.says_gradient(calls[entry.call].function) and entry.kind != "update"
            says_slope = words.says_gradient(entry.name) or words.is_error(entry.name)
            return entry.kind != "argument" and not says_slope and not (is_local and has_plain)

        named = [
            node
            for node in self._forward()
            if node not in self._late and node < first_gradient
            if self._names.get(node)
        ]
        has_plain = any(
            not words.says_gradient(calls[self._names[node][0].call].function) for node in named
        )
        found = [node for node in named if any(map(is_forward, self._names[node]))]
        last = max(found, key=self._merit, default=None)
        return last if last is not None and self._is_confirmed(last) else None

    def _pass(self, output: int, seed: Assignment | None = None, is_loss: bool = True) -> Pass:
        seen, origins = self._seen, self._machine.recorder.origins
        same_as = self._moved if output in self._late else {}
        stops = {*self._updated, *self._parameters, *same_as}
        is_trained = seen.updates and self._depends.get(output)  # or else data is not told apart
        data = self._long_made_data(ancestors(self._records, [output] if is_trained else [], stops))
        stops |= data
        behind = ancestors(self._records, [output], stops)
        behind |= ancestors(self._records, [same_as[n] for n in behind if n in same_as], stops)
        for node in behind:
            if (holder := seen.holders.get(node)) and holder.is_object:
                origins[node].name = holder.path
            elif origins[node].name in self._marks.gradient_names and self._records[node].op:
                origins[node].name = None  # as after `dscores = probs[t].copy()`
        name = self._name_of(output)
        found = Pass(output, name, origins[output].span or seen.span, {}, seen.start, by_hand=True)
        found.inputs, found.constants, found.updated_from = (
            self._inputs(behind, output),
            self._updated | data,
            same_as,
        )
        what = f"`{name}`" if name else f"the value on line {found.span['line']}"
        if seed:
            found.seed = concrete(self._records[seed.node].value)
            message = f"The program's own `{seed.name}` is taken as the gradient of {what}."
            found.notes.append(Note(code="seed", message=message, span=seed.span))
        if not is_loss:
            message = f"No loss is written, so the output is {what}. {_WRITE_ONE}"
            found.notes.append(Note(code="output", message=message, span=found.span))
        return found

    def _long_made_data(self, behind: set[int]) -> set[int]:
        """Data that a loop has put together row by row. How it did so is no part of the pass."""
        found, sizes = set[int](), dict[int, int]()
        for node in sorted(node for node in behind if not self._depends.get(node)):
            op, operands = self._records[node].op, self._records[node].inputs
            is_filling = op and op.name == "index_assign"
            counted = (x for x in set(operands) if is_filling or x not in found)
            sizes[node] = min(1 + sum(sizes.get(x, 0) for x in counted), _LONG_HISTORY)
            if sizes[node] == _LONG_HISTORY and self._names.get(node):
                found.add(node)
        return found

    def _name_of(self, node: int) -> str | None:
        holder = self._seen.holders.get(node)
        if holder and holder.is_object:
            return holder.path
        entries = [e for e in self._names.get(node, ()) if e.kind not in ("return", "argument")]
        names = [entry.name for entry in sorted(entries, key=lambda entry: entry.call != 0)]
        names = [name for name in names if "[" not in name] or [
            name for name in self._spellings(node) if name.isidentifier()
        ]
        return max(names, key=lambda name: words.loss_rank(name) > 0, default=None)

    def _inputs(self, behind: set[int], output: int) -> dict[str, PassInput]:
        machine, holders = self._machine, self._seen.holders
        namesakes, has_updates = self._namesakes(), bool(self._seen.updates)
        starts = [
            node
            for node in sorted(behind - self._moved.keys())
            if not self._records[node].op or node in self._updated or node in self._parameters
        ]

        def is_input(node: int) -> bool:
            if (leaf := machine.leaves.at_node.get(node)) and leaf.differentiated:
                return True
            if node in holders and holders[node].is_object:
                return True
            names = {bare(entry.name).lower() for entry in self._names.get(node, ())}
            return (has_updates and node in self._parameters) or bool(names & namesakes)

        chosen = list(filter(is_input, starts)) or [n for n in starts if self._names.get(n)]
        moving = set(chosen)
        for node in sorted(behind - self._moved.keys() - {*starts, output}):
            if not moving.isdisjoint(self._records[node].inputs):
                moving.add(node)
            elif not has_updates and is_input(node):  # as `W = randn(n, n) * scale` with a `dW`
                moving.add(node)
                chosen.append(node)
        inputs: dict[str, PassInput] = {}
        for node in sorted(chosen):
            leaf, entries = machine.leaves.at_node.get(node), self._names.get(node)
            if leaf and leaf.name and machine.leaves.named.get(leaf.name) is leaf:
                name, input = leaf.name, language_input(machine, node)
            else:
                logged = entries[0].name if entries else machine.recorder.origins[node].name
                name = holders[node].path if node in holders else logged or "param"
                input = PassInput([node])
            add_input(inputs, name, input)
        return inputs


def _is_local_slope(entry: Assignment) -> bool:
    """As `dsum_db = 1` is. It names both its ends, and the top is no loss."""
    return any(hint.top and not words.loss_rank(hint.top) for hint in hints(entry.name)[:1])
