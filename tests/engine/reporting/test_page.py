"""The class page, in a real browser."""

import io
import os
import shutil
from dataclasses import replace
from itertools import product

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from grader.assignment import Rubric, RubricItem
from grader.core.capped import Uncapped
from grader.core.records.marks import Marks, Ticks
from grader.core.records.notes import Kind
from grader.course.folder import Course
from grader.engine.reporting.details import ResultFiles
from grader.engine.reporting.page import ClassPage, page_html
from grader.engine.reporting.store import load_results
from grader.engine.reporting.typeset import Typesetter
from grader.engine.scoring.copies import copy_notes
from tests.messy_class import QUESTIONS, Student, kit_files, old_answers
from tests.support import ONE_GAME, THRESHOLD, function, run_grader, write_files

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="chromium is not installed"),
]
SCRIPT = "<img src=x onerror=alert(1)><script>alert(1)</script>"


DESIGN = """\
memory = dict(last=None, wins=0.0, pulls=0.0)

# Forgets slowly.
def full_information_agent(env_info):
    past = env_info["history"]
    if env_info["current_turn"] == 0 or env_info["p1"] != memory["last"]:
        memory.update(wins=0.0, pulls=0.0)
    elif past["actions"][-1] == 1:
        memory["wins"] = memory["wins"] * 0.85 + past["rewards"][-1]
        memory["pulls"] = memory["pulls"] * 0.85 + 1
    memory["last"] = env_info["p1"]
    return int((memory["wins"] + 1) / (memory["pulls"] + 2) + 0.32 > env_info["p1"])
"""
OWN_AGENT = function("partial_information_agent", "return 0 if env_info['p1'] > 0.5 else 1")
COPY = f"# Clave unica: 000005\n\n\n{DESIGN.replace('memory', 'm')}\n\n{OWN_AGENT}"
LONG_CLASS = (
    f"NOTES = '{'x' * 30_000}'\n\n\nclass Player:\n    def act(self, info):\n        return NOTES.find('x')\n"
)
ADAPTER = "def full_information_agent(env_info):\n    return Player().act(env_info)\n"
OVERRIDES = """
"000006.py".full = { file = "000006.py", adapter = "adapter.py" }
"000006.py".counts = true
"old.py".id = "000006"
"""
SHEET = f"""\
student_id,{",".join(QUESTIONS)},fixed_constant_comment,days_late,adjustment,exam
000005,,,,,,,,,,,,
000004,7,8,8,8,8,8,8,8,Say what is known,1,0.5,3
000001,,,,,,,,,,,,
000002,,,,,,,,,,,,
"""
PARTS = ("ranking", "looks", "students", "answers", "cells", "similarity")


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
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
    others = {
        "000003.zip": "damaged",
        "000004.py": DESIGN,
        "copy.py": COPY,
        "000006.py": LONG_CLASS + first.source,
    }
    write_files(course / "submissions", others | {"old.py": DESIGN})
    own = {
        "assignment.toml": ONE_GAME,
        "overrides.toml": OVERRIDES,
        "adapter.py": ADAPTER,
        "marks.csv": SHEET,
    }
    write_files(
        course, own | {".grader/secret": "s", "roster.csv": 'student_id,name\n000004,"Muestra Pérez, Ana"'}
    )
    assert run_grader(course, "grade").returncode == 0
    return course


@pytest.fixture(scope="module")
def results(graded):
    return load_results(graded / "results")


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        page, trouble = playwright.chromium.launch(executable_path=CHROMIUM).new_page(offline=True), []
        for event in ("dialog", "pageerror", "console", "requestfailed"):
            page.on(event, lambda what: trouble.append(what))
        yield page, trouble


@pytest.fixture
def page(tab, graded):
    page, trouble = tab
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto((graded / "results/index.html").as_uri())
    yield page
    assert not trouble


@pytest.fixture
def show(page, graded):
    """Opens the page of some other results, with no new grading."""

    def show(results, **options):
        course, path = Course(graded, results.settings), graded / "results/other.html"
        typesetter = Typesetter(ResultFiles(path.parent), course.cache(), Uncapped())
        path.write_text("".join(page_html(ClassPage(results, typesetter), **options)), "utf-8")
        page.goto(path.as_uri())

    return show


