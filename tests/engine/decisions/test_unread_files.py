import pytest

from grader.core.records.work import BLANK
from grader.engine.decisions.answers import answer_hashes
from tests.answers_support import written_class

FIRST, SECOND = "fixed_constant", "fixed_random"


def looked_at(folder, files):
    """The hashes of one submission's answers, and the files that are linked beside them."""
    results, typesetter = written_class(folder, {"ana": files})
    details = typesetter.files.details(results.students[0].details)
    return answer_hashes(results, typesetter.files, typesetter.cache)["ana"], details.attachments


@pytest.mark.parametrize(
    ("name", "stored"),
    [("answers.html", ".txt"), ("IMG_4022.HEIC", ".heic"), ("answers.Rmd", ".txt"), ("page.webp", ".webp")],
)
def test_a_file_that_was_not_read_is_linked_and_no_answer_is_called_blank(tmp_path, name, stored):
    answered = {f"answers/{FIRST}.md": "Mine."}
    (before, _), (after, linked) = (looked_at(tmp_path, answered | more) for more in ({}, {name: "More."}))
    assert linked[name].endswith(stored)
    assert before[SECOND] == BLANK != after[SECOND]
    assert after[FIRST] == before[FIRST]


def test_code_its_data_and_the_kits_files_are_no_answer(tmp_path):
    names = ["agents.py", "table.npy", "student.toml", "Makefile", ".gitignore", "report.tex.j2"]
    hashes, linked = looked_at(tmp_path, dict.fromkeys(names, "x"))
    assert (set(hashes.values()), linked) == ({BLANK}, {})
