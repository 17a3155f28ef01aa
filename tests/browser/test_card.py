"""The step card, and the stack of handlers beside it."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tapewalk.explain.formulas import fillers
from tapewalk.jobs.ops import ops
from tests.asking import traced
from tests.browser.driver import LOOKS, PHONE, ROOT, link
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
    for waiting in ["a", "ba", "yba", "yba", "yba", "yba", "ba", "a"]:
        app.press("ArrowRight")
        expect(frames).to_have_text(list(waiting))
    expect(app.page.locator(".frame.unwinding")).to_contain_text("adds to x")
    app.assert_accessible()


def test_the_card_explains_a_word_that_a_student_may_not_know(visit):
    app = visit(at_the_last_step("z = log([1, 3])\ny = cross_entropy(z, 1)"), viewport=PHONE)
    expect(app.card.locator(".terms")).to_contain_text("onehot(k) has 1 at the place of class k")
    expect(app.card.locator(".given")).to_contain_text("0.75")
    assert app.card.evaluate("card => card.scrollWidth <= card.clientWidth")


def every_formula():
    odd = [fillers.name(r"d['\x$^~{']#2"), fillers.numbers(np.float64(-1e-9), fillers.VALUE)]
    for name in DIFFERENTIABLE:
        for one in sampled(name):
            for filler in odd:
                yield one.formula.fill([filler] * len(one.formula.symbols))["latex"]
    for operation in ops():
        for mode in ("reverse", "forward"):
            for step in traced(operation["example"], mode=mode)["steps"]:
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
