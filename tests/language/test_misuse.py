"""Misused autograd. Each program was run in PyTorch, which raises where `would_raise` is due."""

import pytest

from tests.asking import differentiated, message, refusal

SIX = {"would_raise", "graph_cut", "not_leaf", "stale_grad", "loss_broadcast", "squashed_twice"}
HEADER = (
    "import math, torch, numpy as np, torch.nn.functional as F; "
    "w = torch.tensor([1., 2.], requires_grad=True); c = torch.tensor([3., 4.]); h = w + 0\n"
)
BACK = "\ny.sum().backward()"
CHANGED = "modified by an inplace operation"

# The code, its line after the header, words of its message, and the program.
WRONG = [
    ("would_raise", 3, "a second time", "y = h * 2" + BACK + BACK),
    ("would_raise", 2, "a second time", "for i in range(2):\n h = h * w; h.sum().backward()"),
    ("would_raise", 2, CHANGED, "y = h ** 2\nh += 1" + BACK),
    ("would_raise", 2, CHANGED, "y = h * c\nc[0] = 5" + BACK),
    ("would_raise", 2, CHANGED, "y = h.exp()\ny[:1].zero_()" + BACK),
    ("would_raise", 2, CHANGED, "h.relu_()\nh += 1; y = h" + BACK),
    ("would_raise", 1, CHANGED, "h[0] = h[0] * w[1]; y = h" + BACK),
    ("would_raise", 2, CHANGED, "y = h.sin()\nh.detach().mul_(2)" + BACK),
    (
        "would_raise",
        3,
        CHANGED,
        "y = F.linear(h, w[None]); opt = torch.optim.SGD([w], lr=1)\n"
        "w.sum().backward()\nopt.step()" + BACK,
    ),
    (
        "would_raise",
        2,
        CHANGED,
        "y, = torch.autograd.grad((w ** 3).sum(), w, create_graph=True)\nw.detach().zero_()" + BACK,
    ),
    ("would_raise", 1, "“a leaf Variable", "w.sub_(1); y = w * w" + BACK),
    ("would_raise", 1, "“a view of a leaf", "w[0] = 1; y = w * w" + BACK),
    ("would_raise", 1, "floating point", "y = torch.tensor(2, requires_grad=True) * w" + BACK),
    ("would_raise", 1, "numpy()", "y = h; h.numpy()" + BACK),
    ("would_raise", 1, "numpy()", "y = np.exp(h)" + BACK),
    ("would_raise", 1, "numpy()", "y = h * np.ones(2)" + BACK),
    ("would_raise", 1, "scalar outputs", "h.backward()"),
    ("would_raise", 1, "scalar outputs", "torch.autograd.grad(h, w)[0]"),
    ("would_raise", 3, "`no_grad` on line 3", "with torch.no_grad():\n y = w * w" + BACK),
    ("would_raise", 2, "NoneType", "u = torch.nn.Parameter(c); w.sum().backward()\nu.grad * 2"),
    ("graph_cut", 1, "`.item()`", "y = w * h[0].item()" + BACK),
    ("graph_cut", 1, "`.tolist()`", "y = w * torch.tensor(h.tolist())" + BACK),
    ("graph_cut", 1, "`math`", "y = w + math.exp(h[0])" + BACK),
    ("graph_cut", 1, "`float`", "s = 2 * float(h[0])\ny = w * s" + BACK),
    ("graph_cut", 1, "at all reaches `w`", "y = torch.tensor(h * h, requires_grad=True)" + BACK),
    ("graph_cut", 1, "at all reaches `w`", "y = h.detach() * torch.nn.Parameter(c)" + BACK),
    ("not_leaf", 3, "line 2 computes", "w = w - 1\nw.sum().backward()\nprint(w.grad)"),
    ("stale_grad", 2, "line 4", "for i in range(2):\n (w * w).sum().backward()\n w.data -= w.grad"),
    ("loss_broadcast", 1, "(2, 2)", "y = (torch.eye(2) * w).sum(1, keepdim=True) - c" + BACK),
    (
        "squashed_twice",
        1,
        "sigmoid",
        "y = F.binary_cross_entropy_with_logits(h.sigmoid(), c)" + BACK,
    ),
]

RIGHT = [
    "h += 1; h *= w; y = h" + BACK,
    "y = h + 1" + BACK + BACK,
    "y = np.sin(c) * w" + BACK,
    "y = h; np.sin(h.long())" + BACK,
    "y = h * h; y.sum().backward(retain_graph=True)" + BACK,
    "y = h.exp(); h += 1" + BACK,
    "y = h ** 2; g = h.clone(); g += 1" + BACK,
    "y = h * c; h += 1" + BACK,
    "h[0] *= 2; y = h" + BACK,
    "y = h * h; print(y.sum().item(), y.detach().numpy())" + BACK,
    "y = w * h.detach()" + BACK,
    "with torch.no_grad():\n t = w * 2; w.numpy()\ny = (w - t) ** 2" + BACK,
    "y = w.detach().clone().requires_grad_() ** 2" + BACK,
    "h.retain_grad(); y = h * h" + BACK + "\nprint(h.grad)",
    "y = w[:, None] - c" + BACK,
    "y = F.cross_entropy(F.log_softmax(h, 0), torch.tensor(0))" + BACK,
    "for i in range(3):\n (w * w).sum().backward()\n"
    " w = torch.tensor((w - w.grad).detach().numpy(), requires_grad=True)",
    "for i in range(3):\n w.grad = None; (w * w).sum().backward(); w.data -= w.grad\n"
    " (2 * w).sum().backward()",
]


def findings(reply):
    return [note for note in reply["notes"] if note["code"] in SIX]


@pytest.mark.parametrize("fields", [{}, {"backward_pass": -1}, {"mode": "effects"}], ids=str)
@pytest.mark.parametrize(("code", "line", "words", "program"), WRONG)
def test_a_misuse_is_noted_first_and_on_its_line(code, line, words, program, fields):
    note = differentiated(HEADER + program, **fields)["notes"][0]
    assert (note["code"], note["span"]["line"]) == (code, line + 1)
    assert words in note["message"]


@pytest.mark.parametrize("fields", [{}, {"backward_pass": 1}], ids=str)
@pytest.mark.parametrize("program", RIGHT)
def test_a_right_program_gets_none(program, fields):
    assert not findings(differentiated(HEADER + program, **fields))


def test_a_write_to_a_jax_array():
    reply = differentiated("import jax.numpy as jnp\nx = jnp.ones(2)\nx[0] = 2")
    assert "immutable" in message(reply, "would_raise")


def test_a_saved_value_changed_through_data_is_said_to_differ():
    reply = differentiated(HEADER + "y = h * h\nh.data += 1" + BACK)
    assert "does not notice" in message(reply, "differs")


def test_an_error_over_a_none_says_why_it_is_none():
    program = "for i in range(2):\n (w * w).sum().backward()\n w = w - 0.1 * w.grad"
    assert "is not a leaf" in refusal("grad", HEADER + program).hint
