"""`grader mark` itself, with the keyboard of a real browser."""

import csv
import os
import shutil
import signal
from contextlib import contextmanager
from urllib.parse import urljoin, urlsplit

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from grader.marking.snapshot import address_of
from tests.marking_support import running, submission
from tests.support import run_grader, write_files

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="chromium is not installed"),
]
HOSTILE = (
    '<script>alert(1)</script><img src="http://127.0.0.1:9/x" onerror="alert(1)"> [a](javascript:alert(1)) '
    "![b](http://127.0.0.1:9/y.png) $\\href{javascript:alert(1)}{x}$ </details></article>"
)
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


def sign_in(browser, address, name="Ana"):
    page = browser.new_context().new_page()
    page.goto(address)
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    page.wait_for_selector("#questions-left")
    return page


def first_answer(page, address):
    page.goto(f"{address}mark?question=one&student={address_of('sample_000001')}")


def totals(folder):
    with (folder / "results/grades.csv").open(encoding="utf-8", newline="") as file:
        return [row["total"] for row in csv.DictReader(file)]


def test_a_class_is_marked_by_keys_alone_and_the_totals_follow(folder, browser):
    write_files(folder, submission("000001", HOSTILE))
    with running(folder) as (process, address):
        listening = [
            c.laddr.ip for c in psutil.Process(process.pid).net_connections() if c.status == "LISTEN"
        ]
        assert listening == ["127.0.0.1"]
        assert "running in this course already" in run_grader(folder, "mark", "--no-browser").stderr
        page, trouble = sign_in(browser, address), []
        for event in ("dialog", "pageerror", "console"):
            page.on(event, lambda what: trouble.append(what))
        page.on("request", lambda request: request.url.startswith(address) or trouble.append(request.url))

        first_answer(page, address)
        expect(page.locator("#answer")).to_contain_text("alert(1)")
        page.keyboard.type("a2-cAll of a, 1 and 0\n\n")  # as fast as it goes; a comment's letters are no keys
        expect(page.locator("#progress")).to_contain_text("1 of 5")
        for _ in range(2):
            expect(page.locator(".score")).to_contain_text("not marked")
            page.keyboard.type("0\n" if "No answer" in page.inner_text("#answer") else "1q\n")
            expect(page.locator("#asking dialog")).to_be_visible()
            page.keyboard.press("Enter")
        expect(page.locator("#questions-left")).to_contain_text("5 of 5")

        page.goto(address + "grades")
        page.get_by_label("Days late: Sample B").fill("1")
        page.keyboard.type("\n2\n")
        expect(page.locator(f"#total-{address_of('sample_000003')}")).to_contain_text("4.00")
        assert page.request.get(address + "grades.csv").ok  # which waits for results/ to follow
        assert totals(folder) == ["5.50", "5.00", "4.00", "0.00", "0.00"]
        assert "All of a, 1 and 0" in (folder / "results/feedback/000003.txt").read_text("utf-8")
        assert not trouble
    assert len(list(folder.glob("results/history/*"))) == 1  # of the changed answer, and none for a mark


def test_what_was_shown_as_saved_survives_a_reload_a_dropped_connection_and_a_kill(folder, browser):
    with running(folder) as (process, address):
        page = sign_in(browser, address)
        first_answer(page, address)
        page.keyboard.press("1")
        expect(page.locator("#saving")).to_have_text("✓ Saved")
        page.reload()
        expect(page.locator(".score b")).to_have_text("6")

        page.context.set_offline(True)
        page.keyboard.press("3")
        expect(page.locator("#saving")).to_have_text("Not saved")
        page.keyboard.type("\n0")  # these must not land later, on an answer that nobody has seen
        page.context.set_offline(False)
        expect(page.locator("#saving")).to_have_text("✓ Saved")
        helpers = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    assert not psutil.wait_procs(helpers, timeout=20)[1]

    with running(folder, "--port", urlsplit(address).port) as (process, again):
        assert totals(folder) == [""] * 5  # Ana had not moved on
        assert page.goto(address).status == 403
        first_answer(page, again)
        expect(page.locator(".score b")).to_have_text("5")
        page.keyboard.press("u")
        expect(page.locator(".score b")).to_have_text("6")
        page.keyboard.press("Enter")
        expect(page.locator("#progress")).to_contain_text("1 of 5")
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), totals(folder)[0]) == (0, "6.00")


