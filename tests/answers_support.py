"""A class that has written answers and no agents, without a course folder."""

from dataclasses import replace

from grader.core.cache import Cache
from grader.core.capped import Uncapped
from grader.core.records.notes import Kind, Note
from grader.core.records.results import Results, SubmissionResult
from grader.core.records.submission import Submission
from grader.engine.intake.answers.finding import Answer
from grader.engine.playing.verdict import PlayedSubmission
from grader.engine.reporting.details import ResultFiles
from grader.engine.reporting.typeset import Typesetter
from tests.support import ROOT, setup

# Each student's texts by path. A model wrote them.
INDEPENDENT = [
    dict(zip(("fixed_constant.md", "dynamic_constant.md"), student.split("---\n"), strict=True))
    for student in (ROOT / "tests/samples/independent_answers.md").read_text("utf-8").split("=====\n")[1:]
]


def written_class(folder, submissions, handout="", set_aside=(), language="en"):
    """The results and the typesetter. `submissions` has each one's texts by path."""
    settings = setup().settings.model_copy(update={"language": language})
    questions, files = settings.load_assignment().questions(language), ResultFiles(folder)
    students = []
    for name, texts in submissions.items():
        submission = Submission(name, {path: text.encode() for path, text in texts.items()})
        details = files.keep(PlayedSubmission(submission, {}, agents={}), list(questions), ())
        flags = (Note(Kind.SUPERSEDED),) if name in set_aside else ()
        students.append(SubmissionResult(name, None, None, {}, details=details, flags=flags))
    results = Results(settings, {}, "", False, None, {}, tuple(students), questions)
    results = replace(results, handout=files.keep_handout([Answer("handout.md", handout, latex=False)]))
    return results, Typesetter(files, Cache(folder / "cache"), Uncapped(), language)
