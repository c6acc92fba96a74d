"""Student-like programs, made from a seed. Each has a full-information agent that plays a threshold.

The threshold depends on some state, which the program then changes in roundabout ways, among plots,
experiments and demonstrations. Any change that a loader misses moves the threshold, and so the actions.
"""

import random
import textwrap
from dataclasses import dataclass, field

from tests.grading_support import notebook

AGENT = "full_information_agent"
IMPORTS = "import json, math, os, random, sys\nimport numpy as np\nimport matplotlib.pyplot as plt"
SIMULATOR = f"""
class Game:
    def __init__(self, turns):
        self.turns, self.history = turns, {{"actions": [], "rewards": [], "p1": [], "p2": []}}

    def run(self, agent):
        for turn in range(self.turns):
            p1 = (0.37 * turn + 0.11) % 1
            info = {{"current_turn": turn, "total_turns": self.turns, "p1": p1, "history": self.history}}
            self.history["actions"].append(agent(info))
            self.history["rewards"].append(float(turn % 3 == 0))
            self.history["p1"].append(p1)
        return sum(self.history["actions"])

def run_games(agent, games=3):
    return [Game(10 + game).run(agent) for game in range(games)]

def evaluate_agent(games=3):
    return np.array(run_games({AGENT}, games))
"""


@dataclass(frozen=True)
class State:
    """In each text, `S` is its name, and `{x}` an amount."""

    made: str
    read: str
    changes: tuple[str, ...]
    is_object: bool = True  # or else a number, which only rebinding changes


STATES = [
    State(
        "S = 0.1", "S", ("S = S + {x}", "S += {x}", "S, _ = {x}, 0", "for S in (0.2, {x}):\n    pass"), False
    ),
    State(
        "S = [0.1, 0.2]",
        "sum(S)",
        ("S[0] += {x}", "S.append({x})", "S.insert(0, {x})", "list.append(S, {x})"),
    ),
    State(
        "S = {{'a': 0.1}}", "sum(S.values())", ("S['a'] += {x}", "S.update(b={x})", "S.setdefault({x}, {x})")
    ),
    State(
        "S = np.zeros((3, 2))",
        "S.sum()",
        (
            "S[1, 0] += {x}",
            "np.add.at(S, (0, 1), {x})",
            "np.add(S, {x} / 6, out=S)",
            "S.T[0][2] = {x}",
            "for row in S:\n    row += {x} / 6",
            "for k, ax in enumerate(plt.subplots(1, 3)[1].flat):\n    S[k] += {x} / 6\n    ax.plot(S[k])",
        ),
    ),
    State(
        "class Table_S:\n    def __init__(self):\n        self.value = 0.1\n\n"
        "    def learn(self, x):\n        self.value += x\n\nS = Table_S()",
        "S.value",
        ("S.learn({x})", "S.value += {x}", "setattr(S, 'value', {x})", "getattr(S, 'learn')({x})"),
    ),
    State("class S:\n    value = 0.1", "S.value", ("S.value += {x}", "setattr(S, 'value', {x})")),
    State(
        "def make_S():\n    total = 0.1\n    def add(x=0):\n        nonlocal total\n        total += x\n"
        "        return total\n    return add\n\nS = make_S()",
        "S()",
        ("S({x})", "list(map(S, [{x}]))"),
    ),
    State(
        "def S(x=0, seen=[]):\n    if x:\n        seen.append(x)\n    return sum(seen)", "S()", ("S({x})",)
    ),
    State("def S():\n    return 0\n\nS.values = [0.1]", "sum(S.values)", ("S.values.append({x})",)),
]

