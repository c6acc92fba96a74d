"""The words in the sample class's feedback, with half of the items earned and a fifth of the deductions."""

import random
from dataclasses import replace
from statistics import median

from benchmarks.measure import GRADER, new_course, run
from grader.core.records.marks import Marks, Ticks
from grader.core.records.results import Results, SubmissionResult
from grader.engine.reporting.feedback import Feedback
from grader.engine.reporting.store import load_results
from grader.engine.scoring.totals import rubric_mark, total_of


def marked(student: SubmissionResult, results: Results, rng: random.Random) -> SubmissionResult:
    marks = Marks({})
    for key, question in results.questions.items():
        chances = {item.name: 0.5 if item.points > 0 else 0.2 for item in question.rubric.items}
        earned = tuple(name for name, chance in chances.items() if rng.random() < chance)
        marks.answers[key], marks.ticks[key] = rubric_mark(question.rubric, earned, 0), Ticks(earned)
    total = total_of(student.agents, marks, results.settings, results.questions)
    return replace(student, marks=marks, total=total)


def main() -> None:
    with new_course() as course:
        run(*GRADER, "grade", cwd=course)
        results, rng = load_results(course / "results/sample"), random.Random(0)
    students = [marked(student, results, rng) for student in results.students if student.agents is not None]
    feedback = Feedback(results, "en")
    for name, lines_of in (("the opening", feedback.opening), ("the whole", feedback.lines)):
        words = [len(" ".join(lines_of(student)).split()) for student in students]
        print(f"  {name:12} median {median(words):.0f} words, most {max(words)}, of {len(words)} students")
