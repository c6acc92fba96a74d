"""Code as people hand it in. Most tests compare with the same rule in a clean file, on the same games."""

import json
from functools import cache

import pytest

from grader.intake.agents import find_agents
from grader.seeds import PRACTICE_SEED
from grader.settings import Settings
from tests.grading_support import as_submission, causes, grade_files, grade_full, is_certain, kinds, notebook
from tests.support import THRESHOLD, function, three_agents

FULL = "full_information_agent"
CLEAN = function(FULL, THRESHOLD)
USES_CUT = function(FULL, "return 0 if env_info['p1'] > CUT else 1")
USES_TABLE = function(FULL, "return TABLE[int(env_info['p1'] * 10)]")
WRONG = function(FULL, "return 1 if env_info['p1'] > 0.5 else 0")
FOREVER = "\n    while True:\n        pass\n"

PLAYGROUND_IMPORTS = """import numpy as np
import matplotlib.pyplot as plt
import seaborn as sns
import pandas as pd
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
        while True:
            agent({{"current_turn": 0, "p1": 0.5, "history": {{"actions": [], "rewards": []}}}})

    def plot(self):
        plt.show()

def run_experiments(agent, fixed_turns=True):
    for i in tqdm(range(100)):
        Game(100).run(agent)

def evaluate_full_information_agent(fixed_turns=True):
    return run_experiments({FULL}, fixed_turns)

def evaluate_reward_only_agent(fixed_turns=True):
    return run_experiments(reward_only_agent, fixed_turns)
"""
EVALUATION = "results = evaluate_full_information_agent(fixed_turns=False)\nprint(results.mean())"


@cache
def clean_play():
    return grade_full(CLEAN).play


def find(files, level="full"):
    return find_agents(as_submission(files).files, Settings().homework())[level]


def playground(*cells):
    return {"bandit_sim.ipynb": notebook(PLAYGROUND_IMPORTS, PLAYGROUND_SIMULATOR, *cells, EVALUATION)}


FORMAT_3 = {
    "nbformat": 3,
    "nbformat_minor": 0,
    "metadata": {},
    "worksheets": [
        {
            "cells": [
                {"cell_type": "code", "language": "python", "input": CLEAN.splitlines(True), "outputs": []}
            ]
        }
    ],
}
COLAB = json.loads(
    notebook(CLEAN, nbformat_minor=5, metadata={"widgets": {"x": 1}, "kernelspec": {"name": "?"}})
)
COLAB["cells"][0] |= {"id": "not a valid id!", "outputs": [{"output_type": "mystery", "text": WRONG}]}

