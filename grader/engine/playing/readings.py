"""Where a program can be taken in two ways, both are played. The grade stands if they agree."""

import math
from dataclasses import replace

from grader.core.errors import GraderError
from grader.core.records.notes import ONLY_HERE, Kind, Note
from grader.core.records.results import Play
from grader.core.records.submission import Reading
from grader.engine.arena.worker.loading import Manner
from grader.engine.playing.job import Job, Outcome, Played, begin_otherwise, play
from grader.engine.playing.schedule import margin_target

PLAIN_SLIPS = {"NameError", "SyntaxError", "IndentationError", "ZeroDivisionError", "AssertionError"}


def play_jobs(jobs: list[Job]) -> list[Outcome] | Note:
    """The outcomes of jobs that share a load. A fault of the grader's own is a note, and is never cached."""
    try:
        played = list(zip(jobs, play(jobs, Manner()), strict=True))
        _past_errors(played)
        _with_other_guesses(played)
        _with_found_files(played)
        _as_a_module(played)
    except (GraderError, OSError) as error:
        return Note(Kind.GRADER_FAULT, {"cause": str(error)})
    return [outcome for _, outcome in played]


def agree(job: Job, one: Play, other: Play) -> bool:
    """Whether two scores differ by no more than luck. A run of few games gets no more leeway for that."""
    usual = math.sqrt(2) * margin_target(job.setup.settings, job.level)
    return abs(one.score - other.score) <= min(math.hypot(one.margin, other.margin), usual)


def _past_errors(played: Played) -> None:
    """Where the statements that an error skipped matter, a run that goes on gives a score to confirm.

    Only a plain slip is sure to be the student's own. It is simply the truth, unless the agent then fails.
    """
    manner = Manner(goes_on=True)
    in_doubt = [
        (job, outcome)
        for job, outcome in played
        for note in outcome.notes
        if note.kind == Kind.ERROR and outcome.has_skipped
        if outcome.is_failing or note.values["exception"] not in PLAIN_SLIPS
    ]
    for job, outcome, other in _again(begin_otherwise(in_doubt, manner), manner):
        if not other.is_failing and not agree(job, outcome.play, other.play):
            notes = [replace(n, kind=Kind.HALF_LOADED) if n.kind == Kind.ERROR else n for n in outcome.notes]
            notes += [note for note in other.notes if note.kind != Kind.ERROR and note not in notes]
            played[played.index((job, outcome))] = job, replace(other, notes=notes, guesses=[])


def _with_other_guesses(played: Played) -> None:
    """The truth lies between two guesses, but for `%timeit`, which may repeat its code a million times."""
    guessed = [(job, o) for job, o in played if o.guesses and not any(n.kind in ONLY_HERE for n in o.notes)]
    manner = Manner(other_guesses=True, goes_on=True)
    for job, outcome, other in _again(begin_otherwise(guessed, manner), manner):
        is_alike = agree(job, outcome.play, other.play)
        if not is_alike and not other.is_failing:
            outcome.others[Reading.DEMONSTRATIONS] = other
        is_timed = any(note.values["package"] == "IPython" for note in outcome.guesses)
        if not is_alike or is_timed or any(note.kind in ONLY_HERE for note in other.notes):
            outcome.notes.append(outcome.guesses[0])


def _with_found_files(played: Played) -> None:
    lacking = [(job, outcome) for job, outcome in played if outcome.has(Kind.NO_FILE)]
    for _, outcome, other in _again(lacking, Manner(find_files=True)):
        if not any(note.needs_a_look for note in other.notes):
            outcome.others[Reading.FOUND_FILES] = other


def _as_a_module(played: Played) -> None:
    """Nobody means the reading in which their agent is left untrained, or undefined."""
    program, manner = played[0][0].program, Manner(as_main=False)
    guards = [s for s in program.statements if "__main__" in s.text and s.file == program.file and not s.cell]
    guarded = [(job, outcome) for job, outcome in played if guards and not job.program.stands_alone]
    for job, outcome, other in _again(begin_otherwise(guarded, manner), manner):
        if not other.is_failing and not agree(job, outcome.play, other.play):
            outcome.others[Reading.MODULE] = other
            outcome.notes.append(Note(Kind.MAIN_BLOCK, {"place": guards[0].place}))


def _again(played: Played, manner: Manner) -> list[tuple[Job, Outcome, Outcome]]:
    """Each job and its outcome, with its outcome in that manner."""
    others = play([job for job, _ in played], manner) if played else []
    for (_, outcome), other in zip(played, others, strict=True):
        if other.has(Kind.FORBIDDEN) and not outcome.has(Kind.FORBIDDEN):  # it saw the hidden games too
            outcome.notes.append(Note(Kind.FORBIDDEN))
    return [(*pair, other) for pair, other in zip(played, others, strict=True)]
