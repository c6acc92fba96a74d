"""The hidden test that nbgrader and Otter run: the default rules, in the student's process, by plain regret.

It is kept lean, so that the peers are not slowed by our choices.
"""

import numpy as np

REDRAW = {
    "fixed": lambda turn, rng: False,
    "periodic": lambda turn, rng: turn % 10 == 0,
    "dynamic": lambda turn, rng: True,
    "fully_random": lambda turn, rng: rng.random() < 0.05,
}
FIRST_GAMES, MORE_GAMES, MOST_GAMES = 40, 10, 1000


def play(agent, level, environment, turns, rng):
    actions, rewards, past_p1, regret = [], [], [], 0.0
    for turn in range(turns):
        if turn == 0 or REDRAW[environment](turn, rng):
            p = (0.01 + 0.98 * rng.random(), 0.01 + 0.98 * rng.random())
        env_info = {"current_turn": turn, "history": {"actions": list(actions), "rewards": list(rewards)}}
        if level != "minimal":
            env_info.update(total_turns=turns, p1=p[0])
        if level == "full":
            env_info["history"].update(p1=list(past_p1), p2=[])
        arm = int(agent(env_info))
        actions.append(arm)
        rewards.append(float(rng.random() < p[arm]))
        past_p1.append(p[0])
        regret += max(p) - p[arm]
    return regret, turns


def score(agent, level, rungs, games, target):
    """The score and its margin: on `games` a cell or, if that is None, once the margin is within `target`."""
    rng = np.random.default_rng(list(level.encode()))
    cells = {(environment, is_random): [] for environment in REDRAW for is_random in (False, True)}
    while True:
        losses, variance = [], 0.0
        for (environment, is_random), played in cells.items():
            is_exact = level == "minimal" and environment == "dynamic"
            for _ in range((MORE_GAMES * (not is_exact)) if played else games or FIRST_GAMES):
                played.append(
                    play(agent, level, environment, int(rng.integers(1, 301)) if is_random else 100, rng)
                )
            regret, turns = np.array(played).T
            ratio = regret.sum() / turns.sum()
            losses.append(98 / 6 if is_exact else 100 * ratio)
            variance += 0 if is_exact else np.var(100 * (regret - ratio * turns) / turns.mean()) / len(played)
        spread = 1.96 * variance**0.5 / len(cells)
        high, middle, low = np.interp(np.mean(losses) + np.array([-spread, 0, spread]), *rungs)
        if games or (high - low) / 2 <= target or len(played) >= MOST_GAMES:
            return float(middle), float(high - low) / 2
