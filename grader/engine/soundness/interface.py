"""Whether an assignment gives the engine what grader/assignment.py asks for."""

import ast
import json
import pickle
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial

import numpy as np
from jinja2 import TemplateError

from grader.assignment import Assignment, Metric, MissingTextError
from grader.core.records.notes import Kind
from grader.course.questions import shipped_questions
from grader.course.starting_files import stub_source
from grader.engine.arena.host import Host, LoadSetup
from grader.engine.arena.protocol import MOST_ACTIONS
from grader.engine.arena.referee import Referee
from grader.engine.arena.worker.sandbox import why_unavailable
from grader.engine.intake.code.agents import find_agents
from grader.engine.intake.code.untouched import RANDOM_POLICY
from grader.engine.playing.messages import require_readable
from grader.engine.soundness.trial import TRIAL_SEED, Trial
from grader.presentation import presentation_of

SEVERAL_TEXTS = ("info_keys", "needed_packages", "public_modules", "public_files")
# A level's key is also a column of grades.csv and a key of overrides.toml.
TAKEN_KEYS = {"submission", "student_id", "name", "agents", "margin", "answers", "late_penalty", "adjustment"}
TAKEN_KEYS |= {"homework", "exam", "total", "status", "notes", "id", "score", "reason"}


def levels(assignment: Assignment) -> Iterator[str]:
    """Each level has a key, a function and a file of its own. No lone text stands for several."""
    every = assignment.levels()
    if not every:
        yield "It has no levels."
    several = {name: getattr(assignment, name) for name in SEVERAL_TEXTS}
    for level in every:
        several |= {f"{name} of {level.key}": getattr(level, name) for name in ("functions", "hidden")}
        if not re.fullmatch(r"[\w-]+", level.key) or level.key in TAKEN_KEYS:
            yield f'"{level.key}" cannot be a level\'s key, as it is taken or no plain word. Try level_1.'
        if not re.fullmatch(r"[\w-]+\.py", level.stub):
            yield f'The stub of {level.key} must be the name of a file, as in "agent.py".'
    if lone := [(name, text) for name, text in several.items() if isinstance(text, str)]:
        yield from (f'{name} is a text. A tuple of one takes a comma: ("{text}",)' for name, text in lone)
        return
    for what, names in {
        "key": [level.key for level in every],
        "stub": [level.stub.lower() for level in every],
        "function": [name for level in every for name in level.functions],
    }.items():
        yield from (f"Two levels have the {what} {name}." for name, n in Counter(names).items() if n > 1)


def declarations(trial: Trial) -> Iterator[str]:
    """The rules, cells, baselines and observer are as the engine needs them."""
    kinds = list(trial.baselines.values())
    if kinds.count("chance") != 1 or kinds.count("reference") != 1 or "textbook" not in kinds:
        yield 'Its baselines must be one "chance", one "reference" and at least one "textbook".'
    if not trial.cells or len(set(trial.cells)) < len(trial.cells):
        yield "It needs at least one cell, and each needs a name of its own."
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
    """Games can be played, forfeited and measured."""
    require_readable(trial.observer, trial.deal, trial.record)
    try:
        trial.shown(trial.played[0].messages)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        yield f"`env_info` must hold only data, such as numbers, texts, lists, dicts and arrays: {error}"
    if not all(trial.record):
        yield "A game ended before its first turn."
    if _goes_on_after_a_crash(trial):
        yield "`play` catches the errors of `ask`. Let them through: that is how a game is forfeited."
    forfeited = trial.deal.measure([[] for _ in trial.games])
    for name in ("loss", "reward"):
        if name not in trial.metrics:
            yield f'`measure` gives no "{name}". The "loss" is scored, and the "reward" is plotted.'
    for metrics in (trial.metrics, forfeited):
        yield from _unusable(metrics, len(trial.games), "`measure`")
    if forfeited.keys() != trial.metrics.keys():
        yield "`measure` gives other metrics when games are forfeited."
    few = trial.games[: len(trial.cells)]
    for name in trial.baselines:
        metrics = trial.draw(few).measure_baseline(name)
        yield from _unusable(metrics, len(few), f"`measure_baseline` of {name}")
        if metrics.keys() != trial.metrics.keys():
            yield f"`measure_baseline` of {name} gives other metrics than `measure`."


