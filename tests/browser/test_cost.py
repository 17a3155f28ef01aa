"""The views of cost and of the two traces, and the choices for a worked solution."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.driver import LOOKS, link

TEXTBOOK = "x1 = 2\nx2 = 5\ny = log(x1) + x1 * x2 - sin(x2)"


@pytest.mark.parametrize("look", LOOKS)
def test_memory_follows_the_transport_and_a_checkpoint_computes_again(visit, look):
    app = visit("#example=checkpointing", **LOOKS[look])
    # Arrays of 5 numbers: 4 are saved, against 16.
    expect(app.view).to_contain_text(re.compile(r"saves 160\sbytes.*checkpoints: 640\sbytes"))
    expect(app.view.locator(".plain")).to_have_count(1)
    app.press(*["ArrowRight"] * 3)
    expect(app.card).to_contain_text("computed again")
    expect(app.view.locator(".now")).to_contain_text(re.compile(r"240\sbytes"))
    app.assert_accessible()


def test_a_graph_that_is_drawn_again_marks_no_dropped_value_as_saved(visit):
    app = visit("#example=checkpointing").click("Boxes")
    expect(app.graph.locator("svg.boxes .saved")).to_have_count(4)


def test_a_card_says_what_its_rule_saved(visit):
    app = visit(link("X = const([[1, 2]])\nW = ones((2, 2))\ny = sum(X @ W)", step=2))
    expect(app.card).to_contain_text("Saved for its rule: X.")
    expect(app.click("Last").card).to_contain_text("Saved for this rule: X.")
    app.choose("Other", "Cost")
    expect(app.view.get_by_role("row", name="Forward pass")).to_contain_text("10")  # 2·1·2·2 + 2


@pytest.mark.parametrize("look", LOOKS)
def test_the_table_of_traces_fills_in_with_the_steps(visit, look):
    app = visit(link(TEXTBOOK, tab="traces"), **LOOKS[look])
    x1 = app.view.get_by_role("row").nth(1)
    expect(x1).to_contain_text("= 2")
    expect(x1).not_to_contain_text("5.5")
    app.click("Last")
    expect(x1).to_contain_text("= 5.5")
    app.assert_accessible()


def test_the_table_of_forward_mode_goes_into_the_export_with_its_tangents(visit):
    app = visit(link(TEXTBOOK, tab="traces", options={"mode": "forward"}))
    expect(app.view).to_contain_text("Tangent trace")
    app.choose("Export", "LaTeX")
    app.page.get_by_label("As a table").check()
    text = app.page.get_by_label("Exported text")
    expect(text).to_have_value(re.compile("Tangent trace.*5\\.5", re.DOTALL))
    app.page.get_by_label("Symbols only").check()
    expect(text).to_have_value(re.compile("^(?!.*5\\.5).*Tangent trace", re.DOTALL))
