"""Ways in which students and teachers move about, none of which may lose a program."""

import json
import random
import re

import pytest
from playwright.sync_api import expect

from tapewalk.jobs.examples import examples
from tests.browser.driver import LOOKS, App, link, saved_by, session_in

HOMEWORK = "x = 5\nhomework = x * x"
COURSE = examples(None)


def second_tab(app, site):
    page = app.page.context.new_page()
    page.goto(site)
    return App(page).settled()


def assert_listed(app, *programs):
    listed = app.saved_programs()
    assert all(program.replace("\n", "; ") in listed for program in programs), listed


def test_a_second_tab_replaces_neither_the_first_tabs_program_nor_the_saved_one(app, site):
    app.write(HOMEWORK).page.goto("about:blank")
    app.page.goto(site)
    app.shows(HOMEWORK)
    other = second_tab(app, site).shows(HOMEWORK).write("b = 2")
    assert_listed(other.reload().shows("b = 2"), HOMEWORK, "b = 2")
    app.reload().shows(HOMEWORK)


def test_homework_is_still_listed_after_many_lessons_are_edited(app, site):
    app.write(HOMEWORK)
    for lesson in COURSE[:13]:
        app.page.goto(f"{site}#example={lesson['id']}")
        expect(app.page.locator(".lesson h2")).to_contain_text(lesson["title"])
        app.append("  # tried")
    assert_listed(app.reload(), HOMEWORK)
    assert len(app.saved_programs()) == 14


def test_the_latest_version_is_kept_after_a_link_back_and_a_lesson(app, site):
    app.write(HOMEWORK).page.goto(site + link("t = 1\ny = 2 * t"))
    app.shows("t = 1\ny = 2 * t").page.go_back()
    app.shows(HOMEWORK).slider("x").fill("4")
    app.choose("Course", COURSE[1]["title"]).page.locator(".sliders input").first.fill("1.5")
    assert_listed(app.reload(), "x = 4\nhomework = x * x")
    assert len(app.saved_programs()) == 2


def test_a_template_filled_with_ones_own_numbers_is_kept(visit):
    app = visit(link("data = 0\ny = data * data"))
    app.slider("data").fill("3")
    app.choose("Course", COURSE[1]["title"]).page.locator(".sliders input").first.fill("1.5")
    app.choose("Your programs", "data = 3").shows("data = 3\ny = data * data")


def test_back_from_a_lesson_returns_to_the_program_and_its_step(app):
    app.write(HOMEWORK).click("Last").choose("Course", COURSE[0]["title"]).click("Next lesson")
    app.page.go_back()
    app.shows(COURSE[0]["program"].rstrip()).reload().page.go_back()
    expect(app.shows(HOMEWORK).gradient("x")).to_have_text("10")


def test_unpacked_inputs_are_written_back_as_two_values(visit):
    app = visit(link("w, b = np.zeros(2)\nloss = (w - 2)^2 + (b - 4)^2", tab="train"))
    app.slider("w").fill("0.1")
    app.shows("w, b = 0.1, 0\nloss = (w - 2)^2 + (b - 4)^2").press("ControlOrMeta+z")
    app.shows("w, b = np.zeros(2)\nloss = (w - 2)^2 + (b - 4)^2").train(rate="0.25", steps="1")
    app.click("Put the trained values into the program")
    app.shows("w, b = 1, 2\nloss = (w - 2)^2 + (b - 4)^2")


def test_one_undo_takes_back_a_whole_drag_however_slow(app):
    before, box = app.text(), app.slider("x").bounding_box()
    app.page.clock.install()
    app.page.mouse.move(box["x"] + 0.7 * box["width"], box["y"] + box["height"] / 2)
    app.page.mouse.down()
    for share in (0.6, 0.4, 0.2):
        app.page.mouse.move(box["x"] + share * box["width"], box["y"] + box["height"] / 2)
        app.page.clock.fast_forward(2000)
    app.page.mouse.up()
    dragged = app.settled().text()
    assert dragged.startswith("x = -")
    app.press("ControlOrMeta+z")
    app.shows(before).press("ControlOrMeta+y")
    app.shows(dragged)


