import os
import subprocess
import sys

import pytest

from grader.core import capped
from grader.engine.intake.answers.pandoc import Pandoc, PandocError

pytestmark = pytest.mark.slow

UNCLOSED_LISTS = r"\begin{itemize}\item a " * 40  # each doubles the time that pandoc takes to fail


def test_a_text_that_takes_too_long_is_given_up_and_the_next_is_read(monkeypatch):
    monkeypatch.setattr(capped, "MOST_SECONDS", 0.3)
    with pytest.raises(capped.TooCostlyError, match=r"0\.3 s"), Pandoc() as pandoc:
        pandoc.convert(UNCLOSED_LISTS, "latex", "plain")
    with Pandoc() as pandoc:
        assert pandoc.convert("año", "latex", "plain").strip() == "año"


def test_memory_is_limited(monkeypatch):
    monkeypatch.setattr(capped, "MOST_MEGABYTES", 30)
    with pytest.raises(capped.TooCostlyError, match="30 MB"), Pandoc() as pandoc:
        pandoc.convert("a " * 1_000_000, "latex", "json")


def test_one_submissions_macros_and_errors_do_not_reach_the_next():
    with Pandoc() as pandoc:
        pandoc.convert(r"\def\mine{one}", "latex", "plain")
        with pytest.raises(PandocError):
            pandoc.convert("{", "latex", "plain")
    with Pandoc() as pandoc:
        assert pandoc.convert(r"\mine two", "latex", "plain").strip() == "two"


def test_it_leaves_nothing_in_the_temporary_folder(tmp_path):
    two_at_once = """
from grader.engine.intake.answers.pandoc import Pandoc
with Pandoc() as one, Pandoc() as other:
    one.convert("a", "latex", "plain"), other.convert("a", "latex", "plain")
"""
    subprocess.run(
        [sys.executable, "-c", two_at_once], env=os.environ | {"TMPDIR": str(tmp_path)}, check=True
    )
    assert list(tmp_path.iterdir()) == []
