"""Settling looks, lateness, exams and absences, through the pages' own forms."""

import csv
import shutil
import subprocess

import pytest

from grader.core.errors import UsageError
from grader.engine.intake.downloads import listing
from grader.engine.intake.downloads.repositories import snapshot
from grader.marking.snapshot import address_of
from tests.marking_support import Class, submission
from tests.messy_class import make_class
from tests.support import THRESHOLD, function, write_files

pytestmark = pytest.mark.slow

FIRST = "sample_000001"
MARKS = {"marks.csv": "student_id,one\n" + "".join(f"00000{n},8\n" for n in range(1, 6))}


def statuses(group, files=()):
    return {whose: row["status"] for whose, row in group.grade(files).items() if row["status"] != "ok"}


@pytest.fixture
def folder(folder):
    """Its submissions have agents that are missing, which is a 0 and needs no look."""
    return write_files(folder, MARKS)


def test_lateness_adjustments_and_exams_reach_the_totals(group, ana):
    ana.open("/grades")
    for owner, name, value in [
        (FIRST, "days_late", "2"),
        (FIRST, "adjustment", "+0,5"),
        (FIRST, "comment", "Late"),
    ]:
        assert ana.enter(owner, name, value).status_code == 200
    assert (group.totals()["000001"], "Late" in group.feedback("000001")) == ("6.50", True)
    for student_id, value in {"000001": "7", "000002": "absent", "000003": "exenta"}.items():
        ana.enter(student_id, "exam", value)
    assert list(group.totals().values()) == ["7.00", "0.00", "8.00", "", ""]
    ana.enter(FIRST, "days_late", "")
    assert group.grade()["000001"]["homework"] == "8.50"
    assert ana.enter(FIRST, "days_late", "-1").status_code == 400


def test_a_box_does_not_overwrite_another_markers_value_unseen(group, ana):
    beto = group.marker("Beto").open("/grades")
    ana.open("/grades").enter(FIRST, "days_late", "1")
    assert "Ana has just entered 1" in beto.enter(FIRST, "days_late", "3").json["error"]
    assert group.totals()["000001"] == "7.00"
    beto.enter(FIRST, "days_late", "3")
    assert group.totals()["000001"] == "5.00"


def test_a_box_and_a_cell_of_the_sheet_each_replace_the_other(group, ana):
    group.grade({"marks.csv": "student_id,one,days_late\n000001,8,3\n"})
    ana.open("/grades").enter(FIRST, "days_late", "")
    assert group.totals()["000001"] == "8.00"
    ana.enter(FIRST, "days_late", "1")
    assert group.totals({"marks.csv": "student_id,one,days_late\n000001,8,2\n"})["000001"] == "6.00"
    ana.open("/grades").enter(FIRST, "days_late", "1")
    assert group.totals()["000001"] == "7.00"


@pytest.mark.parametrize("has_other_work", [False, True])
def test_days_late_follow_the_student_when_their_files_name_passes_to_another(group, ana, has_other_work):
    (group.folder / "roster.csv").unlink()  # or the names would be taken for IDs
    ana.open("/grades").enter(FIRST, "days_late", "3")
    folder = group.folder / "submissions"
    (folder / FIRST).rename(folder / "again")
    (folder / "sample_000002").rename(folder / FIRST)
    rows = group.grade({"submissions/again/agents.py": "x = 1"} if has_other_work else {})
    expected = ("", "changed since marked") if has_other_work else ("5.00", "ok")
    assert [(rows[i]["total"], rows[i]["status"]) for i in ("000001", "000002")] == [expected, ("8.00", "ok")]


def test_days_late_for_a_wrong_id_are_a_question_for_the_right_one(group, ana):
    ana.open("/grades").enter(FIRST, "days_late", "3")
    ana.open(f"/student?student={address_of(FIRST)}").choose("Set the ID", text="000006")
    assert statuses(group) == {"000006": "changed since marked"}
    ana.open("/settle").choose("holds for this work")
    assert group.totals()["000006"] == "5.00"