def go(page, part):
    page.locator(f'.top a[href="#{part}"]').click()


def open_student(page, name):
    page.locator(".part:visible").get_by_role("link", name=name, exact=True).click()


def line_numbers(page):
    """The numbers beside the code, as the browser draws them."""
    nodes = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
    markers = [node["name"]["value"].strip() for node in nodes if node["role"]["value"] == "ListMarker"]
    return sorted(int(marker) for marker in markers if marker.isdigit())


def with_each(results, change):
    return replace(results, students=tuple(map(change, results.students)))


def test_the_ranking_has_the_baselines_and_sorts_with_empty_cells_last(page):
    def column():
        return page.locator(".ranking tbody td:nth-child(4)").all_inner_texts()

    expect(page.locator(".ranking tbody tr").first).to_contain_text("reference")
    for descending in (False, True):
        page.get_by_role("columnheader", name="Full").first.click()
        known = [float(text) for text in column() if text]
        assert known == sorted(known, reverse=descending)
        assert all(column()[: len(known)])
    expect(page.locator(".histogram").first).to_be_visible()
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
    expect(page.locator(".heat tr[data-who] td[class]")).to_have_count(6 * 8)
    expect(page.locator(".heat tr[data-who] td[class]").first).not_to_have_css(
        "background-color", "rgba(0, 0, 0, 0)"
    )


def test_answers_come_question_by_question_with_maths_figures_and_the_rubric(page, results):
    go(page, "answers")
    shown = page.locator("#answers-part article .answer:visible")
    expect(shown).to_contain_text(["000001 a fixed constant", "000002 a fixed constant"])
    for answer in shown.all():
        top, bottom = (part.bounding_box() for part in answer.locator("mfrac > *").all())
        assert top["y"] + top["height"] <= bottom["y"]
    page.get_by_role("link", name="2. Fixed, random T").click()
    expect(shown).to_contain_text([SCRIPT, "000002 a fixed random"])
    expect(shown.locator("img")).to_have_js_property("naturalWidth", 30)
    guide = page.locator("#guide").inner_text()
    assert all(item.text in guide for item in results.questions["fixed_random"].rubric.items)
    assert "0.650" in guide
    assert "0.645" not in guide
    page.get_by_role("searchbox").fill("000002")
    expect(shown).to_have_count(1)


def test_no_baseline_is_below_the_coin_flip_and_a_failing_grade_has_a_sign(page):
    expect(page.locator(".ranking .baseline").last).to_contain_text("coin flip")
    grades = page.locator(".ranking [data-who] b").all_inner_texts()
    signs = [text.startswith("▼") for text in grades]
    assert signs == [float(text.lstrip("▼")) < 6 for text in grades]
    assert any(signs)


def test_students_come_as_in_the_sheet_and_those_without_a_row_follow(page):
    expected = ["000005", "000004", "000001", "000002", "000003", "000006", "000006"]
    for listed in (".roll a", "#answers-part article"):
        assert [item.get_attribute("data-who")[:6] for item in page.locator(listed).all()] == expected


def test_a_reload_and_back_keep_the_question_filter_sort_student_and_scroll(page):
    def is_as_left():
        expect(page.locator("#questions [aria-current]")).to_contain_text("3. ")
        expect(page.locator("#answers-part article:visible")).to_have_count(7)
        expect(page.get_by_role("searchbox")).to_have_value("0000")
        expect(page.locator("html")).to_have_js_property("scrollTop", 150)

    page.get_by_role("button", name="ID").click()
    page.get_by_role("button", name="ID").click()
    page.get_by_role("searchbox").fill("0000")
    go(page, "answers")
    page.locator("#questions a").nth(2).click()
    page.evaluate("scrollTo(0, 150)")
    page.reload()
    is_as_left()
    open_student(page, "Muestra Pérez, Ana")
    page.reload()
    expect(page.locator(".student:visible h2")).to_contain_text("000004")
    page.go_back()
    is_as_left()
    go(page, "ranking")
    expect(page.locator(".ranking [data-who]").first).to_contain_text("000006")


