"""Advice leads somewhere, and every state of the page has a way on."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.driver import link

TWICE = "x = 3\na = x * x\ny = a + x"


def test_a_misspelt_name_is_mended_with_one_click(app):
    for program, slip, meant in [
        ("weight = 2; y = wieght * 3", "wieght", "weight"),
        ("# 😀\nx = 2; y = sinx", "sinx", "sin(x)"),
        ("x = 2; y = tahn(x)", "tahn", "tanh"),
        ("def f(a):\n    retrun a\ny = f(2)", "retrun", "return"),
    ]:
        app.write(program).click(re.compile(rf"Did you mean {re.escape(meant)} ?\?"))
        expect(app.shows(program.replace(slip, meant)).error).to_have_count(0)


def test_shapes_that_clash_get_their_cure(app):
    start = "def f(x, W):\n    return x @ W\nX = ones((4, 3)); W = ones((3, 5))\n"
    for line, advice in [
        ("X * W", "X @ W"),
        ("X @ W + ones(4)", "length must be 5"),
        ("f(f(X, W), W)", "f was called on line 4"),
    ]:
        expect(app.write(start + line).error).to_contain_text(advice)


def test_a_direction_resets_when_its_input_changes_shape(visit):
    app = visit(link("x = 1\ny = 2\nz = x * sum(y)", options={"mode": "forward"}))
    direction = app.page.get_by_label("Differentiate along")
    direction.select_option("y")
    app.write("x = 1\ny = [2, 3]\nz = x * sum(y)")
    expect(direction).to_have_value("x")
    expect(app.error).to_have_count(0)


def test_any_element_of_a_large_input_can_be_the_direction(visit):
    program = "W = arange(49.).reshape(7, 7)\ny = sum(W * W)"
    app = visit(link(program, options={"mode": "forward"})).click("Last")
    app.page.get_by_label("Differentiate along").select_option("one element of W")
    app.page.get_by_label("Index on axis 0").fill("6")
    app.page.get_by_label("Index on axis 1").fill("5")
    expect(app.gradient("y")).to_have_text("94")
    app.assert_accessible()


def test_a_lesson_stays_until_it_is_closed(visit):
    app = visit("#example=overflow").write("x = 1000\ny = softplus(x)").reload()
    app.page.get_by_text("Show the answer").click()
    expect(app.page.get_by_text("The value is 1000")).to_be_visible()
    app.click("Close the lesson")
    expect(app.page.locator(".lesson")).to_have_count(0)


def test_practice_goes_on_when_the_network_is_back(visit):
    app = visit(link("x = 3\ny = x * x", practice=True))
    app.page.route("**/grade", lambda route: route.abort())
    expect(app.answer("6").card).to_contain_text("cannot be reached")
    app.page.unroute("**/grade")
    app.press("Enter")
    expect(app.card).to_contain_text("Right.")


@pytest.mark.parametrize("lost", ["**/check", "**/*"], ids=["the reply", "the view's code"])
def test_check_goes_on_when_the_network_is_back(visit, lost):
    app = visit(link(TWICE))
    app.page.route(lost, lambda route: route.abort())
    expect(app.open_tab("Check")).to_contain_text("cannot be reached")
    app.page.unroute(lost)
    expect(app.open_tab("Check")).to_contain_text("The gradients agree")


def test_a_link_holds_the_step_the_matrix_and_the_problem(visit):
    app = visit(link(TWICE, options={"fault": "overwrite"})).click("First").click("Next →")
    app.click("Next →").choose("Other", "Jacobian")
    app.click("Hessian").click("Share")
    friend = visit(app.page.get_by_label("Link", exact=True).input_value())
    expect(friend.position).to_have_text("Forward 3 of 3")
    expect(friend.view.get_by_role("table", name="Hessian")).to_be_visible()

    friend.click("Practice").page.get_by_label("Level").select_option("8")
    friend.page.get_by_label("Number").fill("41")
    expect(friend.click("Open the problem").notice).to_contain_text("problem 41 of level 8")
    friend.reload()
    expect(friend.page.get_by_label("Level")).to_have_value("8")
    expect(friend.page.get_by_label("Number")).to_have_value("41")


def test_a_slider_on_a_count_moves_in_whole_steps(visit):
    app = visit(link("n = 3\nx = 2\ny = n * sum(x * ones(n))"))
    app.slider("n").press("ArrowRight")
    expect(app.value("y")).to_have_text("32")


def test_a_slider_that_crosses_an_if_stays_at_the_last_step(visit):
    app = visit(link("x = 1\ny = 2 * x if x > 0 else sin(cos(exp(x))) * 0 + 3 * x")).click("Last")
    app.slider("x").fill("-1")
    expect(app.gradient("x")).to_have_text("3")
    expect(app.button("Last")).to_have_attribute("aria-disabled", "true")


def test_a_double_click_trains_and_the_rate_does_not_carry_into_the_next_lesson(visit):
    app = visit("#example=descent")
    app.view.get_by_label("Learning rate").fill("0.01")
    app.view.get_by_role("button", name="Train").dblclick(delay=20)
    expect(app.view).to_contain_text("In 300 steps")
    expect(app.click("Next lesson").view.get_by_label("Learning rate")).to_have_value("0.05")


def test_the_totals_of_a_matrixs_paths_cover_no_row(visit):
    app = visit(link("W = ones((3, 3))\ny = sum(W * W + W)", tab="paths"))
    rows, totals = (app.view.locator(f".paths > {x}").bounding_box() for x in ("tbody", "tfoot"))
    assert rows["y"] + rows["height"] <= totals["y"] + 1


def test_escape_leaves_a_matrix(visit):
    app = visit(link("W = ones((2, 2))\ny = sum(W @ W)")).click("Last")
    before = app.position.inner_text()
    app.card.locator(".grid[tabindex]").first.focus()
    app.press("Escape", "ArrowLeft")
    expect(app.position).not_to_have_text(before)


def test_an_embedded_lesson_has_its_plot_inside_the_frame(visit):
    app = visit("?view=embed#example=checking", viewport={"width": 720, "height": 640})
    for part in [app.view.get_by_role("img"), app.editor]:
        expect(part).to_be_in_viewport(ratio=1)
    app.assert_accessible()