def test_a_cell_that_cannot_be_read_is_left_out_until_it_changes(group, ana):
    assert statuses(group, {"marks.csv": "student_id,one,days_late\n000001,8,two\n"}) == {
        "000001": "bad marks"
    }
    ana.open("/settle").enter(FIRST, "days_late", "2")
    assert statuses(group) == {"000001": "bad marks"}
    ana.open("/settle").choose("days_late: two")
    assert (group.totals()["000001"], group.regrader.results.problems) == ("6.00", ())
    assert statuses(group, {"marks.csv": "student_id,one,days_late\n000001,8,ten\n"}) == {
        "000001": "bad marks"
    }
    assert statuses(group, {"marks.csv": "student_id,one,days_late\n000001,8,two,5\n"}) == {
        "000001": "bad marks"
    }

    group.grade({"marks.csv": "student_id,one,days_late\n000001,8,two\n"})
    ana.open(f"/student?student={address_of(FIRST)}").choose("is taken for empty")
    assert statuses(group) == {"000001": "bad marks"}


def test_days_late_are_asked_again_for_new_work_and_never_dropped_in_silence(group, ana):
    ana.open("/grades").enter(FIRST, "days_late", "1")
    assert statuses(group, {f"submissions/{FIRST}/agents.py": "x = 1"}) == {"000001": "changed since marked"}
    assert ana.enter(FIRST, "days_late", "1").status_code == 400  # from the page about the old work
    ana.open("/settle").enter(FIRST, "days_late", "1")
    assert group.totals()["000001"] == "7.00"

    away = shutil.move(group.folder / "submissions" / FIRST, group.folder / "away")
    assert ("000001" in group.grade(), group.regrader.results.problems) == (False, ())
    shutil.move(away, group.folder / "submissions/restored")
    assert group.totals()["000001"] == "7.00"


def test_an_absent_student_gets_0_only_when_someone_says_so_and_until_they_hand_in(group, ana):
    assert "000006" not in group.grade()
    ana.open("/grades").enter("000006", "absence", "absent")
    assert (group.grade()["000006"]["total"], statuses(group)) == ("0.00", {"000006": "not handed in"})
    ana.enter("000006", "absence", "excused")
    assert (group.grade()["000006"]["total"], statuses(group)) == ("", {"000006": "excused"})
    ana.enter("000006", "absence", "absent")
    assert group.totals(submission("000006", "At last."))["000006"] == ""


def test_an_id_is_given_checked_and_asked_again_for_another_file(group, ana):
    assert statuses(group, submission(None, "Mine.", "nameless")) == {"nameless": "no ID"}
    assert ana.open("/settle").choose("Set the ID", text="six").status == 400
    ana.open("/settle").choose("Set the ID", text="777777")
    assert statuses(group) == {"777777": "ID not on roster"}
    ana.choose("The ID is right")
    assert statuses(group) == {}

    changed = statuses(group, submission(None, "Someone else's.", "nameless", code="y = 2"))
    assert "changed since decided" in changed["nameless"]
    ana.settle("They hold for this work")
    assert statuses(group) == {"777777": "ID not on roster"}  # that was accepted of other work
    ana.settle("The ID is right")
    assert statuses(group) == {}


def test_a_decision_is_refused_if_the_work_or_another_marker_got_there_first(group, ana):
    group.grade(submission(None, "Mine.", "nameless"))
    ana.open("/settle")
    group.grade(submission(None, "Other.", "nameless"))
    assert "the work has changed" in ana.choose("Set the ID", text="000006").text

    page = f"/student?student={address_of('nameless')}"
    ana.open(page)
    group.marker("Beto").open(page).choose("Set the ID", text="000006")
    assert (ana.choose("Set the ID", text="777777").status, "000006" in group.grade()) == (409, True)


def test_two_versions_are_shown_by_what_changed(group, ana):
    for name, word, arm in (("earlier", "explore", 0), ("later", "<b>exploit</b>", 1)):
        code = function("full_information_agent", f"return {arm}")
        group.grade(submission("000006", f"We {word} at first.", name, code))
    html = ana.open("/settle").html
    assert "We<del> explore</del><ins> &lt;b&gt;exploit&lt;/b&gt;</ins> at first." in html
    assert "return<del> 0</del><ins> 1</ins>" in html