def test_the_filter_takes_words_in_any_order_and_says_when_nobody_has_them(page):
    page.keyboard.press("/")
    page.keyboard.type("ana PEREZ")
    expect(page.locator(".ranking tbody tr:visible")).to_contain_text(["Muestra Pérez, Ana"])
    expect(page.locator(".ranking tbody tr:visible")).to_have_count(1)
    expect(page.get_by_role("status")).to_be_hidden()
    page.keyboard.type(" lopez")
    expect(page.get_by_role("status")).to_contain_text("Nobody")
    page.get_by_role("button", name="Clear the filter").click()
    expect(page.locator(".ranking [data-who]:visible")).to_have_count(7)


def test_a_link_leads_to_its_student_though_the_filter_would_hide_them(page):
    go(page, "similarity")
    page.get_by_role("searchbox").fill("ana")
    page.locator("#similarity-part").get_by_role("link", name="copy.py").first.click()
    expect(page.locator(".student:visible h2")).to_contain_text("000005")
    expect(page.get_by_role("searchbox")).to_have_value("")


def test_the_keyboard_moves_along_the_students_and_into_one(page):
    go(page, "students")
    page.locator(".roll [aria-current]").press("ArrowDown")
    expect(page.locator(".student:visible h2")).to_contain_text("000004")
    page.keyboard.press("Tab")
    expect(page.locator(".student:visible :focus")).to_have_count(1)


def test_on_a_phone_nothing_overflows_and_grades_and_the_rubric_are_in_reach(page):
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.locator(".top").bounding_box()["height"] < 100
    expect(page.get_by_role("button", name="Total")).to_be_in_viewport(ratio=1)
    for part in PARTS:
        go(page, part)
        expect(page.locator("html")).to_have_js_property("scrollWidth", 390)
    go(page, "answers")
    page.locator("#answers-part article").last.scroll_into_view_if_needed()
    expect(page.locator("#guide > summary")).to_be_in_viewport()
    page.locator("#guide > summary").click()
    expect(page.locator("#guide h3:visible")).to_be_in_viewport()


def test_a_total_shows_its_arithmetic_with_the_marks_and_comments(page, results):
    open_student(page, "Muestra Pérez, Ana")
    student = next(student for student in results.students if student.student_id == "000004")
    expect(page.locator(".student:visible .arithmetic p")).to_contain_text(
        [f"× {student.agents:.2f} (agents) + 0.4 × 7.88", "Days late: 1", "Adjustment: +0.50", "Exam: 3"]
    )
    first_mark = page.locator(".student:visible .marks tbody tr").first
    expect(first_mark.locator("td")).to_contain_text(["Say what is known", "1", "7.00"])


def test_rubric_items_are_shown_as_earned_or_missed_and_a_penalty_only_if_given(page, show, results):
    items = [RubricItem("a", 6, "Right"), RubricItem("b", 4, "Clear")]
    items += [RubricItem("c", -1, "Rude"), RubricItem("d", -2, "Long")]
    question = replace(results.questions["fixed_constant"], rubric=Rubric(tuple(items)))
    marks = Marks({"fixed_constant": 5.5}, ticks={"fixed_constant": Ticks(("a", "c"), 0.5)})
    marked = with_each(results, lambda student: replace(student, marks=marks))
    show(replace(marked, questions=results.questions | {"fixed_constant": question}))
    go(page, "students")
    expected = ["✓ +6 Right", "✗ 0/4 Clear", "-1 Rude", "+0.5 Adjustment"]
    expect(page.locator(".student:visible .items li")).to_have_text(expected)


