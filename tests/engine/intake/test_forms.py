from grader.engine.intake.answers.finding import find_answers
from grader.engine.intake.downloads.identity import Identity, identify
from tests.grading_support import notebook

CELLS = (
    '%%student\nid = "012345"\nname = "Sample Núñez"',
    "%%answer first\n%% The question\n\nIt is $x$.",
    "%%answer second.md\n**Yes**",
    "%%answer third\n%% The question\n\n",
)
FILES = {"playground.ipynb": notebook(*CELLS).encode()}


def test_a_bare_notebook_gives_its_identity_and_its_answers():
    assert identify("playground.ipynb", FILES, 6) == Identity(("012345",), "Sample Núñez")
    found = find_answers(FILES, ["first", "second", "third"])
    assert {key: [(a.text, a.latex) for a in answers] for key, answers in found.items()} == {
        "first": [("It is $x$.", True)],
        "second": [("**Yes**", False)],
    }


def test_the_files_of_a_report_count_before_the_notebooks_cells():
    files = FILES | {"student.toml": b'id = "000007"', "answers/first.tex": b"Edited."}
    assert identify("report.pdf", files, 6).ids == ("000007",)
    assert [answer.text for answer in find_answers(files, ["first"])["first"]] == ["Edited."]


def test_a_form_that_is_not_toml_keeps_its_name_too():
    files = {"student.toml": "id = 012345\r\nname = “Sample Núñez”\r\n".encode()}
    assert identify("", files, 6) == Identity(("012345",), "Sample Núñez")


def test_a_form_is_read_in_any_encoding_and_with_any_line_ends():
    files = {"student.toml": 'id = "012345"\rname = "Sample Núñez"\r'.encode("cp1252")}
    assert identify("", files, 6) == Identity(("012345",), "Sample Núñez")