def test_of_two_with_one_id_the_chosen_one_counts_and_takes_the_marks(group, ana):
    group.grade({"marks.csv": "student_id,one\n"})
    ana.open_answer("sample_000002").give("tick:idea")
    group.grade(submission("000002", "Because.", "second_try", code="z = 3"))
    assert "have the same agents and written answers" in ana.open("/settle").text
    ana.choose("second_try This one counts")
    rows = {s.submission: s.total.total for s in group.regrader.results.students}
    assert (rows["sample_000002"], rows["second_try"]) == (None, 6)
    gradebook = csv.DictReader((group.folder / "results/grades.csv").read_text().splitlines())
    of_both = {row["submission"]: row for row in gradebook if row["student_id"] == "000002"}
    assert [row["status"] for row in of_both.values()] == ["set aside", "ok"]
    assert "It was set aside by Ana" in of_both["sample_000002"]["notes"]
    assert "of 5" in ana.open("/mark?question=one").text

    ana.open("/settle").undo()
    assert statuses(group) == {"000002": "duplicate ID"}


def test_a_submission_that_was_set_aside_can_be_found_and_brought_back(group, ana):
    page = f"student?student={address_of(FIRST)}"
    ana.open(page).choose("Set it aside")
    assert page in ana.open("/settle").html
    assert statuses(group) == {"000001": "set aside"}
    assert "It was set aside by Ana" in group.grade()["000001"]["notes"]
    ana.open(page).choose("Take back")
    assert group.totals()["000001"] == "8.00"


def test_days_late_do_not_vanish_in_silence_with_the_database(group, ana):
    ana.open("/grades").enter(FIRST, "days_late", "2")
    assert group.totals()["000001"] == "6.00"
    (group.folder / "marking.sqlite").unlink()
    with pytest.raises(UsageError, match=r"marking\.sqlite is missing"):
        group.grade()
    assert group.totals({"marking.sqlite": ""})["000001"] == "8.00"
    assert "is older than the last run" in group.regrader.notices[-1]


def test_half_a_point_more_does_not_replace_the_sheets_mark(group, ana):
    assert ana.open_answer(FIRST).press("more").status == 400
    assert ana.open_answer(FIRST).press("next", adjustment="-1").status == 400
    ana.open_answer(FIRST).give("tick:idea", "more")
    assert group.totals()["000001"] == "6.50"


def test_of_two_students_with_one_id_one_is_given_their_own(group, ana):
    group.grade(submission("000002", "Mine.", "mistyped", code="z = 3") | {"marks.csv": "student_id,one\n"})
    ana.open("/settle").choose("mistyped Set the ID", text="000006")
    assert (statuses(group), group.grade()["000006"]["submission"]) == ({}, "mistyped")


def test_a_failing_agent_is_shown_with_its_error_and_its_code(group, ana):
    group.grade(
        submission("000006", "Text.", code=function("full_information_agent", "return env_info['p9']"))
    )
    look = ana.open("/settle").text.partition("I have looked")[0]
    assert "KeyError" in look
    assert "def full_information_agent" in look


def test_answers_that_came_with_no_code_can_be_given_a_score(group, ana):
    files = {"submissions/README (1).md": "Clave unica: 000006\n\nI wrote no code."}
    assert statuses(group, files) == {"000006": "unpaired file"}
    ana.open("/settle").choose("All agents", score="0", text="No code came")
    assert (statuses(group), group.grade()["000006"]["agents"]) == ({}, "0.00")


def test_a_candidate_is_chosen_beside_its_code_and_score(group, ana):
    code = function("my_first", THRESHOLD) + function("my_second", "return int(env_info['p1'] > 0.5)")
    group.grade(submission("000001", "Text.", code=code) | {"marks.csv": "student_id,one\n"})
    options = {o.function: o.score for o in group.regrader.results.students[0].levels["full"].options}
    ana.find(f"Full information: my_first agents.py scores {options['my_first']:.2f} This is the agent")
    assert "return int(env_info['p1'] > 0.5)" in ana.text
    ana.choose("Full information: my_first")
    assert group.grade()["000001"]["full"] == f"{options['my_first']:.2f}"


def test_overrides_toml_keeps_working_beside_the_pages(group, ana):
    page, line = (
        f"/student?student={address_of(FIRST)}",
        f'"{FIRST}".full = {{ score = %s, reason = "Seen" }}',
    )
    assert ana.open(page).choose("Full information", score="7", text="").status == 400
    ana.open(page).choose("Full information", score="7", text="Seen")
    assert statuses(group, {"overrides.toml": line % 7}) == {}
    assert statuses(group, {"overrides.toml": line % 9}) == {}
    assert group.grade()["000001"]["full"] == "9.00"
    ana.open(page).choose("Take back")
    assert group.grade()["000001"]["full"] == "0.00"
    ana.choose("Apply it again")
    assert (group.grade()["000001"]["full"], (group.folder / "overrides.toml").read_text()) == (
        "9.00",
        line % 9,
    )