# Ways to make a change `{do}`. In those with `{alias}`, it is made through that name.
DIRECT = [
    "{do}",
    "for i in range(2):\n{do1}",
    "if math.pi > 3:\n{do1}",
    "try:\n{do1}\nexcept ValueError:\n    pass",
    "def step_{n}():\n{declare}{do1}\n\nstep_{n}()",
    "def train_{n}():\n{declare}{do1}\n    plt.plot([1, 2])\n    return [1]\n\ncurve = train_{n}()",
    "def inner_{n}():\n{declare}{do1}\n\ndef outer_{n}(f=inner_{n}):\n    f()\n\nouter_{n}()",
    "def step_{n}(_):\n{declare}{do1}\n\nresults = [step_{n}(i) for i in range(2)]",
    "def step_{n}():\n{declare}{do1}\n\nsteps = {{'go': step_{n}}}\nsteps['go']()",
    "def steps_{n}():\n{declare}{do1}\n    yield\n\npending = steps_{n}()\nnext(pending)",
    "class Coach_{n}:\n    def go(self):\n{declare2}{do2}\n\ncoach = Coach_{n}()\ncoach.go()",
    "def hook_{n}(f):\n{declare}{do1}\n    return f\n\n@hook_{n}\ndef unused_{n}():\n    pass",
    f"for i in range(2):\n    score = Game(4).run({AGENT})\n{{do1}}",
    "def show_{n}():\n{declare}{do1}\n"
    "    for bar in plt.bar([0, 1], [1, 2]):\n        bar.set_color('r')\n\nshow_{n}()",
    "exec({quoted})",
    "def step_{n}():\n{declare}{do1}\n\nsteps = [step_{n}]\nfor step in steps:\n    step()",
    "def step_{n}(_):\n{declare}{do1}\n    return 1\n\npending = map(step_{n}, [1])\nprint(sum(pending))",
    "def learn_{n}(env_info):\n{declare}{do1}\n\nfor i in range(12000):\n    pass\nlearn_{n}({{}})",
    f"def late_{{n}}():\n{{declare}}    Game(2000).run({AGENT})\n{{do1}}\n\nlate_{{n}}()",
]
ALIASED = [
    "{alias} = {name}\n{do}",
    "box_{n} = []\nbox_{n}.append({name})\n{alias} = box_{n}[0]\n{do}",
    "def get_{n}():\n    return {name}\n\n{alias} = get_{n}()\n{do}",
    "def change_{n}({alias}):\n{do1}\n\nchange_{n}({name})",
    "def change_{n}({alias}={name}):\n{do1}\n\nchange_{n}()",
    "for {alias} in [{name}]:\n{do1}",
    "first_{n} = {name}\n{alias} = first_{n}\nfirst_{n} = None\n{do}",
    "pair_{n} = {{'one': [{name}] + []}}\nfor {alias} in pair_{n}.get('one'):\n{do1}",
    "{alias} = max([{name}], key=id)\n{do}",
    "{alias} = globals()[{name!r}]\n{do}",
    "{alias} = {name} if math.e > 2 else None\n{do}",
]
HARMLESS = [
    "results = evaluate_agent()\nprint(results.mean())",
    f"for i in range(2):\n    results = run_games({AGENT}, games=2)\nplt.plot(results)",
    f"for agent in [{AGENT}]:\n    print(Game(5).run(agent))",
    "total = 0\nfor i in range(50):\n    row = [i, i]\n    total += sum(row)",
    "fig, ax = plt.subplots()\nax.plot([{read}, 1])\nax.set_title('curve')",
    "print('so far', {read})",
    "results = evaluate_agent()\nprint(f'{{results.mean():.1f}} with', {read})",
    "curve = [random.random() for _ in range(20)]",
    "sys.setrecursionlimit(3000)",
    "with open('log.txt', 'w') as log:\n    log.write(str({read}))",
]
# The agent's first lines, what they need, and what they add to its state.
MEMORIES = [
    ("", "", "0"),
    (
        "if env_info['current_turn'] == 0:\n    seen.clear()\nseen.append(env_info['p1'])",
        "seen = []",
        "max(seen)",
    ),
    ("global turns\nturns = turns + 1 if env_info['current_turn'] else 0", "", "turns % 3 / 7"),
    (f"if env_info['current_turn'] == 0:\n    {AGENT}.first = env_info['p1']", "", f"{AGENT}.first"),
    ("noise = random.random()", "", "noise / 9"),
    ("global calls\ncalls += 1", "calls = 0", "calls % 7 / 11"),
    ("first.setdefault('p1', env_info['p1'])", "first = {}", "first['p1']"),
    ("if LEARNING:\n    learnt.append(0.013)", "LEARNING, learnt = True, []", "sum(learnt)"),
]


@dataclass
class Program:
    files: dict = field(default_factory=dict)
    main: str = ""
    is_unclear: bool = False  # it holds something that the grader may rightly ask about


