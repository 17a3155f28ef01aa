"""Tokens to a tree whose nodes point into the text as typed.

Python parses the rewritten tokens one to a line, so a node's line numbers name its tokens.
"""

import ast
from dataclasses import replace
from typing import Any

from tapewalk.language.reader import long_sums
from tapewalk.language.reader.arrays import with_commas
from tapewalk.language.reader.mistakes import explain_syntax_error, refuse_foreign_symbols
from tapewalk.language.reader.places import Places
from tapewalk.language.reader.products import FunctionNames, with_products
from tapewalk.language.reader.tokens import Field, ReadError, Statement, Token, added
from tapewalk.language.reader.trees import children

# Below what any supported Python can parse, so that all of them take the same programs.
_DEEPEST_TREE = 1_000


class Parser:
    def __init__(self, places: Places, functions: FunctionNames) -> None:
        self._places = places
        self._functions = functions
        self._reads_pi = "π" in places.text and "π" not in functions.assigned
        self.carets: set[ast.AST] = set()
        self.arrays: dict[ast.AST, list[Any]] = {}
        self.statements: list[list[Token]] = []
        """The tokens of each statement and f-string field, as they were read."""

    def module(self, statements: list[Statement]) -> ast.Module:
        plain = [Statement(level, self._rewrite(tokens)) for level, tokens in statements]
        return self._parse(plain)

    def _rewrite(self, tokens: list[Token]) -> list[Token]:
        refuse_foreign_symbols(tokens)
        if self._reads_pi:
            tokens = [replace(t, text="pi") if t.text == "π" else t for t in tokens]
        tokens = with_products(with_commas(tokens), self._functions)
        self.statements.append(tokens)
        return tokens

    def _parse(self, statements: list[Statement]) -> ast.Module:
        cut = [Statement(level, long_sums.cut(tokens)) for level, tokens in statements]
        tokens = [token for statement in cut for token in statement.tokens]
        python = "".join(
            " " * level + " \\\n".join(["[]" if t.kind == "array" else t.text for t in line]) + "\n"
            for level, line in cut
        )
        try:
            tree = ast.parse(python, feature_version=(3, 11))
        except SyntaxError as error:
            culprit = tokens[min(max(error.lineno or 1, 1), len(tokens)) - 1]
            line = next(line for _, line in cut if any(token is culprit for token in line))
            raise explain_syntax_error(line, culprit, error.msg, self._functions) from None
        except (RecursionError, MemoryError):
            raise _too_deep(max((line for _, line in cut), key=len)) from None
        self._place_nodes(tree, tokens)
        return tree

    def _place_nodes(self, tree: ast.Module, tokens: list[Token]) -> None:
        pending: list[tuple[ast.AST, int]] = [(tree, 0)]
        while pending:
            node, depth = pending.pop()
            if isinstance(node, ast.BinOp):
                long_sums.rejoin(node)
                self._note_caret(node, node.left, tokens)
                is_sum = isinstance(node.op, ast.Add | ast.Sub)
                pending += [(node.left, depth + (not is_sum)), (node.right, depth + 1)]
            else:
                if isinstance(node, ast.AugAssign):
                    self._note_caret(node, node.target, tokens)
                pending += [(child, depth + 1) for child in children(node)]
            if not hasattr(node, "end_lineno"):
                continue
            first, last = tokens[node.lineno - 1], tokens[node.end_lineno - 1]  # type: ignore[attr-defined]
            if depth > _DEEPEST_TREE:
                raise _too_deep([first, last])
            self._places.place(node, first.start, last.end)
            if first.numbers is not None and isinstance(node, ast.List):
                self.arrays[node] = first.numbers
            elif first.parts is not None and isinstance(node, ast.Constant):
                node.value = "".join(part for part in first.parts if isinstance(part, str))
            elif first.parts is not None and isinstance(node, ast.JoinedStr):
                node.values = self._string_values(first.parts, node)

    def _note_caret(
        self, node: ast.BinOp | ast.AugAssign, left: ast.expr, tokens: list[Token]
    ) -> None:
        if isinstance(node.op, ast.Pow):
            index = left.end_lineno or 0
            while tokens[index].text == ")":
                index += 1
            if tokens[index].typed.startswith(("^", "＾", "ˆ")):
                self.carets.add(node)

    def _string_values(self, parts: list[str | Field], string: ast.expr) -> list[ast.expr]:
        values: list[ast.expr] = [
            ast.Constant(part) if isinstance(part, str) else self._field(part, string)
            for part in parts
            if part
        ]
        return [ast.copy_location(value, string) for value in values]

    def _field(self, field: Field, string: ast.expr) -> ast.FormattedValue:
        tokens = self._rewrite(field.tokens)
        bracketed = [added("(", tokens[0].start), *tokens, added(")", tokens[-1].end)]
        statement = self._parse([Statement(0, bracketed)]).body[0]
        assert isinstance(statement, ast.Expr)
        spec = None
        if field.spec:
            spec = ast.copy_location(ast.JoinedStr(self._string_values(field.spec, string)), string)
        conversion = ord(field.conversion) if field.conversion else -1
        return ast.FormattedValue(statement.value, conversion, spec)


def _too_deep(tokens: list[Token]) -> ReadError:
    return ReadError.at(
        tokens,
        "This statement chains too many operations to be read.",
        "Split it over several assignments, or use a loop.",
        "unsupported",
    )
