"""The graph is seen whole before it is seen in detail: its style, its folds and its room."""

import pytest
from playwright.sync_api import expect

from tapewalk.jobs.examples import examples
from tests.browser.driver import PHONE, WIDE, link, session_in
from tests.browser.test_graph import SMALLEST_TEXT, drawing, go_to, is_in_view
from tests.drawing.programs import LOOP, NETWORK, STAGED, WHOLE

CUT_NUMBERS = """(view) => {
    const { left, right } = view.getBoundingClientRect();
    return [...view.querySelectorAll("text")].filter((text) => {
        const box = text.getBoundingClientRect();
        const isCut = [left, right].some((edge) => box.left < edge && edge < box.right);
        return isCut && /\\d/.test(text.textContent)
            && text.checkVisibility({ visibilityProperty: true });
    }).length;
}"""


def requests_of(app):
    routes = []
    app.page.on(
        "request",
        lambda request: "/api/" in request.url and routes.append(request.url.rpartition("/")[2]),
    )
    return routes


def folds(app):
    return app.graph.get_by_role("group", name="Folds")


@pytest.mark.parametrize("view", ["", "?view=present"])
def test_every_lesson_and_network_is_wholly_in_view_and_can_be_read(visit, site, view):
    programs = {lesson["id"]: f"#example={lesson['id']}" for lesson in examples(None)}
    programs |= {name: link(program) for name, program in WHOLE.items()}
    app = visit(view)
    for name, fragment in programs.items():
        with app.page.expect_response("**/trace") as answer:
            app.page.goto(site + view + fragment)
        reply = answer.value.json()
        # Another tab gives the graph another height, and it is drawn again once that has settled.
        app.page.wait_for_function(
            """() => {
                const [svg, view] = ["svg", "[role=application]"].map(
                    (part) => document.querySelector(`.graph ${part}`).getBoundingClientRect());
                return document.querySelector("[data-settled=true]") && svg.left >= view.left
                    && svg.right <= view.right && svg.top >= view.top && svg.bottom <= view.bottom;
            }"""
        )
        assert app.page.evaluate(SMALLEST_TEXT) >= 11, name
        names = drawing(app).locator(".name").all_text_contents()
        for node in (*(one["node"] for one in reply["inputs"]), reply["output_node"]):
            title = reply["nodes"][node].get("title", reply["nodes"][node]["name"])
            is_unnamed = "called" in reply["nodes"][node]
            assert is_unnamed or title in [text.split()[0] for text in names if text], (name, title)


def test_the_presentation_gives_the_graph_most_of_the_screen_or_all_of_it(visit):
    app = visit("?view=present" + link(NETWORK))
    assert app.graph.bounding_box()["height"] > WIDE["height"] / 2
    app.assert_accessible()
    app.click("Graph alone")
    expect(app.card).to_be_hidden()
    assert app.graph.bounding_box()["height"] > 0.9 * WIDE["height"]
    app.press("PageDown")
    expect(app.position).to_have_text("Backward 1 of 10")


def test_the_switch_appears_when_boxes_do_not_fit_and_is_kept_in_the_link(visit):
    app = visit()
    expect(app.button("Circuit")).to_have_count(0)
    app.write(NETWORK)
    expect(app.button("Circuit")).to_have_attribute("aria-pressed", "true")
    app.click("Boxes")
    app.page.wait_for_url(lambda url: session_in(url).get("settings") == {"style": "boxes"})
    expect(visit(app.page.url).graph.locator("svg.boxes")).to_be_visible()


def test_a_phone_keeps_the_switch_under_more(visit):
    app = visit(viewport=PHONE)
    expect(app.graph.locator("svg.circuit")).to_be_visible()
    expect(app.button("Circuit")).to_have_count(0)
    expect(app.click("More").button("Circuit")).to_be_visible()