def make_program(seed):
    rng, program = random.Random(seed), Program()
    is_notebook = rng.random() < 0.5
    states = {name: rng.choice(STATES) for name in ("Q", "policy")[: rng.randint(1, 2)]}
    cells = [IMPORTS, SIMULATOR]
    is_seeded = rng.random() < 0.3
    cells += ["random.seed(7)\nnp.random.seed(7)"] * is_seeded
    cells += [_made(rng, name, state, program, is_notebook, cells) for name, state in states.items()]
    read = " + ".join(_named(state.read, name) for name, state in states.items())
    read += _data_file(rng, program, cells)

    lines, needs, memory = rng.choice(MEMORIES[:5] * 2 + MEMORIES[5:])
    agent = f"def {AGENT}(env_info):\n{_indented(lines)}\n"
    agent += f"    return int(env_info['p1'] < 0.35 + 0.3 * ((7 * ({read}) + {memory}) % 1))"
    if rng.random() < 0.2:  # an earlier version, and its demonstration
        cells += [needs, agent.replace("0.35", "0.2"), "results = evaluate_agent()"]
    cells += [needs, agent]

    for n in range(rng.randint(1, 6)):
        if rng.random() < 0.45:
            code = rng.choice(HARMLESS).format(read=read)
        else:
            name = rng.choice(list(states))
            amount = (
                rng.choice(["random.random()", "np.random.rand()"]) if is_seeded else f"{rng.random():.3f}"
            )
            code = _change(rng, n, name, states[name], amount)
        cells.append(_dressed(rng, code, program, is_notebook))
    cells += ["LEARNING = False"] * ("LEARNING" in needs)

    cells = [cell for cell in cells if cell]
    program.main = "homework.ipynb" if is_notebook else "homework.py"
    program.files[program.main] = notebook(*cells) if is_notebook else "\n\n".join(cells) + "\n"
    return program


def _made(rng, name, state, program, is_notebook, cells):
    code, way = _named(state.made.format(), name), rng.random()
    if way < 0.2:
        program.files[f"module_{name}.py"] = (
            f"import numpy as np\n{code}\nif __name__ == '__main__':\n    {name} = 0\n"
        )
        forms = [
            "from module_{0} import {0}",
            "from module_{0} import *",
            "import module_{0} as m\n{0} = m.{0}",
        ]
        return rng.choice(forms).format(name)
    if way < 0.3 and is_notebook:
        program.files[f"setup_{name}.ipynb"] = notebook(code)
        return f"%run setup_{name}.ipynb"
    if way < 0.4 and is_notebook:
        cells.append(f"%%writefile written_{name}.py\nimport numpy as np\n{code}")
        return f"from written_{name} import {name}"
    return code


def _data_file(rng, program, cells):
    """Adds a cell that reads a number, and gives the term that adds it to the state."""
    way = rng.random()
    if way > 0.3:
        return ""
    program.files["table.json"] = "0.123"
    path = "Table.json" if way < 0.03 else "table.json"
    program.is_unclear |= path not in program.files
    cells += ["json.dump(0.456, open('table.json', 'w'))"] * (way > 0.25)
    cells.append(f"PATH = {path!r}\nstored = 0\nif os.path.exists(PATH):\n    stored = json.load(open(PATH))")
    return " + stored"


def _change(rng, n, name, state, amount):
    form = rng.choice(DIRECT + ALIASED * state.is_object)
    alias = rng.choice(["row", "table", f"alias_{n}"]) if "{alias}" in form else name
    do = _named(rng.choice(state.changes).replace("row", "line").format(x=amount), alias)
    declare = "" if state.is_object else f"    global {name}\n"
    return form.format(
        n=n,
        name=name,
        alias=alias,
        do=do,
        do1=_indented(do),
        do2=_indented(_indented(do)),
        declare=declare,
        declare2=_indented(declare),
        quoted=repr(do),
    )


def _dressed(rng, code, program, is_notebook):
    way = rng.random()
    if not is_notebook:
        program.is_unclear |= way < 0.15
        return f"if __name__ == '__main__':\n{_indented(code)}" if way < 0.15 else code
    program.is_unclear |= way < 0.08
    if way < 0.04:
        return f"print(undefined_name)\n{code}"  # the rest of the cell does not run
    if way < 0.06:
        return f"{code}\nprint 'a slip'"  # none of it runs
    if way < 0.08:
        return f"%%timeit -n 2 -r 1\n{code}"
    if way < 0.3:
        return rng.choice(["%%time\n", "%%capture\n", "%precision 3\n", "%pwd\n"]) + code
    return rng.choice(["%time ", ">>> "]) + code if way < 0.5 and "\n" not in code else code


def _named(text, name):
    return text.replace("S", name)


def _indented(text):
    return textwrap.indent(text, "    ")
