"""Which of a notebook's experiments each agent has to run."""

import pytest

from grader.core.records.program import Role
from grader.core.settings import Settings
from grader.engine.intake.code.agents import find_agents
from tests.grading_support import grade_files, notebook
from tests.playground import FULL, clean_play
from tests.support import function

SIMULATOR = """
import matplotlib.pyplot as plt
class Fixed:
    def p1(self):
        return 0.3
KINDS = {"fixed": Fixed}
def evaluate(agent):
    for name, kind in KINDS.items():
        plt.plot([agent({"p1": kind().p1()}), KINDS[name]().p1()])
    plt.savefig("results.png")
"""
CUT_FROM_STATE = function(FULL, "return 0 if env_info['p1'] > state['cut'] else 1")


def program(*cells, level="full"):
    files = {"a.ipynb": notebook(SIMULATOR, *cells).encode()}
    return find_agents(files, Settings().load_assignment())[level].program


@pytest.mark.parametrize("level", ["full", "partial", "minimal"])
def test_an_agent_with_state_of_its_own_runs_no_other_agents_experiment(level):
    cells = []
    for key in ("full", "partial", "minimal"):
        cells.append(f"{key} = []\n" + function(f"{key}_information_agent", f"{key}.append(1); return 0"))
        cells.append(f"evaluate({key}_information_agent)")
    run = [s.text.strip() for s in program(*cells, level=level).statements if s.role != Role.UNUSED]
    assert [text for text in run if text.startswith("evaluate")] == [f"evaluate({level}_information_agent)"]


@pytest.mark.parametrize(
    ("body", "must_finish"),
    [
        ("return int(rng.random() < bonus)", False),
        ("seen.append(bonus); return 0", True),
        ("global last; last = bonus; return 0", True),
        ("np.last = bonus; return 0", True),
        ("return int(MOST > bonus)", True),
    ],
)
def test_a_sweep_of_a_second_argument_runs_whole_only_if_the_agent_could_learn(body, must_finish):
    agent = f"def {FULL}(env_info, bonus=0):\n    rng.random()\n    {body}"
    sweep = f"for bonus in (0, 1):\n    evaluate(lambda info: {FULL}(info, bonus))"
    setup = "import numpy as np\nrng = np.random.default_rng()\nseen = []"
    assert program(setup, agent, sweep, "MOST = len(seen)").must_finish == must_finish


SET_CUT = "state = {'cut': 0.9}\ndef tune():\n    state['cut'] = 0.5\n"
TRAINED = {
    "by a function out of a table": (SET_CUT, CUT_FROM_STATE, "STEPS = [tune]", "for s in STEPS: s()"),
    "by a function called in a table": (SET_CUT, CUT_FROM_STATE, "STEPS = {'a': tune}", "STEPS['a']()"),
    "by a function out of a copied table": (
        SET_CUT + "STEPS = {'a': tune}",
        CUT_FROM_STATE,
        "steps = list(STEPS.values())",
        "first = steps[0]",
        "first()",
    ),
    "through a class out of a table": (
        "class Cut:\n    value = 0.9\nCUTS = [Cut]",
        function(FULL, "return 0 if env_info['p1'] > Cut.value else 1"),
        "for kind in CUTS: kind.value = 0.5",
    ),
    "in attributes that it sets under another name": (
        f"def {FULL}(env_info):\n    me = {FULL}\n    me.cut = getattr(me, 'cut', env_info['p1'] + 0.2)\n"
        "    return 0 if env_info['p1'] > me.cut else 1",
        f"evaluate({FULL})",
    ),
}


@pytest.mark.parametrize("way", TRAINED)
def test_an_agent_gets_the_training_that_python_would_give_it(way):
    assert grade_files({"a.ipynb": notebook(SIMULATOR, *TRAINED[way])}).agents["full"].play == clean_play()
