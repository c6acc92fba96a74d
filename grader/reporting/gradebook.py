"""grades.csv."""

import csv
import io
from pathlib import Path

from grader.files import write_atomically
from grader.reporting.wording import printable, remarks, status
from grader.scoring.results import Results, StudentResult


def write_grades(results: Results, folder: Path) -> None:
    rows = [_row(student, results) for student in results.students]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows({column: _cell(value) for column, value in row.items()} for row in rows)
    write_atomically(folder / "grades.csv", text.getvalue())


def _row(student: StudentResult, results: Results) -> dict[str, str | float | None]:
    return {
        "submission": student.submission,
        "student_id": student.student_id,
        "name": student.name,
        **{level: agent.score for level, agent in student.levels.items()},
        "agents": student.agents,
        "margin": student.margin,
        "answers": None,
        "total": None,
        "status": status(student),
        "notes": " | ".join([*remarks(student, results.settings.limits), "The answers are not marked yet."]),
    }


def _cell(value: str | float | None) -> str:
    if not isinstance(value, str):
        return "" if value is None else f"{value:.2f}"
    text = printable(value)
    return (
        f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
    )  # or a spreadsheet would run it
