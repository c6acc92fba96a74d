"""A generated class's agents: textbook rules in many styles, designs of their own, and copies."""

import ast
import itertools
import random
import re
import textwrap

HEADER = "import math\nimport random\n\nimport numpy as np\n\n"
NAMES = {
    "wins": ["wins", "successes", "exitos", "s", "total_reward"],
    "pulls": ["pulls", "counts", "intentos", "n", "times"],
    "value": ["value", "scores", "puntajes", "q", "estimates"],
}

COUNTING = [
    """
    wins, pulls = [0, 0], [0, 0]
    for arm, reward in zip(env_info["history"]["actions"], env_info["history"]["rewards"]):
        wins[arm] += reward
        pulls[arm] += 1
    """,
    """
    history = env_info["history"]
    pulls = [history["actions"].count(0), history["actions"].count(1)]
    wins = [sum(r for a, r in zip(history["actions"], history["rewards"]) if a == k) for k in (0, 1)]
    """,
    """
    actions = np.array(env_info["history"]["actions"], dtype=int)
    rewards = np.array(env_info["history"]["rewards"])
    pulls = np.bincount(actions, minlength=2)
    wins = np.bincount(actions, weights=rewards, minlength=2)
    """,
    """
    actions = env_info["history"]["actions"]
    rewards = env_info["history"]["rewards"]
    wins = {0: 0.0, 1: 0.0}
    pulls = {0: 0, 1: 0}
    for i in range(len(actions)):
        pulls[actions[i]] = pulls[actions[i]] + 1
        if rewards[i] == 1:
            wins[actions[i]] = wins[actions[i]] + 1
    """,
    """
    past = env_info.get("history", {})
    paid = [[], []]
    for i, arm in enumerate(past.get("actions", [])):
        paid[arm].append(past["rewards"][i])
    wins = list(map(sum, paid))
    pulls = list(map(len, paid))
    """,
    """
    h = env_info["history"]
    second = sum(h["actions"])
    won = sum(a * r for a, r in zip(h["actions"], h["rewards"]))
    pulls = (env_info["current_turn"] - second, second)
    wins = (sum(h["rewards"]) - won, won)
    """,
]
TEXTBOOK = {  # what comes first, and an arm's value
    "greedy": ("", "(wins[k] + 1) / (pulls[k] + 2)"),
    "epsilon": ("if random.random() < 0.1:\n    return random.randint(0, 1)\n", "wins[k] / max(pulls[k], 1)"),
    "ucb": (
        'if env_info["current_turn"] < 2:\n    return env_info["current_turn"]\n',
        'wins[k] / pulls[k] + math.sqrt(2 * math.log(env_info["current_turn"] + 1) / pulls[k])',
    ),
    "thompson": ("", "np.random.beta(wins[k] + 1, pulls[k] - wins[k] + 1)"),
}
CHOOSING = [
    "value = [{k} for k in range(2)]\n{p1}return int(np.argmax(value))",
    "value = []\nfor k in (0, 1):\n    value.append({k})\n{p1}return 0 if value[0] >= value[1] else 1",
    "value = {{0: {0}, 1: {1}}}\n{p1}return max(value, key=value.get)",
    "value = [0.0, 0.0]\nvalue[0] = {0}\nvalue[1] = {1}\n{p1}if value[1] > value[0]:\n    return 1\nreturn 0",
]
DESIGNS = [
    """
    memory = dict(last=None, wins=0.0, pulls=0.0)

    def AGENT(env_info):
        past = env_info["history"]
        shown = env_info.get("p1", 0.5)
        if env_info["current_turn"] == 0 or shown != memory["last"]:
            memory.update(wins=0.0, pulls=0.0)
        elif past["actions"][-1] == 1:
            memory["wins"] = memory["wins"] * {a} + past["rewards"][-1]
            memory["pulls"] = memory["pulls"] * {a} + 1
        memory["last"] = shown
        bonus = {b} / math.sqrt(memory["pulls"] + 1)
        return int((memory["wins"] + 1) / (memory["pulls"] + 2) + bonus > shown)
    """,
    """
    def streak(actions, rewards):
        length = 0
        while length < len(actions) and actions[-1 - length] == actions[-1] and not rewards[-1 - length]:
            length += 1
        return length

    def AGENT(env_info):
        actions, rewards = env_info["history"]["actions"], env_info["history"]["rewards"]
        if not actions:
            return 1
        recent = rewards[-{w}:]
        patience = 2 if sum(recent) / len(recent) > {a} - {b} else 1
        return 1 - actions[-1] if streak(actions, rewards) >= patience else actions[-1]
    """,
    """
    GRID = np.linspace(0.02, 0.98, {w})

    class Belief:
        def __init__(self):
            self.weights = np.ones((2, len(GRID))) / len(GRID)

        def see(self, arm, reward):
            self.weights[arm] *= GRID if reward else 1 - GRID
            self.weights[arm] /= self.weights[arm].sum()
            self.weights = {a} * self.weights + (1 - {a}) / len(GRID)

    belief = Belief()

    def AGENT(env_info):
        if env_info["current_turn"]:
            belief.see(env_info["history"]["actions"][-1], env_info["history"]["rewards"][-1])
        else:
            belief.__init__()
        left, right = belief.weights @ GRID
        return int(right + {b} / 10 > env_info.get("p1", left))
    """,
    """
    def AGENT(env_info):
        turn = env_info["current_turn"]
        start = max(turn - turn % 10 - 2, turn - {w}, 0)
        balance = 0.0
        for age, moment in enumerate(reversed(range(start, turn))):
            side = 1 if env_info["history"]["actions"][moment] else -1
            surprise = env_info["history"]["rewards"][moment] - 0.5 - {b} / 4
            balance += side * surprise * {a} ** age
        if abs(balance) < 1e-9:
            return turn % 2
        return 1 if balance > 0 else 0
    """,
]
SPANISH = ["memoria", "pasado", "visto", "premio", "racha", "largo", "jugadas", "pagos", "creencia", "lado"]
OWN_KEYS = {'"last"': '"ultimo"', '"wins"': '"exitos"', '"pulls"': '"tiros"'}
LEVELS = ("full", "partial", "minimal")


