"""The pictures and curves of any games with two arms. The Markov homework shares them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np

from grader import presentation
from grader.assignment import Cell, Deal, Floats, Record
from grader.bandits import metrics
from grader.bandits.deal import TwoArmedDeal
from grader.presentation import YOU, Picture


class TwoArmedPresentation(presentation.Presentation, ABC):
    """A presentation that plots regret, and both arms' probabilities."""

    running_total = "regret"
    beside_the_agent = ("coin_flip", "ucb1", "thompson")  # in the plot over time

    @abstractmethod
    def mean_turns(self, cell: Cell) -> float:
        """The expected length of a game of that cell."""

    def draw_probabilities(self, games: Mapping[str, Floats]) -> Picture:
        """A panel for each game's probabilities, as [turn, arm], under the label of that kind of cell."""
        from grader.core import plots

        figure, grid = plots.panels(1, len(games), 1.1, 0.45, 0.4)
        for axes, (name, p) in zip(grid, games.items(), strict=True):
            for arm, colour in enumerate((plots.OWN, plots.OTHERS[1])):
                axes.plot(
                    p[:, arm], drawstyle="steps-post", color=colour, linewidth=0.9, label=f"$p_{arm + 1}$"
                )
            axes.set(ylim=(0, 1), yticks=(0, 0.5, 1))
            axes.set_title(self.label("cell", name), fontsize=plots.SMALL)
            axes.set_xlabel(self.label("column", "turn"), fontsize=plots.SMALL)
        figure.legend(handles=grid[0].lines, loc="upper center", ncols=2, frameon=False, fontsize=plots.SMALL)
        return Picture(".png", plots.as_png(figure))

    def by_turn(self, deal: Deal, record: Record) -> dict[str, Floats]:
        """The regret on each turn, of the agent and of three baselines."""
        assert isinstance(deal, TwoArmedDeal)
        arms = {YOU: metrics.as_arms(deal.games, record)}
        arms |= {name: deal.play_baseline(name) for name in self.beside_the_agent}
        return {name: _regrets(deal, pulled) for name, pulled in arms.items()}

    def reference_by_turn(self, deal: Deal) -> Floats:
        """The reference's regret on each turn."""
        assert isinstance(deal, TwoArmedDeal)
        return _regrets(deal, deal.play_baseline("reference"))

    def slopes(self, cell: Cell) -> dict[str, float]:
        """What is lost in regret is lost in reward. Where all agents are equal, they are so in everything."""
        slopes = {"reward": -1 / 100, "regret": self.mean_turns(cell) / 100}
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


def _regrets(deal: TwoArmedDeal, arms: metrics.Arms) -> Floats:
    return np.where(deal.games.live, metrics.regret_by_turn(deal.games, arms), np.nan)
