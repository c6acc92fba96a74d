"""How the grid assignments are shown to students."""

from collections.abc import Mapping, Sequence

import numpy as np

from grader.assignment import Deal, Floats, Record
from grader.grids.assignment import GridAssignment, GridDeal
from grader.grids.worlds import World
from grader.presentation import YOU, Picture, Presentation


class GridPresentation(Presentation):
    """What the presentations of gridworld and coverage share."""

    assignment: GridAssignment

    def numbers(self) -> dict[str, object]:
        """`maps`: a line on each cell, with its limit on steps."""
        lines = [
            self.say("handout.map", cell=self.label("cell", cell), turns=layout.max_steps)
            for cell, layout in self.assignment.rules.layouts().items()
        ]
        return {"maps": "\n".join(lines)}

    def handout_picture(self) -> Picture:
        """A map of the first cell, as a game starts."""
        (level,) = self.assignment.levels()
        deal = self.assignment.deal(level, [self.assignment.cells(level)[0].name], [b"public: lesson"])
        return self.side_by_side({"": next(deal.replay(0, []))})

    def side_by_side(self, worlds: Mapping[str, World]) -> Picture:
        """A picture as wide as the page, with each world under its title."""
        from grader.core import plots
        from grader.grids.drawing import picture

        figure, grid = plots.panels(1, len(worlds), 2.0, 0.2 if any(worlds) else 0, 0.05)
        figure.subplots_adjust(left=0.01)
        for axes, (title, world) in zip(grid, worlds.items(), strict=True):
            axes.imshow(picture(world))
            axes.set_title(title, fontsize=plots.SMALL + 1.5, pad=2)
            axes.set_axis_off()
        return Picture(".png", plots.as_png(figure))

    def by_turn(self, deal: Deal, record: Record) -> dict[str, Floats]:
        """The reward on each turn. It is 0 once a game has ended, so a curve ends at a game's mean reward."""
        assert isinstance(deal, GridDeal)
        kinds = self.assignment.baselines(self.assignment.levels()[0])
        played = {YOU: deal.endings(record)}
        played |= {name: deal.play_baseline(name) for name, kind in kinds.items() if kind == "textbook"}
        turns = max(world.steps for worlds in played.values() for world in worlds)
        return {name: _rewards(worlds, turns) for name, worlds in played.items()}

    def reference_by_turn(self, deal: Deal) -> Floats:
        """The reference's reward on each turn."""
        assert isinstance(deal, GridDeal)
        worlds = deal.play_baseline("reference")
        return _rewards(worlds, max(world.steps for world in worlds))

    def draw_game(self, deal: Deal, game: int, actions: Sequence[int]) -> Picture:
        """The game as an animation, with a frame for each move."""
        from grader.grids.drawing import gif, picture

        assert isinstance(deal, GridDeal)
        return Picture(".gif", gif(map(picture, deal.replay(game, actions))))


def _rewards(worlds: Sequence[World], turns: int) -> Floats:
    return np.array([world.rewards + [0.0] * (turns - world.steps) for world in worlds])
