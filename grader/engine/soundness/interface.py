"""Whether an assignment gives the engine what grader/assignment.py asks for."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress

import numpy as np

from grader.assignment import Metric
from grader.core.records.notes import Kind
from grader.course.questions import shipped_questions
from grader.course.starting_files import stub_source
from grader.engine.arena.protocol import MOST_ACTIONS
from grader.engine.arena.referee import AgentSetup, Referee
from grader.engine.arena.worker.loading import Manner
from grader.engine.arena.worker.sandbox import why_unavailable
from grader.engine.intake.code.agents import find_agents
from grader.engine.playing.messages import require_readable
from grader.engine.soundness.trial import TRIAL_SEED, Trial
from grader.presentation import presentation_of


def declarations(trial: Trial) -> Iterator[str]:
    """The rules, cells, baselines and observer are as the engine needs them."""
    kinds = list(trial.baselines.values())
    if kinds.count("chance") != 1 or kinds.count("reference") != 1 or "textbook" not in kinds:
        yield 'Its baselines must be one "chance", one "reference" and at least one "textbook".'
    if not trial.cells or len(set(trial.cells)) < len(trial.cells):
        yield "It needs at least one cell, and each needs a name of its own."
    if sum(other.key == trial.level.key for other in trial.assignment.levels()) > 1:
        yield "Another level has the same key."
    if not 2 <= trial.observer.actions <= MOST_ACTIONS:
        yield f"Its observer must allow from 2 to {MOST_ACTIONS} actions."
    try:
        json.dumps(trial.observer.options)
    except TypeError as error:
        yield f"Its observer's options reach a worker as JSON: {error}."
    try:
        hash(trial.settings.games)
    except TypeError:
        yield "The rules must not be changeable. Declare a list as a tuple, as in tuple[int, ...]."


def games(trial: Trial) -> Iterator[str]:
    """Games can be played, forfeited, measured and shown."""
    require_readable(trial.observer, trial.deal, trial.record)
    if not all(trial.record):
        yield "A game ended before its first turn."
    if _goes_on_after_a_crash(trial):
        yield "`play` catches the errors of `ask`. Let them through: that is how a game is forfeited."
    forfeited = trial.deal.measure([[] for _ in trial.games])
    for metrics in (trial.metrics, forfeited):
        yield from _unusable(metrics, len(trial.games), "`measure`")
    few = trial.games[: len(trial.cells)]
    for name in trial.baselines:
        metrics = trial.draw(few).measure_baseline(name)
        yield from _unusable(metrics, len(few), f"`measure_baseline` of {name}")
        if metrics.keys() != trial.metrics.keys():
            yield f"`measure_baseline` of {name} gives other metrics than `measure`."
    rows = trial.deal.transcript(0, trial.record[0])
    if len(rows) != len(trial.record[0]):
        yield "`transcript` must give one row for each action."
    for column in (presentation_of(trial.settings).running_total, *trial.level.hidden):
        if rows and column not in rows[0]:
            yield f'`transcript` has no column "{column}".'


def tape(trial: Trial) -> Iterator[str]:
    """If the deal lists its messages in advance, they are those that `play` sends."""
    if (listed := trial.deal.messages()) is None:
        return
    starts = np.cumsum(listed.turns) - listed.turns
    for game, played, start, turns in zip(trial.games, trial.played, starts, listed.turns, strict=True):
        last_actions = [0, *played.actions][:turns]
        sent = [listed.versions[start + turn, action].tobytes() for turn, action in enumerate(last_actions)]
        if sent != played.messages:
            yield f"In game {game}, `messages` lists other messages than `play` sends."
            return


def in_a_worker(trial: Trial) -> Iterator[str]:
    """An agent that can do no wrong forfeits no game in a real worker, where the observer is confined too."""
    source = f"""
import random
def {trial.level.functions[0]}(env_info):
    action = random.randrange({trial.observer.actions})
    return action
"""
    files = {"agent.py": source.encode()}
    program = find_agents(files, trial.assignment)[trial.level.key].program
    assert program
    limits, sandbox = trial.settings.limits, why_unavailable() is None
    setup = AgentSetup(program, files, trial.observer, limits, TRIAL_SEED, sandbox, True, Manner())
    with Referee(setup) as referee:
        referee.play(trial.deal, len(trial.games))
    for fault in list(referee.forfeits)[:1]:
        cause = ": ".join(filter(None, [fault.exception or fault.kind, fault.message]))
        yield (
            f"An agent that plays at random forfeits games ({cause}). The observer has an agent's limits "
            "once it is made, so it must do its imports and read its files before that."
        )


def texts(trial: Trial) -> Iterator[str]:
    """Everything has its words in the course's language, and the stub is known for one."""
    settings, level, presentation = trial.settings, trial.level, presentation_of(trial.settings)
    named = {
        "level": [level.key],
        "cell": trial.cells,
        "baseline": list(trial.baselines),
        "metric": list(trial.metrics),
        "column": ["turn", *trial.deal.transcript(0, trial.record[0])[0]],
    }
    for kind, keys in named.items():
        for key in dict.fromkeys(keys):
            try:
                presentation.label(kind, key)
            except LookupError as error:
                yield str(error)
    for part in ("lesson", "hints", "closing"):
        presentation.topics(part)
    shipped_questions(settings)
    found = find_agents({level.stub: stub_source(settings, level).encode()}, trial.assignment)[level.key]
    if [note.kind for note in found.notes] != [Kind.STUB]:
        yield (
            f"stub.py.j2 must define {level.functions[0]}, with a body that only returns a random choice. "
            "Otherwise a stub that is handed in untouched would earn a score."
        )


def _goes_on_after_a_crash(trial: Trial) -> bool:
    class CrashError(Exception):
        pass

    def crash(message: bytes) -> int:
        raise CrashError

    with suppress(CrashError):
        trial.draw(trial.games[:1]).play(0, crash)
        return True
    return False


def _unusable(metrics: Mapping[str, Metric], games: int, source: str) -> Iterator[str]:
    for name in ("loss", "reward"):
        if name not in metrics:
            yield f'{source} gives no "{name}".'
    for name, metric in metrics.items():
        arrays = metric.values, metric.weights
        if not all(
            isinstance(a, np.ndarray) and a.shape == (games,) and np.isfinite(a).all() for a in arrays
        ):
            yield f'{source}: "{name}" needs arrays of values and weights, a finite number a game.'
