"""`grader term` on ten homeworks of 400 students, each with every answer marked on the pages."""

import csv
import random
import shutil

from benchmarks.measure import GRADER, new_course, run, show
from benchmarks.ordinary import source
from grader.core.records.entries import DAYS_LATE, AnswerMark, Topic
from grader.core.settings import load_settings
from grader.course.database import Database
from grader.course.folder import Course
from grader.engine.pipeline.last_run import last_run
from tests.support import ONE_GAME, write_files

HOMEWORKS, SIZE = 10, 400


def mark_all(course: Course) -> None:
    rng, entries = random.Random(0), []
    for work in last_run(course).played.works.values():
        entries.append(work.entry(Topic.EXTRA, DAYS_LATE, rng.choice([0.0, 0.0, 1.0]), work.ids[0]))
        for key, question in course.questions.items():
            items = tuple(item.name for item in question.rubric.items)
            entries.append(work.entry(Topic.MARK, key, AnswerMark(items, tuple(rng.sample(items, 3)))))
    Database.of(course).save(entries, "Sample")


def main() -> None:
    with new_course() as first:
        term, ids = first.parent, [f"{number:06}" for number in range(1, SIZE + 1)]
        write_files(first, {"assignment.toml": ONE_GAME})
        course = Course(first, load_settings(first))
        for number, student_id in enumerate(ids):
            files = {"agents.py": source(number), "student.toml": f'id = "{student_id}"'}
            files |= {f"answers/{key}.md": f"Sample {student_id}." for key in course.questions}
            write_files(first / f"submissions/sample_{student_id}", files)
        roster = "id,name\n" + "".join(f"{student_id},Sample {student_id}\n" for student_id in ids)
        write_files(term, {"term.toml": "drop_lowest = 2\nfree_late_days = 3", "roster.csv": roster})
        run(*GRADER, "grade", cwd=first)
        mark_all(course)
        for number in range(1, HOMEWORKS):
            shutil.copytree(first, term / f"hw{number}")
        cost = run(*GRADER, "term", cwd=term)
        with (term / "results/term.csv").open(encoding="utf-8-sig", newline="") as file:
            totals = sum(bool(row["total"]) for row in csv.DictReader(file))
        show(f"{HOMEWORKS} homeworks of {SIZE}, {totals} with a total", cost, 5)