def test_decisions_follow_a_renamed_file(group, ana):
    ana.open(f"/student?student={address_of(FIRST)}").choose("Full information", score="7", text="Seen")
    (group.folder / "submissions" / FIRST).rename(group.folder / "submissions/renamed")
    assert (statuses(group), group.grade()["000001"]["full"]) == ({}, "7.00")


def test_an_exam_that_was_missed_or_excused_stays_in_words(group, ana):
    ana.open("/grades")
    for student_id, value in {"000001": "ausente", "000002": "exenta", "000006": "absent"}.items():
        ana.enter(student_id, "exam", value)
    ana.enter("000006", "absence", "absent")
    rows = group.grade()
    assert [(rows[i]["exam"], rows[i]["total"]) for i in ("000001", "000002", "000006")] == [
        ("absent", "0.00"),
        ("excused", "8.00"),
        ("absent", "0.00"),
    ]
    assert "You were absent from the exam" in group.feedback("000001")
    assert 'value="absent"' in ana.open("/grades").html


def test_a_0_for_nothing_counts_in_the_figures_of_the_class(group, ana):
    ana.open("/grades").enter("000006", "absence", "absent")
    totals = dict(group.regrader.live.now().page.distributions())["total"]
    assert (totals.passed, sum(totals.counts), totals.mean) == (5, 6, pytest.approx(40 / 6))


def test_a_link_is_fetched_only_once_it_is_trusted(group, ana, tmp_path, monkeypatch):
    repository = write_files(tmp_path / "tarea.git", {"a.py": function("full_information_agent", THRESHOLD)})
    for command in ("init -q", "add .", "-c user.name=Sample -c user.email=s@example.org commit -qm Work"):
        subprocess.run(["git", *command.split()], cwd=repository, check=True)
    fetched = []

    def from_the_local_copy(link, folder, again):
        fetched.append(link.url)
        return snapshot(type(link)(repository.as_uri()), folder, again)

    monkeypatch.setattr(listing, "snapshot", from_the_local_copy)
    link = "https://example.org/sample/tarea.git"
    assert (
        "code only linked"
        in statuses(group, {"submissions/000006.md": f"Clave unica: 000006\n\n{link}"})["000006"]
    )
    assert fetched == []
    ana.open("/settle").choose("Trust the link")
    assert (set(fetched), float(group.grade()["000006"]["full"]) > 0) == ({link}, True)


def test_the_messy_class_reaches_final_grades_with_no_file_edited(course):
    students = make_class(course)
    group = Class(write_files(course, {"assignment.toml": "[scoring]\nmin_games = 2\nmax_games = 2"}))
    ana = group.marker("Ana").open("/settle")
    choices = {
        "has the same download number": {},
        "This is the agent": {},
        "Use this adapter for": {},
        "This one counts": {},
        "I have compared them": {},
        "I have looked": {},
        "All agents": {"score": "5", "text": "No file came"},
    }
    used = set()
    while ana.look:
        label = next((label for label in choices if label in ana.look), None)
        assert label or "Save the adapter" in ana.look
        assert (ana.choose(label, **choices[label]) if label else ana.open("/settle")).status == 200
        used.add(label)
    assert used >= choices.keys()
    assert "No submission needs a look" in ana.text

    for question in group.regrader.results.questions:
        ana.open(f"/mark?question={question}")
        while "is free to mark" not in ana.text:
            ana.press("group") if "Give them all the same" in ana.text else ana.press("all", "next")
    ana.open("/grades").enter(students[-1].student_id, "absence", "absent")

    group.grade()
    totals = {s.student_id: (s.total.total, s.agents) for s in group.regrader.results.students if s.counts}
    assert totals.keys() == {student.student_id for student in students[:-1]}
    assert all(total == pytest.approx(0.6 * agents + 4, abs=0.01) for total, agents in totals.values())
    assert (course / "results/canvas.csv").read_text("utf-8").splitlines()[-1].endswith(",0.00")