def test_a_clash_between_two_browsers_is_put_to_the_second(folder, browser):
    with running(folder) as (_, address):
        ana, beto = sign_in(browser, address), sign_in(browser, address, "Beto")
        for page in (ana, beto):
            first_answer(page, address)
        ana.keyboard.press("1")
        expect(ana.locator("#saving")).to_have_text("✓ Saved")
        beto.keyboard.press("2")
        expect(beto.locator("#asking dialog")).to_contain_text("Ana has just changed this mark")
        beto.keyboard.press("Escape")
        expect(beto.locator("#asking dialog")).to_have_count(0)
        expect(beto.locator(".score b")).to_have_text("6")


def test_a_mistake_in_a_file_is_shown_and_marking_goes_on(folder, browser):
    with running(folder) as (_, address):
        page = sign_in(browser, address)
        write_files(folder, {"overrides.toml": "not TOML"})
        expect(page.locator("#failure")).to_contain_text("overrides.toml is not valid TOML")
        first_answer(page, address)
        page.keyboard.type("a\n")
        expect(page.locator("#progress")).to_contain_text("1 of 5")
        write_files(folder, {"overrides.toml": ""})
        assert ",10.00,ok," in page.request.get(address + "grades.csv").text()


def test_marks_on_the_sample_class_stay_apart(course, browser):
    write_files(course, {"assignment.toml": "[scoring]\nmin_games = 1\nmax_games = 1\n"})
    with running(course) as (_, address):
        page = sign_in(browser, address)
        page.keyboard.press("Enter")
        page.wait_for_url("**/mark?*")
        page.keyboard.press("a")
        expect(page.locator("#saving")).to_have_text("✓ Saved")
    assert sorted(path.name for path in course.iterdir()) == [
        ".gitignore",
        ".grader",
        "assignment.toml",
        "results",
    ]


@pytest.fixture
def page(folder, browser):
    """Ana's browser, at the first answer."""
    with running(folder) as (_, address):
        page = sign_in(browser, address)
        first_answer(page, address)
        yield page


def go(page, address):
    page.goto(urljoin(page.url, address))


def wait_until(page, is_so):
    for _ in range(300):
        if is_so():
            return
        page.wait_for_timeout(100)


@contextmanager
def slow_reply(page):
    """Holds back the first request of the block until its end."""
    # In the page, since `page.route` can miss a request that follows it at once.
    page.evaluate("""() => {
        const send = fetch;
        window.fetch = async (address, options) => {
            if (address.pathname.endsWith("/mark")) {
                window.fetch = send;
                await new Promise((resolve) => (window.release = resolve));
            }
            return send(address, options);
        };
    }""")
    yield
    wait_until(page, lambda: page.evaluate("'release' in window"))
    page.evaluate("release()")


def is_warned_on_leaving(page):
    return page.evaluate("!dispatchEvent(new Event('beforeunload', {cancelable: true}))")


def test_keys_that_were_pressed_before_a_question_showed_do_not_answer_it(page):
    go(page, f"mark?question=one&student={address_of('sample_000002')}")
    with slow_reply(page):
        page.keyboard.type("1\na\n")
    expect(page.locator("#asking dialog")).to_be_visible()
    page.wait_for_timeout(1000)
    expect(page.locator("#progress")).to_contain_text("1 of 5")


def test_enter_goes_on_after_a_button_was_clicked(page):
    page.get_by_text("Model answer", exact=True).click()
    page.keyboard.type("1\n")
    expect(page.locator("#answer")).not_to_contain_text("A pull also teaches")


def test_what_is_typed_for_an_answer_is_not_lost_and_goes_to_no_other(page):
    with slow_reply(page):
        page.keyboard.press("1")
        page.get_by_label("Adjust").click()
        page.keyboard.type("-")
    expect(page.locator("#saving")).to_have_text("✓ Saved")
    page.keyboard.press("2")
    page.keyboard.press("Tab")
    expect(page.locator(".score b")).to_have_text("4")

    page.keyboard.type("cSay why")
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".score")).to_contain_text("not marked")

    page.keyboard.type("cFor the second")
    page.go_back()
    expect(page.locator("#comments [aria-checked=true]")).to_contain_text(["Say why"])
    expect(page.get_by_label("A comment")).to_have_value("")
    page.go_forward()
    expect(page.locator("#comments [aria-checked=true]")).to_contain_text(["For the second"])


