"""How the Markov assignment is shown to students."""

from functools import partial

from grader.assignment import Cell, Level
from grader.bandits.pictures import TwoArmedPresentation
from grader.core.records.faults import Fault
from grader.markov.assignment import Markov
from grader.markov.games import draw_games, kind_and_horizon, mean_turns
from grader.presentation import Picture
from grader.seeds import derive, uniforms

PICTURED = ("sticky", "alternating", "leader")
PICTURED_TURNS = 24
APART = (0.02, -0.02)  # so that neither line hides the other when the states are the same
SOMETIMES_ABSENT = (
    *("total_turns", "random_horizon", "discount_factor"),
    *("state_rewards", "state_count", "joint_dynamics", "transition_matrices", "joint_transition_matrix"),
    *("p1", "p2"),  # which an agent from the first homework reads
)


class Presentation(TwoArmedPresentation):
    """The Markov homework's handout numbers, hints and picture."""

    assignment: Markov
    beside_the_agent = ("coin_flip", "ucb1", "discounted_greedy")

    def numbers(self) -> dict[str, object]:
        """The rules, the range of an alternating arm, and the horizons in words."""
        rules = self.assignment.rules
        values = super().numbers()
        horizons = [self.say(f"handout.horizon.{horizon}", **values) for horizon in rules.horizons]
        return values | {
            "flip_range": [1 - chance for chance in rules.stay_range[::-1]],
            "horizons": "\n".join(f"- {horizon}" for horizon in horizons),
            "geometric_turns": mean_turns(rules, "geometric"),
        }

    def handout_picture(self) -> Picture:
        """Both probabilities over the start of one game of three kinds."""
        rules = self.assignment.rules.model_copy(update={"constant_turns": PICTURED_TURNS})
        draw = partial(uniforms, [derive(b"public: example", kind) for kind in PICTURED])
        games = draw_games(rules, "problem1", [f"{kind}/constant" for kind in PICTURED], draw)
        return self.draw_probabilities(dict(zip(PICTURED, games.p + APART, strict=True)))

    def hint(self, level: Level, fault: Fault) -> str | None:
        """A hint for an agent that failed on a key which its game does not have."""
        if fault.kind == "exception" and any(repr(key) in fault.message for key in SOMETIMES_ABSENT):
            return self.say(f"handout.fault.{level.key}")
        return None

    def mean_turns(self, cell: Cell) -> float:
        """By the cell's horizon."""
        return mean_turns(self.assignment.rules, kind_and_horizon(cell.name)[1])
