"""Writes the contribution of a path as Python, in the names that a line can see."""

import ast
import re
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Final

import numpy as np

from tapewalk.engine.backward import apply_rule
from tapewalk.engine.op import Op, Params
from tapewalk.engine.shapes import stretched_axes
from tapewalk.engine.values import Shape, Value
from tapewalk.explain.expression import Constant, Expression, Symbol, Symbols
from tapewalk.explain.formulas.tidy import tidy
from tapewalk.runs.gradient_names import VALUE_ATTRIBUTES
from tapewalk.tutor.mistakes import is_relu
from tapewalk.tutor.review.graph import GraphEdge
from tapewalk.tutor.review.lines import GradientLine, GradientPath
from tapewalk.tutor.review.reading import HandPass
from tapewalk.tutor.review.wording import Wording

_LONGEST: Final = 200
_IMPORT: Final = re.compile(r"^\s*import\s+(numpy|jax\.numpy|torch|math)(?:\s+as\s+(\w+))?\b", re.M)
_OF_THE_RESULT: Final = {"tanh_slope": "1 - y ** 2", "sigmoid_slope": "y * (1 - y)"}


class Unwritable(Exception):
    """The formula would be too long, or needs something that has no usual spelling."""


def code(text: str, **parts: ast.expr) -> ast.expr:
    """`text` as a tree, with these in the place of some names. Brackets then come by themselves."""

    class Filler(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return parts.get(node.id, node)

    try:
        filled: ast.expr = Filler().visit(ast.parse(text, mode="eval").body)
    except SyntaxError:
        raise Unwritable from None
    return filled


class Speller:
    def __init__(self, hand: HandPass, text: str, line: GradientLine) -> None:
        self._graph, self._line = hand.graph, line
        self._hand, self._wording = hand, Wording(hand, text)
        self._modules = {name: alias or name for name, alias in _IMPORT.findall(text)}
        self._names = self._visible()
        self._is_added = False

    def sum_of(self, paths: Sequence[GradientPath], is_added: bool) -> ast.expr:
        """What `is_added` to an array is broadcast by the addition."""
        self._is_added = is_added
        terms = reduce(plus, map(self._contribution, paths))
        if len(ast.unparse(terms)) > _LONGEST:
            raise Unwritable
        return terms

    def gradient(self, path: GradientPath) -> ast.expr:
        """The gradient that the path starts from."""
        source = path.source
        if source.line:
            return code(self._wording.as_read(source.line, self._line))
        seed = self._graph.start.seed
        if not source.is_true:
            return ast.Constant(1)
        if source.target != self._graph.start.output:
            raise Unwritable
        return ast.Constant(1) if seed is None else self.value(seed)

    def value(self, node: int, depth: int = 4) -> ast.expr:
        record, value = self._graph.records[node], self._graph.values[node]
        if node in self._names:
            return code(self._names[node])
        if record.op and depth:
            inputs = [self.value(x, depth - 1) for x in record.inputs]
            return self._applied(record.op, inputs, record.params, value.shape)
        return _literal(value)

    def _visible(self) -> dict[int, str]:
        """The later a name is listed, the better. A guess does no harm, since a mend is run."""
        hand, own = self._hand, self._line.assignment
        earlier = hand.log.assignments[: self._line.order]
        held = {
            a.variable: a for a in earlier if a.kind != "return" and a.node in self._graph.forward
        }
        overwritten = {a.variable: a for a in earlier}
        names = [a for variable, a in held.items() if overwritten[variable] is a]
        in_method = any(read.text.startswith("self.") for read in own.reads) or "self." in own.name
        found = {a.node: a.name for a in names if in_method and a.name.startswith("self.")}
        found |= {a.node: a.name for a in reversed(names) if not a.call}
        found |= {a.node: a.name for a in reversed(names) if a.call == own.call}
        for line in hand.lines_in(self._line):
            if line.claim and line.claim.is_on_object:
                owner = line.name.rpartition(".")[0]
                key = hand.names.first[line.claim.of[0]].key
                found[line.claim.of[0]] = f"{owner}.{key if key in VALUE_ATTRIBUTES else 'data'}"
            reads = (read for read in line.assignment.reads if read.node in self._graph.forward)
            found |= {read.node: read.text for read in reads}
        return found | {
            read.node: read.text for read in own.reads if read.node in self._graph.forward
        }

    def _contribution(self, path: GradientPath) -> ast.expr:
        if not path.parent:
            return self.gradient(path)
        if before := self._before_a_sigmoid(path):
            slope = code(_OF_THE_RESULT["sigmoid_slope"], y=self.value(before.end))
            return times(self._contribution(before), slope)
        link, upstream = path.links[-1], self._contribution(path.parent)
        edge, g = self._graph.edge(link), path.parent.value(self._graph)
        inputs = self._graph.records[link.node].inputs
        literals = {
            Symbol("input", i, ()): Constant(edge.inputs[i])
            for i, x in enumerate(inputs)
            if x not in self._graph.links
            and not edge.inputs[i].shape
            and not self._graph.records[x].op
        }
        rule = Symbols(edge.op, edge.result, edge.inputs, edge.params).backward(edge, g, apply_rule)

        def symbol(part: Symbol) -> ast.expr:
            if part.role == "gradient":
                return upstream
            node = link.node if part.role == "result" else inputs[part.position]
            is_masked = is_relu(edge) and part.position == link.position and node not in self._names
            return self.value(link.node if is_masked else node)  # `h > 0` will do for relu's input

        sent = self._written(tidy(rule, literals), symbol, link)
        return _summed(sent, rule.shape, edge.inputs[link.position].shape, "torch" in self._modules)

    def _before_a_sigmoid(self, path: GradientPath) -> GradientPath | None:
        """`1 / (1 + exp(-z))` is four steps on the tape, and one by hand."""
        values, before = self._graph.values, path
        for _ in range(4):
            before = before.parent or before
        result, x = values[before.end], values[path.end]
        is_sigmoid = result.shape == x.shape and np.allclose(result, 1 / (1 + np.exp(-x)), 1e-12, 0)
        return before if is_sigmoid and len(path.links) - len(before.links) == 4 else None

    def _written(
        self, part: Expression, symbol: Callable[[Symbol], ast.expr], link: GraphEdge
    ) -> ast.expr:
        if isinstance(part, Symbol):
            return symbol(part)
        if isinstance(part, Constant):
            return _literal(part.value)
        if part.op.name in _OF_THE_RESULT:
            return code(_OF_THE_RESULT[part.op.name], y=self.value(link.node))
        args = [self._written(arg, symbol, link) for arg in part.args]
        if part.op.name == "broadcast_to":
            like = self.value(self._graph.target(link))
            is_last = self._graph.target(link) in self._graph.leaves and not self._is_added
            return (
                times(args[0], self._call("ones_like", [like], {}, part.shape))
                if is_last
                else args[0]
            )
        if part.op.name == "where" and isinstance(mask := args[0], ast.Compare):
            if _is_number(args[2], 0):
                return times(args[1], mask)
            if _is_number(args[1], 0) and isinstance(mask.ops[0], ast.Lt):
                return times(args[2], ast.Compare(mask.left, [ast.Gt()], mask.comparators))
        return self._applied(part.op, args, part.params, part.shape)

    def _applied(self, op: Op, args: list[ast.expr], params: Params, shape: Shape) -> ast.expr:
        first, last = args[0], args[-1]
        if op.name == "multiply":
            return times(first, last)
        if op.name == "negative":
            return negated(first)
        if op.symbol and len(args) == 2:
            return code(f"a {op.symbol} b", a=first, b=last)
        if op.name == "square":
            return code("a ** 2", a=first)
        if op.name == "transpose" and not params.get("axes"):
            return transposed(first)
        if op.name == "reshape":
            return code(f"a.reshape{(*shape,)}", a=first)
        if op.internal or any(isinstance(param, np.ndarray | tuple) for param in params.values()):
            raise Unwritable
        return self._call(op.name, args, params, shape)

    def _call(self, name: str, args: list[ast.expr], params: Params, shape: Shape) -> ast.expr:
        order = (
            ["numpy", "jax.numpy", "torch"] if shape else ["math", "numpy", "jax.numpy", "torch"]
        )
        module = next((self._modules[m] + "." for m in order if m in self._modules), "")
        keywords = [ast.keyword(key, ast.Constant(value)) for key, value in params.items()]
        return ast.Call(code(module + name), args, keywords)


def times(a: ast.expr, b: ast.expr) -> ast.expr:
    """A product with no 1 in it, no needless brackets, and its minus sign in front."""
    if _is_number(a, 1) or _is_number(b, 1):
        return b if _is_number(a, 1) else a
    if isinstance(b, ast.UnaryOp) and isinstance(b.op, ast.USub):
        return times(negated(a), b.operand)
    if isinstance(b, ast.BinOp) and isinstance(b.op, ast.Mult | ast.Div):
        return ast.BinOp(times(a, b.left), b.op, b.right)
    if isinstance(a, ast.UnaryOp) and _is_number(a.operand, 1):
        return negated(b)
    return ast.BinOp(a, ast.Mult(), b)


def plus(a: ast.expr, b: ast.expr) -> ast.expr:
    if ast.unparse(b).startswith("-") and not ast.unparse(negated(b)).startswith("-"):
        return ast.BinOp(a, ast.Sub(), negated(b))
    return ast.BinOp(a, ast.Add(), b)


def negated(a: ast.expr) -> ast.expr:
    if isinstance(a, ast.UnaryOp) and isinstance(a.op, ast.USub):
        return a.operand
    if isinstance(a, ast.BinOp) and isinstance(a.op, ast.Mult | ast.Div | ast.MatMult):
        return ast.BinOp(negated(a.left), a.op, a.right)
    return ast.UnaryOp(ast.USub(), a)


def transposed(a: ast.expr) -> ast.expr:
    match a:
        case ast.Attribute(plain, "T") | ast.Call(ast.Attribute(plain, "transpose" | "t"), []):
            return plain
    return code("a.T", a=a)


def _summed(sent: ast.expr, shape: Shape, to: Shape, is_torch: bool) -> ast.expr:
    if shape == to:
        return sent
    if ast.unparse(sent).startswith("-") and not ast.unparse(negated(sent)).startswith("-"):
        return negated(_summed(negated(sent), shape, to, is_torch))
    axes = stretched_axes(to, shape)
    axis, keep = ("dim", "keepdim") if is_torch else ("axis", "keepdims")
    arguments = f"{axis}={axes[0] if len(axes) == 1 else axes}" if to else ""
    return code(f"a.sum({arguments}{f', {keep}=True' if len(to) == len(shape) else ''})", a=sent)


def _literal(value: Value) -> ast.expr:
    if value.shape or np.iscomplexobj(value) or not np.isfinite(value):
        raise Unwritable
    number = float(value)
    return code(repr(int(number) if number.is_integer() else number))


def _is_number(a: ast.expr, number: int) -> bool:
    return isinstance(a, ast.Constant) and a.value == number
