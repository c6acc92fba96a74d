"""The files to import into Canvas and Moodle. A grade that is not known is left as it is there."""

import csv
import io
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader.core.files import write_atomically
from grader.core.records.decisions import Decisions, Roster
from grader.core.records.gradebooks import CanvasColumn, Participant, Scale, Worksheet
from grader.core.records.marks import TOP
from grader.core.records.results import Results, SubmissionResult
from grader.core.settings import CourseDetails
from grader.core.text import fold, printable
from grader.engine.intake.downloads.listing import MOODLE
from grader.engine.intake.sheets.roster import CANVAS_COLUMNS
from grader.engine.reporting.gradebook import as_csv, without_formulas
from grader.engine.scoring.gate import released_totals
from grader.messages import say

HOMEWORK = re.compile("(?:tarea|homework|hw)(?:_?0*([0-9]+))?")  # a folded title, such as that of "Tarea 3"


@dataclass(frozen=True)
class PlatformFile:
    """A file to import, and what to tell the instructor of it."""

    platform: str
    text: str | None  # None if it cannot be written
    remark: str
    is_in_doubt: bool = False  # the remark asks something
    heading: str = ""  # of the column that it fills in Canvas
    scale: Scale = field(default_factory=Scale)  # of that column
    ids: tuple[str, ...] = ()  # whose totals may go there

    @property
    def name(self) -> str:
        """Its name among the results."""
        return f"{self.platform.lower()}.csv"


def platform_files(results: Results, decisions: Decisions, language: str) -> list[PlatformFile]:
    """A file for each platform whose own file the course has. A rough look has none."""
    if results.is_rough:
        return []
    files = []
    if any(student.canvas for student in decisions.roster.students):
        files.append(for_canvas(results, decisions.roster, language))
    if decisions.worksheet:
        files.append(_for_moodle(results, decisions.roster, decisions.worksheet, language))
    if results.is_held:
        return [PlatformFile(file.platform, None, _say("held", language)) for file in files]
    return files


def write_platform_files(results: Results, decisions: Decisions, folder: Path) -> None:
    """Write into `folder` those of the `platform_files` that can be written."""
    for file in platform_files(results, decisions, results.settings.language):
        if file.text is not None:
            write_atomically(folder / file.name, file.text)


def for_canvas(results: Results, roster: Roster, language: str) -> PlatformFile:
    """It has no row for an unknown grade, since Canvas takes a blank cell for a change."""
    course, untitled = results.settings.course, f"Homework: {results.settings.assignment_name}"
    wanted, own = course.canvas_column, printable(course.title) or untitled
    columns = _columns_meant(course, untitled, roster)
    headings = ", ".join(f'"{column.heading}"' for column in columns or roster.canvas_columns)
    if len(columns) > 1 or (wanted and not columns):
        key = "which_column" if columns else "no_such_column"
        return PlatformFile("Canvas", None, _say(key, language, columns=headings or "-", wanted=wanted))
    # Canvas offers to make an assignment for a column that it does not know, which overwrites nothing.
    heading, scale = (columns[0].heading, columns[0].scale) if columns else (own, Scale())
    if not scale:
        return PlatformFile("Canvas", None, _say("no_points", language, column=heading))
    totals, questions = released_totals(results), []
    if roster.canvas_columns and not columns:
        questions.append(_say("new_column", language, columns=headings))
    late = {m.student_id for m in results.members if m.counts and m.total.late_penalty} & totals.keys()
    if late and course.canvas_late_policy:
        totals = {student_id: total for student_id, total in totals.items() if student_id not in late}
        questions.append(_say("late_twice", language, count=len(late)))
    teams = [s.ids for s in results.students if s.counts and len(set(map(totals.get, s.ids))) > 1]
    if teams:
        questions.append(_say("group_grade", language, teams=", ".join(map("+".join, teams))))
    graded = [
        [*s.canvas, scale.text(totals[s.student_id])] for s in roster.students if s.student_id in totals
    ]
    text = canvas_csv({heading: scale}, graded)
    counts = {"graded": len(graded), "all": len(roster.students), "points": scale.points}
    remark = _say("canvas", language, column=heading, **counts)
    remark = " ".join([remark, *questions])
    return PlatformFile("Canvas", text, remark, bool(questions), heading, scale, tuple(totals))


def canvas_csv(scales: Mapping[str, Scale], rows: Sequence[Sequence[str]]) -> str:
    """The rows under a header and a row of points, for the columns that these headings name."""
    points = ["Points Possible", *[""] * (len(CANVAS_COLUMNS) - 1), *(s.text(TOP) for s in scales.values())]
    separator = ";" if any(scale.has_decimal_comma for scale in scales.values()) else ","
    return as_csv([[*CANVAS_COLUMNS, *scales], points, *rows], separator)


