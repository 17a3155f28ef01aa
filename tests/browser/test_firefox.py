"""The main flow and saving, in Firefox."""

import json

import pytest

from tests.browser.driver import link, saved_by
from tests.browser.firefox import CONTROL, RIGHT, eventually, running_firefox

MINE = "x = 2\ny = 3x + x^2"


@pytest.fixture
def firefox(tmp_path, site):
    with running_firefox(tmp_path) as browser:
        browser.send("Navigate", url=site)
        browser.says(".position", "Forward 6 of 6")
        yield browser


def test_type_step_slide_undo_check_and_share(firefox):
    firefox.write(MINE)
    firefox.shows(MINE)
    firefox.click("Start backward pass")
    firefox.says(".position", "Backward 1 of 5")
    firefox.click("Last")
    firefox.says("#n0", "7")
    eventually(lambda: bool(firefox.texts(".card-panel .katex")), True)

    firefox.press("x", RIGHT)
    firefox.shows(MINE.replace("x = 2", "x = 2.1"))
    firefox.says("#n0", "7.2")
    firefox.press("x", CONTROL + "z")
    firefox.shows(MINE)

    firefox.click("Check")
    firefox.says("[role=tabpanel]", "The gradients agree")
    firefox.click("Share")
    firefox.says(".menu", "It holds the program")
    shared = firefox.send("GetCurrentURL")
    firefox.send("Navigate", url="about:blank")
    firefox.send("Navigate", url=shared)
    firefox.shows(MINE)
    firefox.says(".position", "Backward 5 of 5")


def test_work_outlasts_an_upgrade_a_second_tab_a_link_a_lesson_and_a_reload(firefox, site):
    old = json.dumps(saved_by(1)["storage"])
    firefox.send("ExecuteScript", script=f"Object.assign(window.localStorage, {old})", args=[])
    first = firefox.send("GetWindowHandle")
    firefox.write(MINE)
    firefox.says(".program-heading", "Your programs")
    firefox.shows(MINE)
    firefox.send("Refresh")
    firefox.shows(MINE)

    firefox.switch_to(firefox.send("NewWindow", type="tab")["handle"])
    firefox.send("Navigate", url=site)
    firefox.shows(MINE)
    firefox.write("b = 4")
    firefox.send("Navigate", url=site + link("c = 5"))
    firefox.shows("c = 5")
    firefox.send("Back")
    firefox.shows("b = 4")

    firefox.switch_to(first)
    firefox.send("Refresh")
    firefox.shows(MINE)
    firefox.click("Course")
    firefox.click("Start with lesson 1")
    firefox.says(".lesson h2", "1. ")
    firefox.send("Back")
    firefox.shows(MINE)
    firefox.click("Your programs")
    for program in ["b = 4", "x = 2; y = 3x + x^2", "θ = 3; y = θ * θ + θ"]:
        firefox.says(".saved-programs", program)
