"""One run, seen from the referee: the real environment, the rules, and the account of what was earned.

Students' agents and the rungs both reach it only through `answer`, so the same rules hold for all.
"""

import json
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import gymnasium
import numpy as np

from grader.assignment import Floats, Run
from grader.core.errors import UsageError
from grader.learning import stand_in
from grader.learning.spaces import codec_of, describe
from grader.learning.stand_in import ACT, BAD_ACTION, HAND_OVER, HEAD, OK, OVER, RESET, STEP
from grader.seeds import derive

MakeEnvironment = Callable[[int], gymnasium.Env[Any, Any]]  # from a seed

POINTS = 20  # of a learning curve
MOST_SHOWN = 500  # steps
LONG_EPISODE = 1000  # steps
FIGURES = struct.Struct(f"<d?q{POINTS}dq")  # those of an Account, and the length of `shown`


@dataclass(frozen=True)
class Account:
    """What is kept of a run. Its actions are too many to keep, and too slow to play again."""

    earned: float  # the return that is scored
    is_finished: bool  # or else it was forfeited
    steps: int  # that the agent took
    curve: Floats  # over the budget; NaN where there is nothing to show
    shown: bytes  # the first actions of the first episode that is scored

    def as_record(self) -> list[int]:
        """Its bytes as whole numbers, which is how the engine stores a game."""
        packed = FIGURES.pack(self.earned, self.is_finished, self.steps, *self.curve, len(self.shown))
        packed += self.shown
        numbers: list[int] = np.frombuffer(packed + bytes(-len(packed) % 4), "<u4").tolist()
        return numbers

    @classmethod
    def of(cls, record: Sequence[int]) -> Self:
        """The account that `as_record` gave. An empty record is that of a run that never began."""
        if not record:
            return cls(np.inf, False, 0, np.full(POINTS, np.nan), b"")
        packed = np.array(record, "<u4").tobytes()
        earned, is_finished, steps, *curve, length = FIGURES.unpack_from(packed)
        return cls(earned, is_finished, steps, np.array(curve), packed[FIGURES.size :][:length])


def longest_episode(budget: int) -> int:
    """The steps after which a policy's episode is cut. A small budget must not cut an ordinary one."""
    return max(budget, LONG_EPISODE)


