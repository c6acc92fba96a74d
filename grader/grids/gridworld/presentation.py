"""How the gridworld assignment is shown to students."""

from grader.grids.gridworld.assignment import Gridworld
from grader.grids.gridworld.baselines import EPSILON
from grader.grids.presentation import GridPresentation
from grader.presentation import Picture, Topic
from grader.seeds import derive

PICTURED = ("depth_first", "reference")
CANDIDATES = 10  # public maps, of which the handout shows the one where planning saves most


class Presentation(GridPresentation):
    """The shared presentation. Where there are rooms, it also teaches what planning adds to a memory."""

    assignment: Gridworld

    def numbers(self) -> dict[str, object]:
        """The maps, and the passages that differ between rooms and scattered obstacles."""
        kind = "with_rooms" if self.assignment.rules.rooms else "scattered"
        parts = ("caption", "textbook")
        return super().numbers() | {
            part: self.say(f"handout.{kind}.{part}", epsilon=EPSILON) for part in parts
        }

    def topics(self, part: str) -> list[Topic]:
        """With rooms, the lesson ends with two more sections."""
        more = super().topics("rooms") if part == "lesson" and self.assignment.rules.rooms else []
        return super().topics(part) + more

    def handout_picture(self) -> Picture:
        """With rooms, one map as a game starts, and as a memory and a planner leave it."""
        if not self.assignment.rules.rooms:
            return super().handout_picture()
        (level,) = self.assignment.levels()
        seeds = [derive(b"public: lesson", number) for number in range(CANDIDATES)]
        deal = self.assignment.deal(level, [self.assignment.cells(level)[-1].name] * CANDIDATES, seeds)
        memory, planner = map(deal.play_baseline, PICTURED)
        game = max(range(CANDIDATES), key=lambda n: (memory[n].succeeded, memory[n].steps - planner[n].steps))
        titles = [self.say("handout.start"), *(self.label("baseline", name) for name in PICTURED)]
        worlds = [next(deal.replay(game, [])), memory[game], planner[game]]
        return self.side_by_side(dict(zip(titles, worlds, strict=True)))