def test_undo_never_writes_one_program_over_another(app):
    app.write(HOMEWORK).write("b = 2").choose("Your programs", "homework").editor.focus()
    app.press("ControlOrMeta+z")
    assert app.text() == HOMEWORK


@pytest.mark.parametrize("look", LOOKS)
def test_a_program_stays_until_it_is_deleted(visit, look):
    app = visit(**LOOKS[look]).write(HOMEWORK).choose("Your programs", "New program").write("b = 2")
    app.click("Your programs").assert_accessible()
    app.button(re.compile("Delete x = 5")).click()
    app.press("Escape")
    assert app.saved_programs() == ["b = 2"]
    assert_listed(app.click("Undo"), HOMEWORK)


def test_the_first_releases_earlier_programs_are_listed(visit):
    stored = saved_by(1)["storage"] | saved_by(1)["earlier"]
    app = visit(before=f"Object.assign(localStorage, {json.dumps(stored)})")
    assert len(app.saved_programs()) == 3
    app.choose("Your programs", "w @ w").shows("w = [1, 2]\nloss = w @ w")
    expect(app.view).to_contain_text("With the bug")


class Wanderer:
    """Moves at random through two tabs, and remembers the last version of each edited program."""

    def __init__(self, app, site, seed):
        self.site, self.random = site, random.Random(seed)
        self.tabs = [app, second_tab(app, site)]
        self.last_versions, self.moves = set(), 0

    def move(self):
        self.moves += 1
        app = self.random.choice(self.tabs)
        moves = [self.type, self.paste, self.drag, self.lesson, self.link, self.back]
        self.random.choice([*moves, self.reload, self.type_offline])(app)

    def edit(self, app, change):
        self.last_versions.discard(app.text())
        change()
        self.last_versions.add(app.settled().text())

    def type(self, app):
        self.edit(app, lambda: app.append(f" #{self.moves}"))

    def paste(self, app):
        self.last_versions.add(app.write(f"p{self.moves} = 1").text())

    def drag(self, app):
        slider = app.page.locator(".sliders input").first
        self.edit(app, lambda: slider.press("ArrowLeft"))

    def lesson(self, app):
        lesson = self.random.choice(COURSE[:3])
        app.choose("Course", lesson["title"]).shows(lesson["program"].rstrip())

    def link(self, app):
        app.page.goto(self.site + link(f"linked{self.moves} = 2"))
        app.shows(f"linked{self.moves} = 2")

    def back(self, app):
        if app.page.evaluate("navigation.canGoBack"):
            app.page.go_back()
            app.settled()

    def reload(self, app):
        text = app.text()
        app.reload().shows(text)

    def type_offline(self, app):
        app.page.context.set_offline(True)
        self.type(app)
        app.page.context.set_offline(False)
        expect(app.error).to_have_count(0)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_random_walk_over_two_tabs_loses_no_programs_last_version(app, site, seed):
    wanderer = Wanderer(app, site, seed)
    for _ in range(30):
        wanderer.move()
    for tab in wanderer.tabs:
        tab.page.goto("about:blank")
    assert len(wanderer.last_versions) > 3
    assert_listed(second_tab(app, site), *wanderer.last_versions)


def test_a_slow_reload_comes_back_to_the_last_edit(app, site):
    app.write("x = 1\ny = x * x")
    app.page.wait_for_url(lambda url: session_in(url).get("program") == "x = 1\ny = x * x")

    def after_the_address_has_changed(route):
        assert app.page.wait_for_event("console", lambda message: message.text == "moved")
        route.continue_()

    # The reload starts before the edit has reached the address, and ends after.
    app.page.route(site, after_the_address_has_changed)
    with app.page.expect_event("load"):
        app.page.evaluate(
            """() => {
                navigation.oncurrententrychange = () => console.log("moved");
                const slider = document.querySelector(".sliders input");
                slider.value = 3;
                slider.dispatchEvent(new Event("input"));
                location.reload();
            }"""
        )
    app.shows("x = 3\ny = x * x")
