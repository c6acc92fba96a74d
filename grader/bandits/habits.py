"""The habits that lose points in a bandit game, told from the arms that an agent pulled.

Each habit names some occasions, and is taken to be the agent's if it slipped on far more of them than a good
agent does. messages/habits.toml words them, and tests/bandits/test_habits.py plants each.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import numpy as np

from grader.assignment import Floats, Sighting
from grader.bandits.games import Bools, Games
from grader.bandits.turns import Turns

Played = TypeVar("Played", bound=Turns)

FEWEST_SLIPS = 10
SLIGHT, CLEAR, WIDE = 0.05, 0.15, 0.3  # leads, in widths of the range of probabilities
A_WHILE = 10  # turns
# A habit is not named beside an earlier one whose hint pulls the other way.
OPPOSITES = {
    "forgets": {"stale", "late"},
    "one_memory": {"late"},
    "misses_the_timetable": {"restarts"},
    "explores_too_little": {"explores_too_long", "too_hopeful", "threshold_high", "explores_for_ever"},
}


@dataclass(frozen=True)
class Pattern:
    """Where a habit would show, where it did, and whether that makes it this agent's."""

    occasions: Bools
    slips: Bools  # only those among the occasions count
    is_habit: bool
    blamed: Bools  # the turns whose cost is put down to it
    by_omission: bool = False  # it fails to find out, so its cost is the whole regret of those turns
    share: float = 1.0  # of that cost
    values: dict[str, float] = field(default_factory=dict)  # more for its message to cite
    telling: Bools | bool = True  # the slips that bear its hint out, to be pointed to if there are any


def habits(
    games: Games, turns: Played, looks: Mapping[str, Callable[[Played], Pattern]]
) -> Iterator[Sighting]:
    """Those of `looks` that these turns show. A turn's cost is put down to the first that explains it."""
    unexplained = np.ones_like(turns.arm_1)
    short = (games.turns <= games.mean_turns)[turns.game]  # a long game is tiresome to read
    found: set[str] = set()
    for name, look_for in looks.items():
        if found & OPPOSITES.get(name, set()):
            continue
        pattern = look_for(turns)
        slips = pattern.occasions & pattern.slips
        if not pattern.is_habit or (slips & unexplained).sum() < max(FEWEST_SLIPS, slips.sum() / 3):
            continue
        found.add(name)
        cost = np.maximum(turns.missed, 0) if pattern.by_omission else turns.missed
        by_game = pattern.share * np.bincount(turns.game, cost * (pattern.blamed & unexplained))
        if pattern.share > 0.5:  # otherwise most of those turns are still to be explained
            unexplained &= ~pattern.blamed
        values = {"slips": int(slips.sum()), "occasions": int(pattern.occasions.sum()), **pattern.values}
        shown = _first(turns, slips & short & pattern.telling) or _first(turns, slips & short)
        yield Sighting(name, values, 100 * by_game / games.mean_turns, shown)


def _first(turns: Turns, slips: Bools) -> dict[int, int]:
    """In each game that has one, the first turn on which it slipped to the worse arm."""
    costly = np.flatnonzero(slips & (turns.missed > 0))[::-1]
    return dict(zip(turns.game[costly].tolist(), turns.turn[costly].tolist(), strict=True))


def rate(slips: Bools, occasions: Bools) -> float:
    """The share of the occasions that were slips; NaN, which passes no test, if there were few."""
    count = np.count_nonzero(occasions)
    return np.count_nonzero(slips & occasions) / count if count >= 2 * FEWEST_SLIPS else np.nan


def _agree(one: Floats, other: Floats) -> Bools:
    return one * other > 0


def _plain(t: Turns, lead: float = CLEAR) -> Bools:
    """Where one arm led by this much, and was ahead however far back one counted."""
    return (t.size > lead) & t.undisputed


def _steady(t: Turns) -> Bools:
    """Where the arms had long been the same, and the rewards had told them apart."""
    told_apart: Bools = t.size > np.maximum(t.doubt, 0.1)
    return t.uniform & (t.age >= 2 * A_WHILE) & told_apart


