"""What failed only in grading, as one question for each cause, whoever it happened to."""

from dataclasses import dataclass

from grader.core.records.notes import ONLY_HERE, Kind, Note
from grader.core.records.results import Results, SubmissionResult
from grader.core.text import printable
from grader.messages import say


@dataclass(frozen=True)
class Case:
    """One line of one submission, and the scores that its agents played to all the same."""

    student: SubmissionResult
    note: Note
    scores: dict[str, float]  # by level

    @property
    def line(self) -> str:
        """The place and the code. Results of format 2 have only the place."""
        return printable(f"{self.note.values['place']}  {self.note.values.get('code', '')}".strip())


def class_questions(results: Results) -> dict[Kind, list[Case]]:
    """The open cases of each cause."""
    questions: dict[Kind, list[Case]] = {}
    for student in results.students:
        for levels, note in student.open_notes():
            if is_class_question(student, note):
                plays = {level: student.levels[level].play for level in levels}
                scores = {level: play.score for level, play in plays.items() if play}
                questions.setdefault(note.kind, []).append(Case(student, note, scores))
    return questions


def question_text(kind: Kind, cases: list[Case], language: str) -> str:
    """The cause, what can be done about it, and how many submissions it hit."""
    packages = ", ".join(sorted({case.note.values_in(language).get("package", "") for case in cases}))
    count = len({case.student.submission for case in cases})
    cause = say(
        f"instructor/steps.only_here.{kind}", language, **cases[0].note.values, packages=printable(packages)
    )
    return say("instructor/steps.class_question", language, count=count, cause=cause)


def is_class_question(student: SubmissionResult, note: Note) -> bool:
    """Whether the note is asked with those like it. An agent with several readings has its own choice."""
    agents = [agent for agent in student.levels.values() if any(n.kind == note.kind for n in agent.notes)]
    return note.kind in ONLY_HERE and all(len(agent.options) <= 1 for agent in agents)
