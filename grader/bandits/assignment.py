"""The bandit assignment, as the engine sees it."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from grader.assignment import (
    Assignment,
    BaselineKind,
    Cell,
    CellLimit,
    Floats,
    Level,
    Observer,
    Question,
    Record,
    Sighting,
)
from grader.bandits import metrics
from grader.bandits.baselines import TEXTBOOK
from grader.bandits.deal import TwoArmedDeal
from grader.bandits.environments import is_uniform, redraw_chances
from grader.bandits.games import Games, Ints, draw_mixed_games, sight
from grader.bandits.habits import HABITS, habits
from grader.bandits.luck import luck
from grader.bandits.observation import MESSAGE, MESSAGE_FIELDS
from grader.bandits.rules import Rules
from grader.bandits.turns import Turns
from grader.bandits.watcher import watchers_luck

# Games go where agents' results vary most. Each pair is for (p1 visible, the minimal level).
SHARES = {"fixed": (1.3, 1.15), "periodic": (1.0, 1.1), "dynamic": (0.5, 0.25), "fully_random": (1.2, 1.5)}


class Bandits(Assignment):
    """Three agents play two-armed bandits, each shown less than the one before."""

    rules_type = Rules
    folder = Path(__file__).parent
    info_keys = frozenset({"current_turn", "total_turns", "p1", "history"})
    public_modules = Assignment.public_modules | {
        "baselines",
        "deal",
        "environments",
        "games",
        "habits",
        "luck",
        "markov",
        "metrics",
        "pictures",
        "rules",
        "turns",
        "watcher",
    }
    rules: Rules

    def levels(self) -> tuple[Level, ...]:
        """Full, partial and minimal. The first two face the same problem unless p2 is revealed."""
        full_problem = "p2_revealed" if self.rules.reveal_p2 else "p1_visible"
        minimal_names = ("minimal_information_agent", "reward_only_agent")
        hidden_from_full = () if self.rules.reveal_p2 else ("p2",)
        return (
            Level(
                "full",
                ("full_information_agent",),
                "full_information.py",
                full_problem,
                hidden=hidden_from_full,
            ),
            Level(
                "partial",
                ("partial_information_agent",),
                "partial_information.py",
                "p1_visible",
                hidden=("p2",),
            ),
            Level(
                "minimal", minimal_names, "minimal_information.py", "minimal", noise=2.0, hidden=("p1", "p2")
            ),
        )

    def cells(self, level: Level) -> tuple[Cell, ...]:
        """One for each environment and horizon, named "environment/horizon"."""
        rules, blind = self.rules, level.key == "minimal"
        cells = []
        for environment in rules.environments:
            # If the arms are new on every turn and unseen, any agent is a coin flip.
            hopeless = blind and bool(redraw_chances(rules, environment, rules.most_turns).min() == 1)
            exact_loss = 100 * rules.mean_gap / 2 if hopeless and is_uniform(environment) else None
            share_with_p1, share_blind = SHARES.get(environment, (1.0, 1.0))
            share = share_blind if blind else share_with_p1
            cells += [
                Cell(f"{environment}/{horizon}", environment, share, exact_loss) for horizon in rules.horizons
            ]
        return tuple(cells)

    def baselines(self, level: Level) -> dict[str, BaselineKind]:
        """The same at every level, but for one simple rule that depends on whether p1 is seen."""
        simple_rule = "win_stay_lose_shift" if level.key == "minimal" else "threshold"
        return {
            "coin_flip": "chance",
            **dict.fromkeys(TEXTBOOK, "textbook"),
            "discounted_greedy": "other",
            simple_rule: "other",
            "reference": "reference",
        }

    def observer(self, level: Level) -> Observer:
        """Messages become `env_info` in bandits/observation.py."""
        options = {"level": level.key, "reveal_p2": self.rules.reveal_p2}
        return Observer("grader.bandits.observation:observer", options, MESSAGE.size, actions=2)

    def deal(self, level: Level, cells: Sequence[str], seeds: Sequence[bytes]) -> "BanditDeal":
        """One game for each cell and seed. The first seed also drives the baselines' coins."""
        return BanditDeal(self.rules, level.key, draw_mixed_games(self.rules, cells, seeds), seeds[0])

    def limit(self, level: Level, cell: str) -> CellLimit | None:
        """The optimum of optima.py, for the environments that redraw uniformly."""
        from grader.bandits.optima import lowest_loss  # the kit does not have it

        environment, horizon = cell.split("/")
        if not is_uniform(environment):
            return None
        return lowest_loss(self.rules, level.problem, environment, horizon)

    def questions(self, language: str) -> dict[str, Question]:
        """One for each cell, put together from the parts in messages/questions.toml."""
        rules, questions = self.rules, {}
        fewest, most = rules.random_turns
        numbers = {"period": rules.period, "chance": rules.change_chance, "turns": rules.constant_turns}
        for environment, horizon in product(rules.environments, rules.horizons):
            parts = (
                f"environment.{environment}",
                f"horizon.{horizon}",
                "level.partial" if environment == "dynamic" else "level.minimal",  # there, p1 is all to go by
                f"ask.{environment}.{horizon}",
            )
            text = " ".join(
                self.say(f"questions.{part}", language, fewest=fewest, most=most, **numbers) for part in parts
            )
            questions[f"{environment}_{horizon}"] = Question(
                self.label("cell", f"{environment}/{horizon}", language), text
            )
        return questions


class BanditDeal(TwoArmedDeal):
    """Bandit games, with what one level sees of them."""

    message = np.dtype([(name, "<" + code) for name, code in MESSAGE_FIELDS.items()])

    def __init__(self, rules: Rules, level: str, games: Games, baseline_seed: bytes) -> None:
        super().__init__(rules, games, sight(games, level, rules), baseline_seed)

    def play_reference(self) -> metrics.Arms:
        """The reference for what this level sees."""
        from grader.bandits.references import reference_for  # the kit does not have it

        return self.play_policy(reference_for(self.seen, self.rules), "reference")

    def luck(self, record: Record) -> Floats:
        """The measures of bandits/luck.py and bandits/watcher.py."""
        played = self.games, metrics.as_arms(self.games, record), self.seen, self.rules
        return np.hstack([luck(*played), watchers_luck(*played)])

    def habits(self, record: Record) -> list[Sighting]:
        """Those of bandits/habits.py."""
        turns = Turns(self.games, metrics.as_arms(self.games, record), self.seen, self.rules)
        return list(habits(self.games, turns, HABITS))

    def _describe(self, messages: NDArray[np.void], game: Ints, turn: Ints) -> None:
        seen = self.seen
        if seen.total_turns is not None:
            messages["total_turns"] = seen.total_turns[game, None]
        if seen.p1 is not None:
            messages["p1"] = seen.p1[game, turn, None]
        if seen.last_p2 is not None:
            messages["last_p2"] = seen.last_p2[game, turn, None]
