"""The sample class, a class ten times as large as another, and runs that should find their work done."""

from benchmarks.measure import GRADER, new_course, run, show
from benchmarks.ordinary import write_class
from tests.messy_class import make_class

SIZES = (40, 400)


def main() -> None:
    print("grader grade, default settings")
    with new_course() as course:
        show("the sample class", run(*GRADER, "grade", cwd=course), 40)
    with new_course() as course:
        make_class(course, SIZES[0], 1)
        show(f"a messy class of {SIZES[0]}", run(*GRADER, "grade", cwd=course))
        show("  again, with nothing changed", run(*GRADER, "grade", cwd=course), 2)

    firsts = []
    for size in SIZES:
        with new_course() as course:
            notebook = write_class(course / "submissions", size)[0]
            firsts.append(run(*GRADER, "grade", cwd=course))
            show(f"{size} ordinary submissions", firsts[-1])
            show("  again, with nothing changed", run(*GRADER, "grade", cwd=course), size / 20)
            notebook.write_text(notebook.read_text().replace("second > first", "second >= first"))
            show("  again, with one changed", run(*GRADER, "grade", cwd=course))
    small, large = firsts
    time, memory = large.clock / small.clock, large.megabytes / small.megabytes
    print(f"  Ten times the class takes {time:.1f} times as long, in {memory:.2f} times the memory")
