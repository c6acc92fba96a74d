"""Suspected copies in a whole course: what many share, and pairs that are decided one by one."""

import random
import textwrap

import pytest

from grader.core.errors import UsageError
from grader.marking.snapshot import address_of
from tests import class_agents as agents
from tests.marking_support import SETTINGS, Class, questions, submission
from tests.support import write_files

pytestmark = pytest.mark.slow

IDS = [f"00000{n}" for n in range(1, 8)]


def prose(count, seed):
    rng = random.Random(seed)
    return " ".join("".join(rng.choices("abcdefghij", k=6)) for _ in range(count))


WORKSHEET = [prose(110, f"part {n}") for n in range(10)]


def course_of(folder, answers):
    files = {"assignment.toml": SETTINGS, ".grader/secret": "s", **questions()}
    for student_id, answer in zip(IDS, answers, strict=False):
        files |= submission(student_id, answer)
    rows = "".join(f"{student_id},8\n" for student_id in IDS[: len(answers)])
    return Class(write_files(folder, files | {"marks.csv": f"student_id,one\n{rows}"}))


def filled_in(student):
    return "\n\n".join(f"{part}\n\n{prose(20, f'{student} {n}')}" for n, part in enumerate(WORKSHEET))


def page_of(marker, student_id):
    return marker.open(f"/student?student={address_of(f'sample_{student_id}')}")


def waiting(group, files=()):
    return [whose[-1] for whose, row in group.grade(files).items() if "suspected copy" in row["status"]]


@pytest.fixture
def worksheets(tmp_path):
    """Seven have filled in one worksheet, and the last two have the same answers."""
    return course_of(tmp_path, [filled_in(min(n, 5)) for n in range(7)])


def test_a_worksheet_is_one_question_that_accuses_nobody_and_is_folded(worksheets):
    assert waiting(worksheets) == ["6", "7"]
    assert list(worksheets.totals().values())[:5] == ["8.00"] * 5
    (text,) = worksheets.regrader.results.shared_texts
    assert (len(text.holders), text.given) == (7, None)
    page = (worksheets.folder / "results/index.html").read_text("utf-8")
    assert "7 submissions share this text. Did you give it out?" in page
    html = worksheets.marker("Ana").open_answer("sample_000001").html
    assert (html.count('<details class="folded">'), '<mark class="shared">' in html) == (10, False)


def test_a_text_that_was_not_given_out_is_evidence_against_all_who_have_it(worksheets):
    (text,) = worksheets.regrader.results.shared_texts
    assert waiting(worksheets, {"overrides.toml": f"{text.line} = false"}) == list("1234567")
    html = worksheets.marker("Ana").open_answer("sample_000001").html
    assert ('<details class="folded">' in html, '<mark class="shared">' in html) == (False, True)
    assert waiting(worksheets, {"overrides.toml": f"{text.line} = true"}) == ["6", "7"]


def test_settle_shows_the_text_once_and_its_answer_can_be_undone(worksheets):
    ana = worksheets.marker("Ana").find("Did you give it out?")
    assert (ana.look.count(WORKSHEET[0][:60]), len(ana.looks)) == (1, 2)  # with the real pair
    ana.choose("count it as evidence")
    assert waiting(worksheets) == list("1234567")
    assert all(len(ana.open(address).html) < 300_000 for address in ana.open("/settle").looks)
    assert "Did you give it out?" in ana.undo().look
    assert waiting(worksheets) == ["6", "7"]


def test_the_answer_about_a_text_outlasts_a_late_hand_in(worksheets):
    (text,) = worksheets.regrader.results.shared_texts
    worksheets.grade({"overrides.toml": f"{text.line} = true"})
    worksheets.grade(submission("000008", filled_in(8).replace(WORKSHEET[3], "")))
    assert [(len(each.holders), each.given) for each in worksheets.regrader.results.shared_texts] == [
        (8, True)
    ]


def test_a_line_about_no_pair_or_with_a_wrong_value_is_an_error(worksheets):
    worksheets.grade({"overrides.toml": 'compared.0123456789 = "A team"'})
    assert "compared.0123456789" in (worksheets.folder / "results/index.html").read_text("utf-8")
    with pytest.raises(UsageError, match="write given_out as in"):
        worksheets.grade({"overrides.toml": 'given_out.0123456789 = "yes"'})


@pytest.mark.parametrize(
    ("name", "around"),
    [
        ("notes.md", "Start here:\n\n```python\n{}\n```\n"),
        ("notes.tex", "\\begin{{verbatim}}\n{}\n\\end{{verbatim}}\n"),
    ],
)
def test_code_within_a_text_of_the_template_accuses_nobody(tmp_path, name, around):
    design = textwrap.dedent(agents.DESIGNS[0]).format(a=0.87, b=0.23)
    starter = agents.HEADER + design.replace("AGENT", "full_information_agent")
    group = course_of(tmp_path, ["Mine."] * 3)
    files = {f"submissions/sample_{i}/agents.py": f"{starter}\n# Changed by {i}" for i in IDS[:3]}
    assert waiting(group, files) == ["1", "2", "3"]
    assert waiting(group, {f"template/{name}": around.format(starter)}) == []
    assert group.regrader.results.shared_texts == ()


def test_one_pair_of_a_chain_is_decided_alone_and_its_evidence_stays(tmp_path):
    one, other = prose(60, "one"), prose(60, "other")
    group = course_of(tmp_path, [f"{prose(90, 'own')}\n\n{one}", f"{one}\n\n{other}", other])
    ana = page_of(group.marker("Ana"), "000001")
    assert "in a group of 3" in ana.text
    assert ana.html.index("Other words (90)") < ana.html.index('<mark class="shared">')
    ana.enter("sample_000001", "adjustment", "-2")
    ana.choose("I have compared them", text="The first copied.")
    assert waiting(group) == ["2", "3"]
    assert group.totals()["000001"] == "6.00"
    bea = group.marker("Bea")  # Ana's pages all confirm her last decision
    assert "The first copied." not in page_of(bea, "000003").text
    assert "The first copied." not in group.feedback("000001")
    for student_id in IDS[:2]:
        assert ("The first copied." in page_of(bea, student_id).text, one in bea.text) == (True, True)
    bea.choose("Take back")
    assert waiting(group) == ["1", "2", "3"]


def test_a_pair_can_be_decided_without_words_and_is_asked_again_for_new_work(tmp_path):
    group = course_of(tmp_path, [prose(60, "one")] * 2)
    page_of(group.marker("Ana"), "000001").choose("I have compared them")
    assert waiting(group) == []
    assert waiting(group, submission("000002", prose(60, "one") + " And more.")) == ["1", "2"]
