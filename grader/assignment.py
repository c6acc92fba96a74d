"""What an assignment supplies. Intake, arena, scoring and reporting know it by this interface alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from grader.messages import catalogue, say_from

ASSIGNMENTS = {
    "bandits": "grader.bandits.assignment:Bandits",
    "markov": "grader.markov.assignment:Markov",
    "recommender": "grader.recommender.assignment:Recommender",
    "gridworld": "grader.grids.gridworld.assignment:Gridworld",
    "coverage": "grader.grids.coverage.assignment:Coverage",
}

Floats = NDArray[np.float64]
Ask = Callable[[bytes], int]  # sends the agent one turn's message and returns its action
Record = Sequence[Sequence[int]]  # each game's actions; a forfeited game's list stops short
Exchange = Callable[[int, bytes], bytes]  # takes a training agent's request and action, and gives the reply
Trainer = Callable[[Any, bytes, Exchange], None]  # plays one run, given the agent and the run's opening
BaselineKind = Literal["chance", "textbook", "other", "reference"]


class MissingTextError(LookupError):
    """An assignment's messages/ lack a text, or it cites a value that there is not."""


class Section(BaseModel):
    """A table of assignment.toml."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


@dataclass(frozen=True)
class Level:
    """One of the agents that a student writes."""

    key: str  # its column in grades.csv
    functions: tuple[str, ...]  # the name it must have, then other names that are accepted
    stub: str  # its file in student_agents/
    problem: str  # levels of one problem share a ladder, so they need the same cells and baselines
    noise: float = 1.0  # its share of the luck allowed in a grade, relative to the other levels
    hidden: tuple[str, ...] = ()  # columns of the transcript that `env_info` must not give away


@dataclass(frozen=True)
class Cell:
    """One kind of game. An agent's loss is the mean over its cells."""

    name: str
    family: str  # its cells share a plot, and luck is taken to work alike in them
    share: float = 1.0  # how many games it gets, relative to the others; noisy cells want more
    exact_loss: float | None = None  # set where every agent has the same expected loss
    unseen_failures: int = 0  # games as bad as chance that a margin allows for, where games are few


@dataclass(frozen=True)
class CellLimit:
    """The lowest loss that is possible in a cell."""

    loss: float  # no agent can do better in the long run
    exact: bool  # and some agent does this well; otherwise it is only a bound


@dataclass(frozen=True)
class GameId:
    """Names a game by its cell and its number in that cell, counted from 0."""

    cell: str
    number: int

    def __str__(self) -> str:
        return f"{self.cell}/{self.number}"


@dataclass(frozen=True)
class Metric:
    """A value for each game. A cell's figure is their weighted mean."""

    values: Floats
    weights: Floats

    def __post_init__(self) -> None:
        for name in ("values", "weights"):  # they may come as lists, or as True and False
            object.__setattr__(self, name, np.asarray(getattr(self, name), float))


@dataclass(frozen=True)
class Sighting:
    """A habit that an agent showed in the games of one deal."""

    name: str  # a table of the assignment's messages/habits.toml, with a title, an evidence and a hint
    values: dict[str, float]  # what those cite. Students read them of hidden games, so only means and counts
    costs: Floats  # for each game, the part of its loss, times that loss's weight, that the habit explains
    turns: Mapping[int, int]  # a turn that shows it, for each game that has one


@dataclass(frozen=True)
class RubricItem:
    """Something that an answer earns points for, or loses them for if `points` is negative."""

    name: str  # marks refer to it by this, so its text and points may change
    points: float
    text: str  # plain text, which the student reads in their feedback


@dataclass(frozen=True)
class Rubric:
    """How an answer is marked. Its mark is the share of `out_of` that its items earn, from 0 to 10."""

    items: tuple[RubricItem, ...] = ()
    out_of: float = 10.0

    @property
    def most(self) -> float:
        """The points of an answer that earns every item and has no deduction."""
        return sum(item.points for item in self.items if item.points > 0)


@dataclass(frozen=True)
class Question:
    """A written question, in one language. In the students' kit it has no rubric and no model answer."""

    title: str
    text: str  # Markdown, with $maths$
    weight: float = 1.0  # in the mean of the marks
    words: int = 0  # how long an answer is expected to be; 0 if that is not said
    rubric: Rubric = Rubric()
    model_answer: str = ""  # Markdown, with $maths$
    shows_code: bool = False  # the marker reads the agents' code, and the student writes nothing


