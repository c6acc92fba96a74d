"""The boxes for days late, a deadline, the adjustment, the comment, the exam and an absence."""

from dataclasses import dataclass

from grader.core.records.entries import ABSENCE, COMMENT, DAYS_LATE, DEADLINE, EXAM, EXTRAS, quoted
from grader.core.records.results import Enrolled, SubmissionResult
from grader.core.records.work import Work
from grader.core.text import digest
from grader.engine.decisions.from_sheet import OF_THE_TEAM
from grader.marking.live_class import Moment
from grader.marking.snapshot import address_of


@dataclass(frozen=True)
class Cell:
    """One box. `owner` is a submission's address, or the ID of a student who has none."""

    owner: str
    member: str  # the ID of the one student whom it is for, or empty if it is for all
    name: str
    text: str
    shown: str = ""  # `as_shown` of the work
    is_doubted: bool = False
    if_empty: str = ""  # what counts while nothing is typed


def as_shown(work: Work) -> str:
    """A hash of all that a value in one of a work's boxes rests on."""
    return digest(work.content, work.ids, work.others.get(DAYS_LATE))


class Cells:
    """Makes the boxes of the class at one moment."""

    def __init__(self, now: Moment) -> None:
        self._now = now

    def of(self, student: SubmissionResult) -> list[Cell]:
        """A submission's boxes. Each of its students has their own, but for what a team shares."""
        work, cells = self._now.snapshot.works[student.submission], []
        extras = {member: self._now.record.extras(work, member) for member in work.ids or [""]}
        by_posts = [m.days_late for m in student.members if m.posted and m.days_late is not None]
        applies = {EXAM: work.ids, DEADLINE: work.ids and student.posted}  # only a post has a time
        for name in (name for name in EXTRAS if applies.get(name, True)):
            for member in [""] if name in OF_THE_TEAM else extras:
                found = [own[name] for whose, own in extras.items() if member in ("", whose) and name in own]
                given = sorted(
                    (each for each in found if each.entry.value is not None), key=lambda f: f.holds
                )
                value = given[0].entry.value if given else ""
                cells.append(
                    Cell(
                        address_of(student.submission),
                        member,
                        name,
                        str(value) if name == COMMENT else quoted(value),
                        as_shown(work),
                        is_doubted=any(not each.holds for each in given),
                        if_empty=" / ".join(dict.fromkeys(map(quoted, by_posts)))
                        if name == DAYS_LATE
                        else "",
                    )
                )
        return cells

    def of_absent(self, absent: Enrolled) -> dict[str, Cell]:
        """The boxes of a student who handed nothing in, by name."""
        student, absence = absent.student_id, self._now.results.absences[absent.student_id]
        values = {ABSENCE: absence.decision, EXAM: "" if absence.exam is None else absence.exam}
        shown = as_shown(Work({}, (student,)))
        return {name: Cell(student, student, name, quoted(value), shown) for name, value in values.items()}
