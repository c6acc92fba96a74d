"""A class shaped like real notebooks, against its agents alone plus one plain run of each notebook."""

import base64
import random
import sys
from pathlib import Path

from nbformat import v4

from benchmarks.measure import GRADER, Cost, new_course, run, show
from benchmarks.ordinary import write_notebook
from benchmarks.simulator_cell import IMPORTS, SIMULATOR
from grader.engine.reporting.store import load_results

LUCK = 0.15  # an experiment moves a seeded generator on, so its agent gets other numbers
PLAIN_RUN = """
import json, sys
from grader.engine.arena.worker.stand_ins import StandIns
StandIns((), lambda *noticed: None, print, False)
for cell in json.load(open(sys.argv[1]))["cells"]:
    exec("".join(cell["source"]).replace("%%time", "").replace("%matplotlib inline", ""))
"""
PICTURE_BYTES = 100_000
BARE_IMPORTS = (
    "import math\nimport random\nfrom collections import defaultdict, deque\n\nimport numpy as np\n"
)
LEVELS = ("full", "partial", "minimal")

# Each agent is written for any LEVEL. `known` is p1, or None where it is not shown.
RESCANS = """\
def LEVEL_information_agent(env_info: dict) -> int:
    actions, rewards = env_info["history"]["actions"], env_info["history"]["rewards"]
    wins, pulls = [0.0, 0.0], [0.0, 0.0]
    for age, (arm, reward) in enumerate(zip(reversed(actions), reversed(rewards))):
        wins[arm] += reward * 0.9**age
        pulls[arm] += 0.9**age
    means = [(wins[arm] + 1) / (pulls[arm] + 2) for arm in (0, 1)]
    return int(means[1] > env_info.get("p1", means[0]))
"""
SAMPLES = """\
WINDOW_LEVEL = 25

def LEVEL_information_agent(env_info):
    recent = list(zip(env_info["history"]["actions"], env_info["history"]["rewards"]))[-WINDOW_LEVEL:]
    draws = []
    for arm in (0, 1):
        seen = [reward for action, reward in recent if action == arm]
        draws.append(np.random.beta(1 + sum(seen), 1 + len(seen) - sum(seen)))
    return 0 if env_info.get("p1", draws[0]) >= draws[1] else 1
"""
KEEPS_A_DICT = """\
state_LEVEL = {"q": [0.5, 0.5], "n": [0, 0]}

def LEVEL_information_agent(env_info):
    if env_info["current_turn"] == 0:
        state_LEVEL["q"], state_LEVEL["n"] = [0.5, 0.5], [0, 0]
    else:
        arm, reward = env_info["history"]["actions"][-1], env_info["history"]["rewards"][-1]
        state_LEVEL["n"][arm] += 1
        state_LEVEL["q"][arm] += max(0.2, 1 / (state_LEVEL["n"][arm] + 1)) * (reward - state_LEVEL["q"][arm])
    if random.random() < 0.03:
        return random.choice([0, 1])
    return int(state_LEVEL["q"][1] > env_info.get("p1", state_LEVEL["q"][0]))
"""
KEEPS_AN_OBJECT = """\
class Learner_LEVEL:
    def __init__(self, size=20):
        self.recent = deque(maxlen=size)

    def bound(self, arm):
        seen = [reward for action, reward in self.recent if action == arm]
        return (sum(seen) + 1) / (len(seen) + 2) + 0.2 / math.sqrt(len(seen) + 1)

    def decide(self, env_info):
        history = env_info["history"]
        if not history["actions"]:
            self.recent.clear()
        else:
            self.recent.append((history["actions"][-1], history["rewards"][-1]))
        return int(self.bound(1) > env_info.get("p1", self.bound(0)))

learner_LEVEL = Learner_LEVEL()

def LEVEL_information_agent(env_info):
    return learner_LEVEL.decide(env_info)
"""
KEEPS_ATTRIBUTES = """\
def LEVEL_information_agent(env_info):
    me = LEVEL_information_agent
    if env_info["current_turn"] == 0 or not hasattr(me, "alpha"):
        me.alpha, me.beta = [1.0, 1.0], [1.0, 1.0]
    else:
        arm, reward = env_info["history"]["actions"][-1], env_info["history"]["rewards"][-1]
        me.alpha = [1 + 0.85 * (a - 1) for a in me.alpha]
        me.beta = [1 + 0.85 * (b - 1) for b in me.beta]
        me.alpha[arm] += reward
        me.beta[arm] += 1 - reward
    means = [a / (a + b) for a, b in zip(me.alpha, me.beta)]
    return int(means[1] > env_info.get("p1", means[0]))
"""
READS_A_SETTING = """\
GAMMA = 0.9
rng = np.random.default_rng(7)

def LEVEL_information_agent(env_info, bonus=0.1):
    actions, rewards = (np.array(env_info["history"][key]) for key in ("actions", "rewards"))
    if len(actions) == 0:
        return int(rng.integers(2))
    weights = GAMMA ** np.arange(len(actions))[::-1]
    pulls, wins = np.bincount(actions, weights, 2), np.bincount(actions, weights * rewards, 2)
    worth = (wins + 1) / (pulls + 2) + bonus / np.sqrt(pulls + 1)
    return int(worth[1] > env_info.get("p1", worth[0]))
"""
IS_MADE = """\
def make_agent(step):
    values = {}

    def agent(env_info):
        if env_info["current_turn"] == 0:
            values.update({0: 0.6, 1: 0.6})
        else:
            arm = env_info["history"]["actions"][-1]
            values[arm] += step * (env_info["history"]["rewards"][-1] - values[arm])
        return int(values[1] > env_info.get("p1", values[0]))

    return agent

LEVEL_information_agent = make_agent(0.25)
"""
HAS_OPTIONS = """\
OPTIONS = {"window": 15, "prior": [1, 1]}

def estimate(history, arm, options):
    turns = list(zip(history["actions"], history["rewards"]))[-options["window"]:]
    seen = [reward for action, reward in turns if action == arm]
    return (sum(seen) + options["prior"][0]) / (len(seen) + sum(options["prior"]))

def LEVEL_information_agent(env_info):
    first, second = (estimate(env_info["history"], arm, OPTIONS) for arm in (0, 1))
    return int(second > env_info.get("p1", first))
"""
USES_GLOBALS = """\
losses, arm = 0, 0

def LEVEL_information_agent(env_info):
    global losses, arm
    if env_info["current_turn"] == 0:
        losses, arm = 0, 0
    else:
        losses = 0 if env_info["history"]["rewards"][-1] else losses + 1
    if losses >= 2:
        losses, arm = 0, 1 - arm
    return arm if abs(env_info.get("p1", 0.5) - 0.5) < 0.1 else int(env_info["p1"] < 0.5)
"""

