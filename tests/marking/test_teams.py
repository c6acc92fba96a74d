"""A team's work is graded and marked once, and each member has their own exam, total, row and feedback."""

import shutil
from itertools import permutations

import pytest

from grader.marking.snapshot import address_of
from tests.marking_support import SETTINGS, Class, questions, submission
from tests.support import write_files

A, B, C, D, E = (f"00000{n}" for n in range(1, 6))
HEADER = "student_id,submission,one,adjustment,exam\n"
slow = pytest.mark.slow


def team(name, *ids, answer="A pull also teaches."):
    return submission(None, answer, name) | {f"submissions/{name}/student.toml": f"id = {list(ids)}"}


def sheet(*rows):
    return {"marks.csv": HEADER + "".join(f"{row}\n" for row in rows)}


def cells(rows, column):
    return {whose: row[column] for whose, row in rows.items()}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("teams")
    roster = "student_id,name\n" + "".join(f"00000{n},Sample {'ABCD'[n - 1]}\n" for n in range(1, 5))
    settings = f"{SETTINGS}[course]\nteam_size = 3\n"
    write_files(folder, {"assignment.toml": settings, ".grader/secret": "s", "roster.csv": roster})
    write_files(folder, questions() | team("pair", B, A))
    Class(folder)
    return folder


@pytest.fixture
def group(graded, tmp_path):
    return Class(shutil.copytree(graded, tmp_path / "course"))


def test_marks_on_one_row_serve_the_team_and_the_exam_is_personal(group):
    assert f"{A},Sample A,pair," in (blank := (group.folder / "marks.csv").read_text("utf-8"))
    assert f"{B},Sample B,pair," in blank
    rows = group.grade(sheet(f"{A},pair,8,,3.25", f"{B},pair,,,9.75"))
    assert cells(rows, "total") == {A: "3.25", B: "8.00"}
    assert cells(rows, "name") == {A: "Sample A", B: "Sample B"}
    assert [student.student_id for student in group.regrader.results.absent] == [C, D]
    first, second = ((group.folder / f"results/feedback/{i}.txt").read_text("utf-8") for i in (A, B))
    assert "3.25" in first
    assert "9.75" not in first
    assert "9.75" in second
    assert "3.25" not in second


@slow
def test_a_missing_exam_holds_only_that_member(group):
    rows = group.grade(sheet(f"{A},pair,8,,", f"{B},,,,8"))
    assert cells(rows, "total") == {A: "", B: "8.00"}
    assert cells(rows, "status") == {A: "no exam mark", B: "ok"}


@slow
@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ((f"{A},pair,8,,", f"{B},pair,7,,"), "this team has marks in marks.csv, row 2 too"),
        ((",pair,8,,9",), "an exam mark is one student's"),
        ((f"{A},pair,8,,", f"{B},,absent,,"), "this student has handed in pair"),
        ((f"{C},pair,8,,",), f"the ID of pair is {A}, {B}, not {C}"),
    ],
)
def test_rows_that_cannot_hold_for_a_team_leave_it_without_totals(group, rows, problem):
    assert group.totals(sheet(*rows)) == {A: "", B: ""}
    assert problem in " ".join(group.regrader.results.problems)


@slow
@pytest.mark.parametrize(
    ("rows", "totals"),
    [
        ((f"{A},pair,8,-2,", f"{B},pair,,-2,"), ("6.00", "6.00")),
        ((",pair,8,-2,",), ("6.00", "6.00")),
        ((f"{A},pair,8,-2,", f"{B},pair,,,"), ("6.00", "8.00")),
        ((f"{A},pair,8,-2,", f"{B},pair,,1,"), ("6.00", "9.00")),
    ],
)
def test_each_member_has_their_own_adjustment_and_reads_no_other(group, rows, totals):
    assert group.totals(sheet(*rows)) == dict(zip((A, B), totals, strict=True))
    assert ("-2.00" in group.feedback(B)) == (totals[1] == "6.00")


@slow
def test_days_late_and_comments_on_any_row_are_the_whole_teams(group):
    rows = f"student_id,one,days_late,comment\n{A},8,,Clear\n{B},,2,Late\n"
    assert group.totals({"marks.csv": rows}) == {A: "6.00", B: "6.00"}
    assert all("Clear\n  Late" in group.feedback(member) for member in (A, B))


@slow
def test_the_same_work_from_each_member_is_one_submission(group):
    rows = group.grade(sheet(f"{A},pair,8,,") | team("again", A, B))
    assert cells(rows, "total") == {A: "8.00", B: "8.00"}
    assert set(cells(rows, "status").values()) == {"ok"}
    assert len(group.regrader.results.students) == 1


@slow
def test_of_two_versions_from_one_team_the_instructor_picks_one(group):
    assert set(cells(group.grade(team("later", A, B, answer="New.")), "status").values()) == {"duplicate ID"}
    group.grade({"overrides.toml": "later.counts = true"} | sheet(f"{B},later,9,,"))
    totals = {(m.submission, m.student_id): m.total.total for m in group.regrader.results.members}
    assert totals == {("later", A): 9, ("later", B): 9, ("pair", A): None, ("pair", B): None}


