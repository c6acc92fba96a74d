"""Where a program can be taken in two ways, both are played. The grade stands if they agree."""

import math
from dataclasses import replace

from grader.core.errors import GraderError
from grader.core.records.notes import Kind, Note
from grader.core.records.program import Deed, Role
from grader.core.records.results import Play
from grader.core.records.submission import Reading
from grader.engine.arena.notices import Notice
from grader.engine.arena.referee import Referee
from grader.engine.arena.worker.loading import Manner
from grader.engine.playing.diagnosis import noticed
from grader.engine.playing.job import Job, Outcome, probe
from grader.engine.playing.job import play as play_reading
from grader.engine.playing.schedule import margin_target


def play_jobs(jobs: list[Job]) -> list[Outcome] | Note:
    """A fault of the grader's own costs one agent its score for now, and is never cached."""
    try:
        return [play_job(job) for job in jobs]
    except (GraderError, OSError) as error:
        return Note(Kind.GRADER_FAULT, {"cause": str(error)})


class _Player:
    """Plays readings of one program on the hidden games, and remembers whether any of them cheated."""

    saw_cheating = False

    def __call__(self, job: Job, manner: Manner) -> tuple[Outcome, Referee]:
        outcome, referee = play_reading(job, manner)
        self.saw_cheating |= any(fault.kind == "junk" and not fault.loading for fault in referee.forfeits)
        return outcome, referee


def play_job(job: Job) -> Outcome:
    """The outcome of the program as Python or Jupyter would run it, with any reading that disagrees."""
    play = _Player()
    manner, outcome, referee = _with_demonstrations(play, job)
    others, notes = dict(outcome.others), list(outcome.notes)
    seen = {notice.what: notice for notice in reversed(noticed(referee))}

    guess = seen.get(Notice.VALUE_GUESSED)
    if guess and _differ(job, manner, replace(manner, generous_stand_ins=True)):
        notes.append(Note(Kind.STAND_IN, {"place": guess.place, "package": guess.name}))

    if Notice.NO_FILE in seen:
        found, _ = play(job, replace(manner, find_files=True))
        if not any(note.needs_a_look for note in found.notes):
            others[Reading.FOUND_FILES] = found

    guarded = [s for s in referee.program.statements if "__name__" in s.code and not s.cell]
    guarded = [s for s in guarded if s.needed or (s.role == Role.DEMONSTRATION and manner != Manner())]
    if guarded and _differ(job, manner, replace(manner, as_main=False)):
        imported = _unless_hopeless(play, job, replace(manner, as_main=False))
        if imported and not agree(job, outcome.play, imported.play):
            others[Reading.MODULE] = imported
            notes.append(Note(Kind.MAIN_BLOCK, {"place": guarded[0].place}))
    if play.saw_cheating and Note(Kind.FORBIDDEN) not in notes:  # in a reading that is not the graded one
        notes.append(Note(Kind.FORBIDDEN))
    return replace(outcome, notes=tuple(notes), others=others)


def agree(job: Job, one: Play, other: Play) -> bool:
    """Whether two scores differ by no more than luck. A run of few games gets no more leeway for that."""
    usual = math.sqrt(2) * margin_target(job.setup.settings, job.level)
    return abs(one.score - other.score) <= min(math.hypot(one.margin, other.margin), usual)


def is_hopeless(job: Job, played: Play) -> bool:
    """Whether it fails by crashing in most games, or plays no better than a coin."""
    ladder = job.setup.ladders[job.level.key]
    chance, weakest = ladder.rungs[:2]
    mostly_crashes = 2 * played.finished < sum(played.games.values())
    if mostly_crashes and played.score < job.setup.settings.scoring.pass_mark:
        return True
    beats_chance = ladder.compare(played.loss, played.half_width)[chance.baseline] == "beats"
    return not beats_chance and played.score < (chance.score + weakest.score) / 2


def _with_demonstrations(play: _Player, job: Job) -> tuple[Manner, Outcome, Referee]:
    """They are skipped if a short run of each leaves no trace in the agent. Otherwise they run whole."""
    skipped, whole = Manner(), Manner("whole")
    doubtful = [s for s in job.program.statements if s.role == Role.DEMONSTRATION]
    if not doubtful:
        return skipped, *play(job, skipped)
    without = probe(job, skipped)
    if without.left_out:  # it is in doubt already, and each further load would wait out the limit
        return skipped, *play(job, skipped)
    if without.failed or not job.program.must_finish:
        briefly = probe(job, Manner("brief"))
        if without.plays_like(briefly):
            # A look at the agent's state may fail only because the agent has not played yet.
            job = replace(
                job, program=job.program.with_role(without.failed - briefly.failed, Role.INCIDENTAL)
            )
            if not job.program.must_finish:
                return skipped, *play(job, skipped)

    shown, referee = play(job, whole)
    stops = [seen for seen in noticed(referee, Role.DEMONSTRATION) if seen.what != Notice.VALUE_GUESSED]
    statements = job.program.statements
    failed = [n for n in (*referee.failed_statements, *referee.left_out) if statements[n] in doubtful]
    if not stops and not failed:
        return whole, shown, referee

    # They did not run to their end here, so neither reading is known to be the author's.
    outcome, referee = play(job, skipped)
    reasons = {seen.what for seen in stops}
    if Notice.CUT_BEFORE_PLAY in reasons:
        is_alike = False
    elif reasons & {Notice.CUT_SHORT, Notice.NO_PACKAGE}:
        is_alike = agree(job, outcome.play, shown.play)
    else:  # an error, which may have ended that cell for its author too
        is_alike = outcome.record == shown.record or not shown.play.turns
    if not is_alike:
        unfinished = [statements[seen.statement or 0] for seen in stops] + [statements[n] for n in failed]
        place = max(unfinished, key=lambda statement: statement.deed == Deed.PLAYS).place
        note = Note(Kind.NEEDS_SKIPPED, {"place": place})
        outcome = replace(outcome, notes=(*outcome.notes, note), others={Reading.DEMONSTRATIONS: shown})
    return skipped, outcome, referee


def _unless_hopeless(play: _Player, job: Job, manner: Manner) -> Outcome | None:
    """Nobody means the reading in which their agent is left untrained, or undefined."""
    fewest = job.setup.games or job.setup.settings.scoring.min_games
    first_look, _ = play(replace(job, setup=replace(job.setup, games=fewest)), manner)
    return None if is_hopeless(job, first_look.play) else play(job, manner)[0]


def _differ(job: Job, one: Manner, other: Manner) -> bool:
    """Whether the agent plays otherwise, or ends in another state, after being loaded in these two ways."""
    first, second = probe(job, one), probe(job, other)
    return not first.plays_like(second) or first.failed != second.failed
