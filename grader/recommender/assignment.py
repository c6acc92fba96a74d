"""The recommender assignment, as the engine sees it."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np

from grader.assignment import (
    Ask,
    Assignment,
    BaselineKind,
    Cell,
    Deal,
    Floats,
    Level,
    Metric,
    Observer,
    Record,
)
from grader.recommender.baselines import BASELINES, Policy
from grader.recommender.games import NOT_PLAYED, WORST_AFFINITY, Game, Turn, draw_games, play
from grader.recommender.observation import message
from grader.recommender.rules import Rules
from grader.recommender.users import affinity, glimpse
from grader.seeds import generator


class Recommender(Assignment):
    """One agent shows items to a user whom it sees only through noise."""

    rules_type = Rules
    folder = Path(__file__).parent
    info_keys = frozenset({"current_turn", "observation", "items", "history"})
    scoring_defaults: ClassVar = {"min_games": 1000, "max_games": 10_000}
    public_modules = Assignment.public_modules | {"baselines", "games", "rules", "users"}
    rules: Rules

    def levels(self) -> tuple[Level, ...]:
        """There is one."""
        return (
            Level("recommender", ("recommender_agent",), "recommender.py", "recommender", hidden=("state",)),
        )

    def cells(self, level: Level) -> tuple[Cell, ...]:
        """One for each type of reward."""
        return tuple(Cell(name, family=name) for name in self.rules.rewards)

    def baselines(self, level: Level) -> dict[str, BaselineKind]:
        """Those of baselines.py, and the reference."""
        return {"random": "chance", "latest": "other", "average": "textbook", "reference": "reference"}

    def observer(self, level: Level) -> Observer:
        """Messages become `env_info` in recommender/observation.py, which is given the items."""
        rules = self.rules
        options = {"items": rules.item_features().tolist(), "turns": rules.turns}
        size = message(rules.features).size
        return Observer("grader.recommender.observation:observer", options, size, actions=rules.items)

    def deal(self, level: Level, cells: Sequence[str], seeds: Sequence[bytes]) -> "RecommenderDeal":
        """One game for each cell and seed. The first seed also drives the baselines' own draws."""
        return RecommenderDeal(self.rules, draw_games(self.rules, cells, seeds), seeds[0])


class RecommenderDeal(Deal):
    """Recommender games, each with a user of its own."""

    def __init__(self, rules: Rules, games: Game, baseline_seed: bytes) -> None:
        self.rules, self.games, self.baseline_seed = rules, games, baseline_seed
        self.items, self.message = rules.item_features(), message(rules.features)

    def play(self, game: int, ask: Ask) -> None:
        """Ask for an item on each turn, with the observation and the last reward."""
        one = self.games[game]
        user = self.rules.user("binary" if one.binary else "continuous")
        state, item, reward = one.user, 0, 0.0
        for turn, (noise, chance) in enumerate(zip(one.noise, one.chances, strict=True)):
            item = ask(self.message.pack(turn, one.binary, item, reward, *glimpse(state, noise).tolist()))
            reward = float(user.payoff(affinity(state, self.items[item]), chance))
            state = user.preference_dynamics(state, self.items[item])

    def measure(self, record: Record) -> dict[str, Metric]:
        """For each game: the mean reward, the final affinity, and the loss, which sums 1 − affinity."""
        return self._measure(self.replay(self.games, record))

    def measure_baseline(self, name: str) -> dict[str, Metric]:
        """The same metrics for a baseline's items."""
        return self._measure(self.play_baseline(name))

    def play_baseline(self, name: str) -> list[Turn]:
        """The turns of a baseline that plays all the games at once."""
        if name == "reference":
            from grader.recommender.references import ParticleFilter, Planner  # not in the kit

            kind: type[Policy] = Planner if self.rules.reference_plans else ParticleFilter
        else:
            kind = BASELINES[name]
        policy = kind(self.rules, self.games.binary, generator(self.baseline_seed, name))
        return play(self.rules, self.items, self.games, policy.choose)

    def transcript(self, game: int, actions: Sequence[int]) -> list[dict[str, int | float | str]]:
        """Each turn's true state, observation, item, affinity and reward."""

        def text(vector: Floats) -> str:
            return " ".join(f"{value:+.2f}" for value in vector)

        turns = self.replay(self.games[game], [actions])[: len(actions)]
        return [
            {
                "turn": number,
                "state": text(turn.state),
                "observation": text(turn.observation),
                "item": int(turn.item),
                "affinity": float(turn.affinity),
                "reward": float(turn.reward),
            }
            for number, turn in enumerate(turns)
        ]

    def luck(self, record: Record) -> Floats:
        """Did the noise happen to point along the state, above all early or when the agent was lost?

        Each turn's noise is symmetric, and is multiplied only by what was settled before it was seen.
        """
        turns = self.replay(self.games, record)
        noise = np.clip(self.games.noise / self.rules.obs_std, -1, 1)
        help_ = np.array([affinity(turn.state, noise[:, number]) for number, turn in enumerate(turns)])
        before = np.array([np.zeros(len(record))] + [turn.charged_affinity for turn in turns[:-1]])
        left = np.arange(len(turns), 0, -1)[:, None]
        doubt = help_ * (1 - before**2)
        measures = (help_[:1], help_ * (1 - before), doubt * left, doubt * left**3)
        return np.column_stack([measure.sum(axis=0) for measure in measures])

    def replay(self, games: Game, record: Record) -> list[Turn]:
        """The turns that follow from the items on record. A forfeited game's last items are NOT_PLAYED."""
        shown = np.full((len(record), self.rules.turns), NOT_PLAYED)
        for row, actions in zip(shown, record, strict=True):
            row[: len(actions)] = actions
        by_turn = shown.reshape(games.chances.shape)
        return play(self.rules, self.items, games, lambda turn, *seen: by_turn[..., turn])

    def _measure(self, turns: Sequence[Turn]) -> dict[str, Metric]:
        affinities = np.array([turn.charged_affinity for turn in turns])
        least_reward = np.where(self.games.binary, 0.0, WORST_AFFINITY)
        rewards = [np.where(turn.item == NOT_PLAYED, least_reward, turn.reward) for turn in turns]
        ones = np.ones(len(least_reward))
        return {
            "reward": Metric(np.mean(rewards, axis=0), ones),
            "final": Metric(affinities[-1], ones),
            "loss": Metric((1 - affinities).sum(axis=0), ones),
        }
