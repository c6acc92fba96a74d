"""The receipt that goes into a report: how its agents scored on this machine."""

from grader.course import Course
from grader.grading.diagnosis import VERSIONS
from grader.intake.receipt import Receipt, Seen, rules_fingerprint
from grader.messages import say
from grader.practice.rehearsal import rehearse
from grader.practice.session import Practice


def make_receipt(course: Course, practice: Practice) -> tuple[Receipt, list[str]]:
    """The receipt, and warnings. An agent in a notebook has the score that it gets in a real kernel."""
    graded, language = practice.graded, course.settings.language
    scores = {
        level: Seen(score=agent.score, margin=agent.margin)
        for level, agent in graded.agents.items()
        if agent.score is not None
    }
    notebooks: dict[str, dict[str, str]] = {}  # each one's functions, by level
    for level, finding in graded.findings.items():
        if finding.program and any(statement.cell for statement in finding.program.statements):
            notebooks.setdefault(finding.program.file, {})[level] = finding.program.function

    warnings = []
    for notebook, functions in sorted(notebooks.items()):
        rehearsal = rehearse(course, graded.submission.files, notebook, functions)
        # Only a warning: the agents load statement by statement, and have just played.
        warnings += [rehearsal.failure] if rehearsal.failure else []
        for level, seen in rehearsal.scores.items():
            if (loaded := scores.get(level)) and seen.is_far_above(loaded.score, loaded.margin):
                values = {"function": functions[level], "kernel": seen.score, "loaded": loaded.score}
                warnings.append(say("report.better_in_the_kernel", language, **values))
        scores |= rehearsal.scores
    return Receipt(**VERSIONS, rules=rules_fingerprint(course.settings), scores=scores), warnings
