"""What a student meets first, and the whole round from typing to sharing."""

import gzip
import re

import pytest
from playwright.sync_api import expect

from tests.browser.driver import LOOKS, PHONE, link


def test_opens_with_the_forward_pass_done_and_one_button_to_go_on(app):
    expect(app.position).to_have_text("Forward 6 of 6")
    expect(app.value("loss")).to_have_text("47.74")  # (6 + sin 2)²
    expect(app.gradient("loss")).to_have_text("not yet")
    expect(app.page.locator("button.primary")).to_have_text(["Start backward pass"])
    expect(app.page.get_by_role("tab")).to_have_text(["Tape", "Paths", "Check", "Train"])
    assert app.page.evaluate("document.documentElement.scrollHeight <= innerHeight")

    app.click("Start backward pass")
    expect(app.gradient("loss")).to_have_text("1")
    expect(app.position).to_have_text("Backward 1 of 8")


def test_type_step_slide_mend_and_share(app, visit):
    app.editor.click()
    app.press("ControlOrMeta+a")
    app.page.keyboard.type("x = 2\ny = 3x + x^2")
    expect(app.value("y")).to_have_text("10")

    app.click("Start backward pass")
    seen = [app.tape.inner_text()]
    for _ in range(4):
        app.click("Next →")
        seen.append(app.tape.inner_text())
    expect(app.position).to_have_text("Backward 5 of 5")
    expect(app.gradient("x")).to_have_text("7")
    for earlier in reversed(seen[:-1]):
        app.click("← Back")
        assert app.tape.inner_text() == earlier

    app.click("Last")
    app.page.get_by_role("slider", name="x").fill("-4")
    expect(app.gradient("x")).to_have_text("−5")
    assert app.text() == "x = -4\ny = 3x + x^2"

    app.editor.click()
    app.press("ControlOrMeta+End")
    app.page.keyboard.type(" + (1")
    expect(app.error).to_contain_text("Line 2")
    app.page.keyboard.type(")")
    expect(app.value("y")).to_have_text("5")
    expect(app.error).to_have_count(0)

    app.click("Last").click("← Back").click("Share")
    expect(app.page.get_by_text("Link copied.")).to_be_visible()
    friend = visit(app.page.evaluate("navigator.clipboard.readText()"))
    assert friend.text() == "x = -4\ny = 3x + x^2 + (1)"
    expect(friend.position).to_have_text("Backward 5 of 6")
    assert friend.tape.inner_text() == app.tape.inner_text()


@pytest.mark.parametrize("look", LOOKS)
def test_the_page_and_its_menus_are_accessible(visit, look):
    app = visit(**LOOKS[look])
    app.assert_accessible()
    if look == "phone":
        app.click("More")
    app.click("Last").click("← Back").click("x")
    app.assert_accessible()
    for menu, text in [("Course", "Open a file"), ("Break it", "linalg"), ("Share", "Embed")]:
        app.click(menu)
        expect(app.page.locator(".menu:popover-open")).to_contain_text(text)
        app.assert_accessible()
        app.press("Escape")
    app.write("x = 2\ny = x + z")
    expect(app.error).to_be_visible()
    app.assert_accessible()


def test_a_phone_shows_four_parts_and_the_rest_on_request(visit):
    app = visit(viewport=PHONE)
    for part in [app.editor, app.graph, app.button("Start backward pass"), app.card]:
        expect(part).to_be_in_viewport()
    extras = [app.tape, app.button("Share"), app.page.get_by_role("slider", name="x")]
    for part in extras:
        expect(part).to_be_hidden()
    app.click("More")
    for part in extras:
        expect(part).to_be_visible()


def test_the_first_load_is_small_and_all_from_this_server(app, site):
    loaded = app.page.evaluate("performance.getEntriesByType('resource').map(one => one.name)")
    assert all(url.startswith(site) for url in loaded)
    code = {url for url in loaded if re.search(r"\.(js|css)$", url)}
    size = sum(len(gzip.compress(app.page.request.get(url).body())) for url in code)
    assert 0 < size <= 300_000


def test_text_from_a_program_stays_text(visit):
    markup = "<img src=x onerror=alert(1)><b>"
    app = visit(link(f'x = 2\nprint("{markup}")\ny = x * x'))
    expect(app.page.locator(".printed")).to_have_text(markup)
    expect(app.page.locator("img")).to_have_count(0)
