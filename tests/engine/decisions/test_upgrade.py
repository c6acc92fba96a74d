"""A course from version 0.1.0 has results and no memory."""

from zipfile import ZipFile

import pytest

from tests.messy_class import zipped
from tests.support import ROOT
from tests.term_support import Term, code

pytestmark = pytest.mark.slow

AS_RELEASED = {"000004 (1).py": ["near_jump"]}


@pytest.fixture
def term(tmp_path, monkeypatch):
    ZipFile(ROOT / "tests/released/format_1.zip").extractall(tmp_path)
    return Term(tmp_path, monkeypatch)


def test_a_file_that_was_replaced_before_the_upgrade_needs_a_look(term):
    files = {
        "entrega_000005.zip": zipped({"agents.py": code(), "answers/fixed_random.md": "Now there is one"})
    }
    assert term.grade(files) == AS_RELEASED | {"entrega_000005.zip": ["stale_marks", "stale_override"]}
    assert term.values("entrega_000005.zip", "stale_marks")["questions"] == "fixed_random"


def test_a_joined_submission_that_changed_before_the_upgrade_needs_a_look(term):
    original = (term.course / "submissions/README.md").read_bytes()
    (term.course / "marks.csv").unlink()  # its row would give an ID that is no longer applied
    assert "stale_override" in term.grade({"README.md": original + b"More"})["sim.ipynb"]


def test_after_the_upgrade_each_download_of_a_joined_submission_is_known(term):
    assert term.grade() == AS_RELEASED
    original = (term.course / "submissions/README.md").read_bytes()
    term.grade({"README.md": original + b"More"})
    assert term.values("sim.ipynb", "stale_override")["keys"] == '"README.md".part_of'


def test_after_the_upgrade_a_score_outlasts_a_new_answer(term):
    assert term.grade() == AS_RELEASED
    with ZipFile(term.course / "submissions/tarea_000003.zip", "a") as archive:
        archive.writestr("answers/fixed_random.md", "Now there is one")
    assert term.grade() == AS_RELEASED | {"tarea_000003.zip": ["stale_marks"]}
    assert term.rows["tarea_000003.zip"].levels["partial"].score == 5.5
