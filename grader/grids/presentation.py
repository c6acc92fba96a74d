"""How the grid homework is shown to students."""

from collections.abc import Sequence

import numpy as np

from grader.assignment import Deal, Floats, Record
from grader.grids.assignment import GridAssignment, GridDeal
from grader.presentation import YOU, Picture, Presentation


class GridPresentation(Presentation):
    assignment: GridAssignment

    def numbers(self) -> dict[str, object]:
        lines = [
            self.say("handout.map", cell=self.label("cell", cell), turns=layout.max_steps)
            for cell, layout in self.assignment.rules.layouts().items()
        ]
        return {"maps": "\n".join(lines)}

    def by_turn(self, deal: Deal, record: Record) -> dict[str, Floats]:
        """A game that has ended earns 0 from then on, so that a curve ends at the mean reward of a game."""
        assert isinstance(deal, GridDeal)
        kinds = self.assignment.baselines(self.assignment.levels()[0])
        played = {YOU: deal.endings(record)}
        played |= {name: deal.play_baseline(name) for name, kind in kinds.items() if kind == "textbook"}
        turns = max(world.steps for worlds in played.values() for world in worlds)
        return {
            name: np.array([world.rewards + [0.0] * (turns - world.steps) for world in worlds])
            for name, worlds in played.items()
        }

    def draw_game(self, deal: Deal, game: int, actions: Sequence[int]) -> Picture:
        from grader.grids.drawing import gif, picture

        assert isinstance(deal, GridDeal)
        return Picture(".gif", gif(map(picture, deal.replay(game, actions))))
