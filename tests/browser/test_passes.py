"""Pasted programs that run backward passes of their own, and the “Differentiate” control."""

import pytest
from playwright.sync_api import expect

from tests.browser.driver import LOOKS, link, session_in

# Each round multiplies w by 1 - 0.125 * 2 = 0.75.
LOOP = """import torch
w = torch.tensor(4.0, requires_grad=True)
for step in range(3000):
    loss = w * w
    loss.backward()
    with torch.no_grad():
        w -= 0.125 * w.grad
    w.grad = None
print("done", step)"""
BY_HAND = "x = 3\nh = x * x\nloss = h * x\ndh = x\ndx = h + dh * 2 * x"


def control(app):
    return app.page.locator(".differentiate")


def pass_field(app):
    return control(app).get_by_label("in pass")


def last_gradient(app, name):
    app.settled().press("End")
    return app.gradient(name)


def test_a_program_with_one_result_has_no_control(app):
    expect(control(app)).to_have_count(0)
    app.write("x = 2\na = x * x\ny = a + x")
    expect(control(app)).to_have_count(0)


def test_the_first_pass_is_shown_before_the_later_rounds_have_run(app):
    held = []
    app.page.route("**/api/v1/grad", lambda route: held.append(route))
    app.write(LOOP)
    expect(last_gradient(app, "w")).to_have_text("8")
    expect(app.page.get_by_text("The rest of the program is still running")).to_be_visible()
    while not held:
        app.page.wait_for_timeout(50)
    position = app.position.text_content()
    held[0].continue_()
    expect(app.page.locator(".printed")).to_have_text("done 2999")
    expect(control(app)).to_contain_text("of 3,000")
    expect(app.position).to_have_text(position)


def test_the_later_rounds_are_asked_for_again_when_the_network_is_back(app):
    app.page.route("**/api/v1/grad", lambda route: route.abort())
    app.write(LOOP)
    expect(app.page.get_by_text("The rest of the program did not run")).to_be_visible()
    app.page.unroute("**/api/v1/grad")
    expect(app.page.locator(".printed")).to_have_text("done 2999")


def test_another_pass_is_chosen_and_outlasts_a_reload_but_not_a_new_program(app):
    app.write(LOOP.replace("3000", "5"))
    pass_field(app).fill("3")
    pass_field(app).blur()
    expect(last_gradient(app, "w")).to_have_text("4.5")
    app.reload()
    expect(pass_field(app)).to_have_value("3")
    expect(last_gradient(app, "w")).to_have_text("4.5")
    app.write(BY_HAND)
    expect(last_gradient(app, "x")).to_have_text("27")


def test_the_loss_of_a_pass_by_hand_is_differentiated_until_another_output_is_chosen(app):
    app.write(BY_HAND)
    expect(control(app)).to_contain_text("your own backward pass, from line 4")
    expect(last_gradient(app, "x")).to_have_text("27")
    control(app).get_by_label("Output").select_option("h")
    control(app).get_by_label("Output").blur()
    expect(last_gradient(app, "x")).to_have_text("6")
    control(app).get_by_label("Output").select_option(index=0)
    control(app).get_by_label("Output").blur()
    expect(last_gradient(app, "x")).to_have_text("27")


def test_a_link_without_a_pass_opens_on_its_last_value_and_offers_the_loss(visit):
    app = visit(link(BY_HAND))
    expect(last_gradient(app, "x")).to_have_text("18")
    expect(app.page.locator(".notes")).not_to_contain_text("backward_pass")
    app.click("Differentiate the loss")
    expect(last_gradient(app, "x")).to_have_text("27")


def test_a_lesson_keeps_its_output_while_it_is_edited_and_loses_it_to_a_paste(visit):
    app = visit("#example=second-derivative")
    rows = app.tape.get_by_role("row").count()
    app.append("\n# a remark")
    app.write(app.text().replace("a remark", "another"))
    expect(app.tape.get_by_role("row")).to_have_count(rows)
    app.write(BY_HAND)
    expect(last_gradient(app, "x")).to_have_text("27")
    app.page.wait_for_url(lambda url: session_in(url).get("options") == {"backward_pass": 1})


@pytest.mark.parametrize("look", ["dark", "phone"])
def test_the_control_is_accessible(visit, look):
    app = visit(link(LOOP.replace("3000", "5"), options={"backward_pass": 2}), **LOOKS[look])
    expect(pass_field(app)).to_have_value("2")
    app.assert_accessible()