def test_a_refused_form_keeps_what_was_typed_and_a_box_is_not_left_unsaved(page):
    go(page, "rubric?question=one")
    page.get_by_label("Points", exact=True).first.fill("7")
    page.get_by_label("The item's text").last.fill("Has a figure")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("number")
    page.get_by_label("Points", exact=True).last.fill("1")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("details.history li b")).to_have_text(["+7", "+4", "-1", "+1", "10"])

    go(page, "grades")
    page.get_by_label("Days late: Sample B").fill("1")
    assert is_warned_on_leaving(page)
    page.keyboard.press("Enter")
    expect(page.locator(".cell.saved")).to_have_count(1)
    assert not is_warned_on_leaving(page)


def test_keys_stop_when_another_marker_has_changed_the_rubric(page, browser):
    beto = sign_in(browser, urljoin(page.url, "."), "Beto")
    go(beto, "rubric?question=one")
    beto.get_by_label("Remove").first.check()
    beto.get_by_role("button", name="Save").click()
    expect(beto.locator("details.history")).to_be_visible()
    page.keyboard.type("2\n")
    expect(page.get_by_role("heading", name="The rubric has changed")).to_be_visible()
    page.keyboard.type("2\n")
    page.keyboard.press("Escape")
    page.keyboard.press("1")
    expect(page.locator(".score b")).to_have_text("4")
    expect(page.locator("#answer")).to_contain_text("A pull also teaches")


def test_caps_lock_changes_no_key(page):
    page.keyboard.type("CA FINE ANSWER\n")
    expect(page.locator("#comments [aria-checked=true]")).to_contain_text("A FINE ANSWER")
    expect(page.locator(".score")).to_contain_text("not marked")


def test_tab_goes_on_from_the_answer_after_back(page):
    for leave in (lambda: page.keyboard.press("ArrowRight"), page.get_by_text("Change the rubric").click):
        leave()
        expect(page.get_by_text("A pull also teaches")).to_have_count(0)
        page.go_back()
        expect(page.locator("#answer")).to_contain_text("A pull also teaches")
        expect(page.locator("#answer")).to_be_focused()
        page.keyboard.press("Tab")
        expect(page.locator("#who a")).to_be_focused()


def test_a_wide_formula_is_whole_and_a_phone_has_the_whole_question_and_large_buttons(folder, browser):
    wide = "$$" + " + ".join(f"x_{{{number}}}" for number in range(13)) + "$$"
    question = (folder / "questions/one.md").read_text("utf-8").replace("Why explore?", "Why explore? " * 60)
    write_files(folder, submission("000001", wide) | {"questions/one.md": question})
    with running(folder) as (_, address):
        page = sign_in(browser, address)
        first_answer(page, address)
        formula, fits = page.locator("#answer math"), "each => each.scrollWidth <= each.clientWidth"
        assert formula.evaluate(fits)
        formula.evaluate("each => (each.style.fontSize = '')")
        assert not formula.evaluate(fits)  # at its own size
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.locator("#asked").evaluate("each => each.scrollHeight <= each.clientHeight")
        sizes = [button.bounding_box() for button in page.locator(".panel button:visible").all()]
        assert min(min(size["width"], size["height"]) for size in sizes) >= 44
        for screen in (page.url, "answers?question=one", "rubric?question=one", "grades"):
            go(page, screen)
            assert page.evaluate("document.documentElement.scrollWidth") == 360


def box(page, label):
    return page.get_by_label(label, exact=True)


