"""The [games] table of assignment.toml."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from grader.assignment import Section
from grader.bandits import rules as bandits
from grader.bandits.rules import Probability, Turns, rising
from grader.core.settings import each_once

Low = Annotated[float, Field(gt=0, lt=0.5)]
High = Annotated[float, Field(gt=0.5, lt=1)]


class Rules(Section):
    """The settings of the Markov games. The comments in assignment.toml explain each."""

    bad_range: tuple[Low, Low] = (0.05, 0.25)
    good_range: tuple[High, High] = (0.75, 0.95)
    stay_range: tuple[High, High] = (0.80, 0.97)
    horizons: tuple[Literal["constant", "random"], ...] = ("constant", "random")
    constant_turns: Turns = 100
    random_turns: tuple[Turns, Turns] = (1, 300)
    discount_factor: float = Field(default=0.95, ge=0.5, le=0.98)
    discount: Probability = Field(default=0.8, gt=0)

    _each_once = field_validator("horizons")(each_once)
    _rising = field_validator("bad_range", "good_range", "stay_range", "random_turns")(rising)

    @property
    def as_bandits(self) -> bandits.Rules:
        """These rules as the first homework's baselines take them."""
        return bandits.Rules(**self.model_dump(include=set(bandits.Rules.model_fields)))
