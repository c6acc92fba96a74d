"""What needs a look, each with the evidence to show and the choices that settle it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from grader.core.records.matches import AnswerMatch, Match
from grader.core.records.notes import Effect, Kind, Note
from grader.core.records.results import SubmissionResult
from grader.engine.made_on.entries import left_over
from grader.engine.reporting.class_questions import Case, class_questions, is_class_question, question_text
from grader.engine.reporting.next_steps import likely_wholes
from grader.engine.reporting.wording import about, note_text
from grader.engine.scoring.rows import by_id, with_any_of
from grader.marking.live_class import Moment
from grader.marking.offers import Offer, Offers

IN_THE_TABLE = (
    Kind.BAD_MARKS,
    Kind.DAYS_UNKNOWN,
    Kind.NO_TIMEZONE,
    Kind.NO_EXAM,
    Kind.NEAR_JUMP,
    Kind.MARK_AGAIN,
    Kind.STALE_MARKS,
)
# For these, a message under [hint] says what to do away from the pages.
HINTED = (
    Kind.BAD_MARKS,
    Kind.GRADER_FAULT,
    Kind.NO_LINK,
    Kind.NOT_FETCHED,
    Kind.SIGN_IN,
    Kind.ONLY_BUILT,
    Kind.COPY,
    Kind.NEAR_JUMP,
    Kind.STOPPED,
    Kind.NO_TIMEZONE,
)


@dataclass(frozen=True)
class Look:
    """One note, and what to show with it."""

    text: str
    offers: Sequence[Offer]
    levels: Sequence[str] = ()  # of the agents whose code and forfeits are its evidence
    hint: str = ""  # a message under [hint]
    beside: Sequence[SubmissionResult] = ()  # submissions to compare
    matches: Sequence[Match | AnswerMatch] = ()
    questions: Sequence[str] = ()  # whose answers are to be read again
    has_cells: bool = False  # for days late, the adjustment and the exam
    cases: Sequence[Case] = ()  # of a question for the whole class


class Looks:
    """The looks of the class at one moment."""

    def __init__(self, now: Moment) -> None:
        self._now, self._results, self.offers = now, now.snapshot.results, Offers(now)
        self._by_id, self._likely_wholes = by_id(self._results.students), likely_wholes(self._results)
        self._partners: dict[str, list[str]] = {}
        for match in self._results.matches:
            for own, other in ((match.first, match.second), (match.second, match.first)):
                self._partners.setdefault(own.submission, []).append(other.submission)

    def for_everyone(self) -> list[Look]:
        """A look for each thing that failed only in grading, which one answer settles for all that it hit."""
        looks = []
        for kind, cases in class_questions(self._results).items():
            students = list({case.student.submission: case.student for case in cases}.values())
            text = question_text(kind, cases, self._results.settings.language)
            looks.append(Look(text, [self.offers.acceptance(students, kind)], cases=cases))
        return looks

    def of_class(self) -> list[tuple[SubmissionResult, list[Look]]]:
        """Each submission that needs a look of its own. A duplicate or a copy comes only under the first."""
        found: list[tuple[SubmissionResult, list[Look]]] = []
        shown: set[str] = set()
        for student in self._results.students:
            looks = []
            for levels, note in student.open_notes():
                if is_class_question(student, note):
                    continue
                look = self._look(student, levels, note)
                names = {offer.name for offer in look.offers}
                if not (look.beside or look.matches) or not names <= shown:
                    looks.append(look)
                shown |= names
            if looks:
                found.append((student, looks))
        return found

    def of(self, student: SubmissionResult) -> list[Look]:
        """A look for each of a submission's open notes."""
        return [self._look(student, levels, note) for levels, note in student.open_notes()]

    def of_absent(self) -> list[Look]:
        """The clashes about students who handed nothing in."""
        notes = [note for absence in self._results.absences.values() for note in absence.notes]
        language = self._results.settings.language
        return [
            Look(f"{note.values['subject']}: {note_text(note, language)}", self.offers.for_clash(note))
            for note in notes
            if note.kind == Kind.CLASH
        ]

    def left_over(self) -> list[Offer]:
        """An offer to drop each entry whose submission or student is gone."""
        return [self.offers.withdrawal(entry) for entry in left_over(self._results, self._now.entries)]

    def at_any_time(self, student: SubmissionResult) -> list[Offer]:
        """What may be decided about a submission whether or not it needs a look."""
        offers = self.offers
        found = [*offers.identity(student), offers.name(student), offers.part_of(student)]
        found += [offers.score(student, [level]) for level in student.levels]
        if any(len(posted.versions) > 1 for posted in student.posted):
            found += offers.versions(student)
        if student.is_superseded:
            found.append(offers.counts(student, self._namesakes(student)))
        else:
            found.append(offers.set_aside(student))
        return found

    def every_offer(self, student: SubmissionResult | None) -> Iterator[Offer]:
        """All that is on offer about a submission, or else about none in particular."""
        for look in self.of(student) if student else [*self.for_everyone(), *self.of_absent()]:
            yield from look.offers
        if student:
            yield from (*self.at_any_time(student), *self.offers.withdrawals(student))
        else:
            yield from self.left_over()
            for question in self._results.reworded:
                yield from self.offers.for_rewording(question)

    def _look(self, student: SubmissionResult, levels: list[str], note: Note) -> Look:
        kind, language = note.kind, self._results.settings.language
        labels = [self._now.snapshot.page.label("level", level) for level in levels]
        copies = self._linked_by_copies(student) if kind == Kind.COPY else []
        names = {other.submission for other in copies}
        offers = [self.offers.review(copies, kind)] if copies else self._offers(student, levels, note)
        has_candidates = any(offer.option for offer in offers)  # each comes with its own code
        return Look(
            about(labels, note_text(note, language)),
            offers,
            levels=[level for level in levels if student.levels[level].play and not has_candidates],
            hint=kind if kind in HINTED else "",
            beside=self._with_one_id(student)
            if kind in (Kind.DUPLICATE, Kind.TWO_TEAMS, Kind.SET_ASIDE)
            else (),
            matches=[m for m in self._results.matches if names & {m.first.submission, m.second.submission}],
            questions=[
                q for q in note.values.get("questions", "").split(", ") if q in self._results.questions
            ],
            has_cells=kind in IN_THE_TABLE,
        )

    def _offers(self, student: SubmissionResult, levels: list[str], note: Note) -> list[Offer]:
        offers, kind = self.offers, note.kind
        match kind:
            case Kind.NO_ID | Kind.WEAK_ID | Kind.CONFLICTING_IDS | Kind.TOO_MANY_IDS | Kind.MISTYPED_MEMBER:
                ids = note.values["ids"].split(", ") if "ids" in note.values else []
                allows_teams = self._results.settings.course.team_size > 1
                may_be_a_team = kind == Kind.TOO_MANY_IDS or (kind == Kind.CONFLICTING_IDS and allows_teams)
                team = [offers.team(student, ids)] if may_be_a_team else []
                return [
                    *team,
                    *offers.identity(student, ids),
                    offers.part_of(student),
                    offers.set_aside(student),
                ]
            case Kind.TWO_TEAMS:
                rest = [i for i in student.ids if i not in note.values["id"].split(", ")]
                without = [offers.team(student, rest)] if rest else []
                return [
                    *without,
                    *offers.identity(student),
                    offers.part_of(student),
                    offers.set_aside(student),
                ]
            case Kind.NOT_ENROLLED:
                return [offers.review([student], kind), *offers.identity(student)]
            case Kind.DUPLICATE:
                return self._between(self._with_one_id(student))
            case Kind.SET_ASIDE:
                return [offers.join(student, self._namesakes(student)), offers.review([student], kind)]
            case Kind.UNPAIRED:
                likely = self._likely_wholes.get(student.submission)
                guesses = [offers.part_of(student, likely)] if likely else []
                alone = offers.score(student, list(student.levels))  # if the student sent no code
                return [*guesses, offers.part_of(student), alone, offers.set_aside(student)]
            case Kind.WHICH_VERSION:
                return list(offers.versions(student))
            case Kind.OTHER_ID:
                return [offers.review([student], kind), *offers.identity(student), *offers.versions(student)]
            case Kind.ONLY_A_LINK:
                return [offers.review([student], kind), offers.set_aside(student)]
            case Kind.NO_TIMEZONE:
                return []
            case Kind.CLASH:
                return offers.for_clash(note)
            case Kind.STALE_OVERRIDE | Kind.UNSEEN_OVERRIDE:
                return [offers.confirmation(student, "made_on", note), offers.drop_doubted(student, note)]
            case Kind.STALE_MARKS:
                return [offers.confirmation(student, "marks_made_on", note)]
            case Kind.ORPHANED_OVERRIDE:
                return offers.for_orphan(student, note.values["name"])
            case Kind.UNMATCHED | Kind.NO_SUCH_READING:
                return list(offers.withdrawals(student))
            case Kind.NEAR_JUMP | Kind.NOT_TYPESET | Kind.LIBRARY:
                return [offers.review([student], kind)]
            case Kind.BAD_MARKS:
                return list(offers.for_bad_cells(student))
            case Kind.GRADER_FAULT | Kind.MARK_AGAIN | Kind.DAYS_UNKNOWN | Kind.NO_EXAM:
                return []
        return list(self._about_agents(student, levels, note))

    def _about_agents(self, student: SubmissionResult, levels: list[str], note: Note) -> Iterator[Offer]:
        offers, kind = self.offers, note.kind
        if kind == Kind.LINKED:
            yield offers.link(student, note.values["link"])
        for level in levels if kind.effect is Effect.NO_SCORE else ():
            if kind in (Kind.MAY_BE_THE_STUB, Kind.NOT_IN_EFFECT):
                yield offers.zero(student, level, kind)
            yield from offers.candidates(student, level)
            if kind == Kind.NOT_IN_EFFECT:
                yield offers.adapter(student, level)
        bears_on = levels or list(student.levels)
        unscored = [level for level in bears_on if student.levels[level].score is None]
        if not unscored:  # a review never fills an empty score
            yield offers.review([student], kind)
        if len(unscored) == len(student.levels) and not levels:
            yield offers.score(student, unscored)
        else:
            yield from (offers.score(student, [level]) for level in levels or unscored)

    def _between(self, namesakes: Sequence[SubmissionResult]) -> list[Offer]:
        offers, found = self.offers, []
        for student in namesakes:
            found.append(offers.counts(student, [other for other in namesakes if other is not student]))
        found.append(offers.join(namesakes[0], namesakes[1:]))
        # They may be two students, one of whom mistyped their ID.
        return found + [replace(offers.identity(each)[0], about=each.submission) for each in namesakes]

    def _with_one_id(self, student: SubmissionResult) -> list[SubmissionResult]:
        return with_any_of(student.ids, self._by_id) or [student]

    def _namesakes(self, student: SubmissionResult) -> list[SubmissionResult]:
        return [other for other in self._with_one_id(student) if other is not student]

    def _linked_by_copies(self, student: SubmissionResult) -> list[SubmissionResult]:
        """The submission, and all that a chain of unreviewed suspected copies links to it, in order."""
        linked, pending = set(), [student.submission]
        while pending:
            name = pending.pop()
            is_open = any(
                note.kind == Kind.COPY for _, note in self._now.snapshot.students[name].open_notes()
            )
            if is_open and name not in linked:
                linked.add(name)
                pending += self._partners.get(name, ())
        return [self._now.snapshot.students[name] for name in sorted(linked)]
