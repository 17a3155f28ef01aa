"""What cannot be read gets a message that says what to type, at the right place."""

import pytest

from tapewalk.errors import TapewalkError
from tapewalk.language.reader import read
from tapewalk.limits import Limits

# The text, the piece that the error points at, and what its message or hint must say.
MISTAKES = [
    ("y = 1/2x", "1/2x", ["(1/2)*x", "1/(2*x)"]),
    ("y = 1/2(x+1)", "1/2(x+1)", ["(1/2)*(x+1)"]),
    ("y = e^2x", "e^2x", ["(e^2)*x", "e^(2*x)"]),
    ("y = e**-2x", "e**-2x", ["(e**-2)*x", "e**(-2*x)"]),
    ("y = 1÷(x+1)(x-1)", "1÷(x+1)(x-1)", ["two ways"]),
    ("y = 1/x²y", "1/x²y", ["(1/x²)*y", "1/(x²*y)"]),
    ("y = x².sum()", "².", ["brackets"]),
    ("y = W⁽¹⁾", "⁽¹⁾", ["W1"]),
    ("y = sin^2(x)", "sin^2(x)", ["sin(x)^2"]),
    ("y = cos²x", "cos²x", ["cos(x)^2"]),
    ("y = np.sin**2(x)", "sin**2(x)", ["sin(x)^2"]),
    ("y = tan⁻¹(x)", "tan⁻¹(x)", ["arctan(x)"]),
    ("y = sin x + 1", "sin x", ["sin(x)"]),
    ("y = cos 2x", "cos 2x", ["cos(2x)"]),
    ("print x + 1", "print x + 1", ["print(x + 1)"]),
    ("x = 2, y = f(1, a=2)", "x = 2, y = f(1, a=2)", ["x = 2; y = f(1, a=2)"]),
    ("x = 2 and y = 3", "x = 2 and y = 3", ["x = 2; y = 3"]),
    ("x = 2 y = 3", "x = 2 y = 3", ["x = 2; y = 3"]),
    ("tensor(1., grad_fn=<AddBackward0>)", "grad_fn=", ["Delete"]),
    ("y = a b", "a b", ["a * b"]),
    ("y = 2|x - 1|", "|x - 1|", ["abs(x - 1)"]),
    ("y = ||w||", "||w||", ["norm(w)"]),
    ("lambda = 0.1", "lambda", ["lam"]),
    ("y = loss + lambda * w", "lambda", ["lam"]),
    ("def f(x, lambda):\n  pass", "lambda", ["lam"]),
    ("in = 3", "in", ["in_"]),
    (r"y = \frac{x^{2}}{2} \cdot \sin x", "\\", ["LaTeX", "(x^(2))/(2) * sin(x)"]),
    ("$y = x^2$", "$", ["LaTeX", "`y = x^2`"]),
    ("y = e^{-x}", "^{", ["LaTeX", "e^(-x)"]),
    ("y = x_{1}", "x_{", ["x_1"]),
    ("A = [1 2; 3 -4]", "[1 2; 3 -4]", ["[[1, 2], [3, -4]]"]),
    ("A = [1, 2; 3, 4]", "[1, 2; 3, 4]", ["[[1, 2], [3, 4]]"]),
    ("A = [a b; c d]", ";", ["[["]),
    ("x = [1 -2]", "[1 -2]", ["[1, -2]", "[1 - 2]"]),
    ("x = [1, 2 3]", "2 3", ["[1, 2, 3]"]),
    ("x = [1 2 ... 9]", "[1 2 ... 9]", ["tolist"]),
    ("x = 1,5", "1,5", ["1.5"]),
    ("a = 1; x = -0,05 * a", "0,05", ["0.05"]),
    ("x = 1,000", "1,000", ["1.000", "1000"]),
    ("x = 1,000,000", "1,000,000", ["1000000"]),
    ("x = [0.5] * 3", "[0.5] * 3", ["full(3, 0.5)"]),
    ("x = 2 * [1, 2]", "2 * [1, 2]", ["tile([1, 2], 2)", "array([1, 2]) * 2"]),
    ("x = [0] * len(y)", "[0] * len(y)", ["full(len(y), 0)"]),
    ("x = [1] + [2]", "[1] + [2]", ["concatenate([[1], [2]])", "array([1]) + array([2])"]),
    ("y = x << 2", "<<", ["2^n"]),
    ("y = b'x'", "b'", ["bytes"]),
    ("  \n# nothing", "  \n# nothing", ["empty"]),
    ("y = (x + 1\nz = 2", "(", ["never closed"]),
    ("y = x + 1)", ")", ["closes nothing"]),
    ("y = [x + 1)", ")", ["`]`"]),
    ("print('a)", "'", ["never closed"]),
    ("print(f'{}')", "{", ["f-string"]),
    (r"print('\xZ')", r"\xZ", ["backslash"]),
    ("y = f'(x)", "'", ["grad(f)(x)"]),
    ("y = A' * x", "'", ["A.T"]),
    ("y = √x", "√", ["sqrt(x)"]),
    ("y = ½x", "½", ["(1/2)"]),
    ("y = \0", "\0", ["U+0000", "UTF-8"]),
    ("y = '\ud800'", "\ud800", ["U+D800"]),
    ("y = x +", "+", ["nothing on its right"]),
    ("y = x * / 2", "*", ["nothing on its right"]),
    ("y = x\n* 2 +", "*", ["nothing on its left"]),
    ("y = x .* x", ".*", ["`*`"]),
    ("y = a && b", "&&", ["`and`"]),
    ("i++", "i++", ["i += 1"]),
    ("let x = 2", "let", ["`x = 2`"]),
    ("x + 1 = y", "x", ["left of `=`"]),
    ("sum(axis=0, x)", ")", ["named ones last"]),
    ("def f(a=1, b): pass", "b", ["defaults last"]),
    ("f(a=1, a=2)", "a=2", ["twice"]),
    ("y = a if b", "a", ["else"]),
    ("if x = 1:\n  pass", "=", ["=="]),
    ("for i in x\n  y = i", "for i in x", ["`for i in x:`"]),
    ("while x\ny = 1", "while x", ["colon"]),
    ("if x:\n  pass\nelse if y:\n  pass", "else if", ["elif"]),
    ("y = 1\nelse:\n  pass", "else", ["no `if`"]),
    ("if x:\ny = 1", "if x:", ["indented"]),
    ("x = 1\n  y = 2", "y = 2", ["indented"]),
    ("if x:\n    y = 1\n  z = 2", "z = 2", ["line up"]),
    ("if a:\n    if b:\n        x\n\ty", "y", ["Tabs"]),
    ("return x", "return x", ["outside"]),
    ("for i in x:\n  def f():\n    break", "break", ["outside"]),
]


