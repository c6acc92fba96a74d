"""How the bandit assignment is shown to students."""

import re
from collections.abc import Sequence

from grader.assignment import Cell, Level
from grader.bandits.assignment import Bandits
from grader.bandits.games import draw_mixed_games
from grader.bandits.pictures import TwoArmedPresentation
from grader.core.records.faults import Fault
from grader.presentation import Picture
from grader.seeds import derive


class Presentation(TwoArmedPresentation):
    """The bandits' handout numbers, hints and picture."""

    assignment: Bandits

    def numbers(self) -> dict[str, object]:
        """The rules, and Markdown lists of the environments, the horizons and their hints."""
        rules = self.assignment.rules
        (low, high), (fewest, most) = rules.probability_range, rules.random_turns
        values = super().numbers() | {"low": low, "high": high, "fewest": fewest, "most": most}
        told = "hidden" if rules.hide_random_horizon else "true"

        def listed(topic: str, kind: str, keys: Sequence[str]) -> str:
            return "\n".join(
                f"- **{self.label(kind, key)}** (`{key}`). {self.say(f'handout.{topic}.{key}', **values)}"
                for key in keys
            )

        return values | {
            "environments": listed("environment", "cell", rules.environments),
            "horizons": listed("horizon", "cell", rules.horizons),
            "environment_hints": listed("environment_hint", "cell", rules.environments),
            "level_hints": listed("level_hint", "level", [level.key for level in self.assignment.levels()]),
            "cells": len(rules.environments) * len(rules.horizons),
            "p2": self.say("handout.p2.revealed" if rules.reveal_p2 else "handout.p2.hidden"),
            "past_p2": [0.35] * 3 if rules.reveal_p2 else [],
            "told": self.say(f"handout.told.{told if 'random' in rules.horizons else 'constant'}", most=most),
        }

    def handout_picture(self) -> Picture:
        """Both probabilities over one game of each environment."""
        rules, lines = self.assignment.rules, {}
        for name in rules.environments:
            games = draw_mixed_games(rules, [f"{name}/constant"], [derive(b"public: example", name)])
            lines[name] = games.p[0]
        return self.draw_probabilities(lines)

    def hint(self, level: Level, fault: Fault) -> str | None:
        """A hint for an agent that failed while reading a p2 that it is not shown."""
        about_p2 = re.search(r"""["']p2["']""", f"{fault.code} {fault.message}")
        if about_p2 and fault.kind == "exception" and level.problem != "p2_revealed":
            return self.say("handout.fault.p2")
        return None

    def mean_turns(self, cell: Cell) -> float:
        """The middle of its horizon's range."""
        return sum(self.assignment.rules.turn_range(cell.name.split("/")[1])) / 2
