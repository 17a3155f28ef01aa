"""Methods, rule families, deliberate bugs, practice, exports and the teacher's views."""

import pytest
from playwright.sync_api import expect

from tests.browser.driver import LOOKS, PHONE, link, session_in

TWICE = "x = 3\na = x * x\ny = a + x"


def with_tools(visit, look, fragment):
    app = visit(fragment, **LOOKS[look])
    return app.click("More") if look == "phone" else app


@pytest.mark.parametrize("look", LOOKS)
def test_forward_mode_goes_along_the_chosen_direction(visit, look):
    app = with_tools(visit, look, link("v = [2, 5]\nk = 3\ny = k * v[0] * v[1]"))
    app.click("Forward").click("Last")
    expect(app.page.get_by_text("forward mode needs 3 passes")).to_contain_text("needs 1 pass,")
    expect(app.gradient("y")).to_have_text("21")
    direction = app.page.get_by_label("Differentiate along")
    for label, tangent in [("v[0]", "15"), ("v[1]", "6"), ("k", "10")]:
        direction.select_option(label)
        expect(app.gradient("y")).to_have_text(tangent)
        expect(direction).to_have_value(label)
    app.assert_accessible()

    app.write("u = 4\ny = u * u").click("Last")  # The direction named k, which is gone.
    expect(app.gradient("y")).to_have_text("8")


@pytest.mark.parametrize("look", LOOKS)
def test_the_stack_of_handlers_grows_and_unwinds(visit, look):
    app = with_tools(visit, look, link(TWICE)).click("Effects")
    frames = app.page.get_by_role("region", name="Handlers").get_by_role("listitem")
    expect(frames.locator("b")).to_have_text(["y", "a"])
    app.assert_accessible()
    expect(app.click("Last").gradient("x")).to_have_text("7")
    expect(frames).to_have_count(0)
    app.click("First")
    expect(frames).to_have_count(0)


def test_without_its_rules_a_family_computes_but_cannot_be_differentiated(visit):
    app = visit(link("x = 0\ny = sigmoid(x)"))
    app.click("Break it").page.get_by_label("nn", exact=True).uncheck()
    app.press("Escape")
    expect(app.error).to_contain_text("sigmoid")
    expect(app.value("y")).to_have_text("0.5")
    app.click("Load all the rules").click("Last")
    expect(app.gradient("x")).to_have_text("0.25")


@pytest.mark.parametrize("look", LOOKS)
def test_a_bug_jumps_to_the_first_wrong_step_and_shows_both_numbers(visit, look):
    app = with_tools(visit, look, link(TWICE)).choose("Break it", "Overwrite instead of add")
    expect(app.position).to_have_text("Backward 4 of 5")  # The second contribution to x.
    final = app.page.get_by_role("table", name="Final gradients")
    expect(final.locator("td")).to_have_text(["x", "3", "7"])
    # So far x has had 1 from y, then 3 from a.
    expect(app.row("x").locator("td")).to_have_text(["0", "input", "3", "3", "4"])
    app.assert_accessible()
    app.click("Mend it").click("Last")
    expect(app.gradient("x")).to_have_text("7")


def test_of_an_array_the_first_wrong_cell_is_shown(visit):
    app = visit(link("x = [[1, 2], [-3, 4]]\ny = sum(relu(x))", options={"fault": "relu_no_mask"}))
    final = app.page.get_by_role("table", name="Final gradients")
    expect(final.locator("td")).to_have_text(["x[1, 0]", "1", "0"])


@pytest.mark.parametrize("bug", ["Overwrite", "wrong order", "mask", "Swap", "Average"])
def test_a_harmless_bug_says_why_and_offers_a_program_where_it_matters(visit, bug):
    app = visit(link("x = 1\ny = sin(x)")).choose("Break it", bug)
    expect(app.page.locator(".fault-report > p")).to_have_count(2)
    app.click("Open a program where it matters")
    expect(app.button("First wrong step")).to_have_attribute("aria-disabled", "true")


@pytest.mark.parametrize("look", LOOKS)
def test_practice_hides_the_gradient_judges_the_answer_and_hints_in_stages(visit, look):
    app = with_tools(visit, look, link("x = 17\na = x * x\ny = a / 3", step=7)).click("Practice")
    expect(app.card).to_contain_text("gradient of a")
    expect(app.page.get_by_role("tab")).to_have_text(["Tape"])
    assert "0.333" not in app.page.locator("main").text_content()
    app.page.keyboard.type("1/3\n")
    expect(app.card).to_contain_text("Right.")
    expect(app.gradient("a")).to_have_text("0.3333")

    app.press("Enter")
    expect(app.card).to_contain_text("gradient of x")
    app.page.keyboard.type("17/3\n")  # One contribution of two.
    expect(app.card.locator(".error")).to_contain_text("sum of all its contributions")
    app.click("Hint: the rule")
    expect(app.card.locator(".katex").first).not_to_contain_text("17")
    app.click("Hint: the numbers")
    expect(app.card.locator(".katex").first).to_contain_text("17")
    assert "11.3" not in app.page.locator("main").text_content()
    app.assert_accessible()
    app.answer("11.33")
    app.click("Finish")
    expect(app.card).to_contain_text("1 of 2 at the first try")


