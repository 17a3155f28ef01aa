"""Typed text as a program."""

import ast
from collections.abc import Mapping
from functools import cached_property

from tapewalk.engine.values import Value
from tapewalk.language.passes.runner import PassRunner, notes_on_default_output
from tapewalk.language.reader import read, read_or_reuse
from tapewalk.language.reuse import Reuse
from tapewalk.language.run import session_for
from tapewalk.limits import Limits
from tapewalk.runs.run import Options, Run


class TypedProgram:
    def __init__(self, text: str, limits: Limits) -> None:
        self.text = text
        self._source, self._limits = read_or_reuse(text, limits), limits
        self._passes = PassRunner()

    def run(self, options: Options) -> Run:
        return self._reuse.run(options, self._run) if options.moved else self._run(options)

    @cached_property
    def _reuse(self) -> Reuse:
        return Reuse(self._source.tree)

    def _run(self, options: Options) -> Run:
        with session_for(self._source, options) as session:
            if options.backward_pass is not None or options.log:
                return self._passes.run(session, options)
            result = session.run(options)
            if options.output is None and options.seconds_after_pass:
                result.notes += notes_on_default_output(session, options, result)
            return result

    def with_text(self, text: str) -> "TypedProgram":
        return TypedProgram(text, self._limits)

    def names_in(self, formula: str) -> set[str]:
        nodes = ast.walk(read(formula, self._limits).tree)
        return {node.id for node in nodes if type(node) is ast.Name and type(node.ctx) is ast.Load}

    def evaluate(self, formula: str, names: Mapping[str, Value]) -> Value:
        options = Options(inputs=names, mode="evaluate", limits=self._limits)
        return self.with_text(formula).run(options).value
