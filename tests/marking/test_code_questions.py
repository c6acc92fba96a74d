"""A question that shows the student's code in place of an answer."""

import re
import shutil

import pytest

from tests.marking_support import SETTINGS, Class, questions, submission
from tests.support import ROOT, function, write_files

MANUAL = (ROOT / "docs/questions.md").read_text("utf-8")
QUESTION = next(text for text in re.findall(r"```markdown\n(.*?)```", MANUAL, re.S) if "shows: code" in text)
NETWORK = """\
import numpy as np
W = np.zeros(2)
for step in range(3):
    W -= 0.1 * np.tanh(W)  # <b>descend</b>
UNUSED = "not an agent's"
""" + function("full_information_agent", "return int(W[0] > 0)")
TWO_CANDIDATES = "".join(
    function(name, f"return int(env_info['p1'] < {cut})") for name, cut in (("mine", 0.5), ("other", 0.4))
)
CODE = {"000001": NETWORK, "000002": NETWORK, "000003": "turns = 100", "000004": TWO_CANDIDATES}


@pytest.fixture(scope="module")
def with_code(tmp_path_factory):
    folder = tmp_path_factory.mktemp("code")
    write_files(folder, {"assignment.toml": SETTINGS, "questions/rules.md": QUESTION, **questions()})
    for student_id, code in CODE.items():
        write_files(folder, submission(student_id, f"Answer {student_id}.", code=code))
    write_files(folder, {"marks.csv": "student_id,one\n" + "".join(f"{each},10\n" for each in CODE)})
    Class(folder)
    return folder


@pytest.fixture
def folder(with_code, tmp_path):
    return shutil.copytree(with_code, tmp_path / "course")


def answers(group, files=()):
    return {whose: row["answers"] for whose, row in group.grade(files).items()}


def test_the_marker_reads_how_a_model_is_trained_and_not_whose_it_is(ana):
    ana.open_answer("sample_000001", "rules")
    assert "W -= 0.1 * np.tanh(W) # <b>descend</b>" in ana.text
    assert [text for text in ("UNUSED", "agents.py", "000001", "No answer") if text in ana.text] == []
    assert "agents.py" in ana.open(f"{ana.address}&name=").text
    assert "No agent's code was found" in ana.open_answer("sample_000003", "rules").text


def test_a_tick_is_a_mark_which_the_same_code_can_share(group, ana):
    ana.open_answer("sample_000001", "rules").press("all", "tick:learning", "next", "group")
    assert answers(group) == {"000001": "5.00", "000002": "5.00", "000003": "", "000004": ""}
    assert "Taken off (-10): Uses machine learning" in group.feedback("000002")


@pytest.mark.slow
def test_the_mark_outlasts_a_new_answer_but_not_new_code(group, ana):
    ana.open_answer("sample_000001", "rules").press("all", "next", "group")
    indented = NETWORK.replace("    W -=", "  W -=")
    new = submission("000001", "Answer 000001.", code=indented) | {"submissions/sample_000002/notes.md": "Hi"}
    marks = answers(group, new)
    assert (marks["000001"], marks["000002"]) == ("", "10.00")


def test_the_mark_waits_once_the_same_files_show_other_code(group, ana):
    ana.open_answer("sample_000004", "rules").press("all", "next")
    assert answers(group)["000004"] == "10.00"
    chosen = "".join(
        f'sample_000004.{level} = {{ function = "mine" }}\n' for level in ("full", "partial", "minimal")
    )
    assert answers(group, {"overrides.toml": chosen})["000004"] == ""