SAME_AS_CLEAN = {
    "any file name": {"Copia de tarea (1).ipynb.json": notebook(CLEAN)},
    "saved as text": {"agente.py.txt": CLEAN},
    "Windows line ends and a byte-order mark": {"a.py": "\ufeff# año\r\n" + CLEAN.replace("\n", "\r\n")},
    "notebook format 3": {"a.ipynb": json.dumps(FORMAT_3)},
    "Colab metadata, bad ids and stored outputs": {"a.ipynb": json.dumps(COLAB)},
    "the playground": playground(CLEAN),
    "the playground exported as a script": {
        "a.py": "!pip install x\n" + PLAYGROUND_IMPORTS + PLAYGROUND_SIMULATOR + CLEAN + EVALUATION
    },
    "a name from an earlier cell": playground("CUT = 0.5", USES_CUT),
    "a table from a loop whose variable a demo shares": playground(
        WRONG,
        f"for i in range(3): run_experiments({FULL})",
        "TABLE = {}",
        "for i in tqdm(range(10)):\n    TABLE[i] = int(i < 5)",
        USES_TABLE,
    ),
    "a table from a call that could plot": playground(
        "TABLE = []\ndef fill(show=False):\n    TABLE.extend([1] * 5 + [0] * 5)\n"
        "    if show: plt.plot(TABLE)",
        "fill()",
        USES_TABLE,
        "plt.imshow(np.array(TABLE).reshape(2, 5))",
    ),
    "a table built under the main guard": {
        "a.py": USES_TABLE + "if __name__ == '__main__':\n    TABLE = list([1] * 5 + [0] * 5)\n"
    },
    "an endless demo under the main guard": {
        "a.py": CLEAN + "if __name__ == '__main__':\n    print(1)" + FOREVER
    },
    "magics, Colab and the keyboard": {
        "a.ipynb": notebook(
            "!pip install a \\\n  b\n%matplotlib inline\nfiles = !ls\nlen?",
            "pip install numpy",
            "%%bash\nCUT=9",
            "from google.colab import drive\ndrive.mount('/content/drive')",
            "name = input('Name?')",
            "# time it\n%%time\nCUT = 0.25\n%time CUT *= 2",
            USES_CUT,
        )
    },
    "a cell with a syntax error": {"a.ipynb": notebook("CUT = 0.5", USES_CUT, "CUT = 0.9\nprint 'hola'")},
    "another function with a syntax error": {
        "a.py": "def other(x)\n    return (\n\n" + CLEAN + "def empty():\n\nx = 1"
    },
    "a missing module among others": {"a.py": "import pandas, math\nCUT = math.sqrt(0.25)\n" + USES_CUT},
    "an annotation from a missing module": {
        "a.py": "import pandas as pd\n" + CLEAN.replace("env_info)", "env_info: pd.X)")
    },
    "a statement that ends the process": {"a.py": "import os\nos._exit(0)\nexit()\n" + CLEAN},
    "two statements on a line": {"a.py": "ñ = 'ñ'; x = 1 / 0; CUT = 0.5\n" + USES_CUT},
    "defined twice": {"a.ipynb": notebook(WRONG, CLEAN)},
    "the same in two files": {"a.py": CLEAN, "a.ipynb": notebook("# a copy\n" + CLEAN)},
    "beside an untouched stub": {"a.py": function(FULL, "return random.choice([0, 1])"), "b.py": CLEAN},
    "SciPy imported inside": {
        "a.py": function(FULL, "from scipy.special import expit\nreturn env_info['p1'] <= expit(0)")
    },
    "a helper module and a data file": {
        "src/a.py": "from tools.cut import CUT\n" + USES_CUT,
        "src/tools/cut.py": "import pylab as plt\nCUT = float(open('cut.txt').read())\nplt.show()\n",
        "src/cut.txt": "0.5",
    },
    "a helper that shadows nothing and has a demo": {
        "a.py": "import helpers\n" + function(FULL, "return helpers.choose(env_info)"),
        "helpers.py": function("choose", THRESHOLD) + "while True:\n    choose({'p1': 0})\n",
    },
    "a helper written by a cell": {
        "a.ipynb": notebook("%%writefile cut.py\nCUT = 0.5", "from cut import *", USES_CUT)
    },
    "imported by a script that plays it": {
        "a.py": CLEAN,
        "main.py": f"from a import {FULL}\nwhile True: {FULL}(0)",
    },
    "made by a factory": {
        "a.py": f"def make(cut):\n    return lambda info: info['p1'] <= cut\n{FULL} = make(0.5)"
    },
    "an object that can also plot": playground(
        "from dataclasses import dataclass\n@dataclass\nclass Rule:\n    cut: float\n"
        "    def act(self, info): return info['p1'] <= self.cut\n    def show(self): plt.show()",
        f"rule = Rule(0.5)\n{FULL} = rule.act\nrule.show()",
    ),
    "state on the function": {
        "a.py": function(FULL, f"return env_info['p1'] <= {FULL}.cut[0] + {FULL}.more")
        + f"{FULL}.cut = list([0.25])\nsetattr({FULL}, 'more', 0.25)"
    },
    "a stateful agent that a demo plays": playground(
        "seen = []\n" + function(FULL, "seen.append(1)\n" + THRESHOLD)
    ),
    "a kept statement": {"a.py": USES_CUT + f"CUT = 0\n# grader: keep\nCUT = {FULL}({{'p1': 0}}) / 2"},
    "a table filled through another name, beside a plot": playground(
        "class Solver:\n    def __init__(self): self.cuts = np.zeros(2)\n    def solve(self):\n"
        "        cuts = self.cuts\n        fig, ax = plt.subplots()\n        for i in tqdm(range(2)):\n"
        "            ax.plot(cuts); tqdm.write('.'); display(cuts); cuts[i] = 0.25",
        "solver, MORE = Solver(), np.zeros((2, 2))\nsolver.solve()",
        "for row in MORE:\n    sns.lineplot(row)\n    np.add(row, 0.25, out=row)",
        function(FULL, "return env_info['p1'] <= solver.cuts[1] + MORE[1, 1]"),
    ),
    "a helper's setting changed under the main guard": {
        "a.py": "import config\n"
        + function(FULL, "return env_info['p1'] <= config.CUT")
        + "if __name__ == '__main__':\n    config.CUT = 0.5\n    print('ok')",
        "config.py": "CUT = 0",
    },
    "magics that define names": {
        "a.ipynb": notebook(
            "%%writefile half.py\nHALF = 1",
            "%%writefile -a half.py\nHALF /= 4",
            "%run half.py",
            "CUT = %time 2 * HALF",
            USES_CUT,
        )
    },
    "a simulator that changes itself and resets the agent": playground(
        "seen, SETUP = [], {'cut': 0.5}",
        function(FULL, "seen.append(1)\nreturn env_info['p1'] <= SETUP['cut']"),
        "class Trial:\n    def play(self, agent, setup, log):\n        self.last = log[0] = agent(setup)",
        f"for _ in range(2):\n    seen.clear()\n    Trial().play({FULL}, SETUP, [0])",
    ),
    "an optional package": {
        "a.py": "try:\n    from numba import njit\nexcept ImportError:\n    njit = lambda f: f\n@njit\n"
        + CLEAN
    },
    "a file looked for in two places": {
        "a.py": "import os\npath = '/nowhere/c.txt' if os.path.exists('/nowhere') else 'c.txt'\n"
        + "CUT = float(open(path).read())\n"
        + USES_CUT,
        "c.txt": "0.5",
    },
    "NumPy actions": {
        "a.py": "import numpy as np\n" + function(FULL, "return np.int64(env_info['p1'] <= 0.5)")
    },
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_the_form_does_not_change_the_grade(form):
    result = grade_files(SAME_AS_CLEAN[form]).result.levels["full"]
    assert result.play == clean_play()
    assert result.score == clean_play().score
    assert not any(note.look for note in result.notes)


def test_random_agents_get_one_grade_as_three_files_one_file_or_a_renamed_notebook():
    start = "import random\nimport numpy as np\nnp.random.seed(None)\nrng = np.random.default_rng()\n"
    body = "return rng.random() + random.random() + np.random.rand() + random.Random().random() > 2"
    parts = {level: start + function(f"{level}_information_agent", body) for level in ("partial", "full")}
    forms = [
        {f"{level}.py": source for level, source in parts.items()},
        {"all.py": "".join(parts.values())},
        {
            "all.ipynb": notebook(
                *(source.replace("rng =", "gen =").replace("rng.", "gen.") for source in parts.values())
            )
        },
    ]
    first, *others = [grade_files(files).outcomes for files in forms]
    assert others == [first, first]
    assert 0.4 < sum(map(sum, first["full"].record)) / first["full"].play.turns < 0.6


def test_two_unseeded_generators_differ():
    source = "import numpy as np\na = np.random.default_rng()\nb = np.random.default_rng()\n"
    result = grade_full(source + function(FULL, "assert a.random() != b.random()\n" + THRESHOLD))
    assert result.play == clean_play()


def test_skipped_statements_are_listed_with_their_reason():
    files = {
        "a.ipynb": notebook("!pip install x", "import seaborn as sns\nsns.set()", CLEAN, f"{FULL}({{}})")
    }
    skipped = grade_files(files).result.levels["full"].skipped
    assert [(s.place, s.code, s.reason) for s in skipped] == [
        ("a.ipynb [1]:1", "!pip install x", "outside"),
        ("a.ipynb [2]:2", "sns.set()", "plots"),
        ("a.ipynb [4]:1", f"{FULL}({{}})", "plays"),
    ]


@pytest.mark.parametrize(
    "tuning",
    [
        f"CUT = max([0.4, 0.5], key=lambda cut: score({FULL}))",
        f"def tune():\n    global CUT\n    CUT = score({FULL})\ntune()",
        f"agents = [{FULL}]\nfor agent in agents:\n    CUT = score(agent)",
    ],
)
def test_an_agent_that_reads_what_a_skipped_statement_sets_has_no_score_yet(tuning):
    result = grade_full("CUT = 0.9\n" + USES_CUT + tuning)
    assert (result.score, kinds(result)) == (None, ["needs_skipped"])


def test_a_table_that_a_skipped_call_fills_through_its_argument_counts_as_set():
    source = "TABLE = [0] * 10\ndef train(table, agent):\n    table[0] = agent({})\n"
    source += f"{USES_TABLE}train(TABLE, {FULL})"
    assert not is_certain(find({"a.py": source}))


def test_an_agent_that_skipped_play_would_have_trained_has_no_score_yet():
    agent = function(FULL, "if TRAINING:\n    Q[0] = 0.5\nreturn env_info['p1'] <= Q.get(0, 0)")
    assert not is_certain(
        find({"a.py": f"Q, TRAINING = {{}}, True\n{agent}simulate({FULL})\nTRAINING = False"})
    )


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("try:\n    open('t', 'w')\n    CUT = 0\nexcept OSError:\n    CUT = 0.5\n" + USES_CUT, "forbidden"),
        (function(FULL, "try:\n    open('log', 'a')\nexcept OSError:\n    " + THRESHOLD), "forbidden"),
        ("for CUT in (0.5, 0):\n    share = 1 / (CUT - 0.5)\n" + USES_CUT, "half_loaded"),
    ],
)
def test_an_agent_that_played_on_past_a_failure_keeps_its_score_and_needs_a_look(source, kind):
    result = grade_full(source)
    assert (result.score, result.play) == (clean_play().score, clean_play())
    assert [(note.kind, note.look) for note in result.notes] == [(kind, True)]