def error_of(text, limits=Limits()):  # noqa: B008
    with pytest.raises(TapewalkError) as caught:
        read(text, limits)
    return caught.value


@pytest.mark.parametrize(("text", "piece", "mentions"), MISTAKES, ids=ascii)
def test_mistake(text, piece, mentions):
    error = error_of(text)
    assert error.code in ("syntax", "unsupported")
    assert text[error.span["start"] : error.span["end"]] == piece
    assert [mention for mention in mentions if mention not in str(error)] == []


def test_the_length_of_a_program_is_limited():
    limits = Limits(max_program_chars=5)
    assert read("x = 1", limits).text == "x = 1"
    assert error_of("x = 12", limits).details == {"limit": "max_program_chars"}


def test_the_nesting_of_brackets_is_limited():
    assert read("f(" * 100 + "'((('" + ")" * 100, Limits()).tree.body
    error = error_of("(" * 101 + "x" + ")" * 101)
    assert (error.code, error.details) == ("limit", {"limit": "max_bracket_depth"})
    assert error.span["start"] == 100


@pytest.mark.parametrize(
    "text",
    [
        "-" * 40_000 + "x",
        "x" + "^x" * 20_000,
        "x" + "*x" * 20_000,
        "x" + ".T" * 1_500,
        "lambda: " * 6_000 + "x",
        "if x: y\n" + "elif x: y\n" * 4_000,
        "".join(" " * level + "if x:\n" for level in range(200)) + " " * 200 + "y",
    ],
    ids=lambda text: text[:12],
)
def test_a_tree_too_deep_for_python_is_refused(text):
    assert error_of(text).code == "unsupported"
