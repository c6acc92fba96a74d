"""Public games of one level, as a player who chooses at random saw them."""

import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from random import Random

import numpy as np

from grader.assignment import Deal, Floats, GameId, Level, Metric
from grader.core.errors import UsageError
from grader.core.settings import Settings
from grader.engine.playing.messages import messages_for
from grader.engine.playing.schedule import deal_games

TRIAL_SEED = b"public: games that check an assignment"
FEWEST_GAMES = 300
FEWEST_A_CELL = 40
FEW_A_CELL = 4  # games, for the checks that play the baselines
MOST_TURNS = 100_000  # of one game
SURE = 5  # standard errors. A sound assignment must not fail by chance


@dataclass(frozen=True)
class Played:
    """One game's messages, and the action that answered each."""

    messages: list[bytes]
    actions: list[int]


class Trial:
    """A level, and the same few hundred games of it each time. They take the cells in turn."""

    def __init__(self, settings: Settings, level: Level) -> None:
        self.settings, self.level = settings, level
        self.assignment = settings.load_assignment()
        self.observer = self.assignment.observer(level)
        self.baselines = self.assignment.baselines(level)
        self.cells = [cell.name for cell in self.assignment.cells(level)]
        each = max(FEWEST_A_CELL, FEWEST_GAMES // max(len(self.cells), 1))
        self.games = [GameId(cell, number) for number in range(each) for cell in self.cells]
        self.few = self.games[: FEW_A_CELL * len(self.cells)]

    def draw(self, games: Sequence[GameId]) -> Deal:
        """A new deal of these games."""
        return deal_games(self.assignment, self.level, games, TRIAL_SEED)

    def play(self, deal: Deal, game: int, player: object) -> Played:
        """Plays at random. The same `player` always takes the same actions."""
        messages = messages_for(deal, game, islice(self._actions(player), MOST_TURNS))
        if len(messages) > MOST_TURNS:
            raise UsageError(f"A game went on for more than {MOST_TURNS} turns. Give games a last turn.")
        return Played(messages, list(islice(self._actions(player), len(messages))))

    def shown(self, messages: Sequence[bytes], after: Sequence[bytes] = ()) -> list[bytes]:
        """Each message's `env_info`, pickled for comparing, from a new observer that first reads `after`."""
        observe = self.observer.start()
        for message in after:
            observe(message)
        return [pickle.dumps(observe(message)) for message in messages]

    @cached_property
    def deal(self) -> Deal:
        """All of `games`."""
        return self.draw(self.games)

    @cached_property
    def played(self) -> list[Played]:
        """All of `games`, each with a player of its own."""
        return [self.play(self.deal, index, game) for index, game in enumerate(self.games)]

    @cached_property
    def record(self) -> list[list[int]]:
        """The actions of `played`."""
        return [game.actions for game in self.played]

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """What the assignment measures of `record`."""
        return self.deal.measure(self.record)

    @cached_property
    def baseline_losses(self) -> dict[str, list[float]]:
        """Each baseline's loss in each game of `few`."""
        deal = self.draw(self.few)
        return {name: deal.measure_baseline(name)["loss"].values.tolist() for name in self.baselines}

    def _actions(self, player: object) -> Iterator[int]:
        random = Random(str(player))
        while True:
            yield random.randrange(self.observer.actions)


def mean_range(values: Floats) -> tuple[float, float]:
    """The least and the most that the long-run mean of these values can well be."""
    mean, reach = float(np.mean(values)), SURE * float(np.std(values)) / len(values) ** 0.5 + 1e-9
    return mean - reach, mean + reach