def test_the_first_failure_that_the_agent_needs_is_the_cause():
    result = grade_full("unused = [][0]\nhalf = 1 / 0\nCUT = half\n" + USES_CUT)
    (forfeit,) = result.play.forfeits
    assert (forfeit.fault.exception, forfeit.fault.place, result.score) == (
        "ZeroDivisionError",
        "agents.py:2",
        0,
    )


def test_a_syntax_error_costs_only_its_own_agent():
    levels = grade_files(
        {"a.py": three_agents(partial="if env_info['p1'] > 0.5\n    return 0")}
    ).result.levels
    assert levels["full"].play == clean_play()
    assert (levels["partial"].score, causes(levels["partial"])) == (0, ["SyntaxError"])
    assert levels["partial"].play.forfeits[0].fault.place == "a.py:5"


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("import pandas as pd\n" + function(FULL, "return int(pd.Series([0]).sum())"), "package"),
        (function(FULL, "from sklearn import svm\nreturn 0"), "package"),
        ("from helpers import *\n" + USES_CUT, "package"),
        (
            "try:\n    CUT = float(open('/content/c.txt').read())\nexcept OSError:\n    CUT = 0\n" + USES_CUT,
            "circumstance",
        ),
        ("%pylab inline\nCUT = np.float64(0.5)\n" + USES_CUT, "circumstance"),
        ("get_ipython().run_cell_magic('time', '', 'CUT = 0.5')\n" + USES_CUT, "circumstance"),
        ("# Commented out IPython magic to ensure it.\n# %%time\n# CUT = 0.5\n\n" + USES_CUT, "circumstance"),
        ("CUT = float(open('/content/drive/cut.txt').read())\n" + USES_CUT, "circumstance"),
    ],
)
def test_an_agent_that_lacks_something_here_has_no_score_yet(source, kind):
    result = grade_full(source, {"c.txt": "0.5"})
    assert (result.score, kinds(result)) == (None, [kind])


