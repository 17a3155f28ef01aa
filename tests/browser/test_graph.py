"""The drawing on the page: stepping, the view, folds, lights and downloads."""

import struct
import xml.etree.ElementTree as ET

import pytest
from playwright.sync_api import expect

from tests.browser.driver import LOOKS, PHONE, link

RECURRENT = "w = 0.9\nb = 0.1\nh = 0.5\nfor t in range(200):\n    h = tanh(w * h + b)\nloss = h * h"
CHAIN = "x = 0.5\nh = x\nfor t in range(30):\n    h = sin(h)"

# What a student can tell apart in a drawing: each part's state, and the text on it.
SUMMARY = """(svg) => [...svg.querySelectorAll(".box, .edge")].map((part) => [
    [...part.classList].sort(),
    [...part.querySelectorAll("text")].map((text) => [
        text.textContent, text.getAttribute("class"), text.getAttribute("textLength"),
    ]),
])"""
PARSE = "new DOMParser().parseFromString(text, 'image/svg+xml')"
SMALLEST_TEXT = """(svg) => Math.min(...[...svg.querySelectorAll("text")].map(
    (text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a))"""


def drawing(app):
    return app.graph.locator("svg")


def gradient(app, node):
    return app.graph.locator(f"#n{node} .grad .line")


def go_to(app, step):
    app.page.get_by_role("slider", name="Step").fill(str(step))


def is_in_view(app, part):
    inner, outer = part.bounding_box(), app.graph.bounding_box()
    return all(
        outer[start] - 2 <= inner[start] <= outer[start] + outer[length] - inner[length] + 2
        for start, length in [("x", "width"), ("y", "height")]
    )


@pytest.mark.parametrize(
    ("program", "mode"),
    [
        ("x = 1.0625\nu = 1\nc = const(-1e-12)\ny = x * x * c + x", "reverse"),
        ("b = [1, 2]\nB = randn(2, 2) / 1e9\nT = randn(9, 9)\nsum(B + b) * sum(T)", "reverse"),
        ("z = 3+4j\nv = [1j, 2]\nabs(z * sum(v))", "effects"),
        ("x = -3\nv = [1, 2]\nc = const(2)\nsum(v * x * x) / c", "forward"),
        ("x = 2\ny = x * x", "evaluate"),
    ],
)
def test_each_step_in_any_order_is_what_the_server_draws(visit, site, program, mode):
    app = visit(link(program, options={"mode": mode}))
    last = int(app.page.get_by_role("slider", name="Step").get_attribute("max"))
    for step in [*range(last + 1), *range(last - 1, -1, -3), last - 1, 1]:
        go_to(app, step)
        query = {"program": program, "step": step, "mode": mode}
        served = app.page.request.get(site + "api/v1/graph.svg", params=query).text()
        expected = app.page.evaluate(f"(text) => ({SUMMARY})({PARSE})", served)
        assert drawing(app).evaluate(SUMMARY) == expected, step


def test_an_array_cut_to_one_element_is_not_passed_off_as_having_one(visit, serve):
    with serve(max_reply_numbers=18) as server:
        program = "v = [7, 8]\nM = const(full((9, 9), 5))\ny = sum(v) * sum(M)"
        app = visit(server.url.rstrip("/") + "/" + link(program, step=99))
        expect(app.graph.locator("#n1 .value .line")).to_have_text("[5, …]")
        expect(app.graph.locator('[data-edges="2.0"] text')).to_have_text("[405, …]")
        expect(app.value("v")).to_have_text("(2,) array")


def test_the_first_program_shows_running_totals_and_contributions(app):
    expect(gradient(app, 0)).to_have_text("not yet")
    go_to(app, 11)
    expect(gradient(app, 0)).to_have_text("−5.751")
    go_to(app, 12)
    expect(gradient(app, 0)).to_have_text("35.71")
    expect(app.graph.locator(".edge.current")).to_have_text("41.46")


def test_a_step_touches_only_what_it_changes(visit):
    app = visit(link(CHAIN, step=40))
    drawing(app).evaluate("""(svg) => {
        window.touched = new Set();
        new MutationObserver((changes) => {
            for (const { target } of changes) touched.add(target.closest(".box, .edge"));
        }).observe(svg, { subtree: true, attributes: true, childList: true });
    }""")
    app.press("ArrowRight")
    assert 0 < app.page.evaluate("touched.size") <= 5


def test_a_slider_moves_no_box(app):
    app.press("End")
    before = [box.bounding_box() for box in app.graph.locator(".outline").all()]
    app.page.get_by_role("slider", name="x", exact=True).press("ArrowRight")
    expect(app.graph.locator("#n0 .value .line")).not_to_have_text("2")
    assert [box.bounding_box() for box in app.graph.locator(".outline").all()] == before


@pytest.mark.parametrize("look", LOOKS)
def test_a_long_graph_stays_readable_and_the_view_follows_the_step(visit, look):
    app = visit(link(CHAIN), **LOOKS[look])
    for step, node in [(30, 30), (3, 3), (45, 16)]:
        go_to(app, step)
        assert is_in_view(app, app.graph.locator(f"#n{node}"))
    assert drawing(app).evaluate(SMALLEST_TEXT) >= 11
    app.assert_accessible()