class HiddenRun(Run):
    """`budget` steps of training, and then the policy's `episodes`, in an environment made afresh.

    With no such episodes the training is scored, and the policy takes any steps that it left.
    """

    def __init__(self, make: MakeEnvironment, seed: bytes, budget: int, episodes: int) -> None:
        self.make, self.seed, self.budget, self.episodes = make, seed, budget, episodes
        self.env = make(self.number("environment"))
        if not isinstance(self.env, gymnasium.Env):
            raise UsageError(f"An environment's function gave {self.env!r}, which is no gymnasium.Env.")
        described = describe(self.env.observation_space), describe(self.env.action_space)
        self.observations, self.actions = map(codec_of, described)
        self.opening = json.dumps([*described, budget, self.number("agent")]).encode()
        self.action_size, self.reply_size = self.actions.size, HEAD.size + self.observations.size
        self.steps, self.is_training, self.is_over = 0, True, False
        self.left = budget  # steps: of the budget, or of the episode in which a policy is tested
        self.begun = 0  # episodes, of the training and then of the test
        self.seen: bytes | None = None  # the last observation, while an episode is under way
        self.rewards: list[float] = []  # of that episode
        self.scored: list[float] = []  # the returns of those that have ended
        self.shown: list[bytes] = []
        self.to_show = 0  # how many more actions are kept
        self.trained: list[tuple[int, list[float], bool]] = []  # episodes: last step, rewards, whether whole

    def number(self, *names: str | int) -> int:
        """A seed for one purpose. It tells nothing of the others, and there are too many to try them all."""
        return int.from_bytes(derive(self.seed, *names)[:8]) >> 1

    def answer(self, request: int, action: bytes) -> bytes:
        """Carries out a request, or refuses it. A refusal changes nothing."""
        if request == STEP and self.is_training and self.left:
            return self._step(action)
        if request == RESET and self.is_training:
            # Nobody may draw again until they like the start, or walk out of an episode that is scored.
            if self.seen is None or (self.rewards and self.episodes):
                self._reset()
        elif request == HAND_OVER and self.is_training:
            self._hand_over()
        elif request == ACT and not self.is_training:
            if (reply := self._step(action))[0] != OK:
                return reply
            self._go_on()
        else:
            return self._reply(stand_in.NO_STEPS_LEFT)
        return self._reply(OVER if self.is_over else OK)

    def record(self) -> list[int]:
        """Its account. What the agent left unfinished is played at random, as it could have done itself."""
        is_finished, steps, curve = self.is_over, self.steps, self._curve()
        shown = b"".join(self.shown)
        self.actions.space.seed(self.number("rest"))
        if self.is_training:
            self._hand_over()
        while not self.is_over:
            self.answer(ACT, self.actions.pack(self.actions.space.sample()))
        self.env.close()
        earned = sum(self.scored) / (self.episodes or 1)
        return Account(earned, is_finished, steps, curve, shown).as_record()

    def first_scored(self) -> Any:
        """On a new run: starts the first episode that is scored, and gives its first observation."""
        self._hand_over()
        return self.observations.unpack(self.seen or b"")

    def _step(self, packed: bytes) -> bytes:
        if self.seen is None:
            return self._reply(stand_in.RESET_NEEDED)
        if not self.actions.allows(action := self.actions.unpack(packed)):
            return self._reply(BAD_ACTION)
        observation, reward, terminated, truncated, _ = self.env.step(action)
        self.steps += 1
        self.left -= 1
        self.rewards.append(reward := float(reward))
        if self.to_show:
            self.to_show -= 1
            self.shown.append(packed)
        seen = self.seen = self.observations.pack(observation)
        if terminated or truncated or not self.left:
            self._end_episode(is_whole=bool(terminated or truncated))
            truncated = truncated or not terminated
        return HEAD.pack(OK, reward, terminated, truncated) + seen

    def _reset(self) -> None:
        self._end_episode(is_whole=False)
        is_test = self.episodes and not self.is_training
        # Each test has a seed of its own, so that all policies meet the same starts.
        seed = self.number("test", self.begun) if is_test else None if self.begun else self.number("training")
        self.seen = self.observations.pack(self.env.reset(seed=seed)[0])
        self.to_show = MOST_SHOWN if not self.begun and (is_test or not self.episodes) else 0
        self.begun += 1

    def _end_episode(self, is_whole: bool) -> None:
        if self.rewards and (self.is_training or not self.episodes):
            self.trained.append((self.steps, self.rewards, is_whole))
        if self.rewards and not (self.is_training and self.episodes):
            self.scored.append(sum(self.rewards))
        self.seen, self.rewards = None, []

    def _hand_over(self) -> None:
        if self.episodes:
            self._end_episode(is_whole=False)
            self.env.close()
            self.env, self.begun = self.make(self.number("environment")), 0
        self.is_training = False
        self._go_on()

    def _go_on(self) -> None:
        """Starts the policy's next episode if one is due, or ends the run."""
        if self.seen is not None and self.left:
            return
        if self.episodes:  # some environments would never end an episode by themselves
            self.left = longest_episode(self.budget) if self.begun < self.episodes else 0
        self.is_over = not self.left
        if self.left:
            self._reset()

    def _curve(self) -> Floats:
        """By stretch of the budget: the mean return of an episode or, if training is scored, of a step."""
        if self.episodes:
            points = [(end, sum(rewards)) for end, rewards, is_whole in self.trained if is_whole]
        else:
            points = list(enumerate((each for _, rewards, _ in self.trained for each in rewards), start=1))
        steps, values = np.reshape(points, (-1, 2)).T
        stretch = ((steps - 1) * POINTS // self.budget).astype(int)
        counts = np.bincount(stretch, minlength=POINTS)
        curve: Floats = np.bincount(stretch, values, POINTS) / np.where(counts, counts, np.nan)
        return curve

    def _reply(self, status: int) -> bytes:
        return HEAD.pack(status, 0, False, False) + (self.seen or bytes(self.observations.size))
