"""Code as people hand it in. Most tests compare with the same rule in a clean file, on the same games."""

import json

import pytest

from tests.grading_support import grade_files, notebook
from tests.playground import (
    CLEAN,
    EVALUATION,
    FOREVER,
    FULL,
    PLAYGROUND_IMPORTS,
    PLAYGROUND_SIMULATOR,
    USES_CUT,
    USES_TABLE,
    WRONG,
    clean_play,
    playground,
)
from tests.support import THRESHOLD, function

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
    "an agent that is timed": playground(
        CLEAN,
        f"%%timeit -n 1 -r 1\nresults = run_experiments({FULL})",
        f"for p1 in (0.2, 0.8):\n    %timeit -q {FULL}({{'p1': p1}})",
        "%timeit -n5 squares = [n * n for n in range(9)]",
    ),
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
            "!time ls\n!cd ..",
            "%%bash\nCUT=9",
            "from google.colab import drive\ndrive.mount('/content/drive')",
            "name = input('Name?')",
            "# time it\n%%time\nCUT = 0.25\n%time CUT *= 2",
            USES_CUT,
        )
    },
    "a cell with a syntax error": {"a.ipynb": notebook("CUT = 0.5", USES_CUT, "CUT = 0.9\nprint 'hola'")},
    "a missing module among others": {"a.py": "import absent, math\nCUT = math.sqrt(0.25)\n" + USES_CUT},
    "an annotation from a missing module": {
        "a.py": "import absent as pd\n" + CLEAN.replace("env_info)", "env_info: pd.X)")
    },
    "a statement that ends the process": {"a.py": "import os\nos._exit(0)\nexit()\n" + CLEAN},
    "two statements on a line": {"a.py": "ñ = 'ñ'; x = 1; CUT = 0.5\n" + USES_CUT},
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
        "helpers.py": function("choose", THRESHOLD) + "for _ in range(9):\n    choose({'p1': 0})\n",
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
    "a relative import": {"a.py": "from .cut import CUT\n" + USES_CUT, "cut.py": "CUT = 0.5"},
    "an exported cell that was timed": {
        "a.py": "get_ipython().run_cell_magic('time', '', 'CUT = 0.5')\n" + USES_CUT
    },
    "a table that is saved, and read back": {
        "a.py": "import numpy as np, os\nos.makedirs('out', exist_ok=True)\nnp.savetxt('out/a.csv', [0.25])\n"
        "np.save('b.npy', 0.25)\nCUT = np.loadtxt('out/a.csv') + np.load('b.npy')\n" + USES_CUT
    },
    "a table that is built unless it was saved": {
        "a.py": "import os\nif os.path.exists('c.txt'):\n    CUT = float(open('c.txt').read())\nelse:\n"
        "    CUT = 0.5\n    open('c.txt', 'w').write('0.5')\n" + USES_CUT
    },
    "a data file written by a cell": {
        "a.ipynb": notebook("%%writefile data/c.txt\n0.5", "CUT = float(open('data/c.txt').read())", USES_CUT)
    },
    "prints sent to nowhere": {
        "a.py": "import os\n" + function(FULL, "print(1, file=open(os.devnull, 'w'))\n" + THRESHOLD)
    },
    "a table shown with pandas and labelled bars": playground(
        "import pandas as pd\nTABLE = [1] * 5 + [0] * 5\ndef show():\n    frame = pd.Series(TABLE)\n"
        "    print(f'{frame.mean():.2f}')\n    counts, edges, bars = plt.hist(TABLE)\n"
        "    for bar in bars:\n        plt.text(bar.get_x() + 1, 0, int(bar.get_height()))\n"
        "    frame.plot(kind='bar').set_title('')\n    display(frame.to_frame().style.highlight_max())\n"
        "    print(frame.to_markdown())\nshow()",
        "print(TABLE[99])",
        USES_TABLE,
    ),
    "deep recursion, allowed by a setting": {
        "a.py": "import sys\ndef setup():\n    sys.setrecursionlimit(5000)\nsetup()\n"
        "def down(n):\n    return down(n - 1) if n else 0.5\nCUT = down(3000)\n" + USES_CUT
    },
    "state that is made on first use": playground(
        function(
            FULL,
            "global seen\nif 'seen' not in globals() or not env_info['current_turn']:\n"
            "    seen = 0\n" + THRESHOLD,
        )
    ),
    "a generator that the simulator shares": playground(
        "rng = np.random.default_rng(0)\ndef experiment():\n    while rng.random() < 0.99:\n        pass",
        function(FULL, "rng.random()\n" + THRESHOLD),
        "experiment()",
    ),
    "an object that resets on turn 0, after a seed": playground(
        "np.random.seed(42)\nclass Player:\n    def act(self, info):\n        self.noise = np.random.rand()\n"
        "        return info['p1'] <= 0.5",
        CLEAN,
        EVALUATION,
        "player = Player()\n" + function(FULL, "return player.act(env_info)"),
    ),
    "an endless simulator that swallows every error": playground(
        CLEAN,
        f"while True:\n    try:\n        run_experiments({FULL})\n    except:\n        pass",
    ),
    "an object that is tuned long after it is first played": {
        "a.py": "class Rule:\n    def __init__(self):\n        self.setup = {'cut': 0}\n"
        "    def __call__(self, info):\n        return info['p1'] <= self.setup['cut']\n"
        f"{FULL} = Rule()\ndef tune(agent):\n    for _ in range(20000):\n        agent({{'p1': 0}})\n"
        f"    agent.setup.update(cut=0.5)\ntune({FULL})"
    },
    "taught late, through a second argument": {
        "a.py": f"CUT = [0]\ndef {FULL}(env_info, cut=None):\n    CUT[0] = cut or CUT[0]\n"
        "    return env_info['p1'] <= CUT[0]\n"
        f"def train():\n    for _ in range(20000):\n        {FULL}({{'p1': 0}})\n"
        f"    {FULL}({{'p1': 0}}, 0.5)\ntrain()"
    },
    "weights that start from a generator": {
        "a.py": "import numpy as np\nW = np.random.default_rng(0).random(1)\nW.fill(0.5)\n"
        + function(FULL, "return env_info['p1'] <= W[0]")
    },
    "a class that is changed through a parameter": {
        "a.py": "class Setup:\n    cut = 0\ndef tune(setup):\n    setup.cut = 0.5\ntune(Setup)\n"
        + function(FULL, "return env_info['p1'] <= vars(Setup)['cut']")
    },
    "a saved table, under a computed name, beside an older one": {
        "a.py": "def save(name):\n    open(f'{name}.txt', 'w').write('0.5')\nsave('c')\n"
        "CUT = float(open('c.txt').read())\n" + USES_CUT,
        "c.txt": "0",
    },
    "a cache that a demonstration fills": {
        "a.py": "from functools import cache\nCUT = 0.5\n@cache\ndef cut():\n    return CUT\n"
        + function(FULL, "return env_info['p1'] <= cut()")
        + f"{FULL}({{'p1': 0}})\nCUT = 0"
    },
    "a value in the environment": {
        "a.py": "import os\nfor _ in range(20000):\n    os.environ.update(CUT='0.5' if _ == 19999 else '0')\n"
        + function(FULL, "return env_info['p1'] <= float(os.environ['CUT'])")
    },
    "settings that an experiment reads too": playground(
        "from dataclasses import dataclass\n@dataclass\nclass Setup:\n    cut: float = 0.5\n"
        "SETUP = Setup()\nARMS = [0, 1]\nMORE = {'cut': [0]}",
        function(FULL, "return ARMS[env_info['p1'] <= SETUP.cut + MORE['cut'][0]]"),
        "def experiment():\n    for _ in range(9):\n        cut, arm = SETUP.cut, random.choice(ARMS)\n"
        "results = experiment()\nprint(f'{MORE[\"cut\"]}: {results.mean()}')",
    ),
    "an object that is played by its method, and then looked at": playground(
        "class Player:\n    def act(self, env_info):\n        self.last = env_info['p1']\n"
        "        return self.last <= 0.5\n    def show(self):\n        print(self.last)\nplayer = Player()",
        function(FULL, "return player.act(env_info)"),
        "run_experiments(player.act)",
        "player.show()",
    ),
    "a self-trained agent": {
        "a.py": "LEARNING, seen = True, []\n"
        + function(FULL, "if LEARNING:\n    seen.append(1)\nreturn env_info['p1'] <= len(seen) / 40000")
        + f"for _ in range(20000):\n    {FULL}({{'p1': 0}})\nLEARNING = False"
    },
    "tuned through its attribute, long after it is first played": {
        "a.py": function(FULL, f"return env_info['p1'] <= {FULL}.cut") + f"{FULL}.cut = 0.1\n"
        "def tune(agent):\n    for _ in range(20000):\n        agent({'p1': 0})\n    agent.cut = 0.5\n"
        f"tune({FULL})"
    },
    "a value from a demonstration": {"a.py": USES_CUT + f"CUT = 0\nCUT = {FULL}({{'p1': 0}}) / 2"},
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
        "class Trial:\n    def play(self, agent, setup, log):\n"
        "        self.last = log[0] = agent({'p1': setup['cut']})",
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
    "pandas in a game": {
        "a.py": "import pandas as pd\nT = pd.read_csv('c.csv')\n"
        + function(FULL, "return env_info['p1'] <= T.cut[0]"),
        "c.csv": "cut\n0.5\n",
    },
    "a table that pandas saves in a new folder": {
        "a.py": "import os, pandas as pd\nos.mkdir('out')\npd.Series([0.5]).to_csv('out/c.csv')\n"
        "CUT = pd.read_csv('out/c.csv').iloc[0, 1]\n" + USES_CUT
    },
    "colours for a legend": playground(
        "SEEN = []\ncolours = dict(zip('ab', sns.color_palette()))\nplt.plot([], c=colours['b'])\nCUT = 0.5",
        function(FULL, "SEEN.append(1)\nreturn env_info['p1'] <= CUT"),
    ),
    "the kit's own calls, on an agent that resets": {
        "a.ipynb": notebook(
            "%load_ext grader.notebook\nfrom grader import evaluate, play\nlast = []",
            function(FULL, "last[:] = [env_info['p1']]\nreturn last[0] <= 0.5"),
            f"result = evaluate({FULL})\nprint(f'{{result.score:.2f}}')\nplay({FULL}, game=0)",
        )
    },
    "a sweep with the kit, beside an agent that stands alone": {
        "a.py": CLEAN + f"import grader, numpy\nprint(numpy.argmax([grader.evaluate({FULL}).score] * 2))"
    },
    "bars labelled by their number": playground(
        "SEEN, means, CUT = [], [1, 2], 0.8",
        "for i, bar in enumerate(plt.bar([0, 1], means)):\n    plt.text(i, means[i], '')\nCUT = 0.5",
        function(FULL, "SEEN.append(1)\nreturn env_info['p1'] <= CUT"),
    ),
    "what a laptop has": playground(
        "CUT = 0.8",
        "%%capture shown\nhelp(len)",
        "shown.show()\nplt.figure().subplots(2, 2)[0, 1].plot([])\nimport os, pathlib\npathlib.Path.home()\n"
        "with open('r.txt', 'w') as f:\n    print(f.name, file=f)\nCUT = 3 / os.path.getsize('r.txt')",
        USES_CUT,
    ),
    "folders of Colab's": {
        "a.ipynb": notebook(
            "from google.colab import drive\nimport pandas as pd\nCUT = 0.8\n%cd /content/drive/MyDrive",
            "pd.Series([1]).to_csv('/content/drive/MyDrive/r.csv')\nCUT = 0.5",
            USES_CUT,
        )
    },
    "a notebook that knows that it is one": {
        "a.ipynb": notebook(
            "CUT = 0.5 if type(get_ipython()).__name__ == 'ZMQInteractiveShell' else 0.8", USES_CUT
        )
    },
    "a script that knows that it is none": {
        "a.py": "try:\n    get_ipython()\n    CUT = 0.8\nexcept NameError:\n    CUT = 0.5\n" + USES_CUT
    },
    "a bound method": {"a.py": "T = [0.8]\nadd = T.append\nadd(0.5)\nCUT = T[-1]\n" + USES_CUT},
    "a callback": {
        "a.py": "T = [0.8]\ndef search(f):\n    f(0.5)\nsearch(T.append)\nCUT = T[-1]\n" + USES_CUT
    },
    "a print to a file": {
        "a.py": "f = open('t', 'w')\nprint(0.5, file=f)\nf.close()\nCUT = float(open('t').read())\n"
        + USES_CUT
    },
    "a read that changes state": {
        "a.py": "g = iter([0.8, 0.5])\nprint(0.8 in g)\nCUT = next(g)\n" + USES_CUT
    },
    "a class registry": {
        "a.py": "ALL = [0.8]\nclass Rule:\n    def __init_subclass__(cls):\n        ALL.append(0.5)\n"
        "class Best(Rule):\n    pass\nCUT = ALL[-1]\n" + USES_CUT
    },
    "a library's setting": {
        "a.py": "import numpy as np\nnp.set_printoptions(precision=1)\n"
        "CUT = {'[0.3]': 0.5}.get(str(np.array([1 / 3])), 0.8)\n" + USES_CUT
    },
    "a test that tunes": {
        "a.py": "import unittest\nCUT = 0.8\nclass Tune(unittest.TestCase):\n    def test(self):\n"
        "        global CUT\n        CUT = 0.5\nunittest.main(argv=['x'], exit=False)\n" + USES_CUT
    },
    "code after sys.exit": {"a.py": "import sys\nCUT = 0.5\n" + USES_CUT + "sys.exit()\nCUT = 0.8"},
    "code after an error in a script": {"a.py": "CUT = 0.5\n" + USES_CUT + "print(undefined)\nCUT = 0.8"},
    "code after an error in a helper": {
        "a.py": "CUT = 0.5\n" + USES_CUT + "from tools import CUT",
        "tools.py": "1 / 0\nCUT = 0.8",
    },
    "a redefinition after an error in its cell": {"a.ipynb": notebook(CLEAN, "print(undefined)\n" + WRONG)},
    "NumPy actions": {
        "a.py": "import numpy as np\n" + function(FULL, "return np.int64(env_info['p1'] <= 0.5)")
    },
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_the_form_does_not_change_the_grade(form):
    result = grade_files(
        SAME_AS_CLEAN[form], limits={"load_seconds": 0.3 if "endless" in form else 60}
    ).result.levels["full"]
    assert result.play == clean_play()
    assert result.score == clean_play().score
    assert not any(note.needs_a_look for note in result.notes)
