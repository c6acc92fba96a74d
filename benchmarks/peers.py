"""The same class, graded by nbgrader, by Otter and by this grader, each as shipped."""

import csv
import math
import os
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from statistics import mean

from nbformat.v4 import new_code_cell

from benchmarks.measure import GRADER, Cost, new_course, run, show
from benchmarks.ordinary import source, write_class, write_notebook
from grader.core.records.results import Results
from grader.engine.playing.schedule import margin_target
from grader.engine.reporting.store import load_results

CLASS_SIZE = 16
PEERS = {"nbgrader": "nbgrader==0.9.6", "otter": "otter-grader==7.0.0"}
SIMULATOR = Path(__file__).with_name("peer_simulator.py").read_text("utf-8")
AGREEMENT = 0.5  # a peer whose grades are further than this from ours has not done the same job

Grades = list[float]


def install(peer: str) -> dict[str, str]:
    """Into an environment of its own. Returns the variables that activate it."""
    home = Path(sys.prefix, "peers", peer)
    if not (home / "bin" / peer).exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
    packages = [PEERS[peer], "ipykernel", *(f"{name}=={version(name)}" for name in ("numpy", "gymnasium"))]
    subprocess.run([home / "bin" / "pip", "install", "--quiet", *packages], check=True)
    return {"PATH": f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}", "OPENBLAS_NUM_THREADS": "1"}


def scoring_calls(results: Results, games: int | None) -> dict[str, str]:
    """For each agent's name, the expression that scores it on our ladder, to our margin."""
    calls = {}
    for level in results.settings.load_assignment().levels():
        rungs = results.ladders[level.key].rungs[::-1]
        ladder = [rung.loss for rung in rungs], [rung.score for rung in rungs]
        target, name = margin_target(results.settings, level), level.functions[0]
        calls[name] = f"score({name}, {level.key!r}, {ladder}, {games}, {target})"
    return calls


def grade_with_nbgrader(folder: Path, calls: dict[str, str]) -> tuple[Cost, Grades]:
    test = f"{SIMULATOR}\nsum(points for points, _ in [{', '.join(calls.values())}]) / 3"
    return autograde(folder, test, [source(number) for number in range(CLASS_SIZE)])


def autograde(folder: Path, test: str, sources: list[str]) -> tuple[Cost, Grades]:
    """Has nbgrader grade these programs. The last line of `test` gives the points."""

    def cells(solution: str) -> list:
        def cell(code: str, name: str, **role: object) -> object:
            flags = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
            return new_code_cell(code, metadata={"nbgrader": flags | {"grade_id": name} | role})

        return [
            cell(solution, "agents", solution=True),
            cell(test, "games", grade=True, locked=True, points=10),
        ]

    env = install("nbgrader")
    write_notebook(folder / "source/homework/homework.ipynb", cells("pass"))
    (folder / "nbgrader_config.py").write_text("c = get_config()\nc.Execute.timeout = 600\n")
    run("nbgrader", "generate_assignment", "homework", cwd=folder, env=env)
    for number, code in enumerate(sources):
        write_notebook(folder / f"submitted/s{number:03}/homework/homework.ipynb", cells(code))
    cost = run("nbgrader", "autograde", "homework", cwd=folder, env=env)
    run("nbgrader", "export", cwd=folder, env=env)
    rows = csv.DictReader((folder / "grades.csv").read_text().splitlines())
    return cost, [float(row["score"]) for row in sorted(rows, key=lambda row: row["student_id"])]


def grade_with_otter(folder: Path, calls: dict[str, str]) -> tuple[Cost, Grades]:
    """With `otter run`; `otter grade` does the same inside Docker containers."""
    env = install("otter")
    (folder / "tests").mkdir(parents=True)
    (folder / "tests/games.py").write_text(
        f"from otter.test_files import test_case\nOK_FORMAT = False\nname = 'games'\n{SIMULATOR}\n"
        f"@test_case(points=10)\ndef test_games({', '.join(calls)}):\n"
        # Otter's tests only pass or fail, so the score goes to a file.
        f"    agents = sum(points for points, _ in [{', '.join(calls.values())}]) / 3\n"
        f"    print(agents, file=open({str(folder / 'scores')!r}, 'a'), flush=True)\n"
    )
    run("otter", "generate", cwd=folder, env=env)
    notebooks = write_class(folder / "submissions", CLASS_SIZE)
    cost = sum((run("otter", "run", notebook, cwd=folder, env=env) for notebook in notebooks), Cost())
    return cost, list(map(float, (folder / "scores").read_text().split()))


def games_for_the_margin(results: Results) -> int:
    """The fewest games a cell on which plain regret gives every submission of the class our margin."""
    margins = []
    for number in range(CLASS_SIZE):
        names: dict = {}
        exec(SIMULATOR + source(number), names)
        margins.append(
            math.hypot(*(eval(call, names)[1] for call in scoring_calls(results, 100).values())) / 3
        )
    return math.ceil(100 * (max(margins) / results.settings.scoring.margin) ** 2)


def grade_here(*options: object) -> tuple[Cost, Results]:
    with new_course() as course:
        write_class(course / "submissions", CLASS_SIZE)
        cost = run(*GRADER, "grade", *options, cwd=course)
        results = load_results(course / "results")
    games = mean(mean(agent.play.games.values()) for s in results.students for agent in s.levels.values())
    widest = max(student.margin for student in results.students)
    show(f"grader: {games:.0f} games a cell, margins to {widest:.3f}", cost)
    return cost, results


def compare(ours: Cost, results: Results, games: int | None, targets: dict[str, float]) -> None:
    costs = []
    for peer, grade in {"nbgrader": grade_with_nbgrader, "otter": grade_with_otter}.items():
        with tempfile.TemporaryDirectory() as folder:
            cost, grades = grade(Path(folder), scoring_calls(results, games))
        gap = max(
            abs(grade - student.agents) for grade, student in zip(grades, results.students, strict=True)
        )
        if gap > AGREEMENT:
            raise RuntimeError(f"{peer}'s grades are up to {gap:.2f} from ours")
        show(
            f"{peer}: {f'{games} games a cell' if games else 'our stopping rule'}, within {gap:.2f} of ours",
            cost,
        )
        costs.append(cost)
    for measure in ("clock", "cpu"):
        ratio = min(getattr(cost, measure) for cost in costs) / getattr(ours, measure)
        target = targets.get(measure)
        verdict = f" (target {target:g}{'' if ratio >= target else ': MISSED'})" if target else ""
        print(f"    By {measure}, the better peer takes {ratio:.1f} times as long{verdict}")


def main() -> None:
    print(f"{CLASS_SIZE} ordinary submissions, graded to ±0.1; {', '.join(PEERS.values())}")
    ours, results = grade_here()
    compare(ours, results, games_for_the_margin(results), {"clock": 6, "cpu": 3})
    compare(ours, results, None, {"clock": 3.5, "cpu": 1.8})
    print("The same submissions, on the same number of games")
    compare(*grade_here("--games", 100), 100, {"clock": 2})
