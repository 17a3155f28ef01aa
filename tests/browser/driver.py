"""The page as a student handles it."""

import base64
import json
import re
import zlib
from pathlib import Path

from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
AXE = ROOT / "frontend/node_modules/axe-core/axe.min.js"

WIDE = {"width": 1366, "height": 768}
PHONE = {"width": 375, "height": 740}
LOOKS = {"light": {}, "dark": {"color_scheme": "dark"}, "phone": {"viewport": PHONE}}


def link(program, **session):
    """A share link's fragment: `link("x = 2; x * x", options={"mode": "forward"}, step=1)`."""
    packed = zlib.compress(json.dumps({"program": program, **session}).encode())
    return "#v1=" + base64.urlsafe_b64encode(packed).decode().rstrip("=")


def session_in(url):
    """What a share link holds."""
    packed = url.partition("#v1=")[2]
    return json.loads(zlib.decompress(base64.urlsafe_b64decode(packed + "=="))) if packed else {}


def saved_by(version):
    """Links and storage as a release wrote them. Add to these files, but never change them."""
    return json.loads(Path(__file__).with_name(f"saved_v{version}.json").read_text())


class App:
    def __init__(self, page):
        self.page = page
        self.editor = page.get_by_role("textbox", name="Program text")
        self.graph = page.get_by_role("region", name="Graph", exact=True)
        self.card = page.get_by_role("region", name="Step", exact=True)
        self.tape = page.get_by_role("table", name="Tape", exact=True)
        self.view = page.get_by_role("tabpanel")
        self.position = page.locator(".position")
        self.error = page.locator(".program-panel").get_by_role("alert")
        self.notice = page.locator(".notice")

    def settled(self):
        """Waits until what is on show answers the program and options as they are now."""
        expect(self.page.locator(".stage")).to_have_attribute("data-settled", "true")
        return self

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=isinstance(name, str))

    def click(self, name):
        self.button(name).click()
        return self.settled()

    def choose(self, menu, item):
        self.button(menu).click()
        self.page.locator(".menu:popover-open").get_by_role("button", name=item).first.click()
        return self.settled()

    def open_tab(self, title):
        self.page.get_by_role("tab", name=title).click()
        return self.view

    def write(self, program):
        """Replaces the program, as a paste does, and leaves the editor."""
        self.editor.focus()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(program)
        self.editor.blur()
        return self.settled()

    def append(self, text):
        self.editor.focus()
        self.press("ControlOrMeta+End")
        self.page.keyboard.insert_text(text)
        self.editor.blur()
        return self.settled()

    def shows(self, program):
        expect(self.editor.locator(".cm-line")).to_have_text(program.split("\n"))
        return self.settled()

    def reload(self):
        self.page.reload()
        return self.settled()

    def slider(self, name):
        return self.page.get_by_role("slider", name=name, exact=True)

    def saved_programs(self):
        """“Your programs”, each on one line."""
        self.click("Your programs")
        items = self.page.locator(".saved-programs code")
        expect(items.first).to_be_visible()
        listed = items.all_text_contents()
        self.press("Escape")
        return listed

    def answer(self, text):
        self.page.get_by_label("What is the gradient of").fill(text)
        self.press("Enter")
        return self

    def train(self, **settings):
        for label, value in settings.items():
            self.view.get_by_label(re.compile(label, re.I)).fill(value)
        self.view.get_by_label("Steps", exact=True).press("Enter")
        expect(self.view.get_by_role("status")).to_have_attribute("aria-busy", "false")
        return self

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def text(self):
        return "\n".join(self.editor.locator(".cm-line").all_text_contents())

    def row(self, name):
        return self.tape.get_by_role("row").filter(has=self.button(name))

    def value(self, name):
        return self.row(name).locator("td").nth(2)

    def gradient(self, name):
        return self.row(name).locator("td").nth(3)

    def assert_accessible(self):
        """No axe-core violation, and nothing sticks out sideways."""
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE.read_text() + "; null")
        found = self.page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        details = [(one["id"], [n["html"][:200] for n in one["nodes"]]) for one in found]
        assert not details, details
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
