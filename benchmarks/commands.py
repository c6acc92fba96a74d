"""Every command but `calibrate` and `rl`, on small inputs and on large ones."""

import shutil
import sys
from pathlib import Path

import nbformat

from benchmarks.comparing_answers import GROUPS
from benchmarks.comparing_answers import write_class as answers_of_class
from benchmarks.measure import GRADER, new_course, run, run_until, show
from benchmarks.ordinary import source, write_notebook
from grader.assignment import ASSIGNMENTS, assignment_type
from tests.connectors.stand_in import CHANNEL, TOKEN, StandIn
from tests.connectors.support import SETTINGS, sheet
from tests.connectors.support import report as hand_in
from tests.connectors.support import students as accounts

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


def first_steps(course: Path) -> None:
    """As a student without TeX takes them. `make` installs the libraries, so the network counts too."""
    cost = run(sys.executable, "-m", "zipfile", "--extract", "dist/bandits-kit.zip", "student", cwd=course)
    kit, python = course / "student/bandits-kit", f"PYTHON={sys.executable}"
    (kit / "student_agents/agents.py").write_text(source(5))
    cost += run("make", "check", python, "ARGS=student_agents", cwd=kit)
    megabytes = sum(path.lstat().st_blocks for path in (kit / ".venv").rglob("*")) / 2048
    show(f"the kit, to the first check ({megabytes:.0f} MB on disk)", cost)
    write_answers(kit, sentences=2)
    show("the kit, on to the first PDF", run("make", "report", python, "ARGS=--engine typst", cwd=kit))


def course_commands() -> None:
    with new_course() as course:
        show("--help", run(*GRADER, "--help", cwd=course))
        show("new", run(*GRADER, "new", "another", cwd=course.parent))
        show("questions, writing them", run(*GRADER, "questions", cwd=course))
        show("questions, checking them", run(*GRADER, "questions", cwd=course))
        show("release", run(*GRADER, "release", cwd=course))
        first_steps(course)


def student_commands() -> None:
    for size, write, number in (("small", write_small, 5), ("large", write_large, 2)):
        print(f"A {size} submission")
        with new_course() as course:
            write(course)
            (course / "agents.py").write_text(source(number))
            show("check", run(*GRADER, "check", cwd=course), 2)
            show("check, with nothing changed", run(*GRADER, "check", cwd=course))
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


def checks() -> None:
    print("check, on each assignment's samples")
    for name in ASSIGNMENTS:
        samples = assignment_type(name).folder / "samples"
        with new_course("--assignment", name) as course:
            for sample in sorted(samples.glob("sample_*")):
                if sample.name.startswith(("sample_crash", "sample_untouched")):  # meant to fail
                    continue
                cost = run(*GRADER, "check", sample, cwd=course)
                show(f"{name}, {sample.name}", cost, 2 if name == "bandits" else 5)
            show(f"{name}, check-assignment", run(*GRADER, "check-assignment", cwd=course))


def own_assignment() -> None:
    print("The example of an instructor's own assignment")
    with new_course("--assignment", "custom") as course:
        show("check-assignment, with measuring the baselines", run(*GRADER, "check-assignment", cwd=course))
        show("grade", run(*GRADER, "grade", cwd=course))
        show("grade, with nothing changed", run(*GRADER, "grade", cwd=course))
        show("check", run(*GRADER, "check", "my_homework/samples/sample_thirds_000002", cwd=course), 5)
        show("release", run(*GRADER, "release", cwd=course))


def class_commands(size: int, words: int) -> None:
    """Against the tests' stand-in for Discord. Playing is left to `scale`, so a cell gets one game."""
    print(f"A class of {size} with answers of {words} words, and one game a cell")
    discord, ids = StandIn(), [f"{number + 1:06}" for number in range(size)]
    env = {"DISCORD_API_URL": discord.url, "DISCORD_TOKEN": TOKEN}
    for number, answers in enumerate(uncopied_answers(size)):
        files = {f"answers/{name}": " ".join(text.split(" ")[:words]) for name, text in answers.items()}
        discord.post(f"sample{number}", hand_in(ids[number], **files))
    with new_course() as course:
        (course / "assignment.toml").write_text(SETTINGS)
        show("collect", run(*GRADER, "collect", CHANNEL, cwd=course, env=env))
        show("collect, with nothing new", run(*GRADER, "collect", cwd=course, env=env))
        show("grade", run(*GRADER, "grade", cwd=course))
        (course / "discord.toml").write_text(accounts(**{f"sample{n}": i for n, i in enumerate(ids)}))
        (course / "marks.csv").write_text(sheet(*ids))
        show("grade, with new marks", run(*GRADER, "grade", cwd=course), 2)
        mark = run_until("Mark at", *GRADER, "mark", "--no-browser", cwd=course)
        show("mark, until its address is printed", mark)
        show("send, with no pause", run(*GRADER, "send", "--yes", "--pause", 0, cwd=course, env=env))
    discord.stop()
    if len(discord.private) != size:
        raise RuntimeError(f"only {len(discord.private)} of {size} students were sent their grades")


def uncopied_answers(size: int) -> list[dict[str, str]]:
    students = answers_of_class(size + sum(GROUPS))
    return [answers for name, answers in students.items() if not name.endswith("_copy")]


def main() -> None:
    course_commands()
    student_commands()
    checks()
    own_assignment()
    class_commands(size=4, words=30)
    class_commands(size=40, words=900)
