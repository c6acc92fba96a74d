"""Sound agents, and agents made from them by planting one flaw."""

import math
import random


class Sound:
    """Scores above 9 at every level. With p1 it starts afresh when that changes; without, its counts fade."""

    def __init__(self, keep=None, hope=None, resets=True):
        self.keep, self.hope, self.resets = keep, hope, resets

    def __call__(self, info):
        turn, history, p1 = info["current_turn"], info["history"], info.get("p1")
        if turn == 0 or (self.resets and p1 != self.p1):
            self.wins, self.pulls, self.age = [0.0, 0.0], [0.0, 0.0], 0
        else:
            keep = self.keep or (0.87 if p1 is None else 1.0)
            self.wins, self.pulls = [keep * w for w in self.wins], [keep * n for n in self.pulls]
            self.wins[history["actions"][-1]] += history["rewards"][-1]
            self.pulls[history["actions"][-1]] += 1
            self.age += 1
        self.p1 = p1
        usual = 0.1 if p1 is None else 0.3 * min(self.age / 5, 1)
        hope = usual if self.hope is None else self.hope
        self.worth = [
            (wins + 1) / (pulls + 2) + hope / math.sqrt(pulls + 2)
            for wins, pulls in zip(self.wins, self.pulls, strict=True)
        ]
        return int(self.worth[1] > (self.worth[0] if p1 is None else p1))


def but(change):
    """A sound agent whose choice goes through `change(info, choice, agent)`."""
    agent = Sound()
    return lambda info: change(info, agent(info), agent)


def at_random(chance):
    return but(lambda info, arm, _: random.randrange(2) if random.random() < chance(info) else arm)


def cut_at(cut):
    return but(lambda info, arm, agent: arm if agent.pulls[1] else int(info["p1"] < cut))


def blind():
    agent = Sound()
    return lambda info: agent({key: info[key] for key in ("current_turn", "history")})


def restarting():
    agent = Sound(keep=1.0)
    return lambda info: agent(info | {"current_turn": info["current_turn"] % 10})


def leaves_after_a_loss(info, arm, _):
    history = info["history"]
    return 1 - history["actions"][-1] if history["rewards"][-1:] == [0] else arm


def stays_after_a_win(info, arm, _):
    history = info["history"]
    return history["actions"][-1] if 1 in history["rewards"] else arm


def takes_turns_at_first(info, arm, _):
    return info["current_turn"] % 2 if info["current_turn"] < 40 else arm


# The habit that must be named first, the level, and how to make the agent.
PLANTED = [
    ("swapped", "full", lambda: but(lambda info, arm, _: 1 - arm)),
    ("swapped", "minimal", lambda: but(lambda info, arm, _: 1 - arm)),
    ("one_arm", "minimal", lambda: lambda info: 0),
    ("ignores_p1", "partial", blind),
    ("threshold_high", "full", lambda: cut_at(0.85)),
    ("threshold_low", "partial", lambda: cut_at(0.25)),
    ("ignores_rewards", "full", lambda: lambda info: int(info["p1"] < 0.5)),
    ("switches_after_a_loss", "minimal", lambda: but(leaves_after_a_loss)),
    ("switches_after_a_loss", "partial", lambda: but(leaves_after_a_loss)),
    ("locks_in", "minimal", lambda: but(stays_after_a_win)),
    (
        "explores_at_the_end",
        "full",
        lambda: at_random(lambda info: info["total_turns"] - info["current_turn"] <= 15),
    ),
    ("explores_too_long", "minimal", lambda: but(takes_turns_at_first)),
    ("explores_too_long", "full", lambda: but(takes_turns_at_first)),
    ("stale", "partial", lambda: Sound(resets=False)),
    ("late", "minimal", lambda: Sound(keep=1.0, hope=0.5)),
    ("restarts", "minimal", restarting),
    ("misses_the_timetable", "minimal", lambda: Sound(keep=0.9)),
    ("forgets", "minimal", lambda: Sound(keep=0.6)),
    ("forgets", "full", lambda: Sound(keep=0.7)),
    (
        "too_hopeful",
        "full",
        lambda: but(lambda info, arm, agent: int(agent.worth[1] + 0.25 * (agent.age > 0) > info["p1"])),
    ),
    ("one_memory", "minimal", lambda: Sound(keep=0.8)),
    ("explores_for_ever", "partial", lambda: at_random(lambda info: 0.15)),
    ("explores_for_ever", "minimal", lambda: at_random(lambda info: 0.25)),
    ("explores_too_little", "full", lambda: Sound(hope=0)),
]