def test_practice_takes_an_array_and_opens_numbered_problems(visit, site):
    app = visit(link("x = [1, 2]\ny = x @ x", practice=True))
    app.answer("[2, 2 * 2]")
    expect(app.card).to_contain_text("Right.")

    app.page.get_by_label("Level").select_option("2")
    app.page.get_by_label("Number").fill("41")
    app.click("Open the problem")
    expect(app.notice).to_contain_text("problem 41 of level 2")
    problem = app.page.request.get(site + "api/v1/problem?number=41&level=2").json()
    assert app.text() == problem["program"].rstrip()
    expect(app.card).to_contain_text("Question 1 of")
    app.click("Next problem")
    expect(app.notice).to_contain_text("problem 42 of level 2")


def test_practice_asks_for_formulas_and_takes_a_rounded_number(visit):
    layer = "h = const(randn(4, 5))\nW = randn(5, 6)\nscores = h @ W\n"
    app = visit(link(layer + "total = sum(scores)\ny = total / 3", practice=True))
    app.answer("0.33").click("Next question")
    expect(app.card).to_contain_text("Give a formula. Its shape must be (4, 6)")
    app.answer("dtotal * ones((4, 6))").click("Next question").answer("dscores.T @ h")
    expect(app.card.locator(".error")).to_contain_text("(6, 5)")
    app.answer("h.T @ dscores").click("Finish")
    expect(app.card).to_contain_text("2 of 3 at the first try")


def test_next_problem_passes_over_one_with_no_gradient(visit, site):
    app = visit(link("x = 1", practice=True))

    def problem(number):
        return app.page.request.get(f"{site}api/v1/problem?number={number}&level=2").json()

    before = next(one for one in map(problem, range(500)) if one["next"] > one["number"] + 1)
    app.page.get_by_label("Level").select_option("2")
    app.page.get_by_label("Number").fill(str(before["number"]))
    expect(app.click("Next problem").notice).to_contain_text(f"problem {before['next']} of")


@pytest.mark.parametrize("look", LOOKS)
def test_the_numpy_export_is_shown_and_downloads_as_a_working_script(visit, look):
    app = with_tools(visit, look, link(TWICE)).choose("Export", "NumPy")
    with app.page.expect_download() as download:
        app.click("Download")
    assert download.value.suggested_filename == "backward.py"
    app.assert_accessible()
    script = {}
    exec(download.value.path().read_text(), script)
    assert script["value_and_grads"]() == (12, {"x": 7})


def test_every_other_format_is_offered(visit):
    app = visit(link(TWICE))
    for title, sign in [
        ("PyTorch", "import torch"),
        ("JAX", "import jax"),
        ("LaTeX", "\\documentclass"),
        ("Markdown", "# "),
        ("DOT", "digraph"),
    ]:
        app.choose("Export", title).click("Copy")
        assert sign in app.page.evaluate("navigator.clipboard.readText()")
        app.press("Escape")


def test_the_embed_code_steps_inside_another_page_and_saves_nothing(app):
    app.write(TWICE).click("Share")
    code = app.page.get_by_label("Embed in course notes").input_value()
    app.page.goto(app.page.url.partition("#")[0] + "healthz")
    app.page.evaluate("localStorage.clear()")
    app.page.set_content(code)
    embed = app.page.frame_locator("iframe")
    embed.get_by_role("button", name="Last").click()
    expect(embed.locator("#n0")).to_contain_text("7")
    expect(embed.get_by_role("button", name="Share")).to_be_hidden()
    frame = app.page.frames[1]
    frame.wait_for_url(lambda url: session_in(url).get("step") == 7)  # It saves, if ever, by now.
    assert app.page.evaluate("localStorage.length") == 0


def test_the_presentation_view_has_large_type_and_obeys_a_clicker(visit):
    app = visit(link(TWICE, step=3)).click("Share")
    app.page.get_by_role("link", name="Present").click()
    expect(app.page.locator("html")).to_have_attribute("data-view", "present")
    assert app.settled().card.evaluate("card => parseFloat(getComputedStyle(card).fontSize)") >= 20
    app.editor.focus()
    app.press("PageDown", "PageDown", "PageUp")
    expect(app.position).to_have_text("Backward 2 of 5")


@pytest.mark.parametrize("view", ["embed", "present"])
def test_the_teachers_views_fit_their_frame_and_are_accessible(visit, view):
    app = visit(f"?view={view}#example=first-walk", viewport={"width": 720, "height": 640})
    for part in [app.graph, app.button("Last"), app.card, app.editor]:
        expect(part).to_be_in_viewport(ratio=1)
    app.assert_accessible()
    app.page.set_viewport_size(PHONE)
    app.assert_accessible()
