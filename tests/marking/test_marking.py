"""Marking answers, through the pages' own forms."""

import mimetypes
import re
import shutil

import pytest

from grader.cli import mark
from grader.core.errors import UsageError
from grader.core.records.entries import Topic
from grader.engine.pipeline.grading import grade_class
from grader.marking.claims import LAPSE, Claims
from grader.marking.server import Server
from grader.marking.snapshot import address_of
from tests.marking_support import SETTINGS, Class, questions, submission
from tests.support import HAS_SANDBOX, write_files

FIRST, SECOND = "sample_000001", "sample_000002"


def sheet(*rows):
    return {"marks.csv": "student_id,one\n" + "".join(f"{row}\n" for row in rows)}


def test_ticks_and_comments_reach_the_total_and_the_feedback(group, ana):
    ana.open_answer(FIRST).give("all", "tick:proof", "tick:sloppy", "more").press(
        "save", comment="<b>Prove</b> it"
    )
    assert group.totals() == {"000001": "5.50", "000002": "", "000003": "", "000004": "", "000005": ""}
    lines = [line.strip() for line in group.feedback("000001").splitlines()]
    missed, earned = lines.index("Missed (4): Has the proof"), lines.index("Earned (6): Has the idea")
    assert lines[missed + 1 : missed + 3] == ["Taken off (-1): Has the sloppy", "<b>Prove</b> it"]
    assert lines[earned + 1 : earned + 3] == ["Taken off (-1): Has the sloppy", "Adjustment: +0.50."]
    assert "<b>Prove" not in ana.html
    assert "secret model" not in group.feedback("000001")


def test_a_comment_can_be_used_again_and_is_no_mark(group, ana):
    ana.open_answer(FIRST).press("save", comment="Say why")
    ana.open_answer(SECOND).press("comment:Say why")
    assert "Say why" in group.feedback("000002")
    assert set(group.totals().values()) == {""}


def test_the_name_is_hidden_until_it_is_asked_for(ana):
    ana.open_answer(FIRST)
    assert "A pull also teaches" in ana.text
    assert "The secret model answer." in ana.text
    assert not any(clue in ana.html + ana.address for clue in ("000001", "Sample A"))
    assert "000001 Sample A" in ana.open(ana.address + "&name=").text


@pytest.mark.slow
def test_identical_answers_follow_only_once_the_marker_confirms(group, ana):
    ana.open_answer(SECOND).press("tick:idea", "next")
    assert "identical to this one, and not marked: 1" in ana.text
    assert group.totals()["000003"] == ""
    ana.press("group")
    assert [group.totals()[student_id] for student_id in ("000002", "000003", "000004")] == [
        "6.00",
        "6.00",
        "",
    ]
    ana.press("undo")
    assert [group.totals()[student_id] for student_id in ("000002", "000003")] == ["6.00", ""]


def test_a_blank_that_could_not_be_read_is_not_marked_with_the_blanks(group, ana):
    group.grade({"submissions/000006.zip": "damaged"})
    ana.open_answer("sample_000004").press("none", "next", "group")
    assert [group.grade()[f"00000{n}"]["answers"] for n in (4, 5, 6)] == ["0.00", "0.00", ""]


@pytest.mark.slow
def test_what_students_say_of_their_agents_is_shown_and_changes_no_group_or_mark(group, ana):
    about = "submissions/sample_000004/answers/my_agents.md"
    group.grade({about: "They guess."})
    screen = ana.open_answer("sample_000004")
    assert "About their agents (not marked)" in screen.text
    assert "They guess." in screen.text
    screen.press("none", "next", "group")
    totals = group.totals({about: "They guess well."})
    assert [totals["000004"], totals["000005"]] == ["0.00", "0.00"]


@pytest.mark.slow
def test_an_answer_in_a_folder_cites_the_figures_of_grading(group, ana):
    agent = "def full_information_agent(env_info):\n    return int(env_info['p1'] < 0.5)"
    answer = r"I got \result{full/score}; the best is \result{full/reference/score}, not \result{nothing}."
    score = group.grade(submission("000006", answer, code=agent))["000006"]["full"]
    shown = ana.open_answer("sample_000006").text
    assert re.search(rf"I got {score} ± [0-9.]+; the best is 10.00, not\s*.result{{nothing}}", shown)
    assert "figures come from grading" in shown


