"""Groups the marked statements into regions. Each time that a region runs is one backward pass.

A region is the body of a training loop, or a stretch of statements that work out one gradient. A
loop that walks back over layers or time steps lies inside a region.
"""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile

from tapewalk.language.passes import words
from tapewalk.language.passes.marks import Marks, SimpleStatement, name_of
from tapewalk.language.passes.plots import Plots
from tapewalk.language.reader.trees import children, statements_in, walk
from tapewalk.language.survey.uses import last_name
from tapewalk.runs.gradient_names import hints

_BLOCKS = ("body", "orelse", "finalbody")


@dataclass(frozen=True, eq=False)
class Region:
    statements: Sequence[ast.stmt]
    is_round: bool = False
    """It is all that a loop repeats, so an update alone makes it a pass."""


class Regions:
    def __init__(self, tree: ast.Module) -> None:
        self.marks = marks = Marks(tree)
        self.marked = marks.gradients | marks.updates.keys()
        self.plots = Plots(tree, marks.functions)
        self.histories = {node for node in marks.updates if _keeps_history(marks.lines[node])}
        """The updates that keep the old value too, as `ws[i + 1] = ws[i] - step` does."""
        self.starting_at: dict[ast.stmt, Region] = {}
        self._outermost = set(tree.body)
        self._reached = cache(self._reach)
        self._assigned = cache(self._names_assigned)
        self._separates = cache(self._is_training_loop)
        self._in_backward: set[ast.AST] = set()
        if not self.marked:
            return
        for name in marks.backward_functions:
            for function in marks.functions.get(name, ()):
                self._in_backward.update(statements_in(function))
        for node in statements_in(tree):
            for name in _BLOCKS:
                self._divide(getattr(node, name, ()), name == "body" and self._separates(node))

    def is_aside(self, statement: ast.stmt) -> bool:
        """Whether it is one of the program's outermost statements, and runs no marked one."""
        return statement in self._outermost and self.marked.isdisjoint(self._reached(statement))

    def _reach(self, statement: ast.AST) -> frozenset[ast.AST]:
        """The marks and loops that it may run, in the functions that it calls too."""
        found, called, waiting = set[ast.AST](), set[str](), [statement]
        for node in waiting:
            if node in self.marked or isinstance(node, ast.For | ast.While):
                found.add(node)
            if line := self.marks.lines.get(node):  # type: ignore[call-overload]
                names = line.calls - called
            elif isinstance(node, ast.FunctionDef | ast.ClassDef):
                continue
            else:
                waiting += children(node)
                names = {last_name(node.func)} - called if isinstance(node, ast.Call) else set()
            called |= names
            for name in names:
                waiting += [s for body in self.marks.functions.get(name, ()) for s in body.body]
        return frozenset(found)

    def _is_training_loop(self, loop: ast.AST) -> bool:
        """Whether each of its rounds has a pass of its own, or several."""
        if not isinstance(loop, ast.For | ast.While) or _runs_backwards(loop):
            return False
        reached = self._reached(loop)
        if not reached & self.marked:
            return False
        chosen = _picked_by(loop, _names_in(loop.target)) if isinstance(loop, ast.For) else set()
        own = self._lines_in(loop)
        updating = [line for line in own if self._reached(line.node) & self.marks.updates.keys()]
        if updating:
            return not all(self._updates_one_part(line, chosen) for line in updating)
        is_whole_pass = self._goes_both_ways(own)  # so what it stores by round is only a record
        gathers = any(
            isinstance(line.node, ast.AugAssign)
            or (_mentions(_holders(line), chosen) and not is_whole_pass)
            for line in own
            if self._reached(line.node) & self.marked
        )
        return not gathers and loop not in self._in_backward and isinstance(loop, ast.For)

    def _goes_both_ways(self, lines: Sequence[SimpleStatement]) -> bool:
        """Whether they call a forward function, and hand its results to a backward one."""
        marks, results = self.marks, set[str]()
        for line in lines:
            if any(map(words.says_backward, line.calls)) and line.reads & results:
                return True
            if line.calls & marks.functions.keys() and not self._reached(line.node) & self.marked:
                results |= line.names
        return False

    def _updates_one_part(self, line: SimpleStatement, chosen: set[str]) -> bool:
        if _mentions(_holders(line), chosen):
            return line.node not in self.histories
        only_updates = not self._reached(line.node) & self.marks.gradients
        first = getattr(line.value, "args", [])[:1]
        if not (only_updates and isinstance(line.node, ast.Expr) and _mentions(first, chosen)):
            return False
        functions = (f for name in line.calls for f in self.marks.functions.get(name, ()))
        return not any(map(self._updates_other_than_first, functions))

    def _updates_other_than_first(self, function: ast.FunctionDef) -> bool:
        """The `x` of `adjust(x)` may be a sample, and no layer."""
        first = [arg.arg for arg in function.args.args if arg.arg != "self"][:1]
        chosen = _picked_by(function, set(first))
        lines = (line for each in function.body for line in self._lines_in(each))
        holders = [_holders(line) for line in lines if line.node in self.marks.updates]
        return bool(holders) and not any(_mentions(each, chosen) for each in holders)

    def _trains(self, statement: ast.stmt) -> bool:
        return any(map(self._separates, self._reached(statement)))

    def _divide(self, block: Sequence[ast.stmt], is_loop_body: bool) -> None:
        if is_loop_body and not any(map(self._trains, block)):
            self.starting_at[block[0]] = Region(block, is_round=True)
            return
        marked = [i for i, each in enumerate(block) if self._reached(each) & self.marked]
        spans: list[list[int]] = []
        for position in (i for i in marked if not self._trains(block[i])):
            joins = (n for n, span in enumerate(spans) if self._continues(block, span, position))
            if (n := max(joins, default=None)) is None:
                spans.append([position])
            else:
                spans[n:] = [[*(i for span in spans[n:] for i in span), position]]
        for span, limit in zip(spans, [*(span[0] for span in spans[1:]), len(block)], strict=False):
            earlier = {name for i in span for name in self._assigned(block[i])}
            later = self._carrying_on(earlier, block[span[-1] + 1 : limit])
            end = max((block.index(each) for each in later), default=span[-1]) + 1
            while end < limit and any(map(words.loss_rank, self._assigned(block[end]))):
                if isinstance(block[end], ast.For | ast.While):
                    break
                end += 1
            self.starting_at[block[span[0]]] = Region(block[span[0] : end])

    def _continues(self, block: Sequence[ast.stmt], span: list[int], position: int) -> bool:
        """Whether the statement at `position` belongs to the pass of those at `span`."""
        statement, between = block[position], block[span[-1] + 1 : position]
        if any(map(self._trains, between)) or _starts_a_pass(statement):
            return False
        earlier = [block[i] for i in span]
        if isinstance(statement, ast.Expr) and ast.dump(statement) in map(ast.dump, earlier):
            return False
        written = {name for each in earlier for name in self._assigned(each)}
        carrying_on = self._carrying_on(written, between)
        written.update(*map(self._assigned, carrying_on))
        others = (each for each in between if each not in carrying_on)
        rewritten = {name for each in others for name in self._assigned(each)}
        if self._uses(statement) & (written - rewritten) - {"grad"}:
            return True
        if any(self._reached(each) & self.marked for each in between):
            return False
        before = {name for each in block[: span[0]] for name in self._assigned(each)}
        return not (rewritten & before) - self.marks.gradient_names

    def _carrying_on(self, written: set[str], later: Sequence[ast.stmt]) -> list[ast.stmt]:
        """Those that go on changing a gradient, such as `g = g * mask`, whatever their names."""
        gradients, found = {name for name in written if hints(name)}, []
        for statement in takewhile(lambda each: not self._trains(each), later):
            if gradients & self._uses(statement) & self._assigned(statement):
                found.append(statement)
        return found

    def _uses(self, statement: ast.stmt) -> set[str]:
        lines = self._lines_in(statement)
        changed = (line.names for line in lines if isinstance(line.node, ast.AugAssign))
        return set().union(
            *(line.reads for line in lines), *(n & self.marks.gradient_names for n in changed)
        )

    def _lines_in(self, statement: ast.stmt) -> list[SimpleStatement]:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            return []
        return list(filter(None, map(self.marks.lines.get, statements_in(statement))))  # type: ignore[arg-type]

    def _names_assigned(self, statement: ast.stmt) -> set[str]:
        return {name_of(t) for line in self._lines_in(statement) for t in line.targets}