def test_grades_keeps_the_row_and_the_headings_in_view_and_finds_a_student(folder, browser):
    roster = (folder / "roster.csv").read_text("utf-8")
    for number in range(100, 170):
        write_files(folder, submission(f"{number:06}", ""))
        roster += f"{number:06},Sample Ñ{number}\n"
    write_files(folder, {"roster.csv": roster})
    is_uncovered = """each => {
        const { x, y, width, height } = each.getBoundingClientRect();
        return [2, height - 2].every((down) => document.elementFromPoint(x + width / 2, y + down) === each);
    }"""
    with running(folder) as (_, address):
        page = sign_in(browser, address)
        assert "Sample Ñ169" not in page.goto(address + "grades").text()
        box(page, "Exam: Sample A").focus()
        for _ in range(74):
            page.keyboard.press("Enter")
            assert page.locator(".cell:focus").evaluate(is_uncovered)
            assert page.locator("th", has_text="Exam").first.evaluate(is_uncovered)
        expect(box(page, "Exam: Sample Ñ169")).to_be_focused()

        page.keyboard.type("\n/n123 SAMPLE\n")
        expect(box(page, "Exam: Sample Ñ123")).to_be_focused()
        page.keyboard.type("7\n00016\n")  # back in the box that finds, and Enter picks none of several
        expect(page.locator("#handed-in .whose")).to_contain_text([f"Ñ{n}" for n in range(160, 170)])
        expect(page.locator("#find")).to_be_focused()
        page.locator("#find").fill("000123")
        expect(box(page, "Exam: Sample Ñ123")).to_have_value("7")
        assert not is_warned_on_leaving(page)


def test_grades_follows_another_marker_and_replaces_nothing_unasked(page, browser):
    page.keyboard.type("a\n")
    expect(page.locator("#progress")).to_contain_text("1 of 5")
    beto, first = sign_in(browser, urljoin(page.url, "."), "Beto"), address_of("sample_000001")
    for each in (page, beto):
        go(each, "grades")
    box(page, "Days late: Sample B").fill("3")
    box(beto, "Days late: Sample A").focus()
    beto.keyboard.type("2\n1\n")
    box(beto, "Homework: Sample F").select_option("excused")
    expect(box(page, "Days late: Sample A")).to_have_value("2")
    expect(page.locator(f"#homework-{first}")).to_have_text("8.00")
    expect(box(page, "Homework: Sample F")).to_have_value("excused")
    expect(box(page, "Days late: Sample B")).to_have_value("3")

    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Beto has just entered 1")
    box(page, "Days late: Sample A").select_text()
    page.keyboard.type("1\n\n\n")
    expect(box(beto, "Days late: Sample A")).to_have_value("1")
    expect(box(beto, "Days late: Sample B")).to_have_value("1")
    page.get_by_role("button", name="Use mine").click()
    expect(box(beto, "Days late: Sample B")).to_have_value("3")


def test_enter_does_not_confirm_a_value_that_was_for_other_work(folder, page):
    go(page, "grades")
    box(page, "Adjustment: Sample A").focus()
    page.keyboard.type("-1\n")
    expect(page.locator(".cell.saved")).to_have_count(1)
    write_files(folder, submission("000001", "Another answer."))
    assert page.request.get(urljoin(page.url, "grades.csv")).ok  # which takes it in
    status = page.locator(f"#status-{address_of('sample_000001')}")
    expect(status).to_contain_text("changed")
    page.locator(".cell.doubted").focus()
    page.keyboard.type("\n-2\n")
    expect(page.locator(".cell.saved")).to_have_count(1)
    page.reload()
    page.get_by_role("button", name="Still applies").click()
    expect(status).not_to_contain_text("changed")


def test_deleted_results_are_made_again(folder, page):
    page.keyboard.type("a\n")
    expect(page.locator("#progress")).to_contain_text("1 of 5")
    go(page, "grades")
    expect(page.locator(f"#total-{address_of('sample_000001')}")).to_contain_text("10.00")
    shutil.rmtree(folder / "results")
    shutil.rmtree(folder / ".grader/cache")
    wait_until(page, (folder / "results/grades.csv").exists)
    assert ",10.00,ok," in page.request.get(urljoin(page.url, "grades.csv")).text()


