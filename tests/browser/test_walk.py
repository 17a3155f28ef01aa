"""The page with no server: as a file on disk, and in a notebook. And the page on an opened file."""

import re

import torch
from playwright.sync_api import expect

import tapewalk
from tests.browser.driver import PHONE, App, link
from tests.opening.running import opened

MARKUP = "</script><img src=x onerror='document.title=1'>"


def from_disk(visit, path, **options):
    """The file, in a window that has no network and notes what it asks for."""
    page = visit(**options).page
    page.goto("about:blank")
    page.context.set_offline(True)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(path.as_uri())
    return App(page).settled(), asked


def test_export_writes_a_walk_that_steps_from_disk(visit, tmp_path):
    program = f"# {MARKUP}\nx = 2\nprint({MARKUP!r})\ny = 3x + x^2"
    app = visit(link(program))
    app.press("ArrowRight")
    position = app.position.text_content()
    with app.page.expect_download() as saved:
        app.choose("Export", "Walk")
    saved.value.save_as(path := tmp_path / "walk.html")
    assert path.stat().st_size < 1_000_000

    walk, asked = from_disk(visit, path)
    expect(walk.position).to_have_text(position)
    walk.shows(program).press("End")
    expect(walk.gradient("x")).to_have_text("7")
    expect(walk.card.locator(".katex").first).to_be_visible()
    expect(walk.page.locator(".printed")).to_have_text(MARKUP)
    expect(walk.page.get_by_role("tab")).to_have_text(["Tape"])
    walk.editor.focus()
    walk.press("z")
    walk.shows(program).assert_accessible()
    assert walk.page.title() == "Tapewalk"
    assert [url for url in asked if not url.startswith(("data:", "blob:"))] == [path.as_uri()]


def test_a_capture_as_a_file_on_a_phone(visit, tmp_path):
    weights = {MARKUP: torch.tensor(3.0, requires_grad=True)}
    with tapewalk.capture() as run:
        torch.lgamma(weights[MARKUP] ** 2).backward()
    (path := tmp_path / "walk.html").write_text(run.html(), encoding="utf-8")
    walk, _ = from_disk(visit, path, viewport=PHONE)
    walk.press("ArrowRight", "ArrowRight")
    expect(walk.card).to_contain_text("PyTorch’s own rule")
    expect(walk.editor.locator(".source-current").first).to_contain_text("torch.lgamma")
    walk.assert_accessible()
    assert walk.page.title() == "Tapewalk"


def test_a_notebook_shows_the_walk_or_else_the_picture(visit):
    shown = tapewalk.trace(lambda x: x * x, 3.0)._repr_html_()
    page = visit().page
    page.goto("about:blank")
    page.set_content(shown)
    walk = App(page.frame_locator("iframe")).settled()
    expect(page.get_by_role("img")).to_be_hidden()
    assert walk.graph.bounding_box()["width"] > 0.9 * page.viewport_size["width"]
    walk.position.click()
    page.keyboard.press("End")
    expect(walk.gradient("x")).to_have_text("6")
    page.set_content(re.sub("<iframe.*</iframe>", "", shown, flags=re.S))
    expect(page.get_by_role("img")).to_be_visible()


def test_an_opened_file_is_read_only_and_follows_its_saves(visit, tmp_path):
    text = "import torch\nw = torch.tensor(3.0, requires_grad=True)\n(w * w).backward()"
    (file := tmp_path / "f.py").write_text(text)
    with opened(file) as client:
        app = visit(str(client.base_url))
        app.press("End")
        expect(app.gradient("w")).to_have_text("6")
        expect(app.editor).to_have_attribute("contenteditable", "false")
        expect(app.button("Forward")).to_have_count(0)
        app.assert_accessible()
        file.write_text(text.replace("3.0", "4.0"))
        expect(app.gradient("w")).to_have_text("8")
        expect(app.reload().gradient("w")).to_have_text("8")
        assert app.page.evaluate("localStorage.length") == 0
    expect(app.page.get_by_text("The command has ended")).to_be_visible()
    app.press("Home")
    expect(app.position).to_contain_text("1")


NESTED = """import torch
from torch import nn
blocks = [nn.Sequential(nn.Linear(8, 8), nn.Tanh(), nn.Linear(8, 8), nn.Tanh()) for _ in range(4)]
model = nn.Sequential()
model.add_module("the_whole_encoder", nn.Sequential(*blocks))
x = torch.ones(2, 8)
model(x).sum().backward()"""


def test_an_opened_model_unfolds_and_has_its_cost_traces_and_sizes(visit, tmp_path):
    (file := tmp_path / "nested.py").write_text(NESTED)
    with opened(file) as client:
        app = visit(str(client.base_url))
        expect(app.tape.get_by_role("button", name="…3.2.bias")).to_be_attached()
        app.graph.locator("svg").get_by_role("button", name="2 (Sequential)").press("Enter")
        block = app.graph.locator("svg").get_by_role("button", name="2 (Sequential)", exact=True)
        expect(block).to_have_attribute("aria-expanded", "true")
        # Each of 8 layers gives 16 numbers, by 8 products, 8 sums, a bias and a tanh. Then a sum.
        forward = app.choose("Other", "Cost").view.get_by_role("row", name="Forward pass")
        expect(forward).to_contain_text(f"{8 * 16 * 18 + 16:,}")
        expect(block).to_have_attribute("aria-expanded", "true")
        adjoints = app.choose("Other", "Traces").view.get_by_text("Adjoint trace")
        expect(adjoints).to_be_in_viewport(ratio=1)
        expect(app.choose("Other", "Sizes").view).to_contain_text("The smallest gradient is")
