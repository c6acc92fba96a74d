"""A homework, from the few lines that an instructor writes about its environment."""

import inspect
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

import gymnasium
import numpy as np

from grader.assignment import (
    Ask,
    Assignment,
    BaselineKind,
    Cell,
    Deal,
    Level,
    Metric,
    Observer,
    Record,
    Section,
)
from grader.learning.run import Account, HiddenRun, MakeEnvironment
from grader.learning.stand_in import REQUESTS, train_and_play
from grader.messages import SHARED, catalogue, say

RANDOM = "random"  # the one agent that needs no references.py
# An agent that fails in one run of n shows no failure in 3n runs one time in twenty.
UNSEEN_FAILURES = 3

Rung = str | float  # the name of a function in references.py, or a return


class Homework(Assignment):
    """An instructor subclasses this, and sets the attributes below. Students write `train(env)`."""

    environments: ClassVar[Mapping[str, MakeEnvironment]]  # a function from a seed, for each cell
    steps: ClassVar[int]  # the budget of one run's training
    episodes: ClassVar[int]  # on which the policy is then scored; with 0, the training's rewards are scored
    chance: ClassVar[Rung] = RANDOM  # or a return. The kit plays it, and has no references.py
    textbook: ClassVar[Sequence[Rung]] = ()
    reference: ClassVar[Rung]

    rules_type = Section
    folder = Path(__file__).parent
    info_keys = frozenset({"step", "steps_left"})
    scoring_defaults: ClassVar = {"margin": 0.5, "min_games": 30, "max_games": 400, "baseline_games": 1000}
    needed_packages: ClassVar[tuple[str, ...]] = ("gymnasium",)
    presented_by = "grader.learning.presentation"
    equal_play_is_evidence = False  # a record holds too few of a run's actions

    def __init_subclass__(cls) -> None:
        cls.folder = Path(inspect.getfile(cls)).parent
        if mistakes := list(_mistakes(cls)):
            raise TypeError(" ".join(mistakes))

    @property
    def stub_template(self) -> Path:
        """The homework's own, if it has one."""
        own = super().stub_template
        return own if own.exists() else Homework.folder / own.name

    def levels(self) -> tuple[Level, ...]:
        """There is one agent."""
        return (Level("agent", ("train",), "agent.py", problem="learning"),)

    def cells(self, level: Level) -> tuple[Cell, ...]:
        """One for each environment."""
        return tuple(Cell(name, name, unseen_failures=UNSEEN_FAILURES) for name in self.environments)

    def rungs(self) -> dict[str, tuple[BaselineKind, Rung]]:
        """Each rung's kind and what it is, by its name. A return is named after its number."""
        rungs: list[tuple[BaselineKind, Rung]] = [("textbook", rung) for rung in self.textbook]
        rungs = [("chance", self.chance), *rungs, ("reference", self.reference)]
        return {str(rung): (kind, rung) for kind, rung in rungs}

    def baselines(self, level: Level) -> dict[str, BaselineKind]:
        """The rungs."""
        return {name: kind for name, (kind, _) in self.rungs().items()}

    def yardsticks(self, level: Level) -> tuple[str, ...]:
        """Random play, and the best rung that is an agent. The students' kit can play only the first."""
        agents = [name for name, (_, rung) in self.rungs().items() if isinstance(rung, str)]
        best = agents[-1:] if (self.folder / "references.py").exists() else []
        return tuple(dict.fromkeys([RANDOM] * (RANDOM in agents) + best))

    def observer(self, level: Level) -> Observer:
        """The agent meets a stand-in."""
        return Observer("grader.learning.stand_in:trainer", {}, 0, len(REQUESTS), trains=True)

    def deal(self, level: Level, cells: Sequence[str], seeds: Sequence[bytes]) -> "Runs":
        """A run for each cell and seed."""
        return Runs(self, cells, seeds)

    def label(self, kind: str, key: str, language: str) -> str:
        """From the homework's messages/names.toml if it is there, or else the usual one, or else the key."""
        if key in self.tables("names").get(kind, {}):
            return super().label(kind, key, language)
        if kind != "cell" and key in catalogue(SHARED, "learning")[kind]:
            return say(f"learning.{kind}.{key}", language)
        if kind == "baseline" and not isinstance(self.rungs()[key][1], str):
            return say("learning.return_of", language, number=key)
        return key.replace("_", " ")

    def agent(self, name: str) -> Callable[[Any], Any]:
        """The `train` of a rung. Raises ImportError in the kit, which lacks references.py."""
        if name == RANDOM:
            return lambda env: lambda observation: env.action_space.sample()
        train: Callable[[Any], Any] = getattr(import_module(f"{self.package}.references"), name)
        return train


