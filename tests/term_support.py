"""A course that is graded again and again in this process, as its files change."""

from pathlib import Path

from grader.cli.grade import grade_and_show
from grader.engine.pipeline.request import Request
from grader.engine.reporting.store import load_results
from tests.messy_class import QUESTIONS
from tests.support import HAS_SANDBOX, ONE_GAME, function, write_files


def code(student_id=None, threshold=0.5):
    label = f"# Clave unica: {student_id}\n" if student_id else ""
    return label + function("full_information_agent", f"return 0 if env_info['p1'] > {threshold} else 1")


def marks(student_id="000001", submission="", **changed):
    row = {"student_id": student_id, "submission": submission} | dict.fromkeys(QUESTIONS, 8) | changed
    return f"{','.join(row)}\n{','.join(map(str, row.values()))}\n"


class Term:
    def __init__(self, course, monkeypatch):
        self.course = course
        monkeypatch.chdir(course)
        if not (course / "assignment.toml").read_text():
            write_files(course, {"assignment.toml": ONE_GAME})

    def grade(self, files=None, overrides=None, marks=None, source=None, out="results"):
        """Writes the files into submissions/, or deletes those given as None. Returns the looks."""
        for name, content in (files or {}).items():
            if content is None:
                (self.course / "submissions" / name).unlink()
            else:
                write_files(self.course / "submissions", {name: content})
        own = {"overrides.toml": overrides, "marks.csv": marks}
        write_files(self.course, {name: text for name, text in own.items() if text is not None})
        grade_and_show(Request(source, Path(out), jobs=1, no_sandbox=not HAS_SANDBOX))
        return self.looks(out)

    def looks(self, out="results"):
        self.results = load_results(self.course / out)
        self.rows = {student.submission: student for student in self.results.students}
        looks = {name: [note.kind.value for _, note in row.open_notes()] for name, row in self.rows.items()}
        return {name: kinds for name, kinds in looks.items() if kinds}

    def values(self, submission, kind):
        return next(note.values for note in self.rows[submission].flags if note.kind == kind)

    def confirmation(self, submission, kind="stale_override"):
        key = "marks_made_on" if kind == "stale_marks" else "made_on"
        return f'\n"{submission}".{key} = "{self.values(submission, kind)["made_on"]}"\n'

    def lose_record(self):
        (self.course / "marking.sqlite").write_bytes(b"")
