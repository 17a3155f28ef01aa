"""The step card, and the stack of handlers beside it."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tapewalk.explain.formulas import fillers
from tapewalk.jobs.ops import ops
from tests.asking import traced
from tests.browser.driver import LOOKS, PHONE, ROOT, link, session_in
from tests.explain.sampled import DIFFERENTIABLE, sampled

BIAS = "b = [1, 2]\nM = const([[1, 2], [3, 4], [5, 6]])\ny = sum(M * b)"
PRODUCT = "A = [[1, 2], [3, 4]]\nB = const([[5, 6, 7], [8, 9, 10]])\ny = A @ B"
KATEX = ROOT / "frontend/node_modules/katex/dist/katex.min.js"


def at_the_last_step(program, **options):
    return link(program, options=options, step=len(traced(program, **options)["steps"]) - 1)


def grid(app, caption):
    return app.card.locator("figure").filter(has=app.page.locator("figcaption", has_text=caption))


@pytest.mark.parametrize("look", LOOKS)
def test_a_broadcast_gradients_cell_lights_the_cells_summed_into_it(visit, look):
    app = visit(at_the_last_step(BIAS), **LOOKS[look])
    expect(grid(app, "sent to b").locator("td")).to_have_text(["9", "12"])
    grid(app, "sent to b").get_by_text("12").hover()
    expect(grid(app, "to each copy of b").locator(".lit")).to_have_text(["2", "4", "6"])
    app.assert_accessible()
    app.page.mouse.move(0, 0)
    expect(app.card.locator(".lit")).to_have_count(0)


def test_a_cell_of_a_matrix_product_lights_its_row_and_its_column(visit):
    app = visit(link(PRODUCT, step=2))
    grid(app, "y (2, 3)").get_by_text("54").hover()  # 3 · 6 + 4 · 9
    expect(grid(app, "A (2, 2)").locator(".lit")).to_have_text(["3", "4"])
    expect(grid(app, "B (2, 3)").locator(".lit")).to_have_text(["6", "9"])


def test_the_keyboard_points_at_a_matrix_gradient_without_taking_a_step(visit):
    app = visit(at_the_last_step(PRODUCT))
    position = app.position.text_content()
    grid(app, "sent to A").focus()
    expect(grid(app, "Bᵀ").locator(".lit")).to_have_text(["5", "6", "7"])
    app.press("ArrowRight", "ArrowLeft", "ArrowRight")
    expect(grid(app, "sent to A").locator(".pointed")).to_have_text("27")
    expect(grid(app, "Bᵀ").locator(".lit")).to_have_text(["8", "9", "10"])
    expect(grid(app, "gradient of y").locator("tr").first.locator(".lit")).to_have_count(3)
    expect(grid(app, "gradient of y").locator(".lit")).to_have_count(3)
    expect(app.graph.locator("#n1 .lit")).to_have_text(["8", "9", "10"])
    expect(app.position).to_have_text(position)


def test_a_weights_gradient_lights_the_one_input_and_the_one_output_that_it_joins(visit):
    program = "W = ones((2, 3))\nx = const([2, 3, 5])\nh = W @ x\ny = h @ const([7, 11])"
    app = visit(at_the_last_step(program))
    grid(app, "sent to W").get_by_text("55").hover()
    expect(grid(app, "gradient of h").locator(".lit")).to_have_text(["11"])
    expect(grid(app, "x (3,)").locator(".lit")).to_have_text(["5"])


@pytest.mark.parametrize("look", LOOKS)
def test_handlers_pile_up_and_unwind(visit, look):
    program = "x = 2\na = sin(x)\nb = exp(a)\ny = a * b"
    app = visit(link(program, options={"mode": "effects"}, step=0), **LOOKS[look])
    frames = app.page.get_by_role("list", name="Suspended handlers").locator("b")
    expect(frames).to_have_count(0)
    # Three operations, the seed, then y's two edges and one each for b and a.
    for waiting in ["a", "ba", "yba", "yba", "yba", "yba", "ba", ""]:
        app.press("ArrowRight")
        expect(frames).to_have_text(list(waiting))
    expect(app.page.locator(".handler-stack")).to_contain_text("all have returned")
    app.press("ArrowLeft")
    expect(app.page.locator(".frame.unwinding")).to_contain_text("adds to a")
    app.assert_accessible()


def test_the_card_explains_a_word_that_a_student_may_not_know(visit):
    app = visit(at_the_last_step("z = log([1, 3])\ny = cross_entropy(z, 1)"), viewport=PHONE)
    expect(app.card.locator(".terms")).to_contain_text("onehot(k) has 1 at the place of class k")
    expect(grid(app, "softmax(z)").locator("td")).to_have_text(["0.25", "0.75"])
    assert app.card.evaluate("card => card.scrollWidth <= card.clientWidth")


def test_a_cells_sum_is_written_out_with_all_its_terms(visit):
    program = "A = arange(32.).reshape(4, 8)\nb = ones(8)\ny = sum(const(A) * b)"
    app = visit(at_the_last_step(program))
    grid(app, "sent to b").get_by_text("76").hover()
    expect(app.card.locator(".cell-line")).to_have_text("Cell [7]: 7 + 15 + 23 + 31 = 76")
    expect(grid(app, "to each copy of b").locator(".lit")).to_have_text(["7", "15", "23", "31"])

    app = visit(link(PRODUCT.replace("3,", "-3,"), step=2))
    grid(app, "y (2, 3)").get_by_text("18").first.hover()
    expect(app.card.locator(".cell-line")).to_have_text("Cell [1, 1]: −3 · 6 + 4 · 9 = 18")


def test_escape_leaves_a_matrix_so_that_the_arrows_step_again(visit):
    app = visit(link(PRODUCT, step=2))
    grid(app, "y (2, 3)").focus()
    app.press("ArrowRight", "Escape")
    expect(app.card.locator(".pointed")).to_have_count(0)
    app.press("ArrowRight")
    expect(app.card).to_contain_text("gradient of 1")


def test_the_notation_is_chosen_on_a_card_and_kept_in_the_link(visit):
    app = visit(at_the_last_step("x = 2\ntop = sin(x)\ny = 3 * top"))
    position = app.position.text_content()
    app.click("dx")
    expect(app.card.locator("annotation").first).to_contain_text(r"\mathrm{dx}")
    expect(app.position).to_have_text(position)
    app.page.wait_for_url(lambda url: "code" in str(session_in(url)))
    expect(visit(app.page.url).card.locator(".equation")).to_contain_text("dtop")


def test_rounding_noise_is_not_shaded(visit):
    app = visit(at_the_last_step("x = [1, 2, 3]\np = softmax(x)"))
    expect(app.card).to_contain_text("always sum to 1")
    shades = "cells => cells.map(cell => +cell.style.getPropertyValue('--share'))"
    assert grid(app, "sent to x").locator("td").evaluate_all(shades) == [0, 0, 0]


def every_formula():
    odd = [fillers.name(r"d['\x$^~{']#2"), fillers.numbers(np.float64(-1e-9), fillers.VALUE)]
    for name in DIFFERENTIABLE:
        for one in sampled(name):
            for filler in odd:
                yield one.formula.fill([filler] * len(one.formula.symbols))["latex"]
    for operation in ops():
        nested = re.sub(r"(?m)^y = (.*)", r"y = 2 * \1", operation["example"])
        for mode, notation in [("reverse", "bar"), ("forward", "partial"), ("reverse", "code")]:
            for step in traced(nested, mode=mode, notation=notation, by_source=True)["steps"]:
                working = step.get("rule") or step.get("working") or {}
                parts = [*working.values(), *working.get("given", [])]
                yield from (part["latex"] for part in parts if isinstance(part, dict))


def test_katex_reads_every_formula_of_every_operation(browser):
    formulas = sorted(set(every_formula()))
    assert len(formulas) > 1000
    with browser.new_page() as page:
        page.add_script_tag(path=KATEX)
        refused = page.evaluate(
            """formulas => formulas.filter(latex => {
                try { katex.renderToString(latex, {strict: "error"}); } catch { return true; }
            })""",
            [*formulas, r"\frac{1}"],
        )
    assert refused == [r"\frac{1}"]


def test_a_sum_too_long_for_the_card_is_whole_while_its_cell_is_pointed_at(visit):
    app = visit(link("A = arange(80.).reshape(40, 2)\ny = sum(A, axis=0)"))
    expect(app.card.locator(".cell-line")).to_contain_text("(40 terms)")
    grid(app, "y (2,)").get_by_text("1560").hover()
    whole = app.card.locator(".whole-sum")
    expect(whole).to_have_text(f"Cell [0]: {' + '.join(map(str, range(0, 80, 2)))} = 1560")
    expect(whole).to_be_in_viewport(ratio=1)
    app.page.mouse.move(0, 0)
    expect(whole).to_have_count(0)


def test_a_cell_of_pooling_shows_its_window(visit):
    program = (
        "x = [[1, 2, 0], [3, 9, 4], [0, 5, 6]]\np = max_pool2d(x, 2, stride=1)\ny = sum(p * p)"
    )
    app = visit(link(program, step=1))
    line = app.card.locator(".cell-line")
    expect(line).to_have_text("Cell [0, 0]: max(1, 2, 3, 9) = 9")
    app.click("Last")
    expect(line).to_have_text(
        "Cell [1, 1]: 9 is the largest in 4 windows, so what it gets is 18 + 18 + 18 + 18 = 72"
    )
    grid(app, "sent to x").locator("td").last.hover()
    expect(line).to_have_text(
        "Cell [2, 2]: 6 is beaten in its window (9, 4, 5, 6), so what it gets = 0"
    )

    padded = "x = [[-3, -1], [-2, -4]]\np = max_pool2d(x, 3, padding=1)"
    along = {"mode": "forward", "tangents": {"x": [[5, 6], [7, 8]]}}
    expect(visit(link(padded, options=along, step=1)).card).to_contain_text(
        "the largest of (−3, −1, −2, −4) is at [0, 1], so the tangent = 6"
    )


def test_a_subscript_stands_below_its_line_and_a_power_above(visit):
    formula = visit(link("x1 = 3\ny = x1**7")).card.locator(".katex-html").nth(1)
    x, low, high = (formula.get_by_text(text, exact=True).bounding_box() for text in "x17")
    assert high["y"] < x["y"] < low["y"]