class Runs(Deal):
    """Some runs. Each one's record is an `Account`."""

    def __init__(self, homework: Homework, cells: Sequence[str], seeds: Sequence[bytes]) -> None:
        self.homework, self.cells, self.seeds = homework, cells, seeds
        self._played: dict[tuple[str, int], Account] = {}  # by the rungs

    def start(self, game: int) -> HiddenRun:
        """The run, in an environment of its own."""
        homework = self.homework
        make = homework.environments[self.cells[game]]
        return HiddenRun(make, self.seeds[game], homework.steps, homework.episodes)

    def play(self, game: int, ask: Ask) -> None:
        """In a run it is the agent that asks: see `start`."""
        raise NotImplementedError

    def forfeited_at(self, game: int, actions: Sequence[int]) -> int | None:
        """The steps that the agent had taken, if it did not finish."""
        account = Account.of(actions)
        return None if account.is_finished else account.steps

    def measure(self, record: Record) -> dict[str, Metric]:
        """A forfeited run earns no more than the lowest rung does in it."""
        accounts, chance = map(Account.of, record), str(self.homework.chance)
        return _metrics(
            [
                account.earned if account.is_finished else min(account.earned, self._earned(chance, game))
                for game, account in enumerate(accounts)
            ]
        )

    def measure_baseline(self, name: str) -> dict[str, Metric]:
        """What a rung earns in these runs."""
        return _metrics([self._earned(name, game) for game in range(len(self.seeds))])

    def played_by(self, name: str, game: int) -> Account:
        """The account of a rung's agent, which is played in this process, once."""
        if (name, game) not in self._played:
            run = self.start(game)
            random.seed(run.number("rung"))
            np.random.seed(run.number("rung") % 2**32)
            train_and_play(self.homework.agent(name), run.opening, run.answer)
            self._played[name, game] = Account.of(run.record())
        return self._played[name, game]

    def transcript(self, game: int, actions: Sequence[int]) -> list[dict[str, int | float | str]]:
        """The first episode that is scored, played again from its actions."""
        env, observation, shown = self._episode(game, actions)
        rows: list[dict[str, int | float | str]] = []
        for step, action in enumerate(shown):
            row = {"step": step, "observation": _in_a_row(observation), "action": _in_a_row(action)}
            observation, reward, *_ = env.step(action)
            rows.append(row | {"reward": float(reward)})
        return rows

    def scenes(self, game: int, actions: Sequence[int]) -> Iterator[gymnasium.Env[Any, Any]]:
        """The environment at the start of that episode, and after each step. It is one object throughout."""
        env, _, shown = self._episode(game, actions)
        yield env
        for action in shown:
            env.step(action)
            yield env

    def _episode(self, game: int, record: Sequence[int]) -> tuple[gymnasium.Env[Any, Any], Any, list[Any]]:
        run, shown = self.start(game), Account.of(record).shown
        observation, size = run.first_scored(), run.action_size
        actions = [run.actions.unpack(shown[start : start + size]) for start in range(0, len(shown), size)]
        return run.env, observation, actions

    def _earned(self, name: str, game: int) -> float:
        _, rung = self.homework.rungs()[name]
        return self.played_by(rung, game).earned if isinstance(rung, str) else rung


def _metrics(returns: Sequence[float]) -> dict[str, Metric]:
    values, weights = np.array(returns, float), np.ones(len(returns))
    return {"reward": Metric(values, weights), "loss": Metric(0 - values, weights)}


def _in_a_row(value: Any) -> int | float | str:
    """One number as itself, so that it can be plotted, and anything else as a short text."""
    if isinstance(value, np.ndarray | np.generic) and value.size == 1:
        value = value.item()
    with np.printoptions(precision=2, suppress=True, threshold=12, linewidth=200):
        return value if isinstance(value, int | float) else str(value)


def _mistakes(kind: type[Homework]) -> Iterator[str]:
    environments = getattr(kind, "environments", None)
    if not (isinstance(environments, Mapping) and environments and all(map(callable, environments.values()))):
        yield 'Set environments = {"NAME": FUNCTION}, where the function makes an environment from a seed.'
    elif not all(str(name).replace("-", "_").isidentifier() for name in environments):
        yield "The name of an environment starts with a letter, and has only letters, digits, - and _."
    for name, least in {"steps": 1, "episodes": 0}.items():
        if type(count := getattr(kind, name, None)) is not int or count < least:
            yield f"Set {name} to a whole number, {least} or more."
    if isinstance(kind.chance, str) and kind.chance != RANDOM:
        yield "Set chance to a return, or leave it out for random play."
    is_list = isinstance(kind.textbook, list | tuple)
    rungs = [kind.chance, *(kind.textbook if is_list else [None]), getattr(kind, "reference", None)]
    if not all(isinstance(rung, str | int | float) for rung in rungs) or len(set(rungs)) < len(rungs):
        yield (
            "Set reference to a rung, and any textbook to a list of other rungs. A rung is a return, or the "
            "name of a function in references.py, in quotes, since students get this file."
        )