def test_a_missing_package_is_flagged_even_if_the_agent_hides_the_error():
    result = grade_full(
        "import torch\n" + function(FULL, "try:\n    return torch.f()\nexcept Exception:\n    return 0")
    )
    assert [(note.kind, note.look, note.values["place"]) for note in result.notes] == [
        ("package", True, "agents.py:1")
    ]


def test_time_spent_on_another_agents_table_does_not_cost_this_one_its_grade():
    source = "from time import process_time as now\ndef build():\n    end = now() + 0.7\n"
    source += "    while now() < end: pass\n    return 0.5\nOTHER = build()\nCUT = build()\n" + USES_CUT
    assert grade_full(source, limits={"load_seconds": 1}).play == clean_play()


def test_an_agent_whose_own_table_takes_too_long_needs_a_look():
    result = grade_full("CUT = sum(iter(int, 1))\n" + USES_CUT, limits={"load_seconds": 0.2})
    assert (result.score, causes(result), kinds(result)) == (0, ["time"], ["too_heavy"])


def test_a_hanging_statement_that_the_agent_does_not_need_is_left_out():
    result = grade_full("if True:" + FOREVER + CLEAN, limits={"load_seconds": 0.3})
    assert (result.play, kinds(result)) == (clean_play(), ["left_out"])


