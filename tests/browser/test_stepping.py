"""The transport, the tape and the links between source, table and graph."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.driver import link


def test_keys_step_without_the_server_unless_the_editor_has_the_focus(app):
    requests = []
    app.page.on("request", lambda request: "/api/" in request.url and requests.append(request.url))
    for key, position in [
        ("End", "Backward 8 of 8"),
        ("ArrowLeft", "Backward 7 of 8"),
        ("Home", "Forward 1 of 6"),
        ("ArrowRight", "Forward 2 of 6"),
    ]:
        app.press(key)
        expect(app.position).to_have_text(position)
    app.editor.focus()
    app.press("End", "ArrowRight", "Escape", "ArrowRight")
    expect(app.position).to_have_text("Forward 3 of 6")
    assert requests == []


def test_play_runs_to_the_end_and_stops(visit):
    app = visit(link("x = 3\ny = x * x", step=2))
    app.press("Space")
    expect(app.button("Pause")).to_be_visible()
    expect(app.gradient("x")).to_have_text("6")
    expect(app.button("Play")).to_be_visible()


def test_the_slider_goes_to_any_step_and_each_is_announced(app):
    app.page.get_by_role("slider", name="Step").fill("12")
    said = app.page.locator(".announcer")
    expect(said).to_contain_text("Backward 7 of 8.")
    expect(said).to_contain_text("It sends 41.46. The gradient of x is now 35.71.")


def test_zero_not_yet_not_reached_and_constant_all_read_differently(visit):
    app = visit(link("x = 2\nunused = 1\nc = const(0)\ny = x * c"))
    expect(app.gradient("x")).to_have_text("not yet")
    app.press("End")
    expect(app.gradient("x")).to_have_text("0")
    expect(app.gradient("unused")).to_have_text("not reached")
    expect(app.gradient("c")).to_have_text("none")


def test_step_over_passes_a_whole_call_each_way(visit):
    program = "def f(t):\n    return sin(cos(exp(t)))\nx = 1\na = 2 * x\nb = f(a)\ny = b * b"
    app = visit(link(program, step=2))
    current = app.tape.locator("[aria-current] th")
    expect(current).to_have_text("a")
    app.click("Step over")
    expect(current).to_have_text("y")
    app.press("Shift+ArrowLeft")
    expect(current).to_have_text("a")


def test_source_row_and_node_light_each_other(app):
    expect(app.page.locator(".source-current")).to_have_text("s * s")
    lit_source = app.page.locator(".source-pointed")
    lit_row = app.tape.locator("[data-pointed=true] th")
    pointed = re.compile("pointed")

    app.row("a").hover()
    expect(lit_source).to_have_text("x * y")
    expect(app.graph.locator("#n2")).to_have_class(pointed)

    app.graph.locator("#n3").hover()
    expect(lit_source).to_have_text("sin(x)")
    expect(lit_row).to_have_text("b")

    app.editor.locator(".cm-line").nth(4).hover(position={"x": 60, "y": 10})
    expect(lit_row).to_have_text("s")
    expect(app.graph.locator("#n4")).to_have_class(pointed)


def test_a_node_shows_its_contributions_and_all_its_digits(visit):
    app = visit(link("x = 3\na = x * 2\nb = x / 3\ny = a + b"))
    app.click("Last").click("x")
    detail = app.page.get_by_role("region", name="Node x")
    expect(detail.locator("dd")).to_have_text(["3", "2.333", "0.3333", "2"])
    expect(detail.locator("dt")).to_have_text(["Value", "Gradient", "from b", "from a"])
    detail.get_by_label("All digits").check()
    expect(detail).to_contain_text(repr(1 / 3 + 2))
    app.click("from b")
    expect(detail).to_contain_text("1 of 2 received")


def test_the_table_cuts_no_name_and_no_number(visit):
    app = visit(link("a_rather_long_name = -1.234e-120\ny = a_rather_long_name * 3"))
    expect(app.value("y")).to_have_text("−3.702e−120")
    cells = app.tape.locator("tbody :is(button, .numeric)")
    assert cells.evaluate_all("all => all.filter(c => c.scrollWidth > c.clientWidth).length") == 0


def test_a_truncated_array_is_fetched_whole_on_request(visit):
    app = visit(link("x = arange(400.0)\ny = sum(x * x)"))
    app.click("Last").click("x").click("Show every element")
    value, gradient = app.page.locator(".node-detail .grid").all()[:2]
    expect(value.locator("td").last).to_have_text("399")
    expect(gradient.locator("td").last).to_have_text("798")
    expect(app.position).to_have_text("Backward 4 of 4")


def test_a_long_tape_draws_only_the_rows_in_view_and_follows_the_step(visit):
    app = visit(link("x = 1\nh = x\nfor i in range(1000):\n    h = h + x"))
    expect(app.tape).to_have_attribute("aria-rowcount", "1002")
    expect(app.tape.locator("[aria-current]")).to_contain_text("1001")
    expect(app.tape.locator("[aria-current]")).to_be_in_viewport()
    assert app.tape.get_by_role("row").count() < 30
    app.press("End")
    expect(app.gradient("x")).to_have_text("1001")


def test_the_edges_of_the_program_and_the_graph_move_by_mouse_and_by_key(app):
    edge = app.page.get_by_role("separator", name="Width of the program")
    edge.hover()
    app.page.mouse.down()
    app.page.mouse.move(600, 400)
    app.page.mouse.up()
    assert app.page.locator(".program-panel").bounding_box()["width"] == pytest.approx(600, abs=1)

    before = app.graph.bounding_box()["height"]
    app.page.get_by_role("separator", name="Height of the graph").press("ArrowDown")
    assert app.graph.bounding_box()["height"] > before
    expect(app.position).to_have_text("Forward 6 of 6")


def test_a_program_is_typed_and_stepped_by_keyboard_alone(app):
    def tab_to(control):
        for _ in range(30):
            app.press("Tab")
            if control.evaluate("one => one === document.activeElement"):
                return
        pytest.fail("Tab never reaches it")

    tab_to(app.editor)
    app.press("ControlOrMeta+a")
    app.page.keyboard.type("x = 4; y = x^2")
    expect(app.value("y")).to_have_text("16")
    tab_to(app.button("Last"))
    app.press("Enter")
    tab_to(app.button("x"))
    app.press("Enter")
    expect(app.page.get_by_role("region", name="Node x").locator("dd").nth(1)).to_have_text("8")
