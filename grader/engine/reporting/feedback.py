"""One plain-text file for each student. Discord shows it in the chat, and nothing in it can ping anyone.

Of the hidden games it holds only means and counts, and of classmates only a teammate's ID.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from grader.assignment import Rubric
from grader.core.files import write_atomically
from grader.core.records.entries import EXAM
from grader.core.records.ladder import Ladder, Rung
from grader.core.records.marks import TOP, Marks, Ticks
from grader.core.records.notes import Kind, Note
from grader.core.records.results import AgentResult, Play, Results, SubmissionResult
from grader.core.text import fold, printable
from grader.engine.reporting.habits import feedback_on_habits, habit_part
from grader.engine.reporting.wording import figure, forfeit_text, is_for_students, note_text, who
from grader.engine.scoring.costs import Cost, costs_of
from grader.engine.scoring.stakes import points_by_cell
from grader.engine.scoring.totals import rubric_points, weighted_sum
from grader.messages import say

MOST_COSTS = 3
MOST_DIGITS = 6


def write_feedback(results: Results, folder: Path) -> None:
    """Write each student's feedback under `folder`, in the course's language."""
    feedback, names = Feedback(results, results.settings.language), feedback_files(results)
    for member in results.members:
        path = folder / names[member.submission, member.student_id]
        write_atomically(path, "\n".join(feedback.lines(member)) + "\n")


def feedback_files(results: Results) -> dict[tuple[str, str | None], str]:
    """The paths, by submission and ID. Only one that surely counts for a student is named by the ID alone."""
    names, seen = {}, Counter[str]()
    prefix = "rough-" if results.is_rough else ""
    for student in results.members:
        if student.student_id and student.counts:
            stem = student.student_id
        else:
            stem = "unsettled-" + re.sub("[^a-z0-9]+", "-", fold(student.submission))[:80]
        seen[stem] += 1
        number = f".{seen[stem]}" if seen[stem] > 1 else ""
        names[student.submission, student.student_id] = f"feedback/{prefix}{stem}{number}.txt"
    return names


class Feedback:
    """How a grade came about, in words."""

    def __init__(self, results: Results, language: str) -> None:
        self.results, self.settings, self.language = results, results.settings, language
        self.assignment = results.settings.load_assignment()
        self.questions = results.questions
        self.is_rough = results.is_rough
        self._teams = {student.submission: student.ids for student in results.students if student.team}

    def lines(self, student: SubmissionResult) -> Iterator[str]:
        """The lines of the feedback for one of a submission's `members`."""
        yield from self.opening(student)
        yield from ("", "", self._say("details"))
        yield from ("", self._say("agents", score=self._figure(student.agents)))
        if student.margin is not None:
            yield self._say("mean", margin=figure(student.margin))
        for level, agent in student.levels.items():
            yield from ("", self._scored(self._label("level", level), agent.score))
            yield from _indented(self._agent(agent, self.results.ladders[level]))
        yield from self._answers(student)
        yield from self.total_lines(student)

    def opening(self, student: SubmissionResult) -> Iterator[str]:
        """What a student reads even if they read no further: the grade, and what to do better."""
        total = student.total.total
        if self.is_rough:
            yield self._say("rough")
        course = self.settings.course
        yield " - ".join(filter(None, (self._say("title"), course.name, course.title, who(student))))
        if student.submission in self._teams:
            yield self._say("team", ids=", ".join(self._teams[student.submission]))
        yield self._say("no_total") if total is None else self._say("total", total=figure(total))
        yield from self.caveats(student)
        yield from self._notes(student.notes)
        yield from self.comment_lines(student)
        weight = self.settings.scoring.agents_share(student.agents, student.total.answers)
        if costs := costs_of(student, weight, self.questions):
            yield from ("", self._say("costs"))
        said: list[str] = []
        for number, cost in enumerate(costs[:MOST_COSTS], start=1):
            what, *why = self._cost(cost, student)
            yield self._say("cost", number=number, what=what, points=cost.points)
            for line in why:
                yield "   " + (self._say("same_cause") if line in said else printable(line))
            said += why
        if student.marks and (missed := list(self._missed(student.marks))):
            yield from ("", self._say("in_answers"), *missed)

    def caveats(self, student: SubmissionResult) -> Iterator[str]:
        """What to say beside a total that is not the last word."""
        has_exam = student.marks and EXAM in student.marks.cells()
        if self.settings.course.exam and student.total.total is not None and not has_exam:
            yield self._say("exam_to_come")

    def _cost(self, cost: Cost, student: SubmissionResult) -> list[str]:
        """What it is, and then any lines on why."""
        marks = student.marks or Marks({})
        if cost.kind == "agent":
            agent = student.levels[cost.key]
            what = self._say("cost.agent", level=self._label("level", cost.key), score=figure(agent.score))
            return [what, *self._causes(agent, self.results.ladders[cost.key])]
        if cost.kind == "answer":
            return [self._marked(cost.key, marks)]
        kind = "absent" if cost.kind == "exam" and marks.exam_absent else cost.kind
        return [self._say(f"cost.{kind}", days=student.days_late, exam=marks.exam)]

    def _causes(self, agent: AgentResult, ladder: Ladder) -> Iterator[str]:
        """The main reasons for an agent's score."""
        play = agent.play
        if agent.reason:
            yield self._say("set", reason=agent.reason)
        elif not play:
            yield from self._notes(agent.notes)
        elif play.forfeits or play.habits:
            if forfeit := max(play.forfeits, key=lambda forfeit: forfeit.games, default=None):
                yield forfeit_text(forfeit, play, self.settings.limits, self.language)
            for habit in play.habits[:1]:
                title = habit_part(habit, "title", self.assignment, self.language)
                yield f"{title}. {habit_part(habit, 'hint', self.assignment, self.language)}"
        elif len(points := points_by_cell(play, ladder)) > 1 and any(points.values()):
            yield self._say("worst_cell", cell=self._label("cell", max(points, key=points.__getitem__)))

    def _missed(self, marks: Marks) -> Iterator[str]:
        """For each answer, the items that cost it points, and the marker's comments."""
        for key, question in self.questions.items():
            lines = []
            for item in question.rubric.items if key in marks.ticks else ():
                is_ticked = item.name in marks.ticks[key].earned
                if is_ticked and item.points < 0:
                    lines.append(self._say("deducted", **vars(item)))
                elif not is_ticked and item.points > 0:
                    lines.append(self._say("missed", **vars(item)))
            lines += marks.comments.get(key, "").splitlines()
            if lines:
                yield from (self._marked(key, marks), *_indented(lines))

    def _marked(self, key: str, marks: Marks) -> str:
        mark = marks.answers.get(key)
        title = self.questions[key].title
        return self._say("unmarked" if mark is None else "marked", title=title, mark=mark)

    def _agent(self, agent: AgentResult, ladder: Ladder) -> Iterator[str]:
        if agent.reason:
            yield self._say("set", reason=agent.reason)
        elif agent.score is None:
            yield self._say("undecided")
        yield from self._notes(agent.notes)
        if not (play := agent.play):
            return
        yield self._say("played", function=agent.function, file=agent.file, games=sum(play.games.values()))
        for forfeit in play.forfeits:
            yield forfeit_text(forfeit, play, self.settings.limits, self.language)
        if agent.reason or agent.score is None:
            return
        if play.forfeits:
            yield self._say("forfeits_cost" if play.turns else "none_played")
            yield self._say("see_check")
        if play.turns:
            yield from self._ladder(play, ladder)
            if round(play.score, 2) < ladder.rungs[-1].score:
                yield from self._cells(play, ladder)
                yield from feedback_on_habits(play, self.assignment, self.language)

    def _ladder(self, play: Play, ladder: Ladder) -> Iterator[str]:
        yield self._say(
            "loss", metric=self._label("metric", "loss"), loss=play.loss, half_width=play.half_width
        )
        for lower, upper in pairwise(ladder.rungs):
            if upper.loss < play.loss <= lower.loss:
                yield self._say("between", lower=self._rung(lower), upper=self._rung(upper))
                share = f"({lower.loss:.3f} − {play.loss:.3f}) / ({lower.loss:.3f} − {upper.loss:.3f})"
                yield f"  {lower.score:g} + {upper.score - lower.score:g} × {share} = {play.score:.2f}"
        if play.loss <= ladder.rungs[-1].loss:
            yield self._say("above", rung=self._rung(ladder.rungs[-1]))
        elif play.loss > ladder.rungs[0].loss:
            yield self._say("below", rung=self._rung(ladder.rungs[0]))
        verdicts = ladder.compare(play.loss, play.half_width)
        for verdict in ("beats", "ties", "loses"):
            if names := [self._label("baseline", name) for name in verdicts if verdicts[name] == verdict]:
                yield self._say(verdict, baselines="; ".join(names))

    def _cells(self, play: Play, ladder: Ladder) -> Iterator[str]:
        best = self._label("baseline", ladder.rungs[-1].baseline)
        headings = (self._say("yours"), best, self._say("points"))
        rows = [(self._say("where"), *headings)]
        for cell, lost in sorted(points_by_cell(play, ladder).items(), key=lambda pair: -pair[1]):
            own, reference = play.cell_losses[cell], ladder.reference.cells[cell]["loss"]
            rows.append((f"  {self._label('cell', cell)}", figure(own), figure(reference), figure(lost)))
        name_width = max(len(row[0]) for row in rows)
        widths = [len(heading) + 3 for heading in headings]
        for name, *numbers in rows:
            yield name.ljust(name_width) + "".join(map(str.rjust, numbers, widths))

    def _answers(self, student: SubmissionResult) -> Iterator[str]:
        yield from ("", self._say("answers", score=self._figure(student.total.answers)))
        if marks := student.marks:
            is_weighted = len({question.weight for question in self.questions.values()}) > 1
            yield self._say("answers_weighted" if is_weighted else "answers_mean")
            for key, mark in marks.answers.items():
                question = self.questions[key]
                weight = self._say("weight", weight=question.weight) if is_weighted else ""
                yield "  " + self._scored(printable(question.title) + weight, mark)
                if key in marks.ticks:
                    yield from _indented(_indented(self._rubric(question.rubric, marks.ticks[key])))

    def _rubric(self, rubric: Rubric, ticks: Ticks) -> Iterator[str]:
        for item in rubric.items:
            if item.name in ticks.earned:
                yield self._say("earned" if item.points >= 0 else "deducted", **vars(item))
        if ticks.adjustment:
            yield self._say("adjustment", points=ticks.adjustment)
        points = rubric_points(rubric, ticks.earned, ticks.adjustment)
        if not 0 <= round(points, 6) <= rubric.out_of:
            yield self._say("clipped")
        elif rubric.out_of != TOP:
            yield self._say("scaled", points=points, out_of=rubric.out_of)

    def total_lines(self, student: SubmissionResult) -> Iterator[str]:
        """The arithmetic of the homework grade and the total."""
        marks, total = student.marks, student.total
        if total.homework is not None:
            weight = self.settings.scoring.agents_share(student.agents, total.answers)
            earned = weighted_sum(student.agents, total.answers, weight)
            yield from ("", self._say("arithmetic", score=figure(total.homework)))
            digits = digits_that_add_up(student.agents, total.answers, weight)
            parts = {
                "agents": self._figure(student.agents, digits),
                "answers": self._figure(total.answers, digits),
            }
            yield "  " + self._say(
                self.settings.scoring.parts,
                agents_weight=weight,
                answers_weight=1 - weight,
                sum=earned,
                **parts,
            )
            for posted in student.posted:
                when = {"number": posted.counting, "of": len(posted.versions), "time": posted.graded.time}
                yield "  " + self._say("posted_version" if len(posted.versions) > 1 else "posted", **when)
            if marks and marks.deadline:
                yield "  " + self._say("own_deadline", deadline=marks.deadline)
            if student.days_late:
                yield "  " + self._say("late", days=student.days_late, points=total.late_penalty)
            if marks:
                if marks.adjustment:
                    yield "  " + self._say("adjustment", points=marks.adjustment)
                if abs(earned - total.late_penalty + marks.adjustment - total.homework) > 0.01:
                    yield "  " + self._say("clipped")
                if marks.exam_absent:
                    yield self._say("absent")
                if marks.exam is not None:
                    exam = self.settings.exam
                    values = {"exam": marks.exam, "total": figure(total.total), "rest": 1 - exam.weight}
                    yield self._say(f"exam.{exam.wording}", gap=exam.gap, weight=exam.weight, **values)
                elif marks.exam_excused:
                    yield self._say("excused")

    def comment_lines(self, student: SubmissionResult) -> Iterator[str]:
        """The instructor's comment on the whole, if there is one."""
        if student.marks and student.marks.comment:
            yield from ("", self._say("comment"), *_indented(student.marks.comment.splitlines()))

    def _notes(self, notes: Iterable[Note]) -> Iterator[str]:
        for note in filter(is_for_students, notes):
            if note.kind == Kind.GRADER_FAULT:  # its cause can quote what a worker printed
                yield self._say("grader_fault")
            else:
                yield note_text(note, self.language)

    def _scored(self, what: str, score: float | None) -> str:
        if score is None or round(score, 2) == TOP:
            return f"{what}: {self._figure(score)}"
        return self._say("lost", what=what, score=figure(score), lost=figure(TOP - round(score, 2)))

    def _rung(self, rung: Rung) -> str:
        return self._say(
            "rung", baseline=self._label("baseline", rung.baseline), loss=rung.loss, score=rung.score
        )

    def _figure(self, value: float | None, digits: int = 2) -> str:
        return figure(value, self._say("pending"), digits)

    def _label(self, kind: str, key: str) -> str:
        return self.assignment.label(kind, key, self.language)

    def _say(self, key: str, **values: object) -> str:
        return printable(say(f"feedback.{key}", self.language, **values))


def digits_that_add_up(agents: float | None, answers: float | None, weight: float) -> int:
    """The fewest decimals of the two parts from which a calculator gives their weighted sum as printed."""
    printed = figure(weighted_sum(agents, answers, weight))
    for digits in range(2, MOST_DIGITS):
        if figure(weighted_sum(round(agents or 0, digits), round(answers or 0, digits), weight)) == printed:
            return digits
    return MOST_DIGITS


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {printable(line)}" for line in lines)