def test_a_mark_to_come_back_to_does_not_count_and_is_passed_over(group, ana):
    ana.open_answer(FIRST).give("all", "later")
    assert group.totals()["000001"] == ""
    assert "To come back to: 1" in ana.open("/").text
    assert "A pull" not in ana.open("/mark?question=one").text
    ana.open_answer(FIRST).press("later")
    assert group.totals()["000001"] == "10.00"


def test_markers_are_never_given_the_same_answer_or_an_identical_one(group, ana):
    markers = [ana, *map(group.marker, ("Beto", "Caro", "Dani"))]
    texts = [marker.open("/mark?question=one").text for marker in markers]
    assert [sum(answer in text for text in texts) for answer in ("A pull", "Because.", "No answer.")] == [
        1,
        1,
        1,
    ]
    assert "No other answer to “First” is free" in texts[3]


def test_a_claim_lapses_unless_it_is_renewed():
    time = [0]
    claims, wanted = Claims(lambda: time[0]), [("one", "a")]
    claims.take_first("Ana", wanted)
    time[0] += LAPSE - 1
    claims.take_first("Ana", wanted)
    time[0] += LAPSE - 1
    assert claims.take_first("Beto", wanted) is None
    time[0] += 2
    assert claims.take_first("Beto", wanted) == wanted[0]


def test_a_clash_is_shown_and_not_overwritten(group, ana):
    ana.open_answer(FIRST)
    beto = group.marker("Beto").open_answer(FIRST)
    assert "Ana has this answer open" in beto.text
    ana.give("tick:idea")
    beto.give("tick:proof")
    assert (beto.status, group.totals()["000001"]) == (409, "6.00")
    assert "Ana has just changed this mark Ana: 6 (1) Yours, which is not saved: 4 (2)" in beto.text
    beto.give("overrule")
    assert group.totals()["000001"] == "4.00"
    assert "Ana: 6 (1)" in beto.text  # in its history


@pytest.mark.slow
def test_marks_follow_the_rubric_and_wait_for_a_look_at_a_new_item(group, ana):
    ana.open_answer(FIRST).give("tick:idea", "tick:sloppy").open_answer(SECOND).give("tick:proof")
    before = {path: path.read_bytes() for path in group.folder.glob("questions/*")}
    ana.open("/rubric?question=one").press("save", points=["5,5", "4", "-1", "", ""], remove="sloppy")
    assert [group.totals()[student_id] for student_id in ("000001", "000002")] == ["5.50", "4.00"]
    assert "add up to 9.5" in ana.text
    assert "add up to 11, but 10 points" in ana.press("save", points=["7", "4", "", ""]).text
    assert "add up to 11, but 10 points" in ana.open_answer(FIRST).text
    ana.open("/rubric?question=one")

    ana.press("save", points=["5.5", "4", "0.5", ""], text=["Idea", "Proof", "An example", ""])
    assert set(group.totals().values()) == {""}
    ana.open_answer(SECOND).press("save", comment="Only a comment")
    assert group.totals()["000002"] == ""
    ana.give("tick:added_1").open("/rubric?question=one").press("stand")
    assert [group.totals()[student_id] for student_id in ("000001", "000002")] == ["5.50", "4.50"]
    assert "Missed (0.5): An example" in group.feedback("000001")
    assert before == {path: path.read_bytes() for path in before}


def test_a_rubric_changed_in_both_places_needs_a_choice(group, ana):
    ana.open_answer(FIRST).give("tick:idea")
    assert group.totals(questions(idea=7, proof=3))["000001"] == "7.00"
    ana.open("/rubric?question=one").press("save", points=["8", "2", "", ""])
    assert group.totals(questions(idea=9, proof=1))["000001"] == ""
    assert "choose one" in group.regrader.results.problems[0]
    ana.open("/rubric?question=one").press("own")
    assert (group.totals()["000001"], group.regrader.results.problems) == ("9.00", ())


@pytest.mark.slow
def test_a_mark_waits_when_its_answer_changes_but_not_when_the_code_does(group, ana):
    ana.open_answer(FIRST).give("all")
    assert group.totals({f"submissions/{FIRST}/agents.py": "x = 1"})["000001"] == "10.00"
    row = group.grade(submission("000001", "Something else."))["000001"]
    assert (row["total"], row["status"]) == ("", "changed since marked")

    ana.give("tick:proof")  # on the page that still shows the old answer
    assert (ana.status, group.totals()["000001"]) == (409, "")
    assert "Something else." in ana.text
    ana.press("keep")
    assert group.totals()["000001"] == "10.00"


