"""Works out a term from its homeworks' records. No student's code runs."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from grader.core.records.decisions import Roster
from grader.course.database import Database
from grader.course.folder import Course
from grader.course.term import load_term, naming
from grader.engine.decisions.grades import grade
from grader.engine.decisions.record import Record
from grader.engine.pipeline.earlier_runs import RESULTS
from grader.engine.pipeline.last_run import LAST_RUN, last_run
from grader.engine.pipeline.own_files import read_roster, roster_folder
from grader.engine.reporting.store import RESULTS_FILE
from grader.engine.reporting.term import Term
from grader.engine.scoring.term import Homework, standing_of


def read_term(folder: Path, courses: Sequence[Course]) -> Term:
    """The term in `folder`, whose homeworks are these. Raises UsageError for a mistake in its files."""
    rules = load_term(folder, courses)
    roster_in = cache(partial(read_roster, digits=courses[0].settings.course.id_digits))
    roster, homeworks = roster_in(folder.resolve()), []
    for course in courses:
        with naming(course.folder):
            own_roster = roster_in(roster_folder(course.folder))
            homeworks.append(_homework(course, rules.weights[course.folder.name], own_roster))
    names = _class_of(homeworks, roster)
    standings = [standing_of(student_id, name, homeworks, rules) for student_id, name in names.items()]
    return Term(rules, homeworks, standings, roster)


def _homework(course: Course, weight: float, roster: Roster) -> Homework:
    as_it_stands = partial(Homework, course.folder.name, course.settings, weight)
    if not (run := last_run(course)):
        has_results = (course.folder / RESULTS / RESULTS_FILE).exists()  # as those of an earlier grader
        return as_it_stands(changed=[str(LAST_RUN)] if has_results else [])
    entries = Database.of(course).latest()
    if changed := run.changed(course, roster, entries):
        return as_it_stands(changed=changed)
    sent = {student_id: entry.value.total for student_id, entry in Record(entries, ()).sent.items()}
    return as_it_stands(grade(run.played, entries), sent=sent)


def _class_of(homeworks: Sequence[Homework], roster: Roster) -> dict[str, str]:
    """Each student's name, by ID: those on the roster in its order, then whoever else a homework has."""
    names = dict(roster.names)
    for homework in homeworks:
        others = {s.student_id: s.name for s in homework.results.absent} if homework.results else {}
        others |= {student_id: member.name or "" for student_id, member in homework.members.items()}
        names |= {student_id: names.get(student_id) or others[student_id] for student_id in sorted(others)}
    return names
