"""Playing a grid world through the referee's messages, as students' agents and baselines both do."""

from abc import ABC, abstractmethod
from random import Random
from typing import Any

from grader.assignment import Ask
from grader.grids.observation import COVERAGE_MESSAGE, TARGET_MESSAGE, observer
from grader.grids.worlds import World

EnvInfo = dict[str, Any]


class Policy(ABC):
    """A baseline for one game. It is shown the `env_info` that a student's agent gets, and nothing else."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng

    @abstractmethod
    def act(self, env_info: EnvInfo) -> int:
        """The action for this turn: 0 right, 1 up, 2 left or 3 down."""


class RandomWalk(Policy):
    """Moves at random, into walls too."""

    def act(self, env_info: EnvInfo) -> int:
        """Any of the four moves, with equal chance."""
        return self.rng.getrandbits(2)


def play(world: World, ask: Ask) -> None:
    """Play `world` to its end, sending `ask` each turn's message."""
    layout, action, reward = world.map.layout, 0, 0.0
    while not world.over:
        seen = world.observation()
        head = (world.steps, layout.max_steps, layout.size, *seen["agent"], action, reward)
        if world.has_target:
            action = ask(TARGET_MESSAGE.pack(*head, *seen["target"], *seen["blocked"]))
        else:
            above, middle, below = seen["neighbourhood"]
            action = ask(COVERAGE_MESSAGE.pack(*head, seen["coverage"], *above, *middle, *below))
        reward = world.step(action)


def play_policy(world: World, policy: Policy) -> World:
    """Let a policy play `world` to its end, and return that world."""
    observe = observer(world.has_target)
    play(world, lambda message: policy.act(observe(message)))
    return world