def test_marks_pass_to_a_new_file_with_the_same_answer_and_id(group, ana):
    ana.open_answer(FIRST).give("all").open_answer(SECOND).give("tick:idea")
    (group.folder / "submissions" / FIRST).rename(group.folder / "submissions/again")
    shutil.rmtree(group.folder / "submissions" / SECOND)
    rows = group.grade(submission("000002", "A new answer.", "later"))
    assert (rows["000001"]["total"], rows["000002"]["status"]) == ("10.00", "changed since marked")


@pytest.mark.slow
def test_of_the_sheet_and_the_pages_the_later_counts_and_the_run_says_so(group, ana):
    ana.open_answer(FIRST).give("tick:idea", "save", comment="See me")
    row = group.grade(sheet("000001,9", "000002,7"))["000001"]
    assert (row["total"], row["status"]) == ("9.00", "ok")
    assert "one is 9, from marks.csv. That came after 6, from Ana." in row["notes"]
    assert "See me" in group.feedback("000001")
    assert re.search(r"marks\.csv: 9 .* Ana: 6", ana.open_answer(FIRST).text)  # its history

    assert "The marks sheet gives it 7" in ana.open_answer(SECOND).text
    ana.give("tick:proof")
    assert "one is 4, from Ana. That came after 7" in group.grade()["000002"]["notes"]
    assert group.totals(sheet("000002,7", "000001,9", "000003,1"))["000002"] == "4.00"
    ana.press("undo", "undo")  # moving on, and the tick
    assert group.totals()["000002"] == "7.00"
    assert group.totals(sheet("000002,7"))["000001"] == "6.00"  # an emptied cell takes back only its own


def test_the_totals_on_the_pages_need_no_run(group, ana, monkeypatch):
    monkeypatch.setattr(group.regrader, "catch_up", None)
    ana.open_answer(FIRST).give("tick:idea").open("/grades").enter(FIRST, "days_late", "2")
    assert "6.00 4.00 ▼ 4.00 ok" in ana.open(f"/grades?only={address_of(FIRST)}").text
    assert "000002" not in ana.text
    assert "4.00" in ana.open(f"/student?student={address_of(FIRST)}").text


@pytest.mark.slow
def test_a_number_for_an_earlier_answer_is_kept_with_one_key(group, ana):
    group.grade(sheet("000001,7"))
    assert group.totals(submission("000001", "Something else."))["000001"] == ""
    ana.open_answer(FIRST).press("keep")
    assert group.totals()["000001"] == "7.00"
    assert group.totals(sheet())["000001"] == ""


def test_marks_follow_the_answers_when_two_files_swap_names(group, ana):
    (group.folder / "roster.csv").unlink()  # or the names would be taken for IDs
    ana.open_answer(FIRST).give("all").open_answer(SECOND).give("tick:proof")
    first, second, spare = (group.folder / "submissions" / name for name in (FIRST, SECOND, "spare"))
    for old, new in ((first, spare), (second, first), (spare, second)):
        old.rename(new)
    rows = group.grade()
    assert [(rows[i]["submission"], rows[i]["total"]) for i in ("000001", "000002")] == [
        (SECOND, "10.00"),
        (FIRST, "4.00"),
    ]
    assert "A pull also teaches" in ana.open_answer(SECOND).text
    assert "10 / 10" in ana.text


@pytest.mark.parametrize("typed", ["nan", "1e3", "11", "two"])
def test_an_adjustment_that_is_no_number_in_range_is_refused(group, ana, typed):
    ana.open_answer(FIRST).press("save", adjustment=typed)
    assert (ana.status, group.regrader.live.database.latest(topics=[Topic.MARK])) == (400, {})
    assert "is not a number from -10 to 10" in ana.text


def test_marks_by_number_stop_the_run_where_the_questions_are_the_courses_own(group):
    shutil.rmtree(group.folder / "results")
    with pytest.raises(UsageError, match="question 1 was fixed_constant but is now one"):
        group.grade({"marks.csv": "student_id,q1,q2\n000001,9,2\n"})


@pytest.mark.parametrize("language", ["en", "es"])
def test_every_screen_is_drawn(group, ana, language):
    ana.open_answer(FIRST).give("all")
    group.grade(
        {"assignment.toml": f'language = "{language}"\n' + (group.folder / "assignment.toml").read_text()}
    )
    screens = [
        "",
        "name",
        "answers?question=one&item=idea",
        "rubric?question=two",
        "mark?question=two",
        "settle",
    ]
    for screen in [*screens, "grades", "class", ana.address.replace("/mark", "student")]:
        assert (ana.open(f"/{screen}").status, f'lang="{language}"' in ana.html) == (200, True), screen
    assert ana.open("/mark?question=none").status == 404