def test_fit_zoom_and_pan_by_pointer_and_by_keyboard(visit):
    app = visit(link(CHAIN, step=15))
    box = app.graph.locator("#n15")
    start = box.bounding_box()
    app.page.mouse.move(start["x"], start["y"] - 30)
    app.page.mouse.down()
    app.page.mouse.move(start["x"] + 50, start["y"] - 30)
    app.page.mouse.up()
    assert box.bounding_box()["x"] == pytest.approx(start["x"] + 50, abs=1)
    app.page.get_by_role("application").focus()
    app.press("d")
    assert box.bounding_box()["x"] < start["x"]
    app.press("+")
    assert box.bounding_box()["width"] > start["width"]
    app.click("Fit")
    assert is_in_view(app, app.graph.locator("#n0"))
    assert is_in_view(app, app.graph.locator("#n30"))


def test_a_pinch_zooms(visit):
    app = visit(viewport=PHONE, has_touch=True)
    area, before = app.graph.bounding_box(), drawing(app).bounding_box()["width"]
    touch = app.page.context.new_cdp_session(app.page)
    for kind, spread in [("touchStart", 20), ("touchMove", 30), ("touchMove", 40)]:
        points = [{"x": 180 + side * spread, "y": area["y"] + 50} for side in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert drawing(app).bounding_box()["width"] == pytest.approx(2 * before, rel=0.05)


def test_folds_open_and_shut_by_click_and_by_keyboard(visit):
    app = visit(link(RECURRENT, step=2))
    shut, opened = (app.graph.get_by_role("button", expanded=state) for state in (False, True))
    expect(app.graph.locator("#n3")).to_have_count(0)
    shut.first.click()
    expect(app.graph.locator("#n3")).to_be_visible()
    assert is_in_view(app, app.graph.locator("#n3"))
    app.assert_accessible()
    opened.press("Enter")
    expect(app.graph.locator("#n3")).to_have_count(0)


def test_a_fold_opens_when_the_step_enters_it_and_shuts_behind_it(visit):
    app = visit(link(RECURRENT))
    go_to(app, 300)
    expect(app.graph.locator("#n300.computing")).to_be_visible()
    assert is_in_view(app, app.graph.locator("#n300"))
    go_to(app, 500)
    expect(app.graph.locator("#n500.computing")).to_be_visible()
    expect(app.graph.locator("#n300")).to_have_count(0)
    assert drawing(app).evaluate(SMALLEST_TEXT) >= 11


def test_a_tape_at_the_limit_can_be_read_and_stepped_over_round_by_round(visit):
    # 3 inputs, 1,665 rounds of 3 operations, and 2 more.
    app = visit(link(RECURRENT.replace("200", "1665") + " + h", step=3000))
    expect(app.position).to_have_text("Forward 3001 of 5000")
    expect(app.graph.locator("#n3000.computing")).to_be_visible()
    app.click("Step over")
    expect(app.graph.locator("#n3003.computing")).to_be_visible()
    assert is_in_view(app, app.graph.locator("#n3003"))
    assert drawing(app).evaluate(SMALLEST_TEXT) >= 11


def test_pointing_links_the_box_the_row_and_the_source(app):
    app.row("b").hover()
    expect(app.graph.locator(".pointed")).to_have_id("n3")
    app.graph.locator("#n2").hover()
    expect(app.row("a")).to_have_attribute("data-pointed", "true")
    expect(app.editor.locator("[class*=pointed]")).to_have_text("x * y")
    app.graph.locator("#n2").click()
    expect(app.graph.locator(".selected")).to_have_id("n2")


def test_a_fault_shows_the_right_number_under_the_wrong_one(visit):
    app = visit(link("x = 3\ny = x * x", options={"fault": "overwrite"}))
    app.press("End")
    expect(app.graph.locator(".wrong")).to_have_text("3")
    expect(app.graph.locator("#n0 .correction")).to_have_text("should be 6")
    app.press("ArrowLeft")
    expect(app.graph.locator(".correction")).to_have_count(0)


def test_practice_marks_the_box_and_gives_nothing_away(visit):
    app = visit(link("x = 7\ny = x * x")).click("Practice")
    expect(app.graph.locator("#n0 .question")).to_be_visible()
    assert "14" not in " ".join(drawing(app).locator("text, title").all_text_contents())


def test_dark_mode_darkens_the_page_but_not_a_download(visit):
    app = visit(color_scheme="dark")
    paper = app.graph.locator(".paper").evaluate("(paper) => getComputedStyle(paper).fill")
    assert paper != "rgb(255, 255, 255)"
    go_to(app, 12)
    with app.page.expect_download() as saved:
        app.choose("Export", "SVG")
    svg = ET.parse(saved.value.path()).getroot()
    assert "35.71" in svg.itertext()
    assert "27.64" not in svg.itertext()
    assert "var(" not in svg.findtext("{*}style")

    with app.page.expect_download() as saved:
        app.choose("Export", "PNG")
    png = saved.value.path().read_bytes()
    assert png.startswith(b"\x89PNG")
    assert struct.unpack(">II", png[16:24]) == (
        2 * int(svg.get("width")),
        2 * int(svg.get("height")),
    )
