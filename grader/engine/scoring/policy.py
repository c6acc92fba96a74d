"""The one place where notes decide between a number and an empty cell."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from grader.core.records.decisions import Override
from grader.core.records.notes import ONLY_HERE, Effect, Kind, Note
from grader.core.records.results import AgentResult, Play, SubmissionResult, Total

NOT_HANDED_IN = (Kind.STUB, Kind.MISSING, Kind.NO_CODE)
ONE_STUDENTS = (Kind.NO_EXAM, Kind.NEAR_JUMP, Kind.SENT)  # a teammate may not read what they say
# With one of these, another submission stands for the student, or may.
NOT_THE_STUDENTS_OWN = (
    Kind.DUPLICATE,
    Kind.TWO_TEAMS,
    Kind.SUPERSEDED,
    Kind.CONFLICTING_IDS,
    Kind.TOO_MANY_IDS,
    Kind.MISTYPED_MEMBER,
)


def agent_score(play: Play | None, notes: Iterable[Note]) -> float | None:
    """The score of an agent that played so, or not at all, given its own notes and its submission's."""
    effects = _effects(notes)
    if Effect.NO_SCORE in effects:
        return None
    if play:
        return play.score
    return 0.0 if Effect.ZERO in effects and Effect.NO_ZERO not in effects else None


def with_download_notes(
    student: SubmissionResult, register_notes: Iterable[Note], link: Note | None
) -> SubmissionResult:
    """A result as it played, scored again with what is known of its download.

    `link` says that the download points to code elsewhere, and counts only if it has none of its own.
    """
    notes, levels, is_empty = (*student.notes, *register_notes), student.levels, _has_no_work(student)
    if not is_empty:  # the first reading missed its code
        notes = tuple(note for note in notes if note.kind != Kind.UNPAIRED)
    elif link:  # stubs beside a link are no reason for a 0
        notes += (link,)
    if Effect.ZERO in _effects(note for agent in levels.values() for note in agent.notes):
        # The missing work may be in the dist/ that was passed over.
        notes = tuple(replace(n, kind=Kind.ONLY_BUILT) if n.kind == Kind.BUILT_COPY else n for n in notes)
    if is_empty and Effect.NO_ZERO in _effects(notes):  # that note says it all
        levels = dict.fromkeys(levels, AgentResult(None))
    levels = {key: replace(a, score=agent_score(a.play, a.notes + notes)) for key, a in levels.items()}
    return replace(student, levels=levels, notes=notes)


def with_scores(student: SubmissionResult, override: Override) -> SubmissionResult:
    """The result with the scores that the instructor set, and the notes that they answer settled."""
    if not override.scores and not override.reviewed:
        return student
    levels, notes = dict(student.levels), student.notes
    for level, (score, reason) in override.scores.items():
        settled = tuple(note.as_settled() for note in levels[level].notes)
        levels[level] = replace(levels[level], score=score, reason=reason, notes=settled)
    if all(agent.reason for agent in levels.values()):
        notes = tuple(note.as_settled() if _is_about_scores(note) else note for note in notes)
    return with_accepted(replace(student, levels=levels, notes=notes), override.reviewed)


def with_accepted(student: SubmissionResult, reviews: Mapping[str, str]) -> SubmissionResult:
    """The result with the scores that its agents played to, where what failed only here was reviewed."""
    levels, accepted = dict(student.levels), reviews.keys() & ONLY_HERE
    for level, agent in student.levels.items():
        if agent.play and agent.score is None:
            notes = tuple(note.as_settled() if note.kind in accepted else note for note in agent.notes)
            levels[level] = replace(agent, notes=notes, score=agent_score(agent.play, notes + student.notes))
    return replace(student, levels=levels)


def with_reviews(student: SubmissionResult, reviews: Mapping[str, str]) -> SubmissionResult:
    """The result with the reviewed kinds of note settled, except where they explain an empty score."""
    if not reviews:
        return student

    def settled(notes: tuple[Note, ...]) -> tuple[Note, ...]:
        kinds = reviews.keys() - {Kind.COPY}  # each pair has its own state
        return tuple(note.as_settled() if note.kind in kinds else note for note in notes)

    levels, notes = dict(student.levels), settled(student.notes)
    for level, agent in student.levels.items():
        if agent.score is not None:
            levels[level] = replace(agent, notes=settled(agent.notes))
        elif not any(note.needs_a_look for note in agent.notes):  # so the reason is in the submission's notes
            notes = student.notes
    records = (Note(Kind.REVIEWED, {"kind": kind, "decision": text}) for kind, text in reviews.items())
    return replace(student, levels=levels, notes=notes, flags=(*settled(student.flags), *records))


def allowed_total(student: SubmissionResult) -> Total:
    """The student's total, with each figure emptied that their notes put in doubt."""
    notes = [note for _, note in student.all_notes()]
    kinds = {note.kind for note in notes}
    effects = _effects(note for note in notes if note.kind != Kind.NO_EXAM)
    if Kind.BAD_MARKS in kinds:
        return Total()
    if not student.counts or effects & {Effect.NO_TOTAL_UNTIL_REVIEWED, Effect.NO_TOTAL_UNTIL_FIXED}:
        return replace(student.total, homework=None, total=None)
    if Kind.NO_EXAM in kinds:  # the homework grade does not depend on it
        return replace(student.total, total=None)
    return student.total


def _is_about_scores(note: Note) -> bool:
    """Whether a score set for every agent answers this note on a whole submission."""
    return note.kind.effect in (Effect.NO_SCORE, Effect.NO_ZERO) or note.kind == Kind.OTHER_RULES


def _has_no_work(student: SubmissionResult) -> bool:
    """Whether it has nothing but stubs and missing agents, and is not itself a fetched link."""
    agents = student.levels.values()
    if any(agent.play for agent in agents) or any(note.kind == Kind.COMMIT for note in student.notes):
        return False
    return all(note.kind in NOT_HANDED_IN for agent in agents for note in agent.notes)


def _effects(notes: Iterable[Note]) -> set[Effect]:
    return {note.kind.effect for note in notes if not note.settled}
