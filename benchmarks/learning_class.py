"""A class on the starting Gymnasium homework: `grade` and `check`, and the same class under nbgrader."""

import random
import shutil
import tempfile
import zipfile
from itertools import count
from pathlib import Path

import numpy as np
from nbformat.v4 import new_code_cell

from benchmarks.measure import GRADER, new_course, run, show
from benchmarks.ordinary import write_notebook
from benchmarks.peers import autograde
from grader.cli.new import STARTER
from grader.core.records.ladder import Ladder
from grader.engine.playing.pool import available_cores, local_pool
from grader.engine.reporting.store import load_results

PILOT_RUNS = 200
AGREEMENT = 0.3  # a peer whose grades are further than this from ours, on average, has not done the same job
LAKE = STARTER / "lake"
# The peer's hidden test: the same homework in the student's process, with nothing between the two.
TEST = """
import gymnasium, numpy as np

def returns(train, runs):
    for seed in range(runs):
        rows = np.reshape(["S", *np.random.default_rng(seed).permutation(list("HH" + "F" * 12)), "G"], (4, 4))
        env = gymnasium.make("FrozenLake-v1", desc=["".join(row) for row in rows])
        env.reset(seed=seed)
        env.steps_left, step, total = 1500, env.step, 0

        def counted(action):
            env.steps_left -= 1
            seen, reward, terminated, truncated, info = step(action)
            return seen, reward, terminated, truncated or not env.steps_left, info

        env.step = counted
        policy = train(env)
        for _ in range(20):
            seen, done = env.reset()[0], False
            while not done:
                seen, reward, terminated, truncated, _ = step(policy(seen))
                total, done = total + reward, terminated or truncated
        yield total / 20
"""


def source(number: int) -> str:
    """The two samples that learn and the two rungs in turn, each with numbers of its own."""
    rng = random.Random(number)
    if number % 4 < 2:
        code = next(LAKE.glob(f"samples/*_00000{2 + number % 4}/agent.py")).read_text("utf-8")
    else:
        name = ("q_learning", "model_based")[number % 2]
        code = (LAKE / "references.py").read_text("utf-8").replace(f"def {name}(", "def train(")
    for rate in ("0.2 *", "0.3 *"):
        code = code.replace(rate, f"{rng.uniform(0.1, 0.5):.2f} *")
    for discount in ("0.95", "0.98"):
        code = code.replace(discount, f"{rng.uniform(0.9, 0.99):.3f}")
    return code


def pilot(code: str) -> list[float]:
    names: dict = {}
    exec(TEST + code, names)
    return list(names["returns"](names["train"], PILOT_RUNS))


def runs_for_the_margin(sources: list[str], ladder: Ladder, margin: float) -> int:
    """The fewest runs on which a plain mean gives every submission our margin."""
    with local_pool(available_cores()) as pool:
        spreads = [(-np.mean(each), 1.96 * np.std(each)) for each in pool.map(pilot, sources)]
    return next(n for n in count(1) if all(ladder.margin(x, wide / n**0.5) <= margin for x, wide in spreads))


def main(size: int = 40) -> None:
    sources = [source(number) for number in range(size)]
    with new_course("--assignment", "gym") as course:
        for number, code in enumerate(sources):
            write_notebook(course / f"submissions/{number + 1:06}.ipynb", [new_code_cell(code)])
        ours = run(*GRADER, "grade", cwd=course)
        results = load_results(course / "results")
        runs = np.mean([student.levels["agent"].play.games["lake"] for student in results.students])
        widest = max(student.margin for student in results.students)
        print(f"{size} submissions: {runs:.0f} runs on average, margins to {widest:.2f}")
        show("grade, with measuring the rungs", ours, 300)
        run(*GRADER, "release", cwd=course)
        with zipfile.ZipFile(course / "dist/my_homework-kit.zip") as archive:
            archive.extractall(course)
        kit = course / "my_homework-kit"
        shutil.copy(next(LAKE.glob("samples/*_000002/agent.py")), kit / "student_agents")
        (kit / "report_template/student.toml").write_text('id = "000002"\nname = "A"\n')
        (kit / "report_template/answers/exploration.tex").write_text("It starts with high values.\n")
        show("check, in the kit", run(*GRADER, "check", cwd=kit), 15)

    ladder = results.ladders["agent"]
    runs = runs_for_the_margin(sources, ladder, results.settings.scoring.margin)
    rungs = [-rung.loss for rung in ladder.rungs], [rung.score for rung in ladder.rungs]
    test = f"{TEST}\nfloat(np.interp(np.mean(list(returns(train, {runs}))), *{rungs}))"
    with tempfile.TemporaryDirectory() as folder:
        theirs, grades = autograde(Path(folder), test, sources)
    gap = np.mean(
        [abs(grade - student.agents) for grade, student in zip(grades, results.students, strict=True)]
    )
    if gap > AGREEMENT:
        raise RuntimeError(f"nbgrader's grades are {gap:.2f} from ours, on average")
    show(f"nbgrader: {runs} runs, {gap:.2f} from ours on average", theirs)
    ratio = theirs.clock / ours.clock
    print(f"    By the clock it takes {ratio:.1f} times as long (target 2{'' if ratio >= 2 else ': MISSED'})")
    print(f"    In CPU it takes {theirs.cpu / ours.cpu:.1f} times as long")