@pytest.mark.parametrize(
    ("level", "name"),
    [("full", "improved_full_information_agent"), ("minimal", "improved_reward_only_agent")],
)
def test_the_one_function_whose_name_contains_the_required_one_is_graded(level, name):
    finding = find(playground(function(name, THRESHOLD)), level)
    assert (finding.program.function, kinds(finding), is_certain(finding)) == (name, ["renamed"], True)


def test_the_playgrounds_name_for_the_minimal_agent_needs_no_note():
    finding = find(playground(function("reward_only_agent", "return len(env_info) % 2")), "minimal")
    assert (finding.program.function, finding.notes) == ("reward_only_agent", ())


PLAYGROUND_STUBS = [
    "# TODO: your strategy\nreturn np.random.choice([0, 1])",
    "# TODO\np1 = env_info['p1']\nif p1 > 0.5:\n    return 0\nelse:\n    return 1",
]


@pytest.mark.parametrize("stub", PLAYGROUND_STUBS)
def test_an_improved_agent_beside_the_playgrounds_stub_is_the_one_graded(stub):
    finding = find(playground(function(FULL, stub), function(f"improved_{FULL}", THRESHOLD)))
    assert finding.program.function == f"improved_{FULL}"


@pytest.mark.parametrize(
    ("files", "kind", "named"),
    [
        (playground(function("agente_solo_recompensas_mejorado", THRESHOLD)), "unidentified", "agente_solo"),
        (
            playground("class Bayes:\n    def decide(self): pass\n    def update(self, r): pass"),
            "unidentified",
            "Bayes",
        ),
        (
            playground(function(f"{FULL}_v1", THRESHOLD), function(f"{FULL}_v2", "return 0")),
            "ambiguous",
            "_v2",
        ),
        ({"a.py": CLEAN, "b.py": WRONG}, "ambiguous", "b.py"),
        ({"a.py": "CUT = 0.5\n" + USES_CUT, "b.py": "CUT = 0.6\n" + USES_CUT}, "ambiguous", "b.py"),
        ({"a.py": function(FULL, "pass") + function("mi_agente", THRESHOLD)}, "unidentified", "mi_agente"),
        ({"a.ipynb": notebook(CLEAN)[:-20]}, "unreadable", "a.ipynb"),
        ({"a.py": CLEAN.encode("utf-16")}, "unreadable", "a.py"),
        *((playground(function(FULL, stub)), "todo", "bandit_sim.ipynb") for stub in PLAYGROUND_STUBS),
    ],
)
def test_where_the_agent_is_unclear_there_is_no_guess_and_no_zero(files, kind, named):
    finding = find(files)
    assert (is_certain(finding), kinds(finding)) == (False, [kind])
    assert named in str(finding.notes[0].values)


def test_real_work_under_a_leftover_todo_is_graded():
    finding = find(playground(function(FULL, "# TODO: your strategy\nreturn env_info['p1'] < 0.4 + 0.1")))
    assert (is_certain(finding), finding.notes) == (True, ())


def test_a_stub_or_an_absent_agent_scores_zero_and_says_so():
    source = "import random\n" + function(FULL, "return random.choice([0, 1])")
    levels = grade_files({"a.py": source + function("partial_information_agent", THRESHOLD)}).result.levels
    assert [(levels[key].score, kinds(levels[key])) for key in ("full", "minimal")] == [
        (0, ["stub"]),
        (0, ["missing"]),
    ]


@pytest.mark.parametrize(
    ("body", "cause", "line", "message"),
    [
        ("return env_info['p2']", "KeyError", 2, "'p2'"),
        ("if env_info['total_turns'] == 100:\n    return 0", "bad_action", 1, "None"),
        ("turns = env_info['total_turns']\nreturn 0 // (turns == 100)", "ZeroDivisionError", 3, "by zero"),
    ],
)
def test_a_mistake_costs_only_the_games_it_spoils_and_practice_says_why(body, cause, line, message):
    result = grade_full(function(FULL, body), seed=PRACTICE_SEED)
    (forfeit,) = result.play.forfeits
    assert (causes(result), forfeit.fault.place) == ([cause], f"agents.py:{line}")
    assert message in forfeit.fault.message
    assert forfeit.games == (8 if cause == "KeyError" else 4)