EVALUATES = (
    "results = evaluate_LEVEL_information_agent(fixed_turns=True)",
    "results = evaluate_LEVEL_information_agent(fixed_turns=False)",
)
TIMES = (
    "%%time\nresults_LEVEL = evaluate_LEVEL_information_agent(LEVEL_information_agent, n_games=200)",
    'print(f"Mean regret: {mean_of(results_LEVEL):.2f}")\nplot_switches_box(results_LEVEL)',
)
SEEDS = (
    "np.random.seed(42)\nrandom.seed(42)\nresults = evaluate_LEVEL_information_agent()\nsummary(results)",
    "start = time.time()\nresults_random = evaluate_LEVEL_information_agent(fixed_turns=False)\n"
    'print("Took", time.time() - start)',
)
COMPARES = (
    """\
def coin(env_info):
    return random.randint(0, 1)

regrets = {}
for name, agent in [("coin", coin), ("mine", LEVEL_information_agent)]:
    regrets[name] = mean_of(run_experiments(agent, "LEVEL", n_games=160))
plt.bar(list(regrets), list(regrets.values()))
plt.show()
""",
    *EVALUATES,
)
SWEEPS_A_SETTING = (
    """\
curve = []
for GAMMA in [0.7, 0.8, 0.9, 0.95, 0.99]:
    curve.append(mean_of(run_experiments(LEVEL_information_agent, "LEVEL")))
plt.plot(curve)
""",
    "GAMMA = 0.9  # the best in the plot\nresults = evaluate_LEVEL_information_agent()",
)
SWEEPS_AN_ARGUMENT = (
    """\
table = []
for bonus in np.linspace(0, 0.5, 6):
    results = run_experiments(lambda info: LEVEL_information_agent(info, bonus), "LEVEL")
    table.append({"bonus": bonus, "regret": mean_of(results)})
pd.DataFrame(table).plot(x="bonus", y="regret")
""",
    *EVALUATES,
)
SWEEPS_AGENTS = (
    'by_step = {step: mean_of(run_experiments(make_agent(step), "LEVEL")) for step in (0.1, 0.25, 0.5)}',
    "print(min(by_step, key=by_step.get))",
    *EVALUATES,
)
COLLECTS = (
    """\
if "everything" not in globals():
    everything = {}
for fixed in (True, False):
    everything["LEVEL", fixed] = evaluate_LEVEL_information_agent(fixed_turns=fixed)
""",
    "for key, results in everything.items():\n    plot_regret_sorted(results, str(key), save=True)",
)
STUDENTS = [
    (RESCANS, EVALUATES),
    (SAMPLES, SEEDS),
    (KEEPS_A_DICT, EVALUATES),
    (KEEPS_AN_OBJECT, TIMES),
    (KEEPS_ATTRIBUTES, EVALUATES),
    (RESCANS, COMPARES),
    (KEEPS_A_DICT, SEEDS),
    (KEEPS_AN_OBJECT, COMPARES),
    (READS_A_SETTING, SWEEPS_A_SETTING),
    (READS_A_SETTING, SWEEPS_AN_ARGUMENT),
    (IS_MADE, SWEEPS_AGENTS),
    (HAS_OPTIONS, COLLECTS),
    (USES_GLOBALS, TIMES),
]


