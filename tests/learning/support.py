"""Small homeworks in which an agent trains."""

import textwrap

from grader.core.settings import load_settings
from grader.course.folder import Course
from grader.engine.pipeline.request import Request
from tests.support import HAS_SANDBOX, write_files

REQUEST = Request(jobs=1, no_sandbox=not HAS_SANDBOX)
SETTINGS = """assignment = "./my_homework"
[scoring]
agents_weight = 1
min_games = 6
max_games = 6
baseline_games = 100
[limits]
game_seconds = 0.5
packages = ["numpy", "gymnasium"]
"""
# One door of four pays 1, in episodes of one step. `info` gives it away.
DOORS = """
import gymnasium
from gymnasium.spaces import Box, Discrete
from grader.learning.homework import Homework

class Doors(gymnasium.Env):
    observation_space, action_space = Discrete(1000), Discrete(4)

    def __init__(self, seed):
        self.prize = seed % 4

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.np_random.integers(1000), {"prize": self.prize}

    def step(self, door):
        return 0, door == self.prize, True, False, {"prize": self.prize}

class Mine(Homework):
    environments = {"doors": Doors}
    steps, episodes, reference = 8, 3, 1
"""
TRIES_EACH = """
paid = [(env.reset(), env.step(door))[1][1] for door in range(4)]
return lambda observation: paid.index(1)
"""


def train(body):
    return f"def train(env):\n{textwrap.indent(textwrap.dedent(body).strip(), '    ')}\n"


def doors_course(folder, *edits, **submissions):
    """Each edit is a text of the assignment, and what replaces it."""
    source = DOORS
    for old, new in edits:
        assert old in source
        source = source.replace(old, new)
    files = {"assignment.toml": SETTINGS, "my_homework/assignment.py": source, ".grader/secret": "for tests"}
    write_files(folder, files | {f"submissions/{name}.py": code for name, code in submissions.items()})
    return Course(folder, load_settings(folder))
