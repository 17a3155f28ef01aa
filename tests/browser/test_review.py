"""A student's own backward pass, marked in the page."""

import pytest
from playwright.sync_api import expect

from tests.browser.driver import LOOKS, link

BUGGY = """\
x = 1.5
y = -0.5
e = exp(x * y)
top = x + e
s = x - y
bottom = 1 + s**2
f = top / bottom
dtop = 1 / bottom
dbottom = -top / bottom**2
ds = 2 * s * dbottom
dx = ds
dy = -ds
de = dtop
dx = dtop
dx += y * e * de
dy += x * e * de"""
MENDED = BUGGY.replace("dx = dtop", "dx += dtop")
LESSON = "#example=find-the-bug"


def marks(app):
    return app.page.locator(".review-gutter .review-mark")


def summary(app):
    return app.page.locator(".review-summary")


def test_pasted_lines_are_marked_and_the_stepper_goes_to_the_wrong_edge(app):
    app.write(BUGGY)
    expect(marks(app)).to_have_text(list("✓✓✓✓✓✓✗↳✓"))
    expect(app.page.locator(".review-message")).to_contain_text("what dx got on line 11")
    expect(app.card).to_contain_text("After your line 14, dx is 0.2. It should be −0.1156.")
    app.click("Next →")
    expect(app.card).not_to_contain_text("your line")
    app.click("Show its step")
    expect(app.card).to_contain_text("After your line 14")


def test_the_mend_works_by_keyboard_and_can_be_undone(app):
    app.write(BUGGY)
    mend = app.button("Write dx += dtop")
    expect(mend).to_be_visible()
    app.editor.focus()
    app.press("Tab")
    expect(mend).to_be_focused()
    app.press("Enter")
    app.shows(MENDED)
    expect(summary(app)).to_have_text("✓ Your 9 gradient lines are right.")
    expect(summary(app)).to_be_focused()
    app.press("ControlOrMeta+z")
    expect(summary(app)).to_contain_text("Line 14 is wrong.")


def test_check_lists_their_gradients_and_shows_no_tick_over_a_wrong_line(app):
    view = app.write(BUGGY).open_tab("Check")
    row = view.get_by_role("row").filter(has=app.page.get_by_role("rowheader", name="dx"))
    expect(row.get_by_role("cell")).to_have_text(["✗wrong", "0.1528", "−0.1628"])
    expect(view.get_by_text("The gradients agree")).to_be_hidden()
    app.write(MENDED)
    expect(row.get_by_role("cell")).to_have_text(["✓right", "−0.1628", "−0.1628"])


def test_check_shows_no_tick_when_the_review_cannot_be_had(app):
    app.page.route("**/review", lambda route: route.abort())
    view = app.write(BUGGY).open_tab("Check")
    expect(view).to_contain_text("Your own gradient lines were not reviewed.")
    expect(view.get_by_text("The gradients agree")).to_be_hidden()
    app.page.unroute("**/review")
    expect(view).to_contain_text("Line 14 is wrong.")


def test_the_marks_go_with_the_backward_pass_and_stay_out_of_practice(app):
    expect(marks(app.write(BUGGY))).to_have_count(9)
    expect(marks(app.click("Practice"))).to_have_count(0)
    expect(marks(app.click("Practice"))).to_have_count(9)
    expect(marks(app.write("x = 2\ny = x * x"))).to_have_count(0)
    expect(summary(app)).to_have_count(0)


def test_a_link_keeps_its_own_step(visit):
    app = visit(link(BUGGY, options={"backward_pass": 1}, step=2))
    expect(summary(app)).to_contain_text("Line 14 is wrong.")
    expect(app.position).to_contain_text("Forward 3")


def test_a_pass_by_hand_is_found_behind_one_of_autograd(app):
    app.write("x = param(2)\ny = x ** 3\ny.backward()\nz = y * y\ndy = 2 * z\ndx = 3 * x ** 2 * dy")
    app.click("Show its step")
    expect(app.card).to_contain_text("After your line 5, dy is 128. It should be 16.")


@pytest.mark.parametrize("look", LOOKS)
def test_the_lesson_is_accessible_and_its_mend_in_reach(visit, look):
    app = visit(LESSON, **LOOKS[look])
    mend = app.button("Write dx += dtop")
    expect(mend).to_be_in_viewport()
    app.assert_accessible()
    mend.click()
    expect(summary(app)).to_contain_text("are right")


@pytest.mark.parametrize("look", ["light", "phone"])
@pytest.mark.parametrize("lesson", ["find-the-bug", "own-micrograd"])
def test_the_wrong_line_and_its_mend_stay_in_view_at_their_step(visit, lesson, look):
    app = visit(f"#example={lesson}", **LOOKS[look])
    expect(app.card).to_contain_text("After your line")
    app.page.evaluate("new Promise((done) => setTimeout(done, 300))")  # the editor follows a step
    expect(app.page.locator(".review-wrong").first).to_be_in_viewport(ratio=1)
    expect(app.page.locator(".review-message button")).to_be_in_viewport(ratio=1)
