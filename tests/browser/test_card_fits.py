"""No card needs scrolling, holds text under 11 px, or cuts a number in two."""

import pytest

from tapewalk.jobs.examples import examples
from tests.browser.driver import PHONE, WIDE, link

PROGRAMS = {
    "network": """X = const(randn(4, 3))
W1 = randn(3, 5)
b1 = zeros(5)
W2 = randn(5, 3)
b2 = zeros(3)
h = relu(X @ W1 + b1)
scores = h @ W2 + b2
y = [0, 2, 1, 2]
loss = cross_entropy(scores, y)""",
    "batch norm": """x = randn(4, 8); gamma = ones(8); beta = zeros(8)
mu = mean(x, axis=0)
var = mean((x - mu)**2, axis=0)
xhat = (x - mu) / sqrt(var + 1e-5)
out = gamma * xhat + beta
loss = sum(out * randn(4, 8))""",
    "loop": """def cell(h):
    return tanh(w * h + 0.1)
w = 0.9
h = 0.5
for t in range(30):
    h = cell(h)""",
    "convolution": """X = const(randn(2, 1, 12, 12))
K = randn(3, 1, 3, 3)
W = randn(75, 4)
pooled = max_pool2d(relu(conv2d(X, K)), 2)
loss = cross_entropy(layer_norm(pooled.reshape(2, 75)) @ W, [0, 3])""",
}
ADDRESSES = [*map(link, PROGRAMS.values()), *(f"#example={one['id']}" for one in examples(None))]

FAULTS_OF_EVERY_STEP = """async () => {
    const [panel, slider] = [".card-panel", ".scrubber"].map((s) => document.querySelector(s));
    const frame = () => new Promise((resolve) => requestAnimationFrame(resolve));
    const faults = [];
    const stride = slider.max > 200 ? 7 : 1; // the rounds of a loop are alike
    for (let step = 0; step <= slider.max; step += stride) {
        slider.value = step;
        slider.dispatchEvent(new Event("input", {bubbles: true}));
        await new Promise((resolve) => setTimeout(resolve));
        if (panel.scrollHeight && document.fonts.status === "loading") {
            await document.fonts.ready;
            await frame().then(frame);
        }
        const say = (fault) => faults.push(`step ${step}: ${fault}`);
        if (panel.scrollHeight > panel.clientHeight) say("too tall");
        if (panel.scrollWidth > panel.clientWidth) say("too wide");
        if (!panel.textContent) say("empty");
        const texts = document.createTreeWalker(panel, NodeFilter.SHOW_TEXT);
        for (let text; (text = texts.nextNode()); ) {
            // Mathematics sets its own subscripts, and keeps a copy of itself for screen readers.
            if (text.parentElement.closest(".katex-mathml, .mtight, .vlist-s, svg")) continue;
            if (parseFloat(getComputedStyle(text.parentElement).fontSize) < 11) say(text.data);
            if (/\\b[vc]\\d+\\b|\\) array/.test(text.data)) say(text.data);
            for (const {index, 0: number} of text.data.matchAll(/−?\\d[\\d.]*(e−?\\d+)?/g)) {
                const range = new Range();
                range.setStart(text, index);
                range.setEnd(text, index + number.length);
                const tops = new Set([...range.getClientRects()].map(({top}) => top));
                if (tops.size > 1) say(`${number} is cut`);
            }
        }
    }
    return faults;
}"""


@pytest.mark.parametrize(
    ("view", "viewport", "addresses"),
    [("", WIDE, ADDRESSES), ("?view=present", WIDE, ADDRESSES), ("", PHONE, ADDRESSES[:4])],
    ids=["page", "presentation", "phone"],
)
def test_every_card_fits(visit, site, view, viewport, addresses):
    app, faults = visit(view, viewport=viewport), {}
    for address in addresses:
        app.page.goto("about:blank")
        app.page.goto(site + view + address)
        if found := app.settled().page.evaluate(FAULTS_OF_EVERY_STEP):
            faults[address[:40]] = found
    assert not faults
