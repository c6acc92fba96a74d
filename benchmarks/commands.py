"""Every command, on a small submission and on a large one."""

import shutil
import sys
from pathlib import Path

import nbformat

from benchmarks.measure import GRADER, Cost, new_course, run, show
from benchmarks.ordinary import source, write_notebook

SENTENCE = (
    "With $p_1$ known, the agent pulls arm 1 while its index $\\nu(s, f)$ exceeds $p_1$, 5% of the time. "
)
EVALUATE = (
    "import runpy, grader; print(grader.evaluate(runpy.run_path('agents.py')['minimal_information_agent']))"
)


def write_small(course: Path) -> None:
    (course / "student_agents/agents.py").write_text(source(5))
    write_answers(course, sentences=2)


def write_large(course: Path) -> None:
    """A notebook of 1,500 lines and 1.3 MB of stored plots, and answers of 900 words."""
    helpers = "".join(
        f"def helper_{n}(values):\n    return [{n} * value for value in values]\n\n" for n in range(500)
    )
    cells = [nbformat.v4.new_code_cell(text) for text in (helpers, source(2))]
    cells[0].outputs = [nbformat.v4.new_output("display_data", {"image/png": "A" * 1_300_000})]
    write_notebook(course / "student_agents/playground.ipynb", cells)
    write_answers(course, sentences=50)


def write_answers(course: Path, sentences: int) -> None:
    (course / "report_template/student.toml").write_text('id = "000001"\nname = "Sample Student"\n')
    for answer in (course / "report_template/answers").glob("*.tex"):
        answer.write_text(SENTENCE * sentences)


def first_pdf(course: Path) -> Cost:
    """As a student without TeX does it. `make` installs the libraries, so the network counts too."""
    cost = run(sys.executable, "-m", "zipfile", "--extract", "dist/bandits-kit.zip", "student", cwd=course)
    write_small(kit := course / "student/bandits-kit")
    return cost + run("make", "report", f"PYTHON={sys.executable}", "ARGS=--engine typst", cwd=kit)


def main() -> None:
    with new_course() as course:
        show("--help", run(*GRADER, "--help", cwd=course))
        show("release", run(*GRADER, "release", cwd=course))
        show("the kit, from unzipping to the first PDF", first_pdf(course))
    for size, write, number in (("small", write_small, 5), ("large", write_large, 2)):
        print(f"A {size} submission")
        with new_course() as course:
            write(course)
            (course / "agents.py").write_text(source(number))
            show("check", run(*GRADER, "check", cwd=course), 5)
            show("play", run(*GRADER, "play", cwd=course))
            show("play --plot", run(*GRADER, "play", "--plot", cwd=course))
            show("evaluate, one agent", run(sys.executable, "-c", EVALUATE, cwd=course))
            for engine, first, again in (("tex", 15, 5), ("typst", 8, 2)):
                shutil.rmtree(course / ".grader")
                report = (*GRADER, "report", "--engine", engine)
                show(f"report with {engine}", run(*report, cwd=course), first)
                (course / "report_template/answers/fixed_random.tex").write_text(f"Another answer, {engine}.")
                show(f"report with {engine}, one answer changed", run(*report, cwd=course), again)
            shutil.copy(course / "dist/000001.pdf", course / "submissions")
            show("grade, that PDF", run(*GRADER, "grade", cwd=course))
            show("explain", run(*GRADER, "explain", "000001", cwd=course))
