"""How the grid homework is shown to students."""

from collections.abc import Sequence

from grader.assignment import Deal
from grader.grids.homework import GridDeal, GridHomework
from grader.presentation import Picture, Presentation


class GridPresentation(Presentation):
    homework: GridHomework

    def numbers(self) -> dict[str, object]:
        lines = [
            self.say("handout.map", cell=self.label("cell", cell), turns=layout.max_steps)
            for cell, layout in self.homework.rules.layouts().items()
        ]
        return {"maps": "\n".join(lines)}

    def draw_game(self, deal: Deal, game: int, actions: Sequence[int]) -> Picture:
        from grader.grids.drawing import gif, picture

        assert isinstance(deal, GridDeal)
        return Picture(".gif", gif(map(picture, deal.replay(game, actions))))
