"""The tabs that analyse a program: Paths, Check, Jacobian, Train, and the plot of sizes."""

import re

import pytest
from playwright.sync_api import expect

from tests.asking import XOR, custom
from tests.browser.driver import LOOKS, link

SHARED = "x = 2\ny = 3\na = x * y\nb = sin(x)\ns = a + b\nloss = s * s"
BOWL = "a = -2\nb = 1\nloss = (a - 1)^2 + 5b^2"
MATRIX = "x = [1, 2]\nW = const([[1, 0], [1, 1], [2, -1]])\ny = (W @ x)^2"
CHAIN = "x = 1\nh = x\nfor i in range(9):\n    h = h / 10"
each_look = pytest.mark.parametrize("look", LOOKS)


def cells(table):
    rows = table.locator("tbody tr").all()
    return [row.locator("td").all_text_contents() for row in rows]


@each_look
def test_paths_sum_to_the_gradient_and_light_the_graph(visit, look):
    app = visit(link(SHARED, tab="paths"), **LOOKS[look])
    expect(app.view).to_contain_text("4 paths lead from x to loss")
    expect(app.view.locator("tbody .gradient")).to_have_text(["20.73", "−2.875"] * 2)
    expect(app.view.locator("tfoot .gradient")).to_have_text(["35.71", "35.71"])
    expect(app.graph.locator("#n2")).to_have_class(re.compile("lit"))
    app.view.get_by_role("button", name="x → a").first.focus()
    app.press("Tab")
    expect(app.graph.locator("#n3")).to_have_class(re.compile("lit"))
    expect(app.graph.locator("#n2")).not_to_have_class(re.compile("lit"))
    app.assert_accessible()
    app.view.get_by_label("From the input").select_option("y")
    expect(app.view.locator("tfoot .gradient")).to_have_text(["27.64", "27.64"])
    app.open_tab("Tape")
    expect(app.graph.locator(".lit")).to_have_count(0)


def test_the_graph_moves_to_the_chosen_path(visit):
    program = "x = 1\nnear = sin(x)\nfar = cos(x)\ny = near + far"
    app = visit(link(program, tab="paths"))
    for _ in range(5):
        app.button("Zoom in").click()
    for name, node in (("far", "#n2"), ("near", "#n1")):
        app.graph.get_by_role("application").press("d")
        app.view.get_by_role("button", name=f"x → {name}").click()
        expect(app.graph.locator(node)).to_be_in_viewport()


def test_the_views_call_a_loops_values_what_the_graph_does(visit):
    app = visit("#example=paths")
    expect(app.view).to_contain_text("8 paths lead from x to y₃.")
    expect(app.view.locator(".route").first).to_have_text("x → y₁ (left) → y₂ (left) → y₃ (left)")
    expect(app.choose("Other", "Traces").view).to_contain_text("∂y₃/∂v")
    expect(app.view).not_to_contain_text("#")
    expect(visit("#example=own-micrograd").view).to_contain_text("out₂.grad")


@pytest.mark.parametrize(("lesson", "rate"), [("descent", "0.21"), ("falling-loss", "1")])
def test_the_plot_of_a_training_that_went_wrong_needs_no_scrolling(visit, lesson, rate):
    app = visit(f"#example={lesson}").train(rate=rate)
    expect(app.view.get_by_text("The loss began to rise")).to_be_in_viewport(ratio=1)
    expect(app.view.get_by_role("img", name="The loss at each")).to_be_in_viewport(ratio=1)


def test_the_plot_that_a_lesson_speaks_of_needs_no_scrolling(visit):
    plot = visit("#example=checking").view.get_by_role("img", name="The error against")
    expect(plot).to_be_in_viewport(ratio=1)


def test_counts_past_what_a_float_holds_stay_exact(visit):
    app = visit(link("x = 1\nfor i in range(40):\n    x = x + x + x", tab="paths"))
    expect(app.view).to_contain_text(f"{3**40:,} paths")
    expect(app.view).to_contain_text("160 steps")


@each_look
def test_check_names_a_wrong_rule_and_passes_the_mended_one(visit, look):
    use = "x = [2, 1]\ny = sum(f(x))"
    app = visit(link(custom("x ** 3", "g * 3 * x") + use, tab="check"), **LOOKS[look])
    expect(app.view.get_by_role("status")).to_contain_text("The derivative rule of f is wrong")
    assert cells(app.view.get_by_role("table"))[1:] == [["x[0]", "6", "12"], ["x[1]", "3", "3"]]
    app.assert_accessible()
    app.view.get_by_role("button", name="Hide (2,) array").press("Enter")
    expect(app.view.locator("tbody tr")).to_have_count(1)
    app.write(custom("x ** 3", "g * 3 * x ** 2") + use)
    expect(app.view.get_by_role("status")).to_contain_text("The gradients agree")
    expect(app.view.locator("svg")).to_contain_text(re.compile("rounding.*truncation"))
    app.assert_accessible()


def test_a_view_never_shows_the_reply_to_an_earlier_program(visit):
    app = visit(link("x = 3\ny = x * x", tab="check"))
    expect(app.view.locator("td.gradient")).to_have_text("6")
    held = []
    app.page.route("**/check", lambda route: held.append(route), times=1)
    app.write("x = 4\ny = x * x")
    expect(app.view).to_have_text("Working…")
    app.write("x = 5\ny = x * x")
    expect(app.view.locator("td.gradient")).to_have_text("10")
    assert len(held) == 1
    app.write("x = 5\ny = x *")
    expect(app.view).to_have_text("This view needs a program that runs.")