def test_settle_is_worked_by_keys_and_what_was_typed_outlasts_another_choice_and_an_undo(folder, browser):
    for name in ("first", "second"):
        write_files(folder, submission(None, f"By {name}.", name))
    with running(folder) as (_, address):
        page = sign_in(browser, address)
        go(page, "settle")
        heading, said = page.locator("#look h2"), page.locator(".confirmation")
        page.keyboard.type("2sample_0")  # into another choice's box
        page.keyboard.press("Escape")
        page.keyboard.type("112345\n")
        expect(page.get_by_role("alert")).to_contain_text("not an ID of 6 digits")
        page.keyboard.type("6\n")
        expect(heading).to_contain_text("second")
        expect(said).to_contain_text("Saved: first · no ID · Set the ID · 123456")
        page.wait_for_load_state()

        page.keyboard.press("u")
        expect(said).to_contain_text("Undone:")
        expect(heading).to_contain_text("first")
        expect(page.locator("#look .ask-id")).to_have_value("123456")
        expect(page.locator("#look .ask-submission")).to_have_value("sample_0")


@contextmanager
def slow_pages(page, pattern):
    """Holds back the requests for these addresses until the end of the block."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    yield held
    page.unroute(pattern)  # which lets them go on


def exams(page):
    """Those that were saved, by student."""
    expect(page.locator(".cell.saving")).to_have_count(0)
    other = page.context.new_page()
    other.goto(urljoin(page.url, "grades"))
    boxes = other.locator("[data-name=exam]").all()
    return {each.get_attribute("data-member"): each.input_value() for each in boxes if each.input_value()}


def test_a_pile_of_exams_goes_to_those_who_were_found_however_fast_it_is_typed(folder, browser):
    settings = (folder / "assignment.toml").read_text("utf-8") + "[course]\nteam_size = 2\n"
    shutil.rmtree(folder / "submissions/sample_000005")
    team = {"submissions/sample_000004/student.toml": 'id = ["000004", "000005"]'}
    write_files(folder, team | {"assignment.toml": settings})
    with running(folder) as (_, address):
        page = sign_in(browser, address)
        go(page, "grades")
        page.keyboard.type("/000001\n")  # no column has been chosen, and days late would be a guess
        expect(page.get_by_role("link", name="Sample A")).to_be_focused()
        box(page, "Exam: Sample A").click()
        page.locator("#find").select_text()
        with slow_pages(page, "**/grades?find=*"):
            page.keyboard.type("000005\n5\n000004\n4\n000002\n2.6")
            page.keyboard.press("Backspace")
            page.keyboard.type("5\n000006\n6\n000003\n33\n")
        expect(page.get_by_role("alert")).to_contain_text("33")  # so its row stays, whatever is found
        page.keyboard.type("000001\n1\nNobody\n9\n")
        expect(page.locator("#find")).to_have_value("Nobody9")
        assert exams(page) == {"000001": "1", "000002": "2.5", "000004": "4", "000005": "5", "000006": "6"}

        box(page, "Days late: Sample C").click()
        page.locator("#find").select_text()
        page.keyboard.type("000006\n0\n")  # who has no box for days late
        expect(page.locator("#find")).to_have_value("0000060")


def test_no_key_on_settle_takes_a_choice_that_was_not_seen(folder, browser):
    for name in ("first", "second", "third"):
        write_files(folder, submission(None, f"By {name}.", name))
    with running(folder) as (_, address):
        page, posts = sign_in(browser, address), []
        page.context.clock.set_fixed_time(0)
        page.on("request", lambda request: request.url.endswith("decide") and posts.append(request))
        go(page, "settle")
        page.keyboard.press("3")  # it was folded
        expect(page.get_by_role("button", name="Set it aside")).to_be_visible()
        assert not posts
        with page.expect_navigation():
            page.keyboard.press("3")
        page.keyboard.type("33")  # with no pause, so these were meant for the first
        expect(page.get_by_role("button", name="Set it aside")).to_be_hidden()

        page.context.clock.set_fixed_time(5)
        page.keyboard.press("3")
        # The next page is slow to come, and this one's undo is still that of the first decision.
        page.evaluate("""addEventListener("beforeunload", () => setTimeout(() => {
            document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "u", bubbles: true }));
        }, 1200))""")
        with page.expect_navigation(), slow_pages(page, "**/settle?look=*") as held:
            page.keyboard.press("3")
            wait_until(page, lambda: held)
            page.wait_for_timeout(2000)
        expect(page.locator("#look h2")).to_contain_text("third")
        assert len(posts) == 2
