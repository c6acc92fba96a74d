"""A term's gradebooks, its file for Canvas and its page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean

from grader.core.files import write_atomically
from grader.core.records.decisions import Roster
from grader.core.records.entries import EXCUSED
from grader.core.records.results import Absence
from grader.core.settings import Settings
from grader.core.text import printable
from grader.course.term import TermSettings
from grader.engine.reporting.gradebook import Value, as_csv, write_workbook
from grader.engine.reporting.store import TERM_SHEET, replace_outputs
from grader.engine.reporting.templates import environment
from grader.engine.reporting.wording import ENGLISH, figure, note_status, statuses
from grader.engine.scoring.term import Homework, Standing
from grader.messages import say


@dataclass(frozen=True)
class Term:
    """A term as it stands. Its page knows it as `term`, and the shared macros as `page`."""

    rules: TermSettings
    homeworks: Sequence[Homework]
    standings: Sequence[Standing]
    roster: Roster  # the term's own

    @property
    def settings(self) -> Settings:
        """Those that give the term its name, language and pass mark."""
        return self.homeworks[0].settings

    def fails(self, grade: float | None) -> bool:
        """Whether a grade is below the pass mark."""
        return self.settings.scoring.fails(grade)

    def waiting(self, homework: Homework) -> int:
        """How many students have no grade in a homework, and need one."""
        return sum(not homework.is_settled(standing.student_id) for standing in self.standings)

    def state(self, homework: Homework, language: str) -> str:
        """Where a homework stands, in a few words."""
        count = self.waiting(homework)
        return _why_none(homework, language) or _say("waiting" if count else "settled", language, count=count)

    def mean(self, homework: Homework) -> float | None:
        """The mean of a homework's own totals."""
        return fmean(homework.totals.values()) if homework.totals else None

    def sent(self, homework: Homework) -> int:
        """How many students were sent the total that they now have."""
        return sum(homework.sent.get(who) == figure(total) for who, total in homework.totals.items())

    def reason(self, standing: Standing, homework: Homework, language: str) -> str:
        """Why a student has no grade in a homework."""
        student_id, results = standing.student_id, homework.results
        if earlier := standing.grades[homework.name].waits_for:
            return _say("waits_for", language, homework=earlier)
        if student_id in homework.excused:
            return _say("excused", language)
        if (why := _why_none(homework, language)) or not results:
            return why
        if member := homework.members.get(student_id):
            return ", ".join(statuses(member, language)) or _say("unmarked", language)
        absence = results.absences.get(student_id, Absence())
        looks = ", ".join(note_status(note, language) for note in absence.notes)
        return looks or _say("may_be_theirs" if absence.decision else "not_handed_in", language)

    def notes(self, standing: Standing, language: str) -> Iterator[str]:
        """Why a grade is empty, or is not the homework's own, or is not in the total."""
        for homework in self.homeworks:
            grade, words = standing.grades[homework.name], []
            if grade.value is None:
                words.append(self.reason(standing, homework, language))
            if grade.free_days:
                words.append(_say("free_days", language, own=grade.own, days=grade.free_days))
            if homework.name in standing.dropped:
                words.append(_say("dropped", language))
            if words:
                yield f"{homework.name}: {', '.join(words)}"

    @cached_property
    def behind(self) -> list[Standing]:
        """Those whose mean fails, or who failed or missed the latest graded homework; the lowest first."""
        latest = [homework for homework in self.homeworks if homework.totals and homework.weight][-1:]

        def has_slipped(standing: Standing, homework: Homework) -> bool:
            is_missing = not (
                standing.student_id in homework.members or homework.is_settled(standing.student_id)
            )
            return is_missing or self.fails(standing.grades[homework.name].value)

        found = [s for s in self.standings if self.fails(s.so_far) or any(has_slipped(s, h) for h in latest)]
        return sorted(found, key=lambda standing: standing.so_far or 0)


def _why_none(homework: Homework, language: str) -> str:
    """Why nobody has a grade in it. Empty if some may."""
    if not (results := homework.results):
        return _say("changed" if homework.changed else "not_graded", language)
    return (
        _say("rough" if results.is_rough else "held", language) if results.is_rough or results.is_held else ""
    )


def publish_term(term: Term, canvas: str | None, out: Path) -> Path | None:
    """Replaces the outputs in `out`. Gives the folder that keeps any that had been edited by hand."""
    language = term.settings.language
    table: list[list[Value]] = [["student_id", "name", *(h.name for h in term.homeworks), "total", "notes"]]
    for each in term.standings:
        grades = (
            EXCUSED if each.student_id in h.excused else each.grades[h.name].value for h in term.homeworks
        )
        table.append([each.student_id, each.name, *grades, each.total, " | ".join(term.notes(each, ENGLISH))])

    def write(folder: Path) -> None:
        write_atomically(folder / TERM_SHEET, as_csv(table))
        write_workbook({"Term": table}, folder / "term.xlsx")
        page = environment(language).get_template("term.html.j2").render(term=term, page=term)
        write_atomically(folder / "index.html", page)
        if canvas:
            write_atomically(folder / "canvas.csv", canvas)

    out.mkdir(exist_ok=True)
    return replace_outputs(out, write, TERM_SHEET)


def _say(key: str, language: str, /, **values: object) -> str:
    return printable(say(f"instructor/term.{key}", language, **values))
