"""The class page, in a real browser."""

import io
import os
import shutil

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.messy_class import Student, kit_files, old_answers
from tests.support import ONE_GAME, THRESHOLD, function, run_grader, write_files

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="chromium is not installed")
SCRIPT = "<img src=x onerror=alert(1)><script>alert(1)</script>"


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    course, picture = tmp_path_factory.mktemp("page"), io.BytesIO()
    Image.new("RGB", (30, 20)).save(picture, "png")
    first = Student("000001", SCRIPT, function("full_information_agent", f"{THRESHOLD}  # {SCRIPT}"))
    second = Student("000002", "Ñ", function("full_information_agent", "return 0"))
    answers = {
        "answers/fixed_random.tex": SCRIPT + r"\includegraphics{plot}",
        "answers/plot.png": picture.getvalue(),
    }
    write_files(course / "submissions" / "<b>'a'", kit_files(first) | answers)
    write_files(course / "submissions/b", {"a.py": second.source, "README.md": old_answers(second)})
    write_files(
        course, {"assignment.toml": ONE_GAME, ".grader/secret": "s", "submissions/000003.zip": "damaged"}
    )
    assert run_grader(course, "grade").returncode == 0
    with sync_playwright() as playwright:
        page, trouble = playwright.chromium.launch(executable_path=CHROMIUM).new_page(offline=True), []
        for event in ("dialog", "pageerror", "console", "requestfailed"):
            page.on(event, lambda what: trouble.append(what))
        yield page, (course / "results/index.html").as_uri(), trouble


@pytest.fixture
def page(opened):
    page, address, trouble = opened
    page.goto(address)
    yield page
    assert not trouble


def test_the_ranking_has_the_baselines_and_sorts_with_empty_cells_last(page):
    def column():
        return page.locator(".ranking tbody td:nth-child(4)").all_inner_texts()

    expect(page.locator(".ranking tbody tr").first).to_contain_text("reference")
    for descending in (False, True):
        page.get_by_role("columnheader", name="Full").first.click()
        known = [float(text) for text in column() if text]
        assert known == sorted(known, reverse=descending)
        assert all(column()[: len(known)])
    expect(page.locator(".histogram")).to_be_visible()
    expect(page.get_by_text("no agent can go below")).to_have_count(3)


def test_a_name_stays_text_and_leads_to_the_students_details(page):
    expect(page.get_by_role("cell", name=SCRIPT)).to_be_visible()
    page.locator("#ranking-part").get_by_role("link", name=SCRIPT).click()
    expect(page.locator(".student:visible")).to_contain_text(
        "full_information_agent in student_agents/agents.py"
    )
    expect(page.locator("#ranking-part")).to_be_hidden()


def test_the_heat_map_colours_each_cell_played(page):
    page.get_by_role("link", name="Cells").click()
    expect(page.locator(".heat tr[data-who] td[class]")).to_have_count(16)
    expect(page.locator(".heat tr[data-who] td[class]").first).not_to_have_css(
        "background-color", "rgba(0, 0, 0, 0)"
    )


def test_answers_come_question_by_question_with_maths_figures_and_the_rubric(page):
    page.get_by_role("link", name="Answers").click()
    shown = page.locator("#answers-part article .answer:visible")
    expect(shown).to_contain_text(["000001 a fixed constant", "000002 a fixed constant"])
    for answer in shown.all():
        top, bottom = (part.bounding_box() for part in answer.locator("mfrac > *").all())
        assert top["y"] + top["height"] <= bottom["y"]
    page.get_by_role("link", name="2. Fixed, random T").click()
    expect(shown).to_contain_text([SCRIPT, "000002 a fixed random"])
    expect(shown.locator("img")).to_have_js_property("naturalWidth", 30)
    expect(page.locator("#guide h3:visible")).to_have_text("Fixed, random T column fixed_random")
    page.get_by_role("searchbox").fill("000002")
    expect(shown).to_have_count(1)
