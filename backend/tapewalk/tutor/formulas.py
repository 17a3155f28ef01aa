"""An answer written in the program's names, such as `h.T @ dscores`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from tapewalk.engine.values import Value, concrete, zeros_like
from tapewalk.errors import TapewalkError
from tapewalk.runs.program import EditableProgram
from tapewalk.runs.run import Run

_GRADIENT_SPELLINGS = ("d{}", "grad_{}", "{}_bar", "d_{}", "{}_grad", "{}\u0304")
_BLACKBOARD = {"ᵀ": ".T", "^T": ".T", "⊙": "*"}
_STAND_IN = "term_"


class NodeReference(NamedTuple):
    node: int
    is_gradient: bool


class Vocabulary:
    """The words that a formula may use: each node's name, its gradient's, and other variables."""

    def __init__(self, ids: Mapping[str, int], run: Run) -> None:
        self.variables = run.variables.keys()
        leibniz = [f"{d}{top}/{d}" for d in "d∂" for top in (run.output_name, "L")]
        self.terms: dict[str, NodeReference] = {}
        for name, node in ids.items():
            words = [spelling.format(name) for spelling in _GRADIENT_SPELLINGS]
            words += [start + name for start in leibniz]
            self.terms |= dict.fromkeys(words, NodeReference(node, True))
        self.terms |= {name: NodeReference(node, False) for name, node in ids.items()}
        # `h#2`, `p['w']` and `∂L/∂z` would be misread, so each gets a stand-in before reading.
        self.odd_words = sorted((w for w in self.terms if not _is_plain(w)), key=len, reverse=True)


class AnswerFormula:
    def __init__(self, text: str, vocabulary: Vocabulary, program: EditableProgram) -> None:
        self._vocabulary, self._program = vocabulary, program
        for sign, plain in _BLACKBOARD.items():
            text = text if sign[-1] in vocabulary.terms else text.replace(sign, plain)
        self.text = text
        typed: dict[str, str] = {}
        for word in (word for word in vocabulary.odd_words if word in text):
            typed[stand_in := f"{_STAND_IN}{len(typed)}"] = word
            text = re.sub(rf"(?<![^\W\d]){re.escape(word)}(?!\w)", stand_in, text)
        self._plain_text = text
        self._words = {name: typed.get(name, name) for name in sorted(program.names_in(text))}
        self.terms = {w: vocabulary.terms[w] for w in self._words.values() if w in vocabulary.terms}
        self._variables = (self._words.keys() & vocabulary.variables) - self.terms.keys()
        self.is_constant = not (self.terms or self._variables)
        """It reads no name of the program, as `2 * cos(1)` does not."""

    def at(self, run: Run) -> Value:
        values = self.values_at(run)
        names = {name: values[word] for name, word in self._words.items() if word in values}
        try:
            return self._program.evaluate(self._plain_text, names)
        except TapewalkError as error:
            missing = error.details.get("names")
            if error.code == "missing_input" and isinstance(missing, list):
                raise self._unknown_name(missing[0]) from None
            if error.code == "unknown_name" and "mend" not in error.details:
                hint = "A formula can call only what a program can."
                raise TapewalkError(error.code, error.message, hint) from None
            raise

    def values_at(self, run: Run) -> dict[str, Value]:
        assert run.tape
        values = {name: run.variables[name] for name in sorted(self._variables)}
        for word, (node, is_gradient) in self.terms.items():
            value = concrete(run.tape.records[node].value)
            values[word] = run.node_gradients.get(node, zeros_like(value)) if is_gradient else value
        return values

    def with_a_transpose_added(
        self, matrices: Sequence[str]
    ) -> Iterator[tuple[str, "AnswerFormula"]]:
        for word in matrices:
            for use in re.finditer(rf"(?<![\w.]){re.escape(word)}(?!\w|\.T)", self.text):
                text = f"{self.text[: use.end()]}.T{self.text[use.end() :]}"
                yield word, AnswerFormula(text, self._vocabulary, self._program)

    def _unknown_name(self, name: str) -> TapewalkError:
        close = get_close_matches(name[:80], self._vocabulary.terms, n=1)
        hint = f"Did you mean `{close[0]}`?" if close else "The gradient of `z` is written `dz`."
        return TapewalkError("unknown_name", f"The program has no `{name[:80]}`.", hint)


def _is_plain(word: str) -> bool:
    return word.isidentifier() and "\u0304" not in word