def _on_steady_leader(t: Turns) -> Bools:
    return _steady(t) & t.was_on_leader


def _restless(t: Turns) -> Bools:
    """Where the agent had just seen p1 change on three turns running."""
    new: Bools = t.sees_p1 & (t.age == 0)
    thrice: Bools = new & np.roll(new, 1) & np.roll(new, 2) & (t.turn >= 3)
    return thrice


def _goes_by_p1(t: Turns) -> tuple[float, bool]:
    """The p1 below which it picks a freshly drawn arm 1, and whether that cut alone explains its play."""
    blank = (t.age == 0) & (t.pulls_of_1 == 0)
    cut = float(np.quantile(t.p1[blank], t.arm_1[blank].mean()))
    return cut, t.sees_p1 and rate(t.arm_1 == (t.p1 < cut), t.age > 0) > 0.9


def _swapped(t: Turns) -> Pattern:
    plain = _plain(t)
    either_way = all(rate(t.against, plain & side) > 0.65 for side in (t.leader_is_1, ~t.leader_is_1))
    return Pattern(plain, t.against, either_way, np.ones_like(plain))


def _one_arm(t: Turns) -> Pattern:
    last_turns, alone = (t.left == 1) & (t.turn >= A_WHILE), t.other_pulls == 0
    alike = max(rate(t.arm_1, last_turns), rate(~t.arm_1, last_turns)) > 0.9
    # Where p1 is seen, a good agent too may keep to one arm for a whole game, but not always to the same.
    is_habit = rate(alone, last_turns) > 0.8 and (alike or not t.sees_p1)
    return Pattern(last_turns, alone, is_habit, alone, by_omission=True)


def _ignores_p1(t: Turns) -> Pattern:
    extreme = t.sees_p1 & (t.age == 0) & (np.abs(t.p1) > WIDE)
    high, low = rate(t.against, extreme & (t.p1 > 0)), rate(t.against, extreme & (t.p1 < 0))
    return Pattern(extreme, t.against, high + low > 0.7 and min(high, low) > 0.1, t.against)


def _ignores_p2(t: Turns) -> Pattern:
    only_p2_tells = t.sees_p2 & (t.age > 0) & (t.size > CLEAR) & ~_agree(t.lead, t.game_lead)
    only_p2_tells &= t.pulls_of_1 == 0
    return Pattern(only_p2_tells, t.against, rate(t.against, only_p2_tells) > 0.4, (t.age > 0) & t.against)


def _switches_after_a_loss(t: Turns) -> Pattern:
    leading = t.was_on_leader & (t.size > CLEAR) & _agree(t.lead, t.latest_lead)
    excess = rate(t.switched, leading & t.after_loss) - rate(t.switched, leading & ~t.after_loss)
    came_after_a_loss = t.after_loss[np.arange(len(t.run)) - t.run]
    return Pattern(leading & t.after_loss, t.switched, excess > 0.5, came_after_a_loss & t.against)


def _explores_at_the_end(t: Turns) -> Pattern:
    plain = _plain(t) & (t.turn >= 2 * A_WHILE)
    last, before = plain & (t.left <= A_WHILE), plain & (t.left > t.turn / 2)
    is_habit = rate(t.against, last) > 1.5 * rate(t.against, before) + 0.05
    return Pattern(last, t.against, is_habit, (t.left <= t.turn) & t.against, values={"turns": A_WHILE})


def _explores_too_long(t: Turns) -> Pattern:
    plain, first, last, over = _plain(t), A_WHILE // 2, 2 * A_WHILE, 6 * A_WHILE
    early = plain & (t.turn >= first) & (t.turn <= last)
    is_habit = rate(t.against, early) > 2 * rate(t.against, plain & (t.turn >= over)) + 0.15
    values: dict[str, float] = {"first": first, "last": last}
    return Pattern(early, t.against, is_habit, (t.turn < over) & t.against, values=values)


