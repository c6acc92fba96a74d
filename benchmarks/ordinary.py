"""Classes of ordinary sample submissions: common rules, each with numbers of its own."""

import random
from pathlib import Path

import nbformat

HEAD = "import math\nimport random\n\nimport numpy as np\n"
AGENTS = """

def full_information_agent(env_info):
    return int(values(env_info)[1] > env_info["p1"])


def partial_information_agent(env_info):
    return 0 if env_info["p1"] >= values(env_info)[1] else 1


def minimal_information_agent(env_info):
    first, second = values(env_info)
    return int(second > first)
"""
RECENT = """
def counts(env_info):
    wins, pulls = [0, 0], [0, 0]
    history = env_info["history"]
    for arm, reward in zip(history["actions"][-{window}:], history["rewards"][-{window}:]):
        wins[arm] += reward
        pulls[arm] += 1
    return wins, pulls
"""
RUNNING = """
state = {{}}


def counts(env_info):
    if env_info["current_turn"] == 0:
        state.update(wins=[0, 0], pulls=[0, 0])
    else:
        arm, reward = env_info["history"]["actions"][-1], env_info["history"]["rewards"][-1]
        for key in ("wins", "pulls"):
            state[key] = [{keep} * count for count in state[key]]
        state["wins"][arm] += reward
        state["pulls"][arm] += 1
    return state["wins"], state["pulls"]
"""
VALUES = """

def values(env_info):
    wins, pulls = counts(env_info)
    return """
RULES = (
    "[(wins[arm] + 1) / (pulls[arm] + 2) for arm in (0, 1)]",
    "[np.random.beta(1 + wins[arm], 1 + pulls[arm] - wins[arm]) for arm in (0, 1)]",
    "[(wins[arm] + 1) / (pulls[arm] + 2) + {bonus} / math.sqrt(pulls[arm] + 1) for arm in (0, 1)]",
    "[random.random() if random.random() < {bonus} / 3 else (wins[a] + 1) / (pulls[a] + 2) for a in (0, 1)]",
)


def source(number: int) -> str:
    """Submissions 0 to 7 are each way of counting with each rule."""
    rng = random.Random(number)
    numbers = {"window": rng.randint(10, 50), "keep": rng.uniform(0.85, 1), "bonus": rng.uniform(0.1, 0.5)}
    rule = VALUES + RULES[number // 2 % 4] + "\n"
    return f"# Sample {number}\n" + HEAD + ((RECENT, RUNNING)[number % 2] + rule).format(**numbers) + AGENTS


def write_class(folder: Path, size: int) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{number + 1:06}.ipynb" for number in range(size)]
    for number, path in enumerate(paths):
        write_notebook(path, [nbformat.v4.new_code_cell(source(number))])
    return paths


def write_notebook(path: Path, cells: list[nbformat.NotebookNode]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)
