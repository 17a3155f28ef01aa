"""The drawing on the page: stepping, the view, lights and downloads."""

import struct
import xml.etree.ElementTree as ET

import pytest
from playwright.sync_api import expect

from tests.browser.driver import LOOKS, PHONE, link
from tests.drawing.programs import NETWORK

CHAIN = "x = 0.5\nh = x\nfor t in range(30):\n    h = sin(h)"
# Far wider than the screen.
OPEN_BOXES = {"style": "boxes", "folds": {f"{n}-{n}": True for n in range(1, 31)}}

# What a student can tell apart in a drawing: each part's state, numbers and pictures.
SUMMARY = """(svg) => [...svg.querySelectorAll(".box, .edge")].map((part) => [
    [...part.classList].sort(),
    [...part.querySelectorAll("text:not(.name, .detail)")].map((text) => [
        text.textContent, text.getAttribute("class"),
        // The page calls unnamed values by their source, which gives a box another width.
        text.closest(".circuit") && text.getAttribute("textLength"),
    ]),
    [...part.querySelectorAll(".picture, .marks path")].map((drawn) => [
        [...drawn.classList].sort(), drawn.getAttribute("aria-label"), drawn.getAttribute("d"),
    ]),
])"""
PARSE = "new DOMParser().parseFromString(text, 'image/svg+xml')"
SMALLEST_TEXT = """Math.min(...[...document.querySelectorAll(".graph svg text")].map(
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


@pytest.mark.parametrize("style", ["boxes", "circuit"])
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
def test_each_step_in_any_order_is_what_the_server_draws(visit, site, program, mode, style):
    # There is room for everything, so that nothing folds.
    session = link(program, options={"mode": mode}, settings={"style": style})
    app = visit(session, viewport={"width": 2200, "height": 1400})
    last = int(app.page.get_by_role("slider", name="Step").get_attribute("max"))
    for step in [*range(last + 1), *range(last - 1, -1, -3), last - 1, 1]:
        go_to(app, step)
        query = {"program": program, "step": step, "mode": mode, "style": style}
        served = app.page.request.get(site + "api/v1/graph.svg", params=query).text()
        expected = app.page.evaluate(f"(text) => ({SUMMARY})({PARSE})", served)
        assert drawing(app).evaluate(SUMMARY) == expected, step


def test_an_array_that_came_cut_is_pictured_whole(visit, serve):
    with serve(max_reply_numbers=18) as server:
        program = "v = [7, 8]\nM = const(full((9, 9), 5))\ny = sum(v) * sum(M)"
        app = visit(server.url.rstrip("/") + "/" + link(program, step=99))
        picture = app.graph.locator("#n1").get_by_role("img")
        expect(picture).to_have_accessible_name(
            "Value: 9×9 numbers from 5 to 5, with norm 45; none is 0."
        )
        expect(app.value("M")).to_have_text("norm 45")


def test_the_first_program_shows_running_totals_and_contributions(app):
    expect(gradient(app, 0)).to_have_text("not yet")
    go_to(app, 11)
    expect(gradient(app, 0)).to_have_text("−5.751")
    go_to(app, 12)
    expect(gradient(app, 0)).to_have_text("35.71")
    expect(app.graph.locator(".edge.current")).to_have_text("41.46")


def test_a_step_touches_only_what_it_changes(visit):
    app = visit(link(CHAIN, step=40, settings=OPEN_BOXES))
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
    app = visit(link(CHAIN, settings=OPEN_BOXES), **LOOKS[look])
    for step, node in [(30, 30), (3, 3), (45, 16)]:
        go_to(app, step)
        assert is_in_view(app, app.graph.locator(f"#n{node}"))
    assert app.page.evaluate(SMALLEST_TEXT) >= 11
    app.assert_accessible()


def test_fit_zoom_and_pan_by_pointer_and_by_keyboard(visit):
    app = visit(link(CHAIN, step=15, settings=OPEN_BOXES))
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
    expect(app.graph.locator(".correction[data-under=n0]")).to_have_text("should be 6")
    app.press("ArrowLeft")
    expect(app.graph.locator(".correction")).to_have_count(0)


def test_practice_marks_the_box_and_gives_nothing_away(visit):
    app = visit(link("x = 7\ny = x * x")).click("Practice")
    expect(app.graph.locator(".question[data-under=n0]")).to_be_visible()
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
    assert svg.find("{*}style") is None
    assert {shape.get("fill") for shape in svg.iterfind("*/{*}rect")} == {"#ffffff", "#edf3fe"}

    with app.page.expect_download() as saved:
        app.choose("Export", "PNG")
    png = saved.value.path().read_bytes()
    assert png.startswith(b"\x89PNG")
    assert struct.unpack(">II", png[16:24]) == (
        2 * int(svg.get("width")),
        2 * int(svg.get("height")),
    )


def test_the_inspector_sums_up_an_array_and_pages_through_its_axes(visit):
    app = visit(link("T = reshape(arange(600), (2, 15, 20)) * 1.0\ny = sum(T * T)", step=99))
    app.tape.get_by_role("button", name="T", exact=True).click()
    detail = app.page.get_by_role("region", name="Node T")
    # The squares of 0 to 599 add up to 71,820,100.
    expect(detail.get_by_role("img").first).to_have_accessible_name(
        "Value: norm 8475, from 0 to 599, 1% zeros"
    )
    detail.get_by_label("Index on axis 0").fill("1")
    expect(detail.locator(".grid td").first).to_have_text("300")
    app.assert_accessible()


def test_the_tapes_numbers_are_never_cut_off(visit):
    long_line = "\nthe_total_of_everything = loss * 1.23456e-7 + sum(X) * sum(W1) * sum(b1)"
    app = visit(link("v = [1.2345, -2.3456]\n" + NETWORK + long_line + " * sum(v)", step=999))
    scroller = app.page.locator(".tape")
    assert scroller.evaluate("(tape) => tape.scrollWidth <= tape.clientWidth")
    assert scroller.locator("td.numeric").evaluate_all(
        "(cells) => cells.every((cell) => cell.scrollWidth <= cell.clientWidth)"
    )
