"""The page as a student handles it."""

import base64
import json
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
