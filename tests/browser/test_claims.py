"""What the page says has happened, has happened."""

import re

import pytest
from playwright.sync_api import expect

from tests.asking import XOR, custom
from tests.browser.driver import link

BOWL = "a = -2\nb = 1\nloss = (a - 1)^2 + 5b^2"
PUT = "Put the trained values into the program"
TORCH = "import torch\nW = torch.randn(2, requires_grad=True)\nloss = (W * W).sum()"


@pytest.mark.parametrize(
    "edited", [TORCH.replace("(2,", "(3,"), "W = [1, 2, 3]\nloss = W @ W", "x = 1\nloss = x * x"]
)
def test_trained_values_with_no_place_in_the_text_say_so_and_go_with_their_line(visit, edited):
    app = visit(link(TORCH, tab="train")).train(rate="0.5", steps="1").click(PUT)
    expect(app.notice).to_contain_text("listed under the program")
    given = app.page.get_by_text("Run with W = [0, 0]")
    app.append(" + 1").reload()
    expect(given).to_be_visible()
    app.write(edited)
    expect(given).to_have_count(0)
    expect(app.error).to_have_count(0)


def test_a_trained_numpy_array_stays_an_array(visit):
    program = "import numpy as np\nw = np.ones(2) * 4\nloss = (w * w).sum()"
    app = visit(link(program, tab="train")).train(rate="0.25", steps="1").click(PUT)
    app.shows(program.replace("np.ones(2) * 4", "np.array([2, 2])"))


def test_training_names_what_it_moves_and_holds_the_data(visit):
    app = visit(link(XOR.replace("const(", "np.array("), tab="train"))
    expect(app.view).to_contain_text("holds X, Y fixed")
    app.view.get_by_label("b2").uncheck()
    text = app.reload().train(steps="20").click(PUT).text()
    assert "Y = np.array([[0], [1], [1], [0]])" in text and "b2 = [0.1]" in text
    assert "W2 = [[0.3]" not in text


@pytest.mark.parametrize(
    ("program", "rate", "steps", "began"), [(BOWL, "0.25", "6", 2), (XOR, "1", "300", 1)]
)
def test_a_rate_that_is_too_large_gets_a_warning_where_the_rise_began(
    visit, program, rate, steps, began
):
    app = visit(link(program, tab="train")).train(rate=rate, steps=steps)
    expect(app.view.locator(".error")).to_contain_text(re.compile(f"rise at step {began}[,.]"))
    expect(app.button(PUT)).to_have_count(0)


def test_check_blames_a_rule_only_when_it_is_wrong(visit):
    app = visit(link("x = [0, 4]; y = sum(sqrt(x))", options={"mode": "forward"}, tab="check"))
    expect(app.view).to_contain_text("No rule is wrong")
    wrong_jvp = "@f.jvp\ndef push(t, x):\n    return t * x\nx = 2; y = f(x)"
    app.write(custom("x * x", "g * 2 * x") + wrong_jvp).click("Reverse")
    expect(app.view).to_contain_text("The check fails. The jvp of f is wrong")


def test_a_practice_score_outlasts_a_reload_and_a_changed_program_is_a_new_round(visit):
    app = visit(link("x = 1\na = 2x\nb = 2a\nc = 2b\nd = 2c\ny = 2d", practice=True))
    for gradient in (2, 4, 8, 16, 32):
        app.answer(str(gradient)).click(re.compile("Next question|Finish"))
        if gradient == 8:
            app.reload()
    expect(app.card).to_contain_text("You got 5 of 5")
    app.slider("x").fill("2")
    expect(app.card).to_contain_text("Question 1 of 5")
    expect(app.gradient("x")).to_have_text("not yet")
    expect(app.click("Last").card).to_contain_text("You stepped past 5 questions")


def test_with_a_bug_the_wrong_inputs_come_first(visit):
    program = "".join(f"{name} = 1\n" for name in "abcdfghk") + "z = -1\n"
    app = visit(link(program + "y = a + b + c + d + f + g + h + k + relu(z)"))
    app.choose("Break it", "mask")
    rows = app.page.get_by_role("table", name="Final gradients").locator("tbody tr")
    expect(rows.first.locator("td")).to_have_text(["z", "1", "0"])
    expect(rows.last).to_have_text("and 1 more input")


@pytest.mark.parametrize("options", [{"fault": "overwrite"}, {"mode": "forward"}])
def test_an_export_says_when_it_is_not_the_pass_on_show(visit, options):
    app = visit(link("x = 3\ny = x * x", options=options)).choose("Export", "LaTeX")
    expect(app.page.get_by_role("dialog")).to_contain_text("This is the correct reverse pass")


def test_no_message_shows_a_code_of_the_api(visit):
    app = visit(link("x = 1\ny = sigmoid(x)", options={"fault": "relu_no_mask"}, tab="check"))
    expect(app.view).to_contain_text("cannot catch this bug")
    expect(app.page.locator("main")).not_to_contain_text("relu_no_mask")
    app.click("Break it").page.get_by_label("nn", exact=True).uncheck()
    expect(app.error).to_contain_text("sigmoid")
    expect(app.error.locator("code")).to_have_count(0)
    app.press("Escape")
    expect(app.write("y = q * 2").error).not_to_contain_text("inputs")


def test_no_handler_is_left_after_the_last_step(visit):
    app = visit(link("x = 3\ny = x * x", options={"mode": "effects"})).click("Last")
    expect(app.page.get_by_role("region", name="Handlers")).to_contain_text("0 suspended")


def test_what_the_real_library_would_refuse_is_shown_as_an_error(app):
    app.write("import torch\nx = torch.tensor(2., requires_grad=True)\ny = x * x\n")
    app.append("y.backward()\ny.backward()")
    expect(app.error).to_contain_text(re.compile("Line 5.*second time"))
    expect(app.page.locator(".cm-lintRange-error")).to_contain_text("backward")