def write_class(folder: Path, bare: bool) -> None:
    """Every experiment's cell stores a picture."""
    for number, (agent, experiments) in enumerate(STUDENTS):
        cells = [v4.new_code_cell(code) for code in ([BARE_IMPORTS] if bare else [IMPORTS, SIMULATOR])]
        for level in LEVELS:
            cells.append(v4.new_code_cell(f"# Sample {number}\n" + agent.replace("LEVEL", level)))
            for experiment in () if bare else experiments:
                picture = base64.b64encode(random.Random(len(cells)).randbytes(PICTURE_BYTES)).decode()
                outputs = [v4.new_output("display_data", {"image/png": picture})]
                cells.append(v4.new_code_cell(experiment.replace("LEVEL", level), outputs=outputs))
        write_notebook(folder / f"{number + 1:06}.ipynb", cells)


def grade(bare: bool) -> tuple[Cost, list[float | None]]:
    with new_course() as course:
        write_class(course / "submissions", bare)
        cost = run(*GRADER, "grade", cwd=course)
        return cost, [student.agents for student in load_results(course / "results").students]


def plain_runs() -> Cost:
    """One after another, unconfined, with the same stand-ins for the plots."""
    with new_course() as course:
        write_class(course / "submissions", bare=False)
        notebooks = sorted((course / "submissions").iterdir())
        return sum((run(sys.executable, "-c", PLAIN_RUN, path, cwd=course) for path in notebooks), Cost())


def main() -> None:
    (bare, bare_grades), runs, (whole, grades) = grade(bare=True), plain_runs(), grade(bare=False)
    show(f"{len(STUDENTS)} submissions, as bare agents", bare)
    show("One plain run of each notebook", runs)
    show("Grading the whole notebooks", whole)
    print(f"  That is {whole.cpu / (bare.cpu + runs.cpu):.2f} of the first two together, in CPU; target 1")
    if None in grades or any(abs(a - b) > LUCK for a, b in zip(grades, bare_grades, strict=True)):
        raise RuntimeError(f"The notebooks got {grades}, and their bare agents {bare_grades}")
