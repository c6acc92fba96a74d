"""How the bandit assignment is shown to students."""

import re
from collections.abc import Sequence

import numpy as np

from grader import presentation
from grader.assignment import Cell, Deal, Floats, Level, Record
from grader.bandits import metrics
from grader.bandits.assignment import BanditDeal, Bandits
from grader.bandits.games import draw_mixed_games
from grader.core.records.faults import Fault
from grader.presentation import YOU, Picture
from grader.seeds import derive

BESIDE_THE_AGENT = ("coin_flip", "ucb1", "thompson")


class Presentation(presentation.Presentation):
    """The bandits' handout numbers, hints and pictures."""

    assignment: Bandits
    running_total = "regret"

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
        from grader.core import plots

        rules, names = self.assignment.rules, self.assignment.rules.environments
        figure, grid = plots.panels(1, len(names), 1.1, 0.45, 0.4)
        for axes, name in zip(grid, names, strict=True):
            games = draw_mixed_games(rules, [f"{name}/constant"], [derive(b"public: example", name)])
            for arm, colour in enumerate((plots.OWN, plots.OTHERS[1])):
                line = games.p[0, : games.turns[0], arm]
                axes.plot(line, drawstyle="steps-post", color=colour, linewidth=0.9, label=f"$p_{arm + 1}$")
            axes.set(ylim=(0, 1), yticks=(0, 0.5, 1))
            axes.set_title(self.label("cell", name), fontsize=plots.SMALL)
            axes.set_xlabel(self.label("column", "turn"), fontsize=plots.SMALL)
        figure.legend(handles=grid[0].lines, loc="upper center", ncols=2, frameon=False, fontsize=plots.SMALL)
        return Picture(".png", plots.as_png(figure))

    def hint(self, level: Level, fault: Fault) -> str | None:
        """A hint for an agent that failed while reading a p2 that it is not shown."""
        about_p2 = re.search(r"""["']p2["']""", f"{fault.code} {fault.message}")
        if about_p2 and fault.kind == "exception" and level.problem != "p2_revealed":
            return self.say("handout.fault.p2")
        return None

    def by_turn(self, deal: Deal, record: Record) -> dict[str, Floats]:
        """The regret on each turn, of the agent and of three baselines."""
        assert isinstance(deal, BanditDeal)
        arms = {YOU: metrics.as_arms(deal.games, record)}
        arms |= {name: deal.play_baseline(name) for name in BESIDE_THE_AGENT}
        return {name: _regrets(deal, pulled) for name, pulled in arms.items()}

    def reference_by_turn(self, deal: Deal) -> Floats:
        """The reference's regret on each turn."""
        assert isinstance(deal, BanditDeal)
        return _regrets(deal, deal.play_baseline("reference"))

    def slopes(self, cell: Cell) -> dict[str, float]:
        """What is lost in regret is lost in reward. Where all agents are equal, they are so in everything."""
        fewest, most = self.assignment.rules.turn_range(cell.name.split("/")[1])
        slopes = {"reward": -1 / 100, "regret": (fewest + most) / 2 / 100}
        return slopes if cell.exact_loss is None else slopes | {"optimal": 0.0}

    def draw_game(self, deal: Deal, game: int, actions: Sequence[int]) -> Picture:
        """Both arms and the regret over time. Each pull is a dot on its arm's line, hollow if unpaid."""
        from grader.core import plots

        rows = deal.transcript(game, actions)
        column = {name: np.array([row[name] for row in rows]) for name in rows[0]}
        figure, (arms, regret) = plots.panels(2, 1, 1.7, 0.35, 0.5)
        for name, colour in (("p1", plots.OWN), ("p2", plots.OTHERS[1])):
            arms.plot(column[name], drawstyle="steps-mid", color=colour, linewidth=1, label=name)
        pulled = np.where(column["arm"] == 0, column["p1"], column["p2"])
        for reward, fill in ((1, "black"), (0, "white")):
            turns = np.flatnonzero(column["reward"] == reward)
            label = f"{self.label('column', 'reward')} {reward}"
            arms.plot(turns, pulled[turns], "o", color="black", mfc=fill, ms=3, mew=0.5, label=label)
        arms.set_ylim(-0.03, 1.03)
        figure.legend(loc="upper center", ncols=4, frameon=False, fontsize=plots.SMALL)
        regret.plot(np.cumsum(column["regret"]), color=plots.OWN)
        regret.set_ylabel(self.label("column", "regret"), fontsize=plots.SMALL)
        regret.set_xlabel(self.label("column", "turn"), fontsize=plots.SMALL)
        return Picture(".png", plots.as_png(figure))


def _regrets(deal: BanditDeal, arms: metrics.Arms) -> Floats:
    return np.where(deal.games.live, metrics.regret_by_turn(deal.games, arms), np.nan)
