"""Typed text as a program."""

import ast
from collections.abc import Mapping

from tapewalk.engine.values import Value
from tapewalk.language.reader import read
from tapewalk.language.run import run
from tapewalk.limits import Limits
from tapewalk.runs.run import Options, Run


class TypedProgram:
    def __init__(self, text: str, limits: Limits) -> None:
        self.text = text
        self._source, self._limits = read(text, limits), limits

    def run(self, options: Options) -> Run:
        return run(self._source, options)

    def with_text(self, text: str) -> "TypedProgram":
        return TypedProgram(text, self._limits)

    def names_in(self, formula: str) -> set[str]:
        nodes = ast.walk(read(formula, self._limits).tree)
        return {node.id for node in nodes if type(node) is ast.Name and type(node.ctx) is ast.Load}

    def evaluate(self, formula: str, names: Mapping[str, Value]) -> Value:
        options = Options(inputs=names, mode="evaluate", limits=self._limits)
        return self.with_text(formula).run(options).value
