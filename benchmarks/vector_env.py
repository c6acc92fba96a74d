"""Steps a second of the bandits' own vector environment, against Gymnasium's SyncVectorEnv."""

import time

import gymnasium
import numpy as np

GAMES, STEPS, TARGET = 1000, 600, 10


def steps_a_second(name: str, mode: str, horizon: str) -> float:
    """By CPU time, with the first reset and every automatic one."""
    envs = gymnasium.make_vec(f"grader.envs:grader/{name}-v0", GAMES, mode, horizon=horizon)
    actions = np.random.default_rng(0).integers(2, size=(STEPS, GAMES))
    start = time.process_time()
    envs.reset(seed=0)
    for row in actions:
        envs.step(row)
    return actions.size / (time.process_time() - start)


def main() -> None:
    print(f"Vector environments, {GAMES} games, steps a second of CPU (target: {TARGET}×)")
    for name, horizon in (("FixedBandit", "constant"), ("FullyRandomBandit", "random")):
        native, sync = (steps_a_second(name, mode, horizon) for mode in ("vector_entry_point", "sync"))
        print(f"  {name}, {horizon} T: native {native:,.0f}, SyncVectorEnv {sync:,.0f}: {native / sync:.0f}×")


if __name__ == "__main__":
    main()
