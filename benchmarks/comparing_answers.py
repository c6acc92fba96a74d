"""What it costs to compare a class's written answers, once they are typeset. Times are of the CPU."""

import random
import re
import tempfile
import time
import tracemalloc
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from statistics import median

from grader.core.settings import Settings
from grader.engine.reporting.class_answers import ClassAnswers
from grader.engine.reporting.reading import ReadingAid
from tests.answers_support import INDEPENDENT, written_class

WORDS, PARAGRAPH = 900, 90  # of each answer
GROUPS = (12, 3, 2, 2)  # of students, anywhere in the class, who have one passage
COPIED = 60  # its words and formulas


def write_class(size: int) -> dict[str, dict[str, str]]:
    """Random walks through sample answers' words and formulas, so that many short phrases are shared."""
    text = " ".join(answer for student in INDEPENDENT for answer in student.values()).replace("**", "")
    words, following = re.findall(r"\$[^$]+\$|[^\s$]+", text), defaultdict(list)
    for word, then in pairwise([*words, words[0]]):
        following[word].append(then)
    rng = random.Random(size)

    def paragraph(length: int = PARAGRAPH) -> str:
        walk = [rng.choice(words)]
        while len(walk) < length:
            walk.append(rng.choice(following[walk[-1]] if rng.random() < 0.7 else words))
        return " ".join(walk)

    def answer() -> str:
        return "\n\n".join(paragraph() for _ in range(WORDS // PARAGRAPH))

    paths = [f"{key}.md" for key in Settings().load_assignment().questions("en")]
    students = [{path: answer() for path in paths} for _ in range(size)]
    copiers = iter(rng.sample(range(size), sum(GROUPS)))
    names = [f"sample_{number:03}" for number in range(size)]
    for members in GROUPS:
        copied = paragraph(COPIED)
        for number in islice(copiers, members):
            students[number][rng.choice(paths)] += f"\n\n{copied}"
            names[number] += "_copy"
    return dict(zip(names, students, strict=True))


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def measure(size: int, folder: Path) -> None:
    results, typesetter = written_class(folder, write_class(size))
    for student in results.students:
        typesetter.of_student(student)

    def compare(students: int = size) -> set[str]:
        answers = ClassAnswers(replace(results, students=results.students[:students]), typesetter)
        in_pairs = {side.submission for match in answers.matches() for side in (match.first, match.second)}
        return in_pairs.union(*(text.holders for text in answers.shared_texts))

    print(f"{size} students, with {len(results.questions)} answers of {WORDS} words each")
    print(f"  first run: {seconds(compare):.2f} s")
    print(f"  unchanged: {seconds(compare):.3f} s")
    print(f"  with one submission fewer: {seconds(partial(compare, size - 1)):.2f} s")
    flagged = [name.endswith("_copy") for name in compare()]
    found, others = sum(flagged), flagged.count(False)
    print(f"  in a pair or a question: {found} of the {sum(GROUPS)} copies, and {others} others")
    tracemalloc.start()
    compare(size - 2)
    print(f"  most memory: {tracemalloc.get_traced_memory()[1] / 2**20:.0f} MiB")
    tracemalloc.stop()
    start = partial(ReadingAid, results, typesetter)
    print(f"  ordering for the markers: {seconds(start):.2f} s, and then {seconds(start):.3f} s")
    aid = start()
    waits = [1000 * seconds(partial(aid.html, s, key)) for s in results.students for key in results.questions]
    print(f"  one answer: {median(waits):.1f} ms as a rule, and at most {max(waits):.1f} ms")


def main() -> None:
    for size in (40, 400):
        with tempfile.TemporaryDirectory() as folder:
            measure(size, Path(folder))