def test_folds_open_and_shut_by_click_and_by_keyboard_with_no_new_trace(visit):
    app = visit(link(LOOP, step=2))
    routes = requests_of(app)
    drawing(app).get_by_role("button", name="t = 29", expanded=False).click()
    opened = drawing(app).get_by_role("button", name="t = 29", expanded=True)
    expect(opened).to_be_visible()
    assert is_in_view(app, opened)
    app.assert_accessible()
    opened.press("Enter")
    expect(opened).to_have_count(0)
    assert routes == ["drawing", "drawing"]


def test_a_line_shuts_and_stays_shut_through_a_typo(visit):
    app = visit(link(STAGED, step=3))
    folds(app).get_by_role("button", name="line 3").click()
    expect(app.graph.locator(".fold")).to_contain_text("line 3")
    app.write(STAGED.replace("top /", "tpo /"))
    expect(app.error).to_be_visible()
    app.write("\n" + STAGED)
    expect(app.graph.locator(".fold")).to_contain_text("line 4")


def test_a_step_in_a_shut_fold_lights_it_and_asks_for_nothing(visit):
    app = visit(link(LOOP, step=2))
    routes = requests_of(app)
    before = [box.bounding_box() for box in app.graph.locator(".sign").all()]
    for _ in range(12):
        app.press("ArrowRight")
        app.button("Step over").click()
        assert is_in_view(app, app.graph.locator(".box.computing, .box.current").first)
    assert [box.bounding_box() for box in app.graph.locator(".sign").all()] == before
    assert routes == []


def test_a_tape_at_the_limit_opens_at_the_step_and_its_control_stays_in_view(visit):
    # 3 inputs, 1,665 rounds of 3 operations, and 2 more.
    loop = "w = 0.9\nb = 0.1\nh = 0.5\nfor t in range(1665):\n    h = tanh(w * h + b)"
    app = visit(link(loop + "\nloss = h * h + h", step=3000))
    expect(app.position).to_have_text("Forward 3001 of 5000")
    here = folds(app).get_by_role("button", name="t = 999", exact=True)
    here.click()
    expect(app.graph.locator("#n3000.computing")).to_be_visible()
    assert is_in_view(app, app.graph.locator("#n3000"))
    for _ in range(12):
        app.button("Step over").click()
        assert is_in_view(app, app.graph.locator(".box.computing").first)
    assert app.page.evaluate(SMALLEST_TEXT) >= 11
    assert is_in_view(app, here)
    here.click()
    expect(app.graph.locator("#n3000")).to_have_count(0)


def test_a_fold_that_cannot_be_drawn_says_so_and_opens_when_the_network_is_back(visit):
    app = visit(link(LOOP))
    app.page.context.set_offline(True)
    drawing(app).get_by_role("button", name="t = 1 … 28").click()
    expect(app.graph).to_contain_text("could not be drawn again")
    app.page.context.set_offline(False)
    expect(drawing(app).get_by_role("button", name="t = 5 … 9")).to_be_attached()


def test_on_a_phone_no_number_is_cut(visit):
    app = visit(link(STAGED, settings={"style": "boxes"}), viewport=PHONE)
    view = app.page.get_by_role("application")
    for step in (0, 4, 12):
        go_to(app, step)
        app.page.wait_for_function(
            f"(view) => ({CUT_NUMBERS})(view) === 0", arg=view.element_handle()
        )
    assert drawing(app).bounding_box()["width"] > PHONE["width"]


def test_the_strip_keeps_the_innermost_folds_readable(visit):
    calls = "".join(f"def f{n}(x):\n    return sin(f{n - 1}(x))\n" for n in range(1, 8))
    program = f"def f0(x):\n    return sin(sin(x))\n{calls}x = 1\ny = f7(x)"
    buttons = folds(visit(link(program, step=1, settings={"folds": {"1-1": True}}))).locator(
        "button"
    )
    expect(buttons.last).to_have_text("f0")
    assert buttons.evaluate_all("all => all.every((one) => one.scrollWidth <= one.clientWidth)")
    assert buttons.count() <= 4
