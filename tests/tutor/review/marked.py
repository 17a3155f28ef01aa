"""Reviews a program, and compares the reply with a `# wrong: mistake` comment in its text."""

import re

from tests.asking import ask

DATA = """\
import numpy as np
X = np.array([[0.5, -1.0], [1.5, 0.3], [-0.4, 0.8], [0.9, 0.7]])
Y = np.array([[0.0], [1.0], [1.0], [0.0]])
W1 = np.array([[0.21, -0.5, 0.4], [0.7, 0.13, -0.3]])
b1 = np.array([0.11, -0.2, 0.05])
W2 = np.array([[0.31], [-0.4], [0.5]])
b2 = np.array([0.02])
m = len(X)
def sigmoid(z):
    return 1 / (1 + np.exp(-z))
"""


def reviewed(program, **fields):
    return ask("review", program, **fields)


def verdicts(reply):
    return {line["span"]["line"]: line["verdict"] for line in reply["lines"]}


def mended(program, reply):
    wrong = reply["first_wrong"]
    return program[: wrong["span"]["start"]] + wrong["mend"] + program[wrong["span"]["end"] :]


def assert_marked_as_commented(program):
    reply = reviewed(program)
    comment = re.search(r"# wrong: (\w+)", program)
    if not comment:
        assert reply["ok"] is True, reply["first_wrong"]
        return reply
    assert reply["ok"] is False, verdicts(reply)
    found = reply["first_wrong"]["span"]["line"], str(reply["first_wrong"]["mistake"])
    assert found == (program.count("\n", 0, comment.start()) + 1, comment[1])
    return reply
