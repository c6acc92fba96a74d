"""Flawed agents in the ways that students write them. They share no code with flawed_agents.py."""

import math
import random


def rewards_of(info, arm, last=None):
    history = info["history"]
    start = -last if last else 0
    return [
        r for a, r in zip(history["actions"][start:], history["rewards"][start:], strict=True) if a == arm
    ]


def mean(rewards, default=0.5):
    return sum(rewards) / len(rewards) if rewards else default


def since_p1_changed(choose):
    """An agent from `choose(info, rewards of arm 1 since p1 changed)`."""
    p1s = []

    def agent(info):
        p1s[info["current_turn"] :] = [info["p1"]]
        same = len(p1s) - 1 - p1s.index(info["p1"])
        return int(choose(info, rewards_of(info, 1, same) if same else []))

    return agent


def upper_quantile(rewards):
    estimate = (sum(rewards) + 1) / (len(rewards) + 2)
    return estimate + 0.35 * math.sqrt(estimate * (1 - estimate) / (len(rewards) + 3))


def window(info, last=12):
    recent = [rewards_of(info, arm, last) for arm in (0, 1)]
    scores = [(sum(rewards) + 1) / (len(rewards) + 2) for rewards in recent]
    return scores.index(max(scores))


def zero_until_tried(info):
    return int(mean(rewards_of(info, 1), 0) > info["p1"])


def explore_then_commit(info):
    if info["current_turn"] < 6:
        return info["current_turn"] % 2
    first = info["history"]["rewards"][:6]
    return int(sum(first[1::2]) > sum(first[::2]))


def first_p1_only():
    first = [0.0]

    def agent(info):
        if info["current_turn"] == 0:
            first[0] = info["p1"]
        return int(upper_quantile(rewards_of(info, 1, 30)) > first[0])

    return agent


def repeat_if_paid(info):
    history = info["history"]
    if not history["actions"]:
        return random.choice([0, 1])
    if history["rewards"][-1] or random.random() < 0.2:
        return history["actions"][-1]
    return 1 - history["actions"][-1]


def rising_epsilon(info, rewards):
    if random.random() < (info["current_turn"] / info["total_turns"]) ** 3:
        return random.random() < 0.5
    return upper_quantile(rewards) > info["p1"]


def q_learning(step):
    values = [0.5, 0.5]

    def agent(info):
        history = info["history"]
        if history["actions"]:
            values[history["actions"][-1]] += step * (history["rewards"][-1] - values[history["actions"][-1]])
        else:
            values[:] = [0.5, 0.5]
        return int(values[1] > values[0])

    return agent


def ucb(info, rewards):
    return mean(rewards) + math.sqrt(math.log(len(rewards) + 1) / (len(rewards) + 1)) > info["p1"]


def every_fifth_turn(info):
    return window(info) ^ (info["current_turn"] % 5 == 4)


def warm_up(info):
    return random.randint(0, 1) if info["current_turn"] < 30 else window(info)


def thompson_on_everything(info):
    rewards = rewards_of(info, 1)
    return int(random.betavariate(1 + sum(rewards), 1 + len(rewards) - sum(rewards)) > info["p1"])


def one_strike(info, rewards):
    return mean(rewards) > info["p1"]


OTHERS = [
    ("one_arm", "partial", lambda: zero_until_tried),
    ("swapped", "full", lambda: since_p1_changed(lambda info, rewards: info["p1"] > upper_quantile(rewards))),
    ("locks_in", "minimal", lambda: explore_then_commit),
    ("ignores_p1", "full", first_p1_only),
    ("switches_after_a_loss", "minimal", lambda: repeat_if_paid),
    ("explores_at_the_end", "partial", lambda: since_p1_changed(rising_epsilon)),
    ("late", "minimal", lambda: q_learning(0.03)),
    ("forgets", "minimal", lambda: lambda info: window(info, 3)),
    ("too_hopeful", "full", lambda: since_p1_changed(ucb)),
    ("explores_for_ever", "minimal", lambda: every_fifth_turn),
    ("explores_too_long", "minimal", lambda: warm_up),
    ("stale", "full", lambda: thompson_on_everything),
    ("threshold_high", "partial", lambda: lambda info: 0 if info["p1"] >= 0.75 else 1),
    ("explores_too_little", "partial", lambda: since_p1_changed(one_strike)),
]