def textbook_styles(rng):
    """Endlessly, each way of writing each rule once before any comes again."""
    styles = list(itertools.product(TEXTBOOK, range(len(COUNTING)), range(len(CHOOSING))))
    while True:
        yield from rng.sample(styles, len(styles))


def textbook_agents(style, rng, levels=LEVELS):
    rule, counting, choosing = style
    first, value = TEXTBOOK[rule]
    names = {name: rng.choice(options) for name, options in NAMES.items()}
    source = ""
    for level in levels:
        p1 = "" if level == "minimal" else 'value[0] = env_info["p1"]\n'
        choice = CHOOSING[choosing].format(
            value.replace("[k]", "[0]"), value.replace("[k]", "[1]"), k=value, p1=p1
        )
        body = first + textwrap.dedent(COUNTING[counting]).lstrip() + choice
        body = re.sub(r"\b(wins|pulls|value)\b", lambda name: names[name[0]], body)
        source += f"def {level}_information_agent(env_info):\n{textwrap.indent(body, '    ')}\n\n\n"
    return source


def own_design(number, rng):
    numbers = {"a": rng.randint(81, 98) / 100, "b": rng.randint(11, 39) / 100, "w": rng.randint(11, 19)}
    source = textwrap.dedent(DESIGNS[number]).format(**numbers).replace("AGENT", "decide")
    calls = (
        f"\n\ndef {level}_information_agent(env_info):\n    return decide(env_info)\n" for level in LEVELS
    )
    return source + "".join(calls)


def renamed(source, words=("x",)):
    """Every name of the author's replaced, and the layout redone."""
    nodes = list(ast.walk(ast.parse(source)))
    own = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    own |= {n.attr for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store)}
    own |= {n.arg for n in nodes if isinstance(n, ast.arg)} - {"self"}
    own |= {n.name for n in nodes if isinstance(n, ast.FunctionDef | ast.ClassDef)} - {"__init__"}
    own -= {f"{level}_information_agent" for level in LEVELS}
    new = {name: f"{word}_{n}" for n, (name, word) in enumerate(zip(sorted(own), itertools.cycle(words)))}
    return (
        ast.unparse(ast.parse(re.sub(r'(?<!")\b\w+\b', lambda word: new.get(word[0], word[0]), source)))
        + "\n"
    )


def translated(source):
    for key, spanish in OWN_KEYS.items():
        source = re.sub(rf"\b{key[1:-1]}(?==)", spanish[1:-1], source.replace(key, spanish))
    commented = r'\1    """Decide qué brazo jalar."""\n    # primero revisamos el historial\n'
    return re.sub(r"^(def .*:\n)", commented, renamed(source, SPANISH), flags=re.M)


def retuned(source):
    """Renamed, with other constants and a line of padding."""
    source = re.sub(r"\b0\.([1-9])[1-9]\b", r"0.\g<1>05", renamed(source))
    return re.sub(r"^(def .*:\n)", r"\1    unused = 0\n", source, flags=re.M)


DISGUISES = (renamed, translated, retuned)


def seeded(seed):
    return random.Random(f"class {seed}")
