"""The page in Chromium: what a first visit downloads, and what one step of a long tape costs."""

import json
import shutil
import statistics
from collections.abc import Iterator
from typing import Any

from playwright.sync_api import Browser, Page, Request, sync_playwright

from benchmarks.speed import workloads
from benchmarks.speed.measure import Figure, ms
from tests.browser.driver import WIDE, App, link
from tests.server.running import running_server

FRAME_SECONDS = 0.016
MOST_FIRST_LOAD_BYTES = 300_000

TRACED = ["devtools.timeline", "disabled-by-default-devtools.timeline"]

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
    to_frame, to_rest = zip(*step_costs(main_thread(browser, page, STEP_COUNT)), strict=True)
    reached = page.get_by_role("slider", name="Step").input_value()
    assert int(reached) == FIRST_STEP + STEP_COUNT
    page.close()
    slow = statistics.quantiles(to_frame, n=20)[-1]
    return Figure(
        "one step in Chromium, on a tape of 1,000 nodes",
        f"median {ms(statistics.median(to_frame))}; {ms(statistics.median(to_rest))} until at rest",
        "one frame",
        f"{ms(slow)} at the 95th percentile",
        ms(FRAME_SECONDS),
        slow <= FRAME_SECONDS,
    )


def main_thread(browser: Browser, page: Page, steps: int) -> list[dict[str, Any]]:
    """What the page's main thread did, in order, while the right arrow was pressed so often."""
    page.evaluate(UNTIL_AT_REST)
    browser.start_tracing(page=page, categories=TRACED)
    for _ in range(steps):
        page.keyboard.press("ArrowRight")
        page.evaluate(UNTIL_AT_REST)
    events = json.loads(browser.stop_tracing())["traceEvents"]
    press = next(filter(_is_press, events))
    ours = [
        e for e in events if (e["pid"], e["tid"]) == (press["pid"], press["tid"]) and "tts" in e
    ]
    return sorted(ours, key=lambda event: event["ts"])


def step_costs(events: list[dict[str, Any]]) -> Iterator[tuple[float, float]]:
    """CPU seconds from each key press: to its frame's commit, and to the next press.

    The first is script, style, layout and paint. The second adds all that follows, such as
    gliding, saving the step and opening a fold. Raster runs on other threads, and is in neither.
    """
    presses = [index for index, event in enumerate(events) if _is_press(event)]
    for first, end in zip(presses, [*presses[1:], len(events)], strict=True):
        commit = next(event for event in events[first:end] if event["name"] == "Commit")
        start, painted = events[first]["tts"], commit["tts"] + commit.get("tdur", 0)
        yield (painted - start) / 1e6, (events[end - 1]["tts"] - start) / 1e6


def _is_press(event: dict[str, Any]) -> bool:
    return bool(event["name"] == "EventDispatch" and event["args"]["data"]["type"] == "keydown")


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