def test_a_submission_that_is_set_aside_is_labelled_and_out_of_ranks_counts_and_flags(page, results):
    last = page.locator(".ranking tbody tr").last
    expect(last.locator("td").first).to_be_empty()
    expect(last).to_contain_text("old.py")
    expect(last.locator("td").last).to_have_text("set aside")
    expect(page.locator(".overview dd").first).to_have_text("6")
    expect(page.locator("figcaption").first).to_contain_text("of 4 pass")
    assert len(results.matches) == 3
    expect(page.locator('.top a[href="#similarity"] b')).to_have_text("1")
    notes = [note for student in results.students for note in student.flags if note.kind == Kind.COPY]
    assert ["000006" in note.values["evidence"] for note in notes] == [False, False]


def test_a_reviewed_copy_is_labelled_and_no_longer_counted(page, show, results):
    results = replace(
        results, pairs=tuple(replace(p, decision="From class.", waiting=()) for p in results.pairs)
    )
    notes = copy_notes(results)
    show(with_each(results, lambda s: replace(s, flags=tuple(notes.get(s.submission, s.flags)))))
    expect(page.locator('.top a[href="#similarity"] b')).to_have_count(0)
    expect(page.locator(".ranking tr", has_text="copy.py")).to_contain_text("copy reviewed")
    go(page, "similarity")
    expect(page.locator("#similarity-part .look")).to_have_count(0)
    expect(page.locator("#similarity-part article", has_text="reviewed")).to_contain_text("From class.")


def test_a_pair_shows_its_agents_and_matching_lines_with_their_own_numbers(page):
    go(page, "looks")
    page.get_by_role("link", name="See them side by side").first.click()
    sides = page.locator(".pair:visible > div")
    expect(sides.locator("code")).to_have_text(["full_information_agent"] * 2)
    lines = [line for line in DESIGN.splitlines() if line and not line.startswith("#")]
    assert sides.first.locator("mark").all_text_contents() == lines
    assert sides.last.locator("mark").all_text_contents() == [line.replace("memory", "m") for line in lines]
    first, copy = [1, *range(3, 13)], [4, *range(6, 16), 18, 19]
    assert line_numbers(page) == sorted(first + copy)


def test_graded_code_is_whole_and_has_the_adapter(page):
    open_student(page, "000006.py")
    code = page.locator(".student:visible .code")
    assert code.locator("li").all_text_contents() == [*filter(None, (LONG_CLASS + ADAPTER).splitlines())]
    expect(code.locator("p").last).to_contain_text("your adapter")
    assert line_numbers(page) == [1, 1, 2, 4, 5, 6]


def test_a_spanish_course_has_a_spanish_page_with_links_to_the_marking_pages(page, show, results):
    spanish = replace(results, settings=results.settings.model_copy(update={"language": "es"}))
    show(spanish, links=[("Calificar", "mark")], settled_at=lambda name: f"settle?name={name}")
    expect(page.locator("html")).to_have_attribute("lang", "es")
    expect(page.get_by_role("link", name="Calificar")).to_have_attribute("href", "mark")
    page.locator(".top").get_by_role("link", name="Por revisar").click()
    look = page.locator("#looks-part article", has_text="Muestra Pérez")
    expect(look).to_contain_text("los de copy.py comparten el 100% del código más corto y juegan igual")
    expect(look).to_contain_text(' = "lo que decidiste"')
    expect(look.get_by_role("link", name="Resolver")).to_have_attribute("href", "settle?name=000004.py")


def luminance(colour):
    channels = (int(colour[at : at + 2], 16) / 255 for at in (1, 3, 5))
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def test_text_has_the_contrast_that_wcag_asks_for_in_light_and_dark(page):
    backgrounds = ("page", "card", "wash", "blue-wash", "amber-wash", "highlight")
    pairs = [*product(("ink", "dim", "blue", "red", "green", "amber"), backgrounds)]
    pairs += [("on-blue", "blue"), ("ink", "good"), ("ink", "bad")]
    read = "names => names.map(name => getComputedStyle(document.body).getPropertyValue(`--${name}`))"
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        names = sorted({name for pair in pairs for name in pair})
        light = dict(zip(names, (luminance(c) + 0.05 for c in page.evaluate(read, names)), strict=True))
        assert (light["page"] < light["ink"]) == (scheme == "dark")
        assert [(a, b) for a, b in pairs if max(light[a] / light[b], light[b] / light[a]) < 4.5] == []
