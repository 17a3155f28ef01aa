"""The page in Chromium: what a first visit downloads, and what one step of a long tape costs."""

import shutil
import statistics
from collections.abc import Iterator

from playwright.sync_api import Browser, Page, Request, sync_playwright

from benchmarks.speed import workloads
from benchmarks.speed.measure import Figure, ms
from tests.browser.driver import WIDE, App, link
from tests.server.running import running_server

FRAME_SECONDS = 0.016
MOST_FIRST_LOAD_BYTES = 300_000

# 199 rounds of 5 operations, and 5 inputs.
TAPE_OF_1000_NODES = workloads.recurrent_program(0, rounds=199)
# The last fifth of the forward pass, and as many steps of the backward pass.
FIRST_STEP, STEP_COUNT = 800, 400

# Long enough for the view to glide and for a fold to ask to be opened. Then its reply is awaited.
UNTIL_AT_REST = """async () => {
    do await new Promise((done) => setTimeout(done, 220));
    while (document.querySelector(".stage").dataset.settled !== "true");
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
}"""


def figures() -> Iterator[Figure]:
    with running_server() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield one_step(browser, server.url)
        yield first_load(browser, server.url)


def one_step(browser: Browser, site: str) -> Figure:
    page = browser.new_page(viewport=WIDE)
    page.goto(site + link(TAPE_OF_1000_NODES, step=FIRST_STEP))
    App(page).settled()
    seconds = list(_step_costs(page))
    reached = page.get_by_role("slider", name="Step").input_value()
    assert int(reached) == FIRST_STEP + STEP_COUNT
    page.close()
    slow = statistics.quantiles(seconds, n=20)[-1]
    return Figure(
        "one step in Chromium, on a tape of 1,000 nodes",
        f"median {ms(statistics.median(seconds))}, slowest {ms(max(seconds))}",
        "one frame",
        f"{ms(slow)} at the 95th percentile",
        ms(FRAME_SECONDS),
        slow <= FRAME_SECONDS,
    )


def _step_costs(page: Page) -> Iterator[float]:
    """The main thread's CPU time from each key press until the page is at rest.

    That is script, style, layout and paint, in every frame, and redrawing when a fold opens.
    """
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy_until_rest() -> float:
        page.evaluate(UNTIL_AT_REST)
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return next(float(one["value"]) for one in metrics if one["name"] == "TaskDuration")

    before = busy_until_rest()
    for _ in range(STEP_COUNT):
        page.keyboard.press("ArrowRight")
        after = busy_until_rest()
        yield after - before
        before = after


def first_load(browser: Browser, site: str) -> Figure:
    page = browser.new_page(viewport=WIDE)
    fetched: list[Request] = []
    page.on("requestfinished", lambda request: fetched.append(request))
    page.goto(site, wait_until="networkidle")
    App(page).settled()

    def sent(*kinds: str) -> int:
        return sum(one.sizes()["responseBodySize"] for one in fetched if one.resource_type in kinds)

    code, fonts = sent("script", "stylesheet"), sent("font")
    assert code > 0
    page.close()
    return Figure(
        "first load: compressed script and style",
        f"{code / 1000:.0f} KB",
        f"fonts: {fonts / 1000:.0f} KB more",
        f"{code / 1000:.0f} KB",
        f"{MOST_FIRST_LOAD_BYTES // 1000} KB",
        code <= MOST_FIRST_LOAD_BYTES,
    )
