"""Marking a class of 400 in Chromium: the keys that an answer takes, and the wait for the next one."""

import random
import shutil
import time
from itertools import combinations
from statistics import mean, median, quantiles

from playwright.sync_api import Page, sync_playwright

from benchmarks.comparing_answers import write_class as answers_of_class
from benchmarks.measure import new_course
from benchmarks.ordinary import source
from grader.core.settings import load_settings
from grader.course.folder import Course
from tests.marking_support import running
from tests.support import ONE_GAME, write_files

SIZE, MARKED, BOXES = 400, 150, 40
PAUSE = 0.4  # seconds between answers; far less than reading takes
SCREENS = ("", "settle", "grades", "class")
# From the key going down to the frame after the one that shows what it did.
PANEL, TOTALS = '".panel"), { childList: true', '"tbody"), { childList: true, subtree: true'
TIMER = """
window.waits = [];
let pressed = null;
addEventListener("keydown", ({ timeStamp }) => (pressed = timeStamp), true);
new MutationObserver(() => {
  const start = pressed;
  pressed = null;
  if (start) requestAnimationFrame(() => setTimeout(() => waits.push(performance.now() - start)));
}).observe(document.querySelector(".panel"), { childList: true });
"""


def keys_for(earned: set[int], items: int) -> list[str]:
    """The fewest keys that tick these items, numbered from 1, and move on."""
    ticking = [str(item) for item in sorted(earned)] or ["0"]
    unticking = ["a", *(str(item) for item in range(1, items + 1) if item not in earned)]
    return [*min(ticking, unticking, key=len), "Enter"]


def wait_for(page: Page, key: str) -> float:
    before = page.evaluate("waits.length")
    page.keyboard.press(key)
    page.wait_for_function(f"() => waits.length > {before}")
    return float(page.evaluate("waits.at(-1)"))


def show(name: str, waits: list[float]) -> None:
    slow = quantiles(waits, n=20)[-1]
    figures = f"median {median(waits):.0f} ms, 95% within {slow:.0f} ms, longest {max(waits):.0f} ms"
    print(f"  {name:24} {figures}; {sum(wait > 100 for wait in waits)} of {len(waits)} over 100 ms")


def totals_following(page: Page, address: str) -> list[float]:
    """In Grades, the wait from leaving a box to the frame that shows its student's new total."""
    page.goto(f"{address}grades?most={SIZE}", timeout=120_000)  # as after scrolling to its end
    page.evaluate(f"() => {{ {TIMER.replace(PANEL, TOTALS)} }}")
    with_a_total = page.locator("tbody tr", has=page.locator("[id^=total] b"))
    waits = []
    for number in range(BOXES):
        with_a_total.nth(number).locator('.cell[data-name="adjustment"]').focus()
        page.keyboard.type("-1")
        waits.append(wait_for(page, "Enter"))
        time.sleep(PAUSE)
    return waits


def main() -> None:
    with new_course() as course, sync_playwright() as playwright:
        files = {"assignment.toml": ONE_GAME}
        for number, answers in enumerate(answers_of_class(SIZE).values(), start=1):
            folder = f"submissions/sample_{number:06}"
            files |= {f"{folder}/answers/{name}": text for name, text in answers.items()}
            files |= {f"{folder}/agents.py": source(number), f"{folder}/student.toml": f'id = "{number:06}"'}
        write_files(course, files)
        questions = Course(course, load_settings(course)).questions
        items = max(len(question.rubric.items) for question in questions.values())
        every_mark = [set(c) for size in range(items + 1) for c in combinations(range(1, items + 1), size)]
        counts = [len(keys_for(earned, items)) for earned in every_mark]
        keys = f"mean {mean(counts):.1f}, most {max(counts)}"
        print(f"  Keys for each of the {len(counts)} marks of {items} items: {keys}")

        # The sheet marks all but the first question, so that each mark on the pages gives a total.
        rows = "".join(f"{number:06},{',8' * (len(questions) - 1)}\n" for number in range(1, SIZE + 1))
        write_files(course, {"marks.csv": f"student_id,{','.join(questions)}\n{rows}"})
        for name in ("first start, with grading", "start"):
            start = time.perf_counter()
            with running(course):
                print(f"  {name:24} {time.perf_counter() - start:.1f} s")
        with running(course) as (_, address):
            context = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_context()
            context.add_cookies([{"name": "marker", "value": "Sample", "url": address}])
            page, rng = context.new_page(), random.Random(0)
            page.goto(f"{address}mark?question={next(iter(questions))}")
            page.evaluate(f"() => {{ {TIMER} }}")
            ticks, moves = [], []
            for _ in range(MARKED):
                *ticking, moving = keys_for(rng.choice(every_mark), items)
                ticks += [wait_for(page, key) for key in ticking]
                moves.append(wait_for(page, moving))
                time.sleep(PAUSE)
            assert f"{MARKED} of {SIZE}" in page.inner_text("#progress")
            show("a tick, until saved", ticks)
            show("the next answer", moves)

            show("a total follows a box", totals_following(page, address))

            start = time.perf_counter()
            assert page.request.get(address + "grades.csv", timeout=120_000).ok
            print(f"  {'the gradebook follows':24} {time.perf_counter() - start:.1f} s after the last key")
            for screen in SCREENS:
                start = time.perf_counter()
                reply = page.goto(address + screen, timeout=120_000)
                seconds = time.perf_counter() - start
                size = int(reply.headers["content-length"])
                print(f"  {'/' + screen:24} {seconds:.2f} s, {size / 1000:.0f} kB")
