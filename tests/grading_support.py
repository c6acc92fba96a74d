"""Grading files in this process, without a course folder."""

import json
import tempfile
from concurrent.futures import Executor, Future
from pathlib import Path

from grader.core.cache import Cache
from grader.core.records.submission import Submission
from grader.engine.pipeline.submissions import SubmissionGrader
from tests.support import setup


class InProcess(Executor):
    def submit(self, function, /, *args, **kwargs):
        future = Future()
        future.set_result(function(*args, **kwargs))
        return future


def as_submission(files, name="sample", choices=None):
    contents = {path: c.encode() if isinstance(c, str) else c for path, c in files.items()}
    return Submission(name, contents, choices=choices or {})


def grade_files(files, choices=None, **settings):
    submission = as_submission(files, choices=choices)
    with tempfile.TemporaryDirectory() as cache:
        (graded,) = SubmissionGrader(setup(**settings), Cache(Path(cache))).grade(
            [submission], InProcess(), 1
        )
    return graded


def grade_full(source, files=None, **settings):
    """The result of the full agent, for a submission that has no other."""
    return grade_files({"agents.py": source, **(files or {})}, **settings).result.levels["full"]


def kinds(result):
    return [note.kind for note in result.notes]


def causes(result):
    return [forfeit.fault.exception or forfeit.fault.kind for forfeit in result.play.forfeits]


def notebook(*sources, **fields):
    cells = [
        {
            "cell_type": "code",
            "metadata": {},
            "execution_count": None,
            "outputs": [],
            "source": s.splitlines(True),
        }
        for s in sources
    ]
    return json.dumps({"nbformat": 4, "nbformat_minor": 0, "metadata": {}, "cells": cells} | fields)


def is_certain(found_agent):
    """Whether nobody has to say what the agent is."""
    return not any(note.needs_a_look for note in found_agent.notes)