def _columns_meant(course: CourseDetails, own: str, roster: Roster) -> list[CanvasColumn]:
    """Those that the settings name or that are called `own`, or else the only one if that may be taken."""
    columns = roster.canvas_columns

    def called(name: str) -> list[CanvasColumn]:
        found = []
        for column in columns:
            title, _, number = column.heading.rpartition("(")
            if fold(name) and fold(name) in map(fold, (column.heading, title, number)):
                found.append(column)
        return found

    if course.canvas_column:
        return called(course.canvas_column)
    named = [*dict.fromkeys(called(course.title) + called(own))]
    start = course.title.partition(":")[0]  # "Tarea 3" of "Tarea 3: Bandidos"
    if not named and (numbered := HOMEWORK.fullmatch(fold(start))) and numbered[1]:
        named = called(start)
    is_alone = len(columns) == 1 and not roster.is_shared  # a term's may be another homework's
    return named or [column for column in columns if is_alone and _may_take(column, course.title)]


def _may_take(column: CanvasColumn, title: str) -> bool:
    """Whether it is plainly this homework's, or has no grade to lose. "Tarea 2" is never "Tarea 3"."""
    theirs, ours = HOMEWORK.fullmatch(fold(column.heading.rpartition("(")[0])), HOMEWORK.match(fold(title))
    if theirs and ours and ours[1]:
        return theirs[1] == ours[1]
    return bool(theirs or column.scale) and not column.has_grades


def _for_moodle(results: Results, roster: Roster, worksheet: Worksheet, language: str) -> PlatformFile:
    """The worksheet's rows whose grades are known. Any other could carry an old grade back."""
    totals, uploads = released_totals(results), _uploads(results)
    ids = [row.student_id or roster.id_of(None, row.name) for row in worksheet.participants]
    rows_of = Counter(ids)
    rows, placed, zeros = [], set[str](), []
    for participant, student_id in zip(worksheet.participants, ids, strict=True):
        own = [student for name, student in uploads.get(participant.number, ()) if _is_in(name, participant)]
        is_known = student_id and (participant.student_id or rows_of[student_id] == 1)  # and no namesake's
        total, whose = _grade(student_id if is_known else None, own, totals)
        if total is not None:
            rows.append(_cells(participant, worksheet))
            rows[-1][worksheet.grade_column] = worksheet.scale.text(total)
            placed.update(whose)
            zeros += [participant.name] if round(total, 2) == 0 else []
    text = io.StringIO()
    csv.writer(text, delimiter=worksheet.separator).writerows([worksheet.header, *rows])
    remark = _say("moodle", language, graded=len(rows), all=len(ids), points=worksheet.scale.points)
    if zeros:
        remark += " " + _say("zeros", language, names="; ".join(zeros))
    if unplaced := sorted(totals.keys() - placed):
        remark += " " + _say("unplaced", language, ids=", ".join(unplaced))
    return PlatformFile("Moodle", text.getvalue(), remark)


def _cells(participant: Participant, worksheet: Worksheet) -> list[str]:
    return [
        cell if at in worksheet.exact_columns else without_formulas(cell, worksheet.separator)
        for at, cell in enumerate(participant.cells)
    ]


def _grade(
    student_id: str | None, uploads: Sequence[SubmissionResult], totals: Mapping[str, float]
) -> tuple[float | None, Sequence[str]]:
    """The total for a row, and whose it surely is. None if the row's ID and its folder's disagree."""
    if student_id:
        agree = all(student_id in student.ids for student in uploads if student.ids)
        return totals.get(student_id) if agree else None, [student_id]
    if len({student.submission for student in uploads}) != 1:
        return None, []
    shared = {totals.get(member) for member in uploads[0].ids}
    return shared.pop() if len(shared) == 1 else None, [] if uploads[0].team else uploads[0].ids


def _uploads(results: Results) -> dict[str, list[tuple[str, SubmissionResult]]]:
    """By the number in a Moodle folder's name, the name before it and the submission that it is in."""
    uploads: dict[str, list[tuple[str, SubmissionResult]]] = {}
    for student in results.students:
        for download in () if student.is_superseded else (student.submission, *student.joined):
            if folder := MOODLE.fullmatch(download.rpartition("/")[2]):
                uploads.setdefault(folder["user"], []).append((folder["name"], student))
    return uploads


def _is_in(name: str, participant: Participant) -> bool:
    """Whether a folder's name is this row's. A group's folder has a number that may be anyone's."""
    words = set(fold(" ".join(participant.cells)).split("_"))
    words.add(fold(participant.cells[0].strip().removesuffix(participant.number)))
    return words.issuperset(fold(name).split("_"))


def _say(key: str, language: str, /, **values: object) -> str:
    return printable(say(f"instructor/platforms.{key}", language, **values))
