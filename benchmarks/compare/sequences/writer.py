"""Writes a program one statement at a time, and keeps those that the real libraries accept."""

import re
from collections import defaultdict
from random import Random

import numpy as np

from benchmarks.compare.sequences.real import Real, is_tensor
from benchmarks.compare.sequences.statements import KINDS, WORDS

FEWEST, MOST = 4, 14  # statements, besides the first ones and the prints
SHARE_OF_MISUSES_KEPT = 0.15  # such a statement is the program's last
LARGEST, LONGEST = 1e4, 40  # so that rounding stays below the tolerance
_OWN_NAME = re.compile(r"x|xs|a|w|h|net|opt|v\d+")
_BY_CLASS = {"Box": "B", "Shifted": "B", "Scalar": "S", "Net": "M", "dict": "D", "ndarray": "A"}
_SHOWN = {"B": "{0}.item", "S": "{0}.v, {0}.slope", "P": "{0}.grad", "M": "{0}.layer.weight.grad"}
_IN_THE_LOSS = {"N": "{0}", "L": "sum({0})", "A": "np.sum(np.sin({0} * 1.0))", "S": "{0}.slope"}


def letters(value):
    """The placeholders that this value can fill."""
    if is_tensor(value):
        return "TP" if value.is_leaf and value.requires_grad else "T"
    if type(value) is int:
        return "NI"
    if isinstance(value, float | np.integer):
        return "N"
    if type(value) is list:
        kinds = {letters(item)[:1] for item in value}
        return "L" if kinds <= {"N"} else "H" if kinds <= {"A", "T"} else ""
    return "O" if hasattr(value, "param_groups") else _BY_CLASS.get(type(value).__name__, "")


def is_tame(value):
    if is_tensor(value):
        grad = value.grad if value.is_leaf else None
        return is_tame(value.detach().numpy()) and is_tame(grad)
    if isinstance(value, np.ndarray):
        if value.dtype == np.float16:  # as the sine of a mask is
            return False
        return 0 < value.size <= LONGEST and np.abs(value).max() < LARGEST
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return len(value) <= LONGEST and all(map(is_tame, items))
    if letters(value) in ("B", "S"):
        return is_tame(vars(value))
    return not isinstance(value, int | float | np.number) or abs(value) < LARGEST


class Writer:
    def __init__(self, seed, kind):
        self._random, self._kind = Random(f"{kind} {seed}"), kind
        self._real, self._statements = Real(), []
        self._variables = defaultdict(list)

    def write(self):
        first, later = KINDS[self._kind]
        for template in first:
            self._try(self._filled(template))
        wanted = len(first) + self._random.randint(FEWEST, MOST)
        while len(self._statements) < wanted:
            statement = self._filled(self._random.choice(later))
            if statement and self._try(statement):
                return self._statements
        return self._statements + self._ending()

    def _try(self, statement):
        """Whether it ends the program."""
        real = self._real.run([statement])
        if real.misuses_autograd and self._random.random() < SHARE_OF_MISUSES_KEPT:
            self._statements.append(statement)
            return True
        own = {name: value for name, value in real.names.items() if _OWN_NAME.fullmatch(name)}
        if real.error or not all(map(is_tame, own.values())):
            self._real = Real().run(self._statements)  # it may have been half done
            return False
        self._statements.append(statement)
        self._variables.clear()
        for name, value in own.items():
            for letter in letters(value):
                self._variables[letter].append(name)
        return False

    def _filled(self, template):
        """None if the program has no variable of a kind that it needs."""
        chosen = {}

        def fill(match):
            word, digit = match.groups()
            if not digit or match[0] not in chosen:
                chosen[match[0]] = self._word(word)
            return chosen[match[0]]

        needed = re.findall(r"\{([A-Z])", template)
        if not all(self._variables[letter] for letter in needed):
            return None
        return re.sub(r"\{([A-Za-z]+)(\d?)\}", fill, template)

    def _word(self, word):
        random = self._random
        if word == "new":
            fresh = len(self._statements)
            return f"v{fresh if random.random() < 0.9 else random.randrange(fresh)}"
        if word == "row":
            return str([random.randrange(-15, 16, 2) / 8 for _ in range(3)])
        if word == "matrix":
            return f"[{', '.join(self._word('row') for _ in range(random.randint(2, 3)))}]"
        if word in WORDS:
            return random.choice(WORDS[word])
        names = self._variables[word]
        return random.choice(names[-2:] if random.random() < 0.5 else names)

    def _ending(self):
        """Prints every variable, and computes a loss from several."""
        held = [(letter, name) for letter, names in self._variables.items() for name in names]
        prints = [
            f"print({_SHOWN.get(letter, '{0}').format(name)})"
            for letter, name in held
            if letter not in "IO"
        ]
        if self._variables["T"]:
            terms = [f"({name} * {name}).sum()" for name in self._variables["T"][-2:]]
            loss = [f"loss = {' + '.join(terms)}", "loss.backward()"]
            return (prints if self._real.run(loss).error else loss + prints) or ["print(x)"]
        terms = [_IN_THE_LOSS[letter].format(name) for letter, name in held if letter in "NLAS"]
        return [*prints, f"loss = {' + '.join(self._random.sample(terms, min(4, len(terms))))}"]


def random_program(seed, kind):
    """Its statements. A seed and a kind always give the same ones."""
    return Writer(seed, kind).write()