@dataclass(frozen=True)
class Observer:
    """How a worker turns messages into `env_info`.

    `factory(**options)` returns a function from one message to one `env_info`. Its module is imported in
    the student's process, so it must hold nothing secret. If the agent `trains`, it returns a `Trainer`.
    """

    factory: str  # "module:function"
    options: Mapping[str, Any]
    message_size: int
    actions: int  # an action is a whole number below this
    trains: bool = False  # each game is then a `Run`, and `actions` counts the kinds of request

    def start(self) -> Callable[..., Any]:
        """What the factory returns, made in this process."""
        module, factory = self.factory.split(":")
        observe: Callable[..., Any] = getattr(import_module(module), factory)(**self.options)
        return observe


@dataclass(frozen=True)
class Messages:
    """Every message that some games can send, where there are two actions and only the last one matters."""

    versions: NDArray[np.uint8]  # [turn, last action, byte], game after game. A first turn sends version 0
    turns: NDArray[np.int64]  # of each game: at least one, whatever the agent does


class Run(ABC):
    """A game in which a fresh agent trains. There the agent asks, and the referee answers."""

    opening: bytes  # all that the agent is told beforehand
    action_size: int  # in bytes, of what comes with each request
    reply_size: int
    steps: int  # that the agent has taken
    is_over: bool

    @abstractmethod
    def answer(self, request: int, action: bytes) -> bytes:
        """The reply to a request, whatever its bytes."""

    @abstractmethod
    def record(self) -> list[int]:
        """Ends it, and gives what stands for it in a `Record`. Unless it `is_over`, it is forfeited."""


class Deal(ABC):
    """Some games of one level, drawn whole before any is played."""

    @abstractmethod
    def play(self, game: int, ask: Ask) -> None:
        """Play one game to its end. Messages hold only what the level may see. `ask` may raise."""

    @abstractmethod
    def measure(self, record: Record) -> dict[str, Metric]:
        """The metrics: "loss", which is scored, "reward", which is plotted, and any others.

        The weights of "loss" average 1 in the long run.
        """

    @abstractmethod
    def measure_baseline(self, name: str) -> dict[str, Metric]:
        """The same metrics for a baseline that plays these games."""

    @abstractmethod
    def transcript(self, game: int, actions: Sequence[int]) -> list[dict[str, int | float | str]]:
        """A row for each turn played, hidden values included. `label("column", key)` heads each column.

        The column "reward" is plotted over time, unless `Presentation.running_total` names another.
        """

    def start(self, game: int) -> Run:
        """One of its games. This takes the place of `play` where the agent trains."""
        raise NotImplementedError

    def forfeited_at(self, game: int, actions: Sequence[int]) -> int | None:
        """The turn on which the actions run out, if the game is not over by then."""
        remaining = iter(actions)
        try:
            self.play(game, lambda message: next(remaining))
        except StopIteration:
            return len(actions)
        return None

    def messages(self) -> Messages | None:
        """What `play` would send, if that can be listed in advance. The games are then played faster."""
        return None

    def luck(self, record: Record) -> Floats:
        """Measures of luck, a row for each game, whose long-run mean is 0 whatever the agent does."""
        return np.zeros((len(record), 0))

    def habits(self, record: Record) -> list[Sighting]:
        """The habits that cost an agent in these games, all of which it finished. The surest comes first."""
        return []


