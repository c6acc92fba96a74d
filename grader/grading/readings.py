"""Where a program can be taken in two ways, both are played. The grade stands if they agree."""

import math
from dataclasses import replace

from grader.arena.loading import Manner
from grader.arena.notices import Notice
from grader.arena.referee import Referee
from grader.grading.diagnosis import noticed
from grader.grading.schedule import margin_target
from grader.grading.unit import Outcome, Unit, play, probe
from grader.intake.submission import Reading, Role
from grader.notes import Kind, Note
from grader.scoring.results import Play


def play_unit(unit: Unit) -> Outcome:
    """The outcome of the program as Python or Jupyter would run it, with any reading that disagrees."""
    manner, outcome, referee = _with_demonstrations(unit)
    others, notes = dict(outcome.others), list(outcome.notes)
    seen = {notice.what: notice for notice in reversed(noticed(referee))}

    guess = seen.get(Notice.VALUE_GUESSED)
    if guess and _differ(unit, manner, replace(manner, generous_stand_ins=True)):
        notes.append(Note(Kind.STAND_IN, {"place": guess.place, "package": guess.name}))

    if Notice.NO_FILE in seen:
        found, _ = play(unit, replace(manner, find_files=True))
        if not any(note.look for note in found.notes):
            others[Reading.FOUND_FILES] = found

    guarded = [s for s in referee.program.statements if "__name__" in s.code and not s.cell]
    guarded = [s for s in guarded if s.needed or (s.role == Role.DEMONSTRATION and manner != Manner())]
    if guarded and _differ(unit, manner, replace(manner, as_main=False)):
        imported = _unless_hopeless(unit, replace(manner, as_main=False))
        if imported and not agree(unit, outcome.play, imported.play):
            others[Reading.MODULE] = imported
            notes.append(Note(Kind.MAIN_BLOCK, {"place": guarded[0].place}))
    return replace(outcome, notes=tuple(notes), others=others)


def agree(unit: Unit, one: Play, other: Play) -> bool:
    """Whether two scores differ by no more than luck. A run of few games gets no more leeway for that."""
    usual = math.sqrt(2) * margin_target(unit.terms.settings, unit.level)
    return abs(one.score - other.score) <= min(math.hypot(one.margin, other.margin), usual)


def is_hopeless(unit: Unit, played: Play) -> bool:
    """Whether it fails by crashing in most games, or plays no better than a coin."""
    ladder = unit.terms.ladders[unit.level.key]
    chance, weakest = ladder.rungs[:2]
    if (
        2 * played.finished < sum(played.games.values())
        and played.score < unit.terms.settings.scoring.pass_mark
    ):
        return True
    beats_chance = ladder.compare(played.loss, played.half_width)[chance.baseline] == "beats"
    return not beats_chance and played.score < (chance.score + weakest.score) / 2


def _with_demonstrations(unit: Unit) -> tuple[Manner, Outcome, Referee]:
    """They are skipped if a short run of each leaves no trace in the agent. Otherwise they run whole."""
    skipped, whole = Manner(), Manner("whole")
    doubtful = [s for s in unit.program.statements if s.role == Role.DEMONSTRATION]
    if not doubtful or not (unit.program.opaque or _differ(unit, skipped, Manner("brief"))):
        return skipped, *play(unit, skipped)

    shown, referee = play(unit, whole)
    stops = [seen for seen in noticed(referee, Role.DEMONSTRATION) if seen.what != Notice.VALUE_GUESSED]
    statements = unit.program.statements
    failed = [n for n in (*referee.failed_statements, *referee.left_out) if statements[n] in doubtful]
    if not stops and not failed:
        return whole, shown, referee

    # They did not run to their end here, so neither reading is known to be the author's.
    outcome, referee = play(unit, skipped)
    never_finish = any(seen.what in (Notice.CUT_SHORT, Notice.NO_PACKAGE) for seen in stops)
    is_alike = agree(unit, outcome.play, shown.play) if never_finish else outcome.record == shown.record
    if not is_alike and (shown.play.turns or never_finish):
        unfinished = [statements[seen.statement or 0] for seen in stops] + [statements[n] for n in failed]
        place = max(unfinished, key=lambda statement: statement.deed == "plays").place
        note = Note(Kind.NEEDS_SKIPPED, {"place": place})
        outcome = replace(outcome, notes=(*outcome.notes, note), others={Reading.DEMONSTRATIONS: shown})
    return skipped, outcome, referee


def _unless_hopeless(unit: Unit, manner: Manner) -> Outcome | None:
    """Nobody means the reading in which their agent is left untrained, or undefined."""
    fewest = unit.terms.games or unit.terms.settings.scoring.min_games
    first_look, _ = play(replace(unit, terms=replace(unit.terms, games=fewest)), manner)
    return None if is_hopeless(unit, first_look.play) else play(unit, manner)[0]


def _differ(unit: Unit, one: Manner, other: Manner) -> bool:
    """Whether the agent plays otherwise, or ends in another state, after being loaded in these two ways."""
    return probe(unit, one) != probe(unit, other)