def _too_hopeful(t: Turns) -> Pattern:
    """It goes on with arm 1 while that trails by a little, but not by a lot, and arm 0 gets no such grace."""
    tried = t.sees_p1 & (t.pulls_of_1 >= 3) & _plain(t)
    near, far = tried & (t.size < WIDE), tried & (t.size > 1.5 * WIDE)
    others = rate(t.against, far & ~t.leader_is_1) + rate(t.against, near & t.leader_is_1)
    is_habit = rate(t.against, near & ~t.leader_is_1) > 1.5 * others + 0.04 and not _goes_by_p1(t)[1]
    return Pattern(tried & ~t.leader_is_1, t.arm_1, is_habit, t.arm_1 & t.against)


def _threshold(t: Turns, side: int) -> Pattern:
    """With nothing known of arm 1, it goes by a cut in p1 that lies to this side of the middle."""
    cut, is_all_by_p1 = _goes_by_p1(t)
    blank = t.sees_p1 & (t.age == 0) & (t.pulls_of_1 == 0)
    telling = _restless(t) | (side < 0)  # to try arm 1 is right wherever the arms may last
    if not is_all_by_p1:
        blank &= telling
    between = (side * t.p1 > 0) & (side * t.p1 < side * cut)
    is_habit = rate(between & t.against, blank) > 0.08 and rate(t.arm_1 == (t.p1 < cut), blank) > 0.9
    blamed = between if is_all_by_p1 else between & t.against & (t.pulls_of_1 == 0)
    values = {"cut": t.probability(cut), "middle": t.probability(0)}
    return Pattern(blank & between, t.against, is_habit, blamed, values=values, telling=telling)


def _ignores_rewards(t: Turns) -> Pattern:
    cut, is_all_by_p1 = _goes_by_p1(t)
    failing = (t.pulls_of_1 >= 3) & _plain(t, SLIGHT) & ~t.leader_is_1 & (t.p1 < min(cut, 0))
    is_habit = is_all_by_p1 and rate(t.arm_1, failing) > 0.9
    return Pattern(failing, t.arm_1, is_habit, t.age > 0, by_omission=True)


def _locks_in(t: Turns) -> Pattern:
    trailing = (t.turn > 0) & (np.roll(t.run, 1) >= A_WHILE) & _plain(t, SLIGHT) & ~t.was_on_leader
    is_habit = rate(~t.switched, trailing) > 0.95 and rate(trailing, t.turn > A_WHILE) > 0.02
    return Pattern(trailing, ~t.switched, is_habit, t.run >= A_WHILE, True, values={"turns": A_WHILE})


def _stale(t: Turns) -> Pattern:
    """With p1 in view a change shows at once, so older rewards should never overrule the new evidence."""
    changed = t.sees_p1 & t.uniform & (t.age < t.turn)
    misled = ~_agree(t.lead, t.game_lead) | (~_agree(t.lead, t.latest_lead) & (t.pulls_of_1 < 3))
    close = changed & (t.pulls_of_1 == 0) & (t.size > 0.1) & (t.size < WIDE)
    excess = rate(t.against, close & misled) - rate(t.against, close & ~misled)
    return Pattern(close & misled, t.against, excess > 0.12, changed & misled & t.against)


