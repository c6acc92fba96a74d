"""The habits that lose points in a Markov game, told from the arms that an agent pulled.

Most are a faulty filter. Each of those is run on the agent's own pulls, beside the right one, and the agent
is taken to have the fault whose choices fit its own best. tests/markov/test_habits.py plants each.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from grader.assignment import Floats
from grader.bandits import habits as bandits
from grader.bandits.games import Bools, Sight
from grader.bandits.habits import Pattern, rate
from grader.bandits.metrics import Arms
from grader.bandits.turns import Turns
from grader.markov.games import ChainGames
from grader.markov.observation import STATES, joint_matrix
from grader.markov.watcher import beliefs, expected, likelihoods

SLIGHT, CLEAR, WIDE = 0.02, 0.1, 0.4  # leads, as differences in the chance of being good
TO_LEARN = 30  # turns after which a good agent knows roughly what unknown chains are like
OF_ANY_AGENT = ("averages", "assumes_sticky")  # the other faults are in using chains that are shown
OTHER_ORDER = [0, 2, 1, 3]  # the joint states, numbered with the arms exchanged


class ChainTurns(Turns):
    """The turns that an agent played, each with the lead that every filter gave the arm pulled."""

    def __init__(self, games: ChainGames, arms: Arms) -> None:
        super().__init__(games, arms, Sight(), games.chains.rules.as_bandits)
        lead = np.sign(games.chains.lead)
        self.by_fault = {
            name: self._for_pulled(expected(belief, lead)[games.live])
            for name, belief in _filters(games, arms).items()
        }
        self.foreseen = self.by_fault.pop("none")
        self.by_fault["averages"] = self.game_lead
        self.known: Bools = games.known[self.game]
        self.informed = self.known | (self.turn >= TO_LEARN)
        self.slipped = self.foreseen < 0
        self.likeliest = max(self.by_fault, key=self.fit)

    def open_to(self, fault: str) -> Bools:
        """The turns on which an agent could show that fault."""
        return self.informed if fault in OF_ANY_AGENT else self.known

    def fit(self, fault: str) -> float:
        """How often the agent chose as that faulty filter would, where it had a preference."""
        lead = self.by_fault[fault]
        return float(np.nan_to_num(rate(lead > 0, self.open_to(fault) & (np.abs(lead) > SLIGHT))))


def _filters(games: ChainGames, arms: Arms) -> dict[str, Floats]:
    """The beliefs of the right filter, and of each faulty one."""
    chains, run = games.chains, partial(beliefs, games, arms)
    matrix, own = chains.matrix, np.broadcast_to((0, 1), chains.sources.shape)
    right = run(matrix)
    weighed = right * likelihoods(games, arms)
    # Each arm's own chance of staying, were the other arm's state a coin flip.
    alone = np.where((chains.sources == own)[..., None], chains.stays, 1 / 2)
    only_pulled = [joint_matrix(own, np.where(STATES[2 - arm, :, None], chains.stays, 1)) for arm in (0, 1)]
    return {
        "none": right,
        "assumes_sticky": run(joint_matrix(own, np.full_like(alone, np.mean(chains.rules.stay_range)))),
        "step_behind": np.concatenate([right[:1], (weighed / weighed.sum(axis=1, keepdims=True))[:-1]]),
        "idle_arm": run(*(np.where(chains.is_independent[:, None, None], m, matrix) for m in only_pulled)),
        "transposed": run(matrix.transpose(0, 2, 1)),
        "other_order": run(matrix[:, OTHER_ORDER][:, :, OTHER_ORDER]),
        "separate": run(joint_matrix(own, alone)),
    }


def _swapped(t: ChainTurns) -> Pattern:
    clear = t.informed & (np.abs(t.foreseen) > CLEAR)
    return Pattern(clear, t.slipped, rate(t.slipped, clear) > 0.75, np.ones_like(clear))


def _has_fault(t: ChainTurns, fault: str) -> Pattern:
    misled = t.open_to(fault) & (t.by_fault[fault] * np.sign(t.foreseen) < SLIGHT)
    telling = misled & (np.abs(t.foreseen) > CLEAR)
    is_habit = fault == t.likeliest and t.fit(fault) > 0.75 and rate(t.slipped, telling) > 0.35
    return Pattern(telling, t.slipped, is_habit, t.slipped)


def _passes_up(t: ChainTurns, known: bool) -> Pattern:
    """An agent that has to learn the chains is allowed more slips."""
    among = t.known if known else ~t.known
    sure = among & t.informed & (np.abs(t.foreseen) > WIDE)
    is_habit = rate(t.slipped, sure) > (0.02 if known else 0.1)
    return Pattern(sure, t.slipped, is_habit, among & t.slipped, values={"turns": TO_LEARN})


FAULTS = (*OF_ANY_AGENT, "step_behind", "idle_arm", "transposed", "other_order", "separate")
# From the most particular explanation to the most general.
HABITS: dict[str, Callable[[ChainTurns], Pattern]] = {
    "swapped": _swapped,
    "one_arm": bandits.HABITS["one_arm"],
    **{fault: partial(_has_fault, fault=fault) for fault in FAULTS},
    "passes_up": partial(_passes_up, known=True),
    "learns_little": partial(_passes_up, known=False),
}
