import pytest
from playwright.sync_api import expect

from tests.browser.driver import link


def test_an_error_is_underlined_with_its_hint_and_the_last_graph_stays_dimmed(app):
    app.click("Last").write("x = 2  # 😀😀\ny = 1 + sinn(x)")
    expect(app.page.locator(".cm-lintRange-error")).to_have_text("sinn")
    expect(app.error).to_contain_text("id you mean")
    expect(app.error.locator("code").first).to_have_text("sinn")
    expect(app.gradient("x")).to_have_text("35.71")
    expect(app.graph.locator(".graph-viewport")).not_to_have_css("opacity", "1")


def test_an_errors_line_number_takes_the_cursor_there(visit):
    app = visit(link("x = 2\n" + "# …\n" * 80 + "y = zin(x)"))
    app.click("Line 82").press("Delete", "s")
    expect(app.value("y")).to_have_text("0.9093")
    expect(app.editor.get_by_text("y = sin(x)")).to_be_in_viewport()


def test_the_graph_is_shown_up_to_a_failing_operation(app):
    app.write("A = ones((2, 3))\nB = 2 * A\nC = B @ A")
    expect(app.error).to_contain_text("(2, 3)")
    expect(app.page.locator(".cm-lintRange-error")).to_have_text("B @ A")
    expect(app.row("B")).to_be_visible()
    expect(app.graph.locator("#n2")).to_contain_text("B")
    expect(app.row("C")).to_have_count(0)
    expect(app.page.get_by_role("slider", name="x")).to_have_count(0)  # The earlier program's.


@pytest.mark.parametrize(
    "program",
    ["y = a * b + 4", "```python\ny = a * b + 4\n```", "    y = a * b + 4", ">>> y = a * b + 4"],
)
def test_one_click_adds_the_missing_inputs(app, program):
    app.write(program).click("Add a = 1; b = 1")
    expect(app.value("y")).to_have_text("5")


def test_completion_offers_operations_and_leaves_enter_alone(app):
    app.write("x = 0\n")
    app.editor.focus()
    app.page.keyboard.type("co = sigm")
    expect(app.page.get_by_role("option")).to_have_text(["sigmoidnn"])
    app.press("Tab")
    app.page.keyboard.type("(x)\nfor so in [1]: y = co * so")
    expect(app.page.get_by_role("option").first).to_be_visible()
    app.press("Enter")
    assert app.text().rstrip(" ") == "x = 0\nco = sigmoid(x)\nfor so in [1]: y = co * so\n"
    expect(app.tape).to_contain_text("0.5")


def test_tab_leaves_a_name_of_the_program_as_it_is(app):
    app.write("de = 2\n")
    app.editor.focus()
    app.page.keyboard.type("y = 3 * sig")
    expect(app.page.get_by_role("option").first).to_be_visible()
    app.press(*["Backspace"] * 3, "d", "e")
    expect(app.value("y")).to_have_text("6")
    app.press("Tab")
    assert app.text() == "de = 2\ny = 3 * de"


def test_a_slider_edits_the_text_keeps_the_step_and_moves_no_box(visit):
    app = visit(link("# 😀\nx = -1/2  # half\ny = 3\nz = x * y", step=4))
    boxes = "() => [0, 1, 2].map(n => JSON.stringify(document.querySelector(`#n${n} .outline`)"
    boxes += ".getBoundingClientRect()))"
    before = app.page.evaluate(boxes)
    app.page.get_by_role("slider", name="x").fill("4.5")
    app.page.get_by_role("slider", name="y").fill("-2")
    expect(app.value("z")).to_have_text("−9")
    assert app.text() == "# 😀\nx = 4.5  # half\ny = -2\nz = x * y"
    expect(app.position).to_have_text("Backward 2 of 3")
    assert app.page.evaluate(boxes) == before


def test_a_slider_fits_its_range_to_the_value_and_keeps_a_wrapper(visit):
    app = visit(link("x = param(300)\nk = 2\ny = x * k"))
    slider = app.page.get_by_role("slider", name="x")
    expect(slider).to_have_value("300")
    slider.press("ArrowRight")
    expect(app.value("y")).to_have_text("620")
    assert app.text() == "x = param(310)\nk = 2\ny = x * k"


def test_notes_and_printed_text_are_shown(app):
    app.write("x = 0\ny = relu(x)\nprint('y is', y)")
    expect(app.page.locator(".notes")).to_contain_text("relu")
    expect(app.page.locator(".printed")).to_have_text("y is 0.0")


def test_a_slow_reply_never_replaces_a_newer_one(app):
    # A network that ignores the abort, and delivers the older reply last.
    app.page.evaluate("""() => {
        const real = fetch;
        window.fetch = async (url, init) => {
            const response = await real(url, {...init, signal: null});
            if (!init.body?.includes("old =")) return response;
            const reply = await response.json();
            await new Promise(go => window.release = go);
            return {ok: true, json: async () => reply};
        };
    }""")
    app.editor.fill("x = 1\nold = x * 5")
    app.page.wait_for_function("() => 'release' in window")
    app.write("x = 1\nnew = x * 7")
    # From its release on, the old reply needs only microtasks, and those come before a frame.
    app.page.evaluate("release(); new Promise(requestAnimationFrame)")
    assert app.value("new").inner_text() == "7"


def test_a_busy_server_is_asked_again(app):
    busy = {"error": {"code": "busy", "message": "The server is busy."}}
    app.page.route(
        "**/trace",
        lambda route: route.fulfill(status=503, json=busy, headers={"Retry-After": "1"}),
        times=1,
    )
    app.write("x = 3\ny = x * x")
    assert app.value("y").inner_text() == "9"


def test_work_survives_a_server_that_is_down(app):
    app.page.route("**/api/**", lambda route: route.abort())
    app.write("x = 3\ny = x * x")
    expect(app.error).to_contain_text("cannot be reached")
    app.page.reload()
    expect(app.error).to_contain_text("cannot be reached")
    assert app.text() == "x = 3\ny = x * x"
    app.page.unroute("**/api/**")
    expect(app.value("y")).to_have_text("9")
