"""Lines whose error other lines hide, or make up for in part."""

from tests.asking import ask

LOGISTIC = """import numpy as np
X = np.array([[0.5, -1.2], [1.5, 0.3], [-0.7, 0.8]])
y = np.array([1.0, 0.0, 1.0])
w = np.array([0.4, -0.3])
z = X @ w
a = 1 / (1 + np.exp(-z))
cost = -np.mean(y * np.log(a) + (1 - y) * np.log(1 - a))
dz = y - a
dw = X.T @ dz / 3
"""

CENTRING = """import numpy as np
x = np.array([0.5, -1.2, 1.9])
dout = np.array([0.3, 1.1, -0.6])
mu = x.mean()
xmu = x - mu
sq = xmu ** 2
var = sq.sum() / 3
out = xmu / var
dvar = -(dout * xmu).sum() / var ** 2
dxmu1 = dout / var
dsq = np.ones(3) * dvar / 3
dxmu2 = xmu * dsq
dx1 = dxmu1 + dxmu2
dmu = -dx1.sum()
dx2 = np.ones(3) * dmu / 3
dx = dx1 + dx2
"""


def test_a_flipped_sign_is_only_that_when_a_later_line_divides_by_the_batch():
    wrong = ask("review", LOGISTIC)["first_wrong"]
    assert (wrong["span"]["line"], wrong["mistake"]) == (8, "sign")
    assert ask("review", LOGISTIC.replace("dz = y - a", wrong["mend"]))["ok"]


def test_an_error_that_a_later_sum_loses_is_still_blamed_on_its_own_line():
    assert ask("review", CENTRING)["first_wrong"]["span"]["line"] == 12
    assert ask("review", CENTRING.replace("dxmu2 = xmu", "dxmu2 = 2 * xmu"))["ok"]