def transcripts(trial: Trial) -> Iterator[str]:
    """Whole and forfeited games have a row for each turn, and all rows have the columns that are used."""
    columns = set()
    for game, actions in enumerate(trial.record[: len(trial.few)]):
        for turns in (len(actions), len(actions) // 2, 0):
            rows = trial.deal.transcript(game, actions[:turns])
            if len(rows) != turns:
                yield "`transcript` must give one row for each action, also of a game that stops short."
            if any(list(row) != list(rows[0]) for row in rows):
                yield "`transcript` must give the same columns on every turn."
            columns |= {tuple(row) for row in rows[:1]}
    uses = dict.fromkeys(trial.level.hidden, "which the level lists as hidden")
    uses[presentation_of(trial.settings).running_total] = "which is plotted over time"
    for column, use in uses.items():
        if not all(column in some for some in columns):
            yield f'`transcript` has no column "{column}", {use}.'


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
    for cause in first_forfeit(trial, source, Referee, len(trial.games)):
        yield (
            f"An agent that plays at random forfeits games ({cause}). The observer has an agent's limits "
            "once it is made, so it must do its imports and read its files before that."
        )


def first_forfeit(trial: Trial, source: str, kind: type[Referee], games: int) -> Iterator[str]:
    """Why that agent forfeits one of the first `games` in a real worker, if it does."""
    files = {"agent.py": source.encode()}
    program = find_agents(files, trial.assignment)[trial.level.key].program
    assert program
    limits, sandbox = trial.settings.limits, why_unavailable() is None
    setup = LoadSetup(program, files, {trial.level.key: trial.observer}, limits, TRIAL_SEED, sandbox, True)
    with Host(setup) as host, kind(host, program, trial.level.key, TRIAL_SEED) as referee:
        referee.play(trial.deal, games)
    for fault in [*host.failures.values(), *referee.forfeits][:1]:
        yield ": ".join(filter(None, [fault.exception or fault.kind, fault.message]))


def texts(trial: Trial) -> Iterator[str]:
    """Everything has its words in the course's language."""
    level, presentation = trial.level, presentation_of(trial.settings)
    families = Counter(cell.family for cell in trial.assignment.cells(level))
    named = {
        "level": [level.key],
        "cell": [*trial.cells, *(family for family, cells in families.items() if cells > 1)],
        "baseline": list(trial.baselines),
    }
    habits = []
    if not trial.observer.trains:  # or else these are the grader's own
        named["metric"] = list(trial.metrics)
        named["column"] = ["turn", *trial.deal.transcript(0, trial.record[0])[0]]
        habits = trial.deal.habits(trial.record)
    wordings: list[Callable[[], object]] = [
        *(partial(presentation.label, kind, key) for kind, keys in named.items() for key in keys),
        presentation.title,
        presentation.allowed,
        *(partial(presentation.topics, part) for part in ("lesson", "hints", "closing")),
        *(partial(presentation.cell_hint, level, cell) for cell in trial.cells),
        partial(shipped_questions, trial.settings),
    ]
    for habit in habits:
        for part in ("title", "evidence", "hint"):
            wordings.append(partial(presentation.say, f"habits.{habit.name}.{part}", **habit.values))
    for wording in wordings:
        try:
            wording()
        except MissingTextError as error:
            yield str(error)


def stub(trial: Trial) -> Iterator[str]:
    """The stub is Python, and is known for a stub when it is handed in untouched."""
    level = trial.level
    try:
        source = stub_source(trial.settings, level)
        ast.parse(source)
    except (TemplateError, SyntaxError) as error:
        yield f"stub.py.j2 does not give a Python file: {error}"
        return
    found = find_agents({level.stub: source.encode()}, trial.assignment)[level.key]
    if [note.kind for note in found.notes] != [Kind.STUB]:
        line = (
            RANDOM_POLICY if trial.observer.trains else f"return random.randrange({trial.observer.actions})"
        )
        yield (
            f"stub.py.j2 must define {level.functions[0]}. After any docstring, its body must be one line "
            f"such as `{line}`, without `env_info` or a TODO "
            "comment. That is how the grader knows a stub that is handed in untouched."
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
    for name, metric in metrics.items():
        arrays = metric.values, metric.weights
        if not all(a.shape == (games,) and np.isfinite(a).all() for a in arrays):
            yield f'{source}: "{name}" needs arrays of values and weights, a finite number a game.'