def _late(t: Turns) -> Pattern:
    """Without p1 a change takes some pulls to notice, so only the turns after those are occasions."""
    changed, misled = (not t.sees_p1) & (t.age < t.turn), ~_agree(t.lead, t.game_lead)
    noticeable = changed & (t.age >= A_WHILE // 2) & (t.size > np.maximum(CLEAR, t.doubt / 2))
    excess = rate(t.against, noticeable & misled) - rate(t.against, noticeable & ~misled)
    # An agent that keeps trying the other arm hides how long it remembers.
    is_habit = excess > (0.09 if rate(t.against, _on_steady_leader(t) & t.after_loss) > 0.25 else 0.16)
    blamed = changed & misled & t.against
    return Pattern(noticeable & misled, t.against, is_habit, blamed, values={"turns": A_WHILE // 2})


def _restarts(t: Turns) -> Pattern:
    steady, period = _steady(t), t.rules.period
    phase = t.turn % period
    just_after, later = steady & (phase < 0.3 * period), steady & (phase >= 0.7 * period)
    is_habit = rate(t.against, just_after) > 1.5 * rate(t.against, later) + 0.05
    return Pattern(just_after, t.against, is_habit, (t.age > phase) & t.against, values={"period": period})


def _misses_the_timetable(t: Turns) -> Pattern:
    """Without p1, only the turn tells when a periodic game's arms are new."""
    period = t.rules.period
    phase = t.turn % period
    periodic = (np.bincount(t.game, t.age != phase) == 0)[t.game] & (t.turn >= period)
    first_loss = periodic & (phase == 1) & t.after_loss
    is_habit = not t.sees_p1 and rate(t.against, first_loss) > 0.4
    blamed = periodic & (phase <= period / 2) & t.against
    return Pattern(first_loss, t.against, is_habit, blamed, values={"period": period})


def _forgets(t: Turns, is_a_trade: bool) -> Pattern:
    """A few losses outweigh a long record.

    An agent that cannot see changes pays so for noticing them. Told only to remember more, it would next be
    told that it reacts late. So, up to a point, this is worded as a trade between the two.
    """
    on_leader = _on_steady_leader(t)
    shaken, calm = rate(t.against, on_leader & t.after_loss), rate(t.against, on_leader & ~t.after_loss)
    must_guess = not t.sees_p1 and rate(t.age > 0, t.age < t.turn) > 0.1
    is_habit = shaken > 2 * calm + (0.15 if must_guess else 0.02)
    is_habit = is_habit and is_a_trade == (must_guess and shaken < 0.38 and calm < 0.01)
    blamed = (t.age >= A_WHILE) & t.against
    return Pattern(on_leader & t.after_loss, t.against, is_habit, blamed, values={"turns": 2 * A_WHILE})


def _explores_for_ever(t: Turns) -> Pattern:
    sure = _plain(t, WIDE) & (t.turn >= 2 * A_WHILE) & t.was_on_leader & ~t.after_loss
    when_sure = rate(t.against, sure)
    # Pulls at random come as often on any turn. The other pulls against the evidence have other causes.
    share = (
        min(when_sure / rate(t.against, t.size > SLIGHT), 1.0)
        if when_sure > (0.005 if t.sees_p1 else 0.015)
        else 0.0
    )
    return Pattern(sure, t.against, share > 0, t.against, share=share, values={"turns": 2 * A_WHILE})


def _explores_in_vain(t: Turns) -> Pattern:
    plain = _restless(t) & (t.size > SLIGHT)
    return Pattern(plain, t.against, rate(t.against, plain) > 0.04, _restless(t) & t.against)


def _explores_too_little(t: Turns) -> Pattern:
    lasting = t.uniform & (t.age >= A_WHILE) & (t.left > 2 * A_WHILE) & (t.sees_p1 | (t.age == t.turn))
    close = lasting & (t.trailing_doubt > CLEAR) & (t.size < 0.6 * t.trailing_doubt)
    blamed = (t.age > 0) & ~t.against & (t.trailing_doubt > CLEAR)
    is_habit = rate(~t.against, close) > 0.96
    return Pattern(close, ~t.against, is_habit, blamed, by_omission=True, values={"turns": A_WHILE})


# From the most particular explanation to the most general.
HABITS: dict[str, Callable[[Turns], Pattern]] = {
    "swapped": _swapped,
    "one_arm": _one_arm,
    "ignores_p1": _ignores_p1,
    "ignores_p2": _ignores_p2,
    "switches_after_a_loss": _switches_after_a_loss,
    "explores_at_the_end": _explores_at_the_end,
    "explores_too_long": _explores_too_long,
    "too_hopeful": _too_hopeful,
    "threshold_high": partial(_threshold, side=1),
    "threshold_low": partial(_threshold, side=-1),
    "ignores_rewards": _ignores_rewards,
    "locks_in": _locks_in,
    "stale": _stale,
    "late": _late,
    "restarts": _restarts,
    "misses_the_timetable": _misses_the_timetable,
    "forgets": partial(_forgets, is_a_trade=False),
    "one_memory": partial(_forgets, is_a_trade=True),
    "explores_for_ever": _explores_for_ever,
    "explores_in_vain": _explores_in_vain,
    "explores_too_little": _explores_too_little,
}
