"""The receipt that goes into a report: how its agents scored on this machine."""

from grader.course.folder import Course
from grader.engine.intake.downloads.receipt import HOMEWORK_FILE, Receipt, Seen, rules_fingerprint
from grader.engine.playing.diagnosis import VERSIONS
from grader.messages import say
from grader.student.practice.kernel_run import run_in_kernel
from grader.student.practice.session import Practice


def make_receipt(course: Course, practice: Practice) -> tuple[Receipt, list[str]]:
    """The receipt, and warnings about notebooks. A notebook's agent gets its score from a kernel run."""
    graded, language = practice.graded, course.settings.language
    scores = {  # with the margins of grading: wider ones would spare a look more easily
        level: Seen(score=agent.score, margin=graded.outcomes[level].play.margin if agent.play else 0)
        for level, agent in graded.agents.items()
        if agent.score is not None
    }
    notebooks: dict[str, dict[str, str]] = {}  # each one's functions, by level
    for level, found_agent in graded.found_agents.items():
        if found_agent.program and any(statement.cell for statement in found_agent.program.statements):
            notebooks.setdefault(found_agent.program.file, {})[level] = found_agent.program.function

    warnings = []
    for notebook, functions in sorted(notebooks.items()):
        kernel_run = run_in_kernel(course, graded.submission.files, notebook, functions)
        # Only a warning: the agents have just played.
        if kernel_run.failure:
            warnings.append(kernel_run.failure)
        for level, seen in kernel_run.scores.items():
            if (loaded := scores.get(level)) and seen.is_far_above(loaded.score, loaded.margin):
                values = {"function": functions[level], "kernel": seen.score, "loaded": loaded.score}
                warnings.append(say("report.better_in_the_kernel", language, **values))
        scores |= kernel_run.scores
    named = course.folder / HOMEWORK_FILE
    homework = named.read_text("utf-8") if named.exists() else ""
    receipt = Receipt(**VERSIONS, rules=rules_fingerprint(course.settings), scores=scores, homework=homework)
    return receipt, warnings
