"""One file for Canvas, with a column for each homework of a term."""

from grader.core.records.gradebooks import Scale
from grader.engine.reporting.platforms import PlatformFile, canvas_csv, for_canvas
from grader.engine.reporting.term import Term
from grader.engine.reporting.wording import ENGLISH
from grader.engine.scoring.term import Homework
from grader.messages import say

EXCUSED = "EX"  # as Canvas writes it


def term_canvas(term: Term) -> tuple[str | None, list[str]]:
    """The file, if one can be written, and what to tell the instructor of it.

    Canvas takes a blank cell for a change, so a student who lacks a grade has no row.
    """
    students, remarks = [student for student in term.roster.students if student.canvas], []
    scales: dict[str, Scale] = {}  # by heading
    cells: dict[str, dict[str, str]] = {}  # by heading, and then by ID
    for homework in term.homeworks:
        if not (students and homework.results and homework.totals):
            continue
        own = for_canvas(homework.results, term.roster, ENGLISH)
        remarks.append(f"{homework.name}: {own.remark}")
        if own.heading in cells:
            return None, [say("instructor/term.same_column", ENGLISH, name=homework.name, column=own.heading)]
        if own.heading:
            scales[own.heading], cells[own.heading] = own.scale, _cells(term, homework, own)
    if not cells:
        return None, remarks
    whole = [student for student in students if all(student.student_id in each for each in cells.values())]
    rows = [[*student.canvas, *(each[student.student_id] for each in cells.values())] for student in whole]
    count = say("instructor/term.canvas", ENGLISH, rows=len(rows), all=len(students))
    return canvas_csv(scales, rows), [count, *remarks]


def _cells(term: Term, homework: Homework, own: PlatformFile) -> dict[str, str]:
    """The term's values for those whom the homework's own file has, and a word for the excused."""
    values = {standing.student_id: standing.grades[homework.name].value for standing in term.standings}
    known = {who: own.scale.text(value) for who in own.ids if (value := values[who]) is not None}
    return known | dict.fromkeys(homework.excused, EXCUSED)