def add_item(marker, text):
    forms = marker.open("/rubric?question=one").page.forms
    fields = next(form["fields"] for form in forms if "save" in form["buttons"])
    marker.press(
        "save",
        points=[*fields.getlist("points")[:-1], "2"],
        text=[*fields.getlist("text")[:-1], text],
    )


def test_a_new_item_is_not_earned_by_the_tick_of_a_removed_one(group, ana):
    add_item(ana, "Has a figure")
    ana.open_answer(FIRST).give("tick:added_1")
    ana.open("/rubric?question=one").press("save", remove="added_1")
    ana.open_answer(FIRST).give("tick:idea")
    add_item(ana, "Has a table")
    ana.press("stand")
    assert group.totals()["000001"] == "6.00"


def test_an_undo_that_is_sent_again_undoes_no_more(group, ana):
    page = ana.open_answer(FIRST).give("tick:idea").press("tick:proof").page
    ana.press("undo").page = page  # the reply was lost
    assert "is undone" in ana.press("undo").text
    assert group.totals()["000001"] == "6.00"


def test_undo_finds_the_submission_that_has_replaced_the_marked_one(group, ana):
    ana.open_answer(FIRST).give("tick:idea").press("tick:proof")
    (group.folder / "submissions" / FIRST).rename(group.folder / "submissions/again_000001")
    group.grade()
    assert "A pull also teaches" in ana.open_answer(SECOND).press("undo").text
    assert group.totals()["000001"] == "6.00"


@pytest.mark.slow
def test_a_question_can_be_removed_under_a_marker_and_comes_back_with_its_marks(group, ana):
    ana.open_answer(FIRST, "two").give("all").open_answer(FIRST).give("tick:idea")
    ana.open_answer(FIRST, "two").press("less")
    text = (group.folder / "questions/two.md").read_text("utf-8")
    (group.folder / "questions/two.md").unlink()
    assert group.totals()["000001"] == "6.00"
    assert ana.give("all").status == 404
    assert "no longer in the class" in ana.open_answer(FIRST).press("undo").text
    group.grade({"questions/two.md": text})
    assert "10 / 10" in ana.open_answer(FIRST, "two").text


def test_an_answer_that_follows_its_group_keeps_its_own_comment(group, ana):
    ana.open_answer("sample_000003").press("save", comment="See me")
    ana.open_answer(SECOND).press("tick:idea", "next", "group")
    assert "See me" in group.feedback("000003")
    assert group.totals()["000003"] == "6.00"


def test_ticks_are_no_mark_until_their_marker_moves_on_or_gives_0(group, ana):
    ana.open_answer(FIRST).press("tick:idea", "tick:idea", "next")
    ana.open_answer(SECOND).press("tick:idea")
    ana.open_answer("sample_000004").press("none")
    beto = group.marker("Beto").open_answer(SECOND)
    assert "Ana began this mark, and has not finished it" in beto.text
    beto.press("forward")
    assert list(group.totals().values()) == ["", "", "", "0.00", ""]
    assert "Has the idea" not in group.feedback("000002")
    ana.open_answer(SECOND).press("back")
    assert group.totals()["000002"] == "6.00"


def test_a_key_does_nothing_if_the_rubric_has_changed_under_it(group, ana):
    ana.open_answer(FIRST)
    group.marker("Beto").open("/rubric?question=one").press("save", remove="idea")
    assert ana.press("tick:proof").status == 409
    assert "the rubric has just been changed" in ana.text
    assert "– / 10" in ana.text


def test_an_answer_in_each_of_two_tabs_is_held_until_its_marker_leaves_it(group, ana):
    ana.open_answer(FIRST)
    group.marker("Ana").open_answer(SECOND)
    assert "No answer." in group.marker("Beto").open("/mark?question=one").text
    assert "No other answer" in group.marker("Caro").open("/mark?question=one").text
    ana.press("next")
    assert "A pull" in group.marker("Caro").open("/mark?question=one").text


