"""Grades, as a function of what was played and what was decided. It reads nothing else, and is quick."""

from dataclasses import dataclass, replace

from grader.core.records.decisions import Override
from grader.core.records.entries import (
    Entries,
    Entry,
    Topic,
    last_version,
)
from grader.core.records.notes import Note
from grader.core.records.results import Results, SubmissionResult
from grader.core.records.work import Work
from grader.course.rubric_edits import rubric_clashes, with_rubric_edits
from grader.engine.decisions.applied import absence_of, decision_notes, set_aside_note, with_marks
from grader.engine.decisions.copies import with_copies
from grader.engine.decisions.record import Record, set_aside
from grader.engine.decisions.sent import sent_notes
from grader.engine.decisions.wordings import rewordings
from grader.engine.scoring import policy
from grader.engine.scoring.final_grades import final_grades
from grader.messages import in_language, mistake

APPLIED_HERE = (
    Topic.MARK,
    Topic.NUMBER,
    Topic.EXTRA,
    Topic.RUBRIC,
    Topic.KEPT,
    Topic.SENT,
    Topic.ACCOUNT,
    Topic.COPY,
)


@dataclass(frozen=True)
class Played:
    """A class as it played, before any mark, score or review was applied."""

    results: Results  # with the course's own rubrics
    works: dict[str, Work]  # by submission
    problems: tuple[str, ...] = ()  # in the instructor's files, as `mistake` gives them


def grade(played: Played, entries: Entries) -> Results:
    """The results with every mark, question and total."""
    record, own_questions = Record(entries, played.works.values()), played.results.questions
    in_doubt = {key: next(iter(r.earlier.values())) for key, r in rewordings(played.results, entries).items()}
    two_rubrics = rubric_clashes(own_questions, entries)
    results = replace(played.results, questions=with_rubric_edits(own_questions, entries), reworded=in_doubt)
    aside = set_aside(record.works, record.overrides)

    students = []
    for student in results.students:
        work = played.works[student.submission]
        student = policy.with_scores(student, record.overrides.get(work.name, Override()))
        if work.key in aside:
            students.append(student.flagged(set_aside_note(work, record)))
        else:
            students.append(with_marks(student, work, record, results.questions, {*in_doubt, *two_rubrics}))
    results = with_copies(replace(results, students=tuple(students)), played.works, entries, record.overrides)
    absences = {each.student_id: absence_of(each.student_id, record) for each in results.absent}

    def last_notes(member: SubmissionResult) -> list[Note]:
        work = played.works[member.submission]
        notes = list(sent_notes(member, work, record))
        return [*notes, *decision_notes(member.flagged(*notes), work, record)]

    problems = [*played.problems, *(mistake("two_rubrics", question=key) for key in two_rubrics)]
    problems += [mistake("reworded", question=key) for key in in_doubt]
    return replace(
        final_grades(replace(results, absences=absences), record.overrides, last_notes),
        problems=tuple(map(str, problems)),
        problems_on_pages=tuple(in_language(each, results.settings.language) for each in problems),
        version=last_version(entries),
    )


def bears_on_play(entry: Entry) -> bool:
    """Whether `grade` is not enough for a new entry, since the class may have been played otherwise."""
    topic, name = entry.key.topic, entry.key.name
    if topic == Topic.DECISION:
        return not (name.startswith("reviewed.") or name.endswith(".score"))
    return topic not in (*APPLIED_HERE, Topic.SAID, Topic.SUGGESTION, Topic.REGRADE)