@slow
def test_a_student_in_two_teams_holds_both_until_each_has_its_own_members(group):
    marks = sheet(f"{A},pair,8,,", f"{C},other,5,,")
    group.grade(team("other", B, C, answer="Mine."))
    rows = group.grade(marks | {"overrides.toml": "pair.counts = true"})
    assert set(cells(rows, "status").values()) == {"duplicate ID"}  # or C would be left with nothing
    assert not any(cells(rows, "total").values())
    group.marker("Ana").open("/settle").choose(f"It is {C} Sample C")
    assert group.totals() == {A: "8.00", B: "8.00", C: "5.00"}


@slow
def test_those_whose_team_is_set_aside_count_as_absent(group):
    group.grade(team("other", B, C, answer="Mine."))
    rows = group.grade({"overrides.toml": "other.counts = false"} | sheet(f"{A},,8,,", f"{C},,absent,,"))
    assert (rows[A]["total"], rows[C]["total"], rows[C]["status"]) == ("8.00", "0.00", "not handed in")


@slow
@pytest.mark.parametrize("has_roster", [True, False])
def test_one_whose_only_submission_is_set_aside_counts_as_absent(group, has_roster):
    if not has_roster:
        (group.folder / "roster.csv").unlink()
    group.grade(submission(C, "Another homework.", "own"))
    assert group.grade({"overrides.toml": "own.counts = false"})[C]["status"] == "set aside"
    for typed, total, status in (("excused", "", "excused"), ("0", "0.00", "not handed in")):
        row = group.grade(sheet(f"{C},own,{typed},,"))[C]
        assert (row["total"], row["status"], group.regrader.results.problems) == (total, status, ())
    row = group.grade({"overrides.toml": ""})[C]
    assert (row["total"], row["status"]) == ("", "changed since marked")  # that 0 was for no answer


@slow
def test_members_change_on_the_pages_and_the_marks_stay_with_the_work(group):
    ana = group.marker("Ana")
    ana.open_answer("pair").give("tick:idea")
    page = f"/student?student={address_of('pair')}"
    ana.open(page).choose("Set the ID", text=f"{A}, {C} {E}")
    rows = group.grade()
    assert cells(rows, "total") == {A: "6.00", C: "6.00", E: "6.00"}
    assert f"{E} is not on the roster" in rows[E]["notes"]
    assert ana.open(page).choose("Set the ID", text="000 001").status == 400
    ana.open("/grades")
    for student_id, exam in ((A, "2"), (C, "excused"), (E, "6.5")):
        ana.enter(student_id, "exam", exam)
    ana.enter(C, "adjustment", "1")
    assert group.totals() == {A: "2.00", C: "7.00", E: "6.50"}
    assert group.totals(sheet(f"{A},,,,3")) == {A: "3.00", C: "7.00", E: "6.50"}


@slow
def test_teammates_are_not_copies(group):
    text = (
        " ".join("".join(word) for word in permutations("arms", 4))
        + " "
        + " ".join(map("".join, permutations("turns")))
    )
    rows = group.grade(team("pair", A, B, answer=text) | team("own", B, answer=text))
    assert not group.regrader.results.matches
    assert "copy" not in rows[B]["status"]
    assert "suspected copy" in group.grade(team("own", C, answer=text))[C]["status"]


@slow
@pytest.mark.parametrize(
    ("typed", "total", "status"),
    [("absent", "0.00", "not handed in"), ("0", "0.00", "not handed in"), ("Justificado", "", "excused")],
)
def test_the_sheet_decides_an_absence(group, typed, total, status):
    row = group.grade(sheet(f"{C},,{typed},,"))[C]
    assert (row["total"], row["status"], group.regrader.results.problems) == (total, status, ())


@slow
def test_a_zero_for_nothing_is_no_mark_for_work_that_comes_later(group):
    group.grade(sheet(f"{C},,0,,"))
    row = group.grade(submission(C, "Late, but here."))[C]
    assert (row["total"], row["status"]) == ("", "changed since marked")


@slow
def test_of_two_decisions_on_an_absence_the_later_counts(group):
    ana = group.marker("Ana").open("/grades")
    ana.enter(C, "absence", "excused")
    assert group.totals(sheet(f"{C},,absent,,"))[C] == "0.00"
    ana.open("/grades").enter(C, "absence", "excused")
    assert group.totals()[C] == ""


@slow
def test_the_first_screen_offers_moodles_worksheet_with_each_members_grade(group):
    rows = "".join(f"Participant {n},Sample {name},,50.00,-\n" for n, name in enumerate("AB", start=1))
    header = "Identifier,Full name,Grade,Maximum Grade,Last modified (grade)\n"
    group.grade(sheet(f"{A},pair,8,,2", f"{B},,,,8") | {"worksheet.csv": header + rows})
    ana = group.marker("Ana")
    assert 'href="moodle.csv"' in ana.html
    with ana.client.get("/moodle.csv") as download:
        assert [line.split(",")[2] for line in download.text.splitlines()] == ["Grade", "10.00", "40.00"]