def test_history_says_who_gave_what_then(group, ana):
    ana.open_answer(FIRST).give("tick:idea")
    beto = group.marker("Beto").open("/rubric?question=one").press("save", points=["5", "4", "-1", "", ""])
    add_item(beto, "Has a figure")
    beto.press("stand")
    assert "5 / 10" in beto.open_answer(FIRST).text
    assert re.findall(r"UTC (\w+: \d+ \S+(?: · saved again by \w+)?)", beto.text) == [
        "Ana: 6 (1) · saved again by Beto",
        "Ana: 6 (1)",
    ]
    assert "5 Ana" in beto.open("/answers?question=one").text


def test_undo_goes_past_a_step_that_another_has_overruled(group, ana):
    ana.open_answer("sample_000004").press("none").open_answer(FIRST).press("none")
    group.marker("Beto").open_answer(FIRST).give("all")
    assert "since Beto has changed it" in ana.press("undo").text
    assert list(group.totals().values()) == ["10.00", "", "", "", ""]


def test_the_second_of_two_rubric_editors_sees_both_and_chooses(group, ana):
    beto = group.marker("Beto").open("/rubric?question=one")
    ana.open_answer(FIRST).give("tick:idea")
    ana.open("/rubric?question=one").press("save", points=["7", "3", "-1", "", ""])
    beto.press("save", points=["8", "2", "-1", "", ""])
    assert "Ana has just changed this rubric to: +7 Has the idea" in beto.text
    assert "8 / 10" not in ana.open_answer(FIRST).text
    beto.press("save")
    assert "8 / 10" in ana.open_answer(FIRST).text


@pytest.mark.slow
def test_a_resubmitted_answer_shows_what_changed_since_it_was_marked(group, ana):
    ana.open_answer(FIRST).give("all")
    group.grade(submission("000001", "Nobody marked this version."))
    group.grade(submission("000001", "A pull also teaches, so <exploring> pays later."))
    assert "so<del> exploring</del><ins> &lt;exploring&gt;</ins> pays" in ana.open_answer(FIRST).html
    assert "What changed" not in ana.press("keep").text


def test_scripts_have_their_type_whatever_the_system_says(folder, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    assert mimetypes.guess_type("mark.js")[0] == "text/plain"
    with Class(folder).application.test_client().get("/static/mark.js") as reply:
        assert reply.mimetype == "text/javascript"


@pytest.mark.parametrize("content", ["older", None, b"These are not the marks. " * 20])
def test_no_mark_is_taken_while_the_database_is_not_the_one_that_was_read(group, ana, content):
    path = group.folder / "marking.sqlite"
    ana.open_answer(FIRST).give("tick:idea")
    older = path.read_bytes()
    ana.give("tick:proof")
    page, whole = ana.page, path.read_bytes()
    path.unlink()
    if content:
        path.write_bytes(older if content == "older" else content)
    assert ana.give("tick:sloppy").status == 400
    assert "marking.sqlite" in ana.html
    path.write_bytes(whole)
    ana.page = page
    assert "9 / 10" in ana.give("tick:sloppy").text


@pytest.mark.slow
def test_mistakes_in_the_instructors_files_are_in_spanish_on_spanish_pages(group, ana):
    files = sheet("000001,once", "000009,5") | {"assignment.toml": f'language = "es"\n{SETTINGS}'}
    notes = group.grade(files)["000001"]["notes"]
    assert 'marks.csv, row 2: one is "once", and should be' in notes
    assert group.regrader.results.problems[1] == "marks.csv, row 3: no submission has the ID 000009."
    for screen in ("/settle", "/class"):
        assert "marks.csv, fila 2: one dice «once», y debe ser" in ana.open(screen).text
        assert "marks.csv, fila 3: ninguna entrega tiene la clave 000009." in ana.text
        assert "marks.csv, row" not in ana.text

    write_files(group.folder, {"marks.csv": "nombre,one"})
    assert "no tiene una fila de encabezados con student_id (o clave única)" in ana.open("/class").text


@pytest.mark.slow
def test_a_sheet_that_is_saved_while_the_pages_start_is_taken_in(folder, monkeypatch):
    def grade_then_save(course, request):
        run = grade_class(course, request)
        write_files(folder, sheet("000001,7"))
        return run

    monkeypatch.chdir(folder)
    monkeypatch.setattr(mark, "grade_with_progress", grade_then_save)
    monkeypatch.setattr(mark.signal, "signal", lambda number, handler: None)
    monkeypatch.setattr(Server, "run", lambda server: None)
    mark.serve_and_show("127.0.0.1", 0, open_browser=False, no_sandbox=not HAS_SANDBOX)
    assert "Grade: 7.00" in (folder / "results/feedback/000001.txt").read_text("utf-8")
