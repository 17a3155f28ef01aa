"""Share links, the autosave, lessons and files: typed work is never lost."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.driver import link, saved_by, session_in

MINE = "x = 5\nmine = x * x"
THEIRS = "x = 2\ntheirs = x * 3"
FROZEN = saved_by(1)


def go(app, url):
    """Loads the page afresh in the same browser."""
    app.page.goto("about:blank")
    app.page.goto(url)
    return app.settled()


def test_a_reload_restores_the_program_the_options_and_the_step(app, site):
    app.write(MINE).click("Effects").click("Last").click("← Back")
    for come_back in [app.page.reload, lambda: go(app, site), app.page.reload]:
        come_back()
        expect(app.position).to_have_text("Backward 2 of 3")
        expect(app.button("Effects")).to_have_attribute("aria-pressed", "true")
        assert app.text() == MINE


def test_the_address_follows_the_work(app, visit):
    app.write(MINE).click("Last")
    app.page.wait_for_url(lambda url: session_in(url).get("step") == 4)
    expect(visit(app.page.url).gradient("x")).to_have_text("10")


def test_the_address_ends_at_the_newest_step_when_packing_is_slow(visit):
    hold_packing = """window.held = [];
        const real = Blob.prototype.arrayBuffer;
        Blob.prototype.arrayBuffer = async function () {
            const bytes = await real.call(this);
            await new Promise(go => held.push(go));
            return bytes;
        }"""
    app = visit(link(MINE), before=hold_packing)
    for count, button in enumerate(["Last", "← Back"], 1):
        app.click(button).page.wait_for_function(f"() => held.length >= {count}")
    app.page.evaluate("held.forEach(go => go())")
    app.page.wait_for_url(lambda url: session_in(url).get("step") == 3)


@pytest.mark.parametrize("source", ["link", "autosave"])
def test_what_the_first_release_saved_still_opens(visit, source):
    stored = f"Object.assign(localStorage, {json.dumps(FROZEN['storage'])})"
    app = visit(FROZEN["fragment"]) if source == "link" else visit(before=stored)
    assert app.text() == "θ = 3\ny = θ * θ + θ"
    expect(app.button("Effects")).to_have_attribute("aria-pressed", "true")
    expect(app.position).to_have_text("Backward 4 of 5")
    expect(app.gradient("θ")).to_have_text("4")


def test_the_page_and_its_links_work_under_a_path_prefix(serve, visit):
    with serve(path_prefix="/tools/autodiff") as server:
        app = visit(server.url.rstrip("/") + link(MINE))
        expect(app.open_tab("Check")).to_contain_text("10")
        app.click("Last").click("Share")
        shared = app.page.get_by_label("Link", exact=True).input_value()
        assert "/tools/autodiff/#v1=" in shared
        expect(visit(shared).graph.locator("#n0")).to_contain_text("10")
        loaded = app.page.evaluate("performance.getEntriesByType('resource').map(one => one.name)")
        assert all("/tools/autodiff/" in url for url in loaded)


def test_a_link_is_copied_where_the_browser_offers_no_clipboard(visit):
    plain_http = "window.kept = navigator.clipboard; delete Navigator.prototype.clipboard"
    app = visit(link(MINE), before=plain_http).click("Share")
    expect(app.page.get_by_text("Link copied.")).to_be_visible()
    assert session_in(app.page.evaluate("kept.readText()"))["program"] == MINE


def test_a_link_does_not_destroy_the_autosave(app, site):
    app.write(MINE)
    go(app, site + link(THEIRS)).click("Last")
    assert app.text() == THEIRS
    assert go(app, site).text() == MINE

    go(app, site + link(THEIRS)).write(THEIRS + " + 1")
    assert go(app, site).text() == THEIRS + " + 1"
    assert app.choose("Your programs", "mine = x * x").text() == MINE


def test_a_link_pasted_into_an_open_page_can_be_undone(app, site):
    app.write(MINE).click("Last")
    app.page.goto(site + link(THEIRS))
    expect(app.value("theirs")).to_have_text("6")
    app.click("Undo")
    expect(app.gradient("x")).to_have_text("10")


def test_a_bad_link_gets_a_message_and_loses_nothing(app, site):
    app.write(MINE)
    whole = link(THEIRS)
    for fragment, message in [
        (whole[:-2], "damaged or cut off"),
        (whole[:20], "damaged or cut off"),
        ("#v1", "damaged or cut off"),
        (whole[:20] + "AAAA" + whole[24:], "damaged or cut off"),
        ("#v1=%E0%A4%A", "damaged or cut off"),
        (link(THEIRS, options={"rules": 5}), "damaged or cut off"),
        (link(" " * 3_000_000), "damaged or cut off"),
        (whole.replace("#v1", "#v2"), "newer version"),
        ("#example=no-such-lesson", "no lesson called"),
    ]:
        go(app, site + fragment)
        expect(app.notice).to_contain_text(message)
        assert app.text() == MINE


@pytest.mark.parametrize(
    "before",
    [
        "Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError') }",
        """for (const area of ['localStorage', 'sessionStorage']) Object.defineProperty(
            window, area, {get() { throw new DOMException('', 'SecurityError') }})""",
    ],
    ids=["full", "blocked"],
)
def test_storage_that_fails_gets_a_message_and_the_address_keeps_the_work(visit, before):
    app = visit(before=before).write(MINE)
    expect(app.notice).to_contain_text("cannot be saved")
    app.page.wait_for_url(lambda url: session_in(url).get("program") == MINE)
    app.page.reload()
    assert app.settled().text() == MINE


def test_opening_a_lesson_can_be_undone_even_after_another(app, site):
    first, second = app.page.request.get(site + "api/v1/examples").json()[:2]
    app.write(MINE).choose("Course", first["title"])
    assert app.text() == first["program"].rstrip()
    assert app.click("Undo").text() == MINE

    app.choose("Course", first["title"]).click("Next lesson")
    assert app.text() == second["program"].rstrip()
    app.page.reload()
    assert app.settled().choose("Your programs", "mine = x * x").text() == MINE


def test_sliding_through_many_programs_does_not_push_out_typed_work(app, site):
    app.write(MINE)
    for number in range(14):
        app.page.goto(site + link(f"x{number} = 1\ny = 2 * x{number}"))
        app.page.get_by_role("slider", name=f"x{number}").fill("3")
    assert app.choose("Your programs", "mine = x * x").text() == MINE


def test_a_lesson_link_opens_at_its_view_with_its_question(app, site):
    course = app.page.request.get(site + "api/v1/examples").json()
    lesson = next(one for one in course if one.get("view") == "check")
    go(app, f"{site}#example={lesson['id']}")
    expect(app.page.get_by_role("tab", selected=True)).to_have_text("Check")
    answer = app.page.get_by_text(lesson["answer"].replace("`", ""))
    expect(answer).to_be_hidden()
    app.page.get_by_text("Show the answer").click()
    expect(answer).to_be_visible()


def choose_file(app, content):
    with app.page.expect_file_chooser() as chooser:
        app.choose("Course", "Open a file")
    chooser.value.set_files({"name": "work.py", "mimeType": "text/plain", "buffer": content})


def test_a_file_opens_whatever_its_line_ends_and_downloads_again(app):
    choose_file(app, "\ufeffθ = 4\r\n\r\ny = θ * θ".encode())
    expect(app.value("y")).to_have_text("16")
    with app.page.expect_download() as download:
        app.choose("Export", "Download the program")
    assert download.value.path().read_bytes().decode() == "θ = 4\n\ny = θ * θ"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x = 2 × 3".encode("latin-1"), "not UTF-8"),
        (MINE.encode("utf-16"), "not UTF-8"),
        (b"1" * 2_000_001, "too large"),
    ],
    ids=["latin-1", "utf-16", "large"],
)
def test_a_file_that_is_no_program_gets_a_message(app, content, message):
    app.write(MINE)
    choose_file(app, content)
    expect(app.notice).to_contain_text(message)
    assert app.text() == MINE


def test_a_dropped_file_replaces_the_program(app):
    files = app.page.evaluate_handle(
        """text => {
            const files = new DataTransfer();
            files.items.add(new File([text], "work.py"));
            return files;
        }""",
        THEIRS,
    )
    app.editor.dispatch_event("drop", {"dataTransfer": files})
    expect(app.value("theirs")).to_have_text("6")
    assert app.text() == THEIRS
