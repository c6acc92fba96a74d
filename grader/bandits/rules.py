"""The [games] table of assignment.toml."""

from typing import Annotated, Literal, TypeVar

from pydantic import Field, field_validator

from grader.assignment import Section
from grader.bandits.environments import ENVIRONMENTS
from grader.core.settings import each_once
from grader.core.text import suggest

MOST_TURNS = 1000

Number = TypeVar("Number", int, float)
Probability = Annotated[float, Field(ge=0, le=1)]
Turns = Annotated[int, Field(ge=1, le=MOST_TURNS)]


def rising(ends: tuple[Number, Number]) -> tuple[Number, Number]:
    """A range as it is. Raises ValueError unless its first end is the smaller."""
    if ends[0] >= ends[1]:
        raise ValueError("the first number must be smaller than the second")
    return ends


class Rules(Section):
    """The settings of the bandit games. The comments in assignment.toml explain each."""

    environments: tuple[str, ...] = ("fixed", "periodic", "dynamic", "fully_random")
    horizons: tuple[Literal["constant", "random"], ...] = ("constant", "random")
    probability_range: tuple[Probability, Probability] = (0.01, 0.99)
    period: Turns = 10
    change_chance: Probability = 0.05
    switch_chance: float = Field(default=0.05, gt=0, lt=0.5)
    constant_turns: Turns = 100
    random_turns: tuple[Turns, Turns] = (1, 300)
    reveal_p2: bool = False
    hide_random_horizon: bool = False
    epsilon: Probability = 0.1
    discount: float = Field(default=0.8, gt=0, le=1)

    _each_once = field_validator("environments", "horizons")(each_once)
    _rising = field_validator("probability_range", "random_turns")(rising)

    @field_validator("environments")
    @classmethod
    def _known(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if name not in ENVIRONMENTS:
                raise ValueError(f"{name} is not an environment. {suggest(name, ENVIRONMENTS)}")
        return names

    def turn_range(self, horizon: str) -> tuple[int, int]:
        """The fewest and the most turns of a game."""
        return self.random_turns if horizon == "random" else (self.constant_turns, self.constant_turns)

    @property
    def most_turns(self) -> int:
        """The length of the longest game under any of the horizons."""
        return max(self.turn_range(horizon)[1] for horizon in self.horizons)

    @property
    def mean_probability(self) -> float:
        """The expected probability of a freshly drawn arm."""
        return sum(self.probability_range) / 2

    @property
    def mean_gap(self) -> float:
        """The expected |p1 − p2| of two uniform draws."""
        low, high = self.probability_range
        return (high - low) / 3