class Assignment(ABC):
    """One assignment under one course's rules. docs/own-assignment.md shows how to write one."""

    rules_type: ClassVar[type[Section]]  # validates the [games] table
    folder: ClassVar[Path]  # holds stub.py.j2, messages/, instructor/ and samples/
    info_keys: ClassVar[frozenset[str]]  # a function that reads these from its argument looks like an agent
    scoring_defaults: ClassVar[Mapping[str, float]] = {}  # where [scoring] needs other numbers of games
    needed_packages: ClassVar[tuple[str, ...]] = ()  # libraries that it imports, so [limits] must list them
    equal_play_is_evidence: ClassVar[bool] = True  # of copying; not where all right answers play alike
    # All of its code that the students' kit holds. A module of another folder goes by its full name.
    public_modules: ClassVar[frozenset[str]] = frozenset({"assignment", "observation", "presentation"})
    public_files: ClassVar[tuple[str, ...]] = ()  # its data files, or folders of them, that the kit needs too
    presented_by: ClassVar[str] = "grader.presentation"  # unless its folder has a presentation.py

    def __init__(self, rules: Any) -> None:
        self.rules = rules

    @cached_property
    def _messages(self) -> Path:
        """Kept, since a class's feedback looks up thousands of labels."""
        return self.folder / "messages"

    @property
    def package(self) -> str:
        """The dotted name of its folder, such as "grader.bandits"."""
        owner = next(kind for kind in type(self).__mro__ if "folder" in vars(kind))
        return owner.__module__.rpartition(".")[0]

    @property
    def stub_template(self) -> Path:
        """The Jinja template of the file that a student starts from."""
        return self.folder / "stub.py.j2"

    @abstractmethod
    def levels(self) -> tuple[Level, ...]:
        """The agents that a student writes, in the order in which they are shown."""

    @abstractmethod
    def cells(self, level: Level) -> tuple[Cell, ...]:
        """The kinds of game that a level plays."""

    @abstractmethod
    def baselines(self, level: Level) -> dict[str, BaselineKind]:
        """A level's baselines by name: one "chance", one "reference", and at least one "textbook"."""

    @abstractmethod
    def observer(self, level: Level) -> Observer:
        """How the messages of a level's games become `env_info`."""

    @abstractmethod
    def deal(self, level: Level, cells: Sequence[str], seeds: Sequence[bytes]) -> Deal:
        """One game for each cell and seed. A game depends on nothing else."""

    def yardsticks(self, level: Level) -> tuple[str, ...]:
        """The baselines that play every game too, so that their results show its luck."""
        return tuple(name for name, kind in self.baselines(level).items() if kind in ("textbook", "other"))

    def questions(self, language: str) -> dict[str, Question]:
        """The written questions in order, by the name of their answer file without its suffix.

        Unless this is overridden they are the tables of messages/questions.toml, which may cite the rules.
        """
        rules = self.rules.model_dump()
        return {
            key: Question(
                title=self.say(f"questions.{key}.title", language, **rules),
                text=self.say(f"questions.{key}.text", language, **rules),
            )
            for key in self.tables("questions")
        }

    def limit(self, level: Level, cell: str) -> CellLimit | None:
        """The lowest possible loss in a cell, to show beside the baselines; None if it is not known."""
        return None

    def say(self, key: str, language: str, /, **values: object) -> str:
        """The message `key` from this assignment's own messages/, with its fields filled in."""
        try:
            return say_from(self._messages, key, language, **values)
        except (LookupError, TypeError, ValueError, OSError) as error:
            topic, *tables = *key.split("."), language
            file, name = self._messages / f"{topic}.toml", ".".join(tables)
            text: Any = self.tables(topic)
            for table in tables:
                text = text.get(table) if isinstance(text, dict) else None
            if not isinstance(text, str):
                raise MissingTextError(f'{file} lacks the text {name} = "..."') from None
            raise MissingTextError(
                f"{file}: {name} cannot be filled in ({type(error).__name__}: {error}). "
                f"In braces it may cite {', '.join(values) or 'nothing'}. Double any other braces."
            ) from None

    def tables(self, topic: str) -> dict[str, Any]:
        """The contents of its messages/`topic`.toml; empty if there is no such file. Do not change them."""
        return catalogue(self._messages, topic) if (self._messages / f"{topic}.toml").exists() else {}

    def label(self, kind: str, key: str, language: str) -> str:
        """The name that people read for a "level", "cell", "metric", "baseline" or "column"."""
        return ", ".join(self.say(f"names.{kind}.{part}", language) for part in key.split("/"))


def assignment_type(name: str) -> type[Assignment]:
    """Import and return the class of an assignment that is listed in ASSIGNMENTS."""
    module, attribute = ASSIGNMENTS[name].split(":")
    found: type[Assignment] = getattr(import_module(module), attribute)
    return found