def _holders(line: SimpleStatement) -> list[ast.expr]:
    """What it changes: its targets other than plain names, and an object whose method it calls."""
    is_in_place = isinstance(line.node, ast.AugAssign)
    targets = [t for t in line.targets if is_in_place or not isinstance(t, ast.Name)]
    method = line.value.func if isinstance(line.value, ast.Call) else None
    return targets + ([method.value] if isinstance(method, ast.Attribute) else [])


def _keeps_history(line: SimpleStatement) -> bool:
    match line.targets, line.value:
        case [ast.Subscript(table, new)], ast.BinOp(ast.Subscript(same, old)):
            return ast.dump(table) == ast.dump(same) and ast.dump(new) != ast.dump(old)
    return False


def _picked_by(block: ast.stmt, names: set[str]) -> set[str]:
    """These names, and what they pick out, as in `layer = layers[i]`."""
    found = set(names)
    for node in statements_in(block):
        if isinstance(node, ast.For) and _mentions([node.iter], found):
            found |= _names_in(node.target)
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Subscript):
            picks = _mentions([node.value.slice], found)
            found |= {t.id for t in node.targets if picks and isinstance(t, ast.Name)}
    return found


def _names_in(target: ast.expr) -> set[str]:
    return {node.id for node in walk(target) if isinstance(node, ast.Name)}


def _mentions(parts: Sequence[ast.expr], names: set[str]) -> bool:
    return any(getattr(node, "id", None) in names for part in parts for node in walk(part))


def _runs_backwards(loop: ast.For | ast.While) -> bool:
    text = ast.unparse(loop.iter) if isinstance(loop, ast.For) else ""
    return "reversed(" in text or "::-1]" in text or (text.startswith("range") and ", -1)" in text)


def receiver_of(statement: ast.stmt) -> ast.expr | None:
    """The `y` of `y.backward()`."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(receiver, name))) if words.says_backward(name):
            return receiver
    return None


def _starts_a_pass(statement: ast.stmt) -> bool:
    """`y.backward()` does, and `layer.backward(g)` need not."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(_, "backward"), [])):
            return True
    return False