@each_look
def test_the_jacobian_fills_by_rows_or_by_columns(visit, look):
    app = visit(link(MATRIX, tab="jacobian"), **LOOKS[look])
    table = app.view.get_by_role("table", name="Jacobian")
    expect(app.view).to_contain_text("Each reverse pass fills a row: 3 passes")
    assert cells(table) == [["2", "0"], ["6", "6"], ["0", "0"]]
    app.view.get_by_label("Filled rows").press("ArrowLeft")
    expect(table.locator("tbody td")).to_have_text(["2", "0", "6", "6", "", ""])
    app.assert_accessible()
    app.click("In forward mode")
    app.view.get_by_label("Filled columns").press("ArrowLeft")
    expect(table.locator("tbody td")).to_have_text(["2", "", "6", "", "0", ""])
    app.click("Hessian")
    hessian = app.view.get_by_role("table", name="Hessian")
    expect(hessian.locator("tbody td")).to_have_text(["12", "−2", "−2", "4"])
    app.assert_accessible()


@each_look
def test_training_draws_its_path_and_can_be_put_into_the_program(visit, look):
    app = visit(link(BOWL, tab="train"), **LOOKS[look])
    app.train(rate="0.125", steps="2")
    expect(app.view).to_contain_text("In 2 steps the loss went from 14 to 2.867")
    contours = app.view.get_by_role("img", name="The path of a and b")
    expect(contours.locator("[aria-label=contour] path").first).to_be_attached()
    app.assert_accessible()
    app.click("Put the trained values into the program")
    assert app.text() == "a = -0.6875\nb = 0.0625\nloss = (a - 1)^2 + 5b^2"
    expect(app.view.get_by_role("img")).to_have_count(0)
    assert app.click("Undo").text() == BOWL


def test_a_fault_gives_two_curves_and_xor_still_trains(visit):
    app = visit(link(XOR, options={"fault": "overwrite"}, tab="train"))
    app.train()
    _, faulty, right = app.view.get_by_role("status").locator(".value").all_text_contents()
    assert faulty != right and all(float(x.replace("−", "-")) < 1e-3 for x in (faulty, right))
    expect(app.view.locator("[aria-label=line] path")).to_have_count(2)
    expect(app.open_tab("Check")).to_contain_text("The check fails. With the bug")


def test_gradients_that_pile_up_show_in_training_and_spoil_no_other_view(visit):
    app = visit(link("x = 1\nloss = x * x", options={"fault": "no_zero_grad"}, tab="train"))
    app.train(rate="0.25", steps="3")  # x goes to 0.5, −0.25, −0.875, and not on to 0.125
    expect(app.view).to_contain_text("from 1 to 0.7656, and without the bug to 0.01563")
    expect(app.open_tab("Check")).to_contain_text("The gradients agree")


def test_trained_arrays_go_into_the_program(visit):
    app = visit(link("w = ones(2) * 4\nloss = sum(w * w)", tab="train"))
    app.train(rate="0.25", steps="1")
    app.button("Put the trained values into the program").press("Enter")
    assert app.settled().text() == "w = [2, 2]\nloss = sum(w * w)"


def test_training_shows_progress_and_can_be_stopped(visit):
    app = visit(link(BOWL, tab="train"))
    stages = []

    def hold_the_third(route):
        stages.append(route)
        if len(stages) < 3:
            route.continue_()

    app.page.route("**/train", hold_the_third)
    app.view.get_by_role("button", name="Train").click()
    expect(app.view.get_by_role("progressbar")).to_have_js_property("value", 30)
    app.view.get_by_role("button", name="Stop").click()
    expect(app.view.get_by_role("progressbar")).to_have_count(0)
    expect(app.view).to_contain_text("In 30 steps")


def test_a_run_that_diverges_says_at_which_step(visit):
    app = visit(link("x = 1\nloss = x * x", tab="train"))
    app.train(rate="5.5")
    expect(app.view).to_contain_text("rise at step 1. Training stopped at step 155")
    expect(app.view).to_contain_text("In 154 steps")


@each_look
def test_the_plot_of_sizes_is_one_click_from_the_tape(visit, look):
    app = visit(link(CHAIN), **LOOKS[look])
    if look == "phone":
        app.click(re.compile("More"))
    tabs = app.page.get_by_role("tab")
    expect(tabs).to_have_text(["Tape", "Paths", "Check", "Train"])
    app.click(re.compile("plot its size"))
    expect(app.view).to_contain_text("The smallest gradient is 1e−9 at x, and the largest 1 at")
    expect(app.view.locator("[aria-label=dot] circle")).to_have_count(10)
    app.assert_accessible()


def test_the_plotting_library_loads_only_when_a_plot_is_shown(visit):
    app = visit(link(SHARED))
    loaded = []
    app.page.on("requestfinished", lambda request: loaded.append(request))

    def has_plot():
        return any("plot-d6a7b5" in request.response().text() for request in loaded[:])

    expect(app.open_tab("Paths")).to_contain_text("4 paths")
    assert not has_plot()
    expect(app.open_tab("Check").locator("svg")).to_be_visible()
    assert has_plot()
