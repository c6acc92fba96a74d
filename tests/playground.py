"""Pieces of hand-ins, among them a small playground notebook with experiments and plots."""

from functools import cache

from tests.grading_support import grade_full, notebook
from tests.support import THRESHOLD, function

FULL = "full_information_agent"
CLEAN = function(FULL, THRESHOLD)
USES_CUT = function(FULL, "return 0 if env_info['p1'] > CUT else 1")
USES_TABLE = function(FULL, "return TABLE[int(env_info['p1'] * 10)]")
WRONG = function(FULL, "return 1 if env_info['p1'] > 0.5 else 0")
FOREVER = "\n    while True:\n        pass\n"

PLAYGROUND_IMPORTS = """import numpy as np
import matplotlib.pyplot as plt
import seaborn as sns
from tqdm.notebook import tqdm
import random
from typing import Dict, List, Callable
sns.set_style("whitegrid")
"""
PLAYGROUND_SIMULATOR = f"""
class Game:
    def __init__(self, turns):
        self.turns = turns

    def run(self, agent: Callable) -> pd.DataFrame:
        info = {{"current_turn": 0, "p1": 0.5, "history": {{"actions": [], "rewards": []}}}}
        return sum(agent(info) for turn in range(self.turns))

    def plot(self):
        plt.show()

def run_experiments(agent, fixed_turns=True):
    results = np.array([Game(10).run(agent) for i in tqdm(range(10))])
    sns.boxplot(y=results)
    return results

def evaluate_full_information_agent(fixed_turns=True):
    return run_experiments({FULL}, fixed_turns)

def evaluate_reward_only_agent(fixed_turns=True):
    return run_experiments(reward_only_agent, fixed_turns)
"""
EVALUATION = "results = evaluate_full_information_agent(fixed_turns=False)\nprint(results.mean())"


@cache
def clean_play():
    return grade_full(CLEAN).play


def playground(*cells):
    return {"bandit_sim.ipynb": notebook(PLAYGROUND_IMPORTS, PLAYGROUND_SIMULATOR, *cells, EVALUATION)}
