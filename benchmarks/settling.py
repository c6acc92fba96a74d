"""Settling a messy class of 45 by keys in Chromium, and the size and time of each screen with 400."""

import shutil
import time
from statistics import median

from playwright.sync_api import Page, sync_playwright

from benchmarks.measure import new_course
from tests.marking_support import running
from tests.messy_class import make_class
from tests.support import ONE_GAME, write_files

READING = 0.5  # seconds. Settle takes no choice that comes sooner after the last
IS_READY = (
    "() => document.querySelector('#look .look-at') || !document.querySelector('#look, #busy:not([hidden])')"
)


def press_and_wait(page: Page, keys: list[str]) -> float:
    """The seconds from the last key until there is something to decide, or nothing is left."""
    *first, last = keys
    for key in first:
        page.keyboard.press(key)
    start = time.perf_counter()
    with page.expect_navigation():
        page.keyboard.press(last)
    page.wait_for_function(IS_READY, timeout=120_000)
    return time.perf_counter() - start


def keys_for(page: Page) -> list[str]:
    """The keys that take the first choice, with a score and its reason if it asks for them."""
    first = page.locator("#look form.offer").first
    if first.locator("textarea").count():
        is_in_use = "Save the adapter" in (first.text_content() or "")
        return ["ArrowRight"] if is_in_use else ["1", "Control+Enter"]
    if first.locator("[name=score]").count():
        return ["1", "0", "Tab", *"No file", "Enter"]
    return ["1"]


def settle(page: Page, address: str) -> None:
    page.goto(address + "settle")
    keys, waits = [], []
    while page.locator("#look").count():
        time.sleep(READING)
        keys.append(keys_for(page))
        waits.append(press_and_wait(page, keys[-1]))
    assert "No submission needs a look" in page.inner_text("main")
    print(f"  A class of 45: {len(keys)} questions, {sum(map(len, keys))} keys")
    print(f"  Waits: median {median(waits):.2f} s, longest {max(waits):.1f} s, {sum(waits):.1f} s in all")


def open_every_screen(page: Page, address: str) -> None:
    page.goto(address + "settle")
    looks = page.eval_on_selector_all(".roll a", "links => links.map(link => link.href)")
    for name, places in {"Settle": looks, "Grades": [address + "grades"] * 5}.items():
        sizes, seconds = [], []
        for place in places:
            start = time.perf_counter()
            reply = page.goto(place)
            seconds.append(time.perf_counter() - start)
            sizes.append(len(reply.body()) if reply else 0)
        times = f"median {median(seconds):.2f} s, longest {max(seconds):.2f} s"
        print(
            f"  A class of 400, {len(places)} screens of {name}: {times}; at most {max(sizes) / 1000:.0f} kB"
        )


def main() -> None:
    for size, measure in ((45, settle), (400, open_every_screen)):
        with new_course() as course, sync_playwright() as playwright:
            make_class(course, size)
            if size == 400:
                write_files(course, {"assignment.toml": ONE_GAME})
            with running(course) as (_, address):
                context = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_context()
                context.add_cookies([{"name": "marker", "value": "Sample", "url": address}])
                measure(context.new_page(), address)
