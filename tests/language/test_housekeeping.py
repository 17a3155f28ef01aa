"""Plots, progress bars and housekeeping are passed over with one note, and change no number."""

import pytest

from tests.language.running import failure, ran, typed

SCRIPT = """\
import os, sys, time, pickle, warnings
import matplotlib.pyplot as plt
import seaborn as sns
import torch
from sklearn.datasets import make_moons
from tqdm.auto import tqdm, trange
%matplotlib inline
warnings.filterwarnings("ignore")
os.environ["KMP_DUPLICATE_LIB_OK"] = "TRUE"
sys.path.append(os.path.join(os.getcwd(), ".."))
plt.rcParams["figure.figsize"] = (4, 3)
torch.backends.cudnn.deterministic = True
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
w = torch.tensor(3.0, requires_grad=True, device=device)
start = time.time()
fig, axes = plt.subplots(1, 2)
for ax, rate in zip(axes.flat, (0.25, 0.125)):
    bar = tqdm(range(1), desc="training")
    for step in bar:
        loss = w * w
        (line,) = ax.plot(loss.item(), color=plt.cm.viridis(rate))
        bar.set_description(f"loss {loss.item():.2f}")
        tqdm.write(str(rate))
with sns.axes_style("white"), tqdm(total=3) as bar:
    for _ in trange(1):
        loss.backward()
torch.save({"w": w}, "w.pt")
print(f"{time.time() - start:.1f} s", "%.2f" % round(time.time() - start, 2), torch.__version__)
plt.show()
"""


def test_a_script_gives_its_gradient_and_one_note_at_the_first_line_left_out():
    result = ran(SCRIPT)
    assert (result.gradients, result.printed) == ({"w": 6}, "0.25\n0.125\n… s … …\n")
    (note,) = result.notes
    assert (note["code"], note["span"]["line"]) == ("passed_over", 1)
    assert all(word in note["message"] for word in ("plots", "notebook", "progress", "imports"))


def test_the_arguments_of_a_plot_are_computed_and_none_becomes_the_output():
    program = "x = 3\ndef f():\n  print('drawn')\n  return x + 1\ny = x * x\nplt.plot(f())"
    result = ran(program)
    assert (result.printed, result.output_name) == ("drawn\n", "y")
    assert failure("x = 1\nplt.plot(sigmod(x))").code == "unknown_name"


def test_pylab_brings_numpy_along():
    assert ran("from pylab import *\nx = linspace(0, 1, 3)\nplot(x)\ny = sum(x * x)").value == 1.25


def test_clocks_devices_and_redrawing_change_no_number():
    program = """import time, jax
import matplotlib.pylab as plt
start = time.perf_counter_ns()
x = jax.device_put(jnp.array(3.0), jax.devices()[0])
plt.draw()
print(jax.jit(jax.grad(lambda x: x * x), backend="cpu")(x))"""
    assert float(ran(program).printed) == 6


def test_a_program_with_nothing_left_out_gets_no_note():
    program = "from typing import List\nif __name__ == '__main__':\n  x: List[int] = 2\n  y = x * x"
    assert ran(program).notes == []


@pytest.mark.parametrize(
    ("program", "place"),
    [
        ("from sklearn.datasets import make_moons\nX, y = make_moons()", "make_moons"),
        ("import os\nx = os.listdir()", "os.listdir"),
        ("import torch\nnet = torch.nn.LSTM(2, 3)", "torch.nn.LSTM"),
        ("from torch.utils.data import RandomSampler\nRandomSampler([])", "RandomSampler"),
        ("x = plt.imread('cat.png')", "plt.imread"),
        ("counts = plt.hist([1, 2])[0]\nloss = counts.sum()\nloss.backward()", "loss.backward"),
    ],
)
def test_what_the_numbers_need_is_refused_where_it_is_used(program, place):
    error = failure(program)
    assert (error.code, typed(program, error.span)) == ("unsupported", place)
    assert "tapewalk open" in error.hint


def test_what_was_passed_over_neither_fails_an_assert_nor_shortens_a_loop():
    program = """import torch
assert torch.autograd.gradcheck(torch.sin, ())
for colour, rate in zip(plt.cm.jet([0, 1]), (1, 2)):
    print(rate)"""
    assert ran(program).printed == "1\n2\n"


@pytest.mark.parametrize("line", ["cd ..", "cd /content/drive/My Drive", "cd week1/data", "ls ~"])
def test_a_notebook_may_leave_the_percent_sign_off_cd(line):
    result = ran(f"{line}\nx = 3\ny = x * x")
    assert (result.gradients, [n["code"] for n in result.notes]) == ({"x": 6}, ["passed_over"])


@pytest.mark.parametrize("last", ["cd /2", "cd / ls", "cd - ls", "cd -ls", "ls if cd else cd"])
def test_cd_and_ls_are_still_names(last):
    assert ran(f"cd = 4\nls = 2\n{last}").value == 2
