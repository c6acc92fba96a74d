"""The first cells of a course's playground notebook: its imports, and a simulator of about 1,000 lines."""

from itertools import product

IMPORTS = """\
%matplotlib inline
import math
import random
import time
import warnings
from collections import defaultdict, deque
from typing import Callable, Dict, List, Optional

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from tqdm.notebook import tqdm

warnings.filterwarnings("ignore")
sns.set_style("whitegrid")
plt.rcParams["figure.figsize"] = (12, 6)
"""
GAMES = '''\
class Bandit:
    """Two arms that never change."""

    def __init__(self):
        self.turn = 0
        self.redraw()

    def redraw(self):
        self.p1 = np.random.uniform(0.01, 0.99)
        self.p2 = np.random.uniform(0.01, 0.99)

    def changes(self) -> bool:
        return False

    def pull(self, arm: int) -> float:
        if arm not in (0, 1):
            raise ValueError(f"An arm is 0 or 1, not {arm}")
        reward = float(random.random() < (self.p1, self.p2)[arm])
        self.turn += 1
        if self.changes():
            self.redraw()
        return reward


class PeriodicBandit(Bandit):
    def __init__(self, period: int = 10):
        super().__init__()
        self.period = period

    def changes(self) -> bool:
        return self.turn % self.period == 0


class DynamicBandit(Bandit):
    def changes(self) -> bool:
        return True


class FullyRandomBandit(Bandit):
    def changes(self) -> bool:
        return random.random() < 0.05


ENVIRONMENTS = {
    "fixed": Bandit,
    "periodic": PeriodicBandit,
    "dynamic": DynamicBandit,
    "fully_random": FullyRandomBandit,
}
COLORS = ["tab:blue", "tab:orange", "tab:green", "tab:red"]


class Game:
    """One agent at one bandit."""

    def __init__(self, bandit: Bandit, turns: Optional[int] = None):
        self.bandit = bandit
        self.turns = turns or random.randint(1, 300)
        self.history = {"actions": [], "rewards": [], "p1": [], "p2": []}

    def get_env_info(self, turn: int, level: str) -> Dict:
        history = {key: self.history[key].copy() for key in ("actions", "rewards")}
        info = {"current_turn": turn, "history": history}
        if level != "minimal":
            info["total_turns"] = self.turns
            info["p1"] = self.bandit.p1
        if level == "full":
            history["p1"] = self.history["p1"].copy()
            history["p2"] = []
        return info

    def play(self, agent: Callable, level: str) -> Dict:
        for turn in range(self.turns):
            action = agent(self.get_env_info(turn, level))
            self.history["p1"].append(self.bandit.p1)
            self.history["p2"].append(self.bandit.p2)
            self.history["actions"].append(action)
            self.history["rewards"].append(self.bandit.pull(action))
        p = np.array([self.history["p1"], self.history["p2"]])
        chosen = p[self.history["actions"], np.arange(self.turns)]
        return {
            "reward": np.mean(self.history["rewards"]),
            "regret": np.sum(p.max(axis=0) - chosen),
            "optimal": 100 * np.mean(chosen == p.max(axis=0)),
            "switches": np.sum(np.diff(self.history["actions"]) != 0),
            "turns": self.turns,
        }


def run_experiments(agent: Callable, level: str, n_games: int = 100, fixed_turns: bool = True) -> Dict:
    results = {}
    for name, kind in ENVIRONMENTS.items():
        print(f"Running {agent.__name__} in {name}...")
        results[name] = []
        for _ in tqdm(range(n_games), desc=name):
            game = Game(kind(), 100 if fixed_turns else None)
            results[name].append(game.play(agent, level))
    return results


def mean_of(results: Dict, metric: str = "regret") -> float:
    return float(np.mean([game[metric] for games in results.values() for game in games]))


def summary(results: Dict) -> pd.DataFrame:
    rows = [{"environment": name, **game} for name, games in results.items() for game in games]
    return pd.DataFrame(rows).groupby("environment").agg(["mean", "std"]).round(3)
'''
PLOT = '''

def plot_{metric}_{kind}(results: Dict, title: str = "", save: bool = False):
    """Draws one panel for each environment.

    Args:
        results: what run_experiments returned.
        title: goes above the figure.
        save: whether to write a picture too.
    """
    fig, axes = plt.subplots(2, 2, figsize=(14, 10))
    for ax, color, (name, games) in zip(axes.flatten(), COLORS, results.items()):
        values = np.array([game["{metric}"] for game in games])
        if len(values) == 0:
            ax.set_visible(False)
            continue
        {draw}
        low, high = np.percentile(values, [5, 95])
        ax.axhline(values.mean(), color="black", linestyle="--", label="mean")
        ax.text(
            0.02,
            0.95,
            f"{{values.mean():.3f}} ({{low:.2f}} to {{high:.2f}})",
            transform=ax.transAxes,
        )
        ax.set_title(name.replace("_", " ").title())
        ax.set_xlabel("Game")
        ax.set_ylabel("{metric}")
        ax.legend(loc="best")
    fig.suptitle(title, fontsize=16)
    plt.tight_layout()
    if save:
        fig.savefig("{metric}_{kind}.png")
    plt.show()
'''
DRAWINGS = {
    "histogram": "sns.histplot(y=values, ax=ax, color=color, kde=True)",
    "box": "sns.boxplot(y=values, ax=ax, color=color)",
    "running_mean": "ax.plot(np.cumsum(values) / np.arange(1, len(values) + 1), color=color)",
    "sorted": "ax.plot(np.sort(values), color=color)",
    "scatter": "ax.scatter(range(len(values)), values, color=color, alpha=0.4)",
}
EVALUATE = """

def evaluate_{level}_information_agent(agent=None, n_games=100, fixed_turns=True):
    results = run_experiments(agent or {level}_information_agent, "{level}", n_games, fixed_turns)
    for plot in (plot_reward_histogram, plot_regret_box, plot_optimal_running_mean):
        plot(results, "{level} information")
    display(summary(results))
    return results
"""
PLOTS = product(("reward", "regret", "optimal", "switches", "turns"), DRAWINGS.items())
SIMULATOR = (
    GAMES
    + "".join(PLOT.format(metric=metric, kind=kind, draw=draw) for metric, (kind, draw) in PLOTS)
    + "".join(EVALUATE.format(level=level) for level in ("full", "partial", "minimal"))
)
