"""How the recommender assignment is shown to students."""

import numpy as np

from grader import presentation
from grader.assignment import Cell, Deal, Floats, Record
from grader.recommender.assignment import Recommender, RecommenderDeal

BESIDE_THE_AGENT = ("latest", "average")


class Presentation(presentation.Presentation):
    """The defaults, but with affinity plotted over time beside two baselines."""

    running_total = "affinity"

    def topics(self, part: str) -> list[presentation.Topic]:
        """Where the reference plans, the hints end with how to."""
        assert isinstance(self.assignment, Recommender)
        more = super().topics("planning") if part == "hints" and self.assignment.rules.reference_plans else []
        return super().topics(part) + more

    def by_turn(self, deal: Deal, record: Record) -> dict[str, Floats]:
        """The affinity on each turn, of the agent and of those baselines."""
        assert isinstance(deal, RecommenderDeal)
        played = {presentation.YOU: deal.replay(deal.games, record)}
        played |= {name: deal.play_baseline(name) for name in BESIDE_THE_AGENT}
        return {name: np.column_stack([t.charged_affinity for t in turns]) for name, turns in played.items()}

    def reference_by_turn(self, deal: Deal) -> Floats:
        """The reference's affinity on each turn."""
        assert isinstance(deal, RecommenderDeal)
        return np.column_stack([turn.charged_affinity for turn in deal.play_baseline("reference")])

    def slopes(self, cell: Cell) -> dict[str, float]:
        """A continuous reward is the affinity, and the loss is the affinity that was missed."""
        return {"reward": -1 / self.assignment.rules.turns} if cell.name == "continuous" else {}
