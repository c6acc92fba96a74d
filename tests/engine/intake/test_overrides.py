import pytest

from grader.core.errors import UsageError
from grader.core.records.submission import Choice
from grader.core.settings import Settings
from grader.engine.intake.code.agents import Code
from grader.engine.intake.code.libraries import library_notes
from grader.engine.intake.sheets.overrides import load_overrides
from tests.grading_support import is_certain
from tests.support import THRESHOLD, function, write_files

HOMEWORK = Settings().load_assignment()
FULL = HOMEWORK.levels()[0]


def load(tmp_path, text):
    return load_overrides(write_files(tmp_path, {"overrides.toml": text}), Settings())


def code(files):
    return Code({path: text.encode() for path, text in files.items()}, HOMEWORK)


@pytest.mark.parametrize("files", [{}, {"overrides.toml": "# Paste lines here."}])
def test_overrides_saved_under_notepads_name_are_not_passed_over(tmp_path, files):
    write_files(tmp_path, files | {"Overrides.toml.txt": '"a.zip".id = "000001"'})
    with pytest.raises(UsageError, match=r"Overrides\.toml\.txt would not be read"):
        load_overrides(tmp_path, Settings())


def test_lines_and_tables_mean_the_same(tmp_path):
    lines = '"a.zip".id = 12345\n"a.zip".full = { score = 7, reason = "Why" }'
    tables = '["a.zip"]\nid = "012345"\n["a.zip".full]\nscore = 7.0\nreason = "Why"'
    assert load(tmp_path, lines) == load(tmp_path, tables)
    assert load(tmp_path, lines)["a.zip"].scores == {"full": (7, "Why")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('"a".ful.score = 1', "Did you mean full"),
        ('a.zip.id = "012345"', "goes in quotes"),
        ('"a".full.score = 7', "score and its reason"),
        ('"a".full = { score = 11, reason = "r" }', "less than or equal to 10"),
        ('"a".full = { score = true, reason = "r" }', "valid number"),
        ('"a".full = "my_agent"', "should be a table"),
        ('"a".id = "??????"', "not an ID of 6 digits"),
        ('"a".counts = "no"', "valid boolean"),
        ('"a".reviewed.copi = "r"', "Did you mean copy"),
        ('"a".reviewed.duplicate = "r"', "is not a flag"),
        ('"a".full.adapter = "absent.py"', "cannot be read"),
        ('"a" = 1', "needs a key"),
        ('"a".score = ?', "not valid TOML"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        load(tmp_path, text)


def test_a_file_alone_chooses_between_two_versions():
    files = {f"x/{n}.py": function("full_information_agent", f"{THRESHOLD} + {n}") for n in (0, 1)}
    assert code(files).find(FULL).program is None
    assert code(files).find(FULL, Choice("1.py")).program.file == "x/1.py"


@pytest.mark.parametrize(
    "choice",
    [Choice("b.py"), Choice("a.py", "other"), Choice("a.py", "Agent"), Choice("a.py", None, "x = 1")],
)
def test_a_choice_that_is_no_agent_gives_no_score(choice):
    found = code({"a.py": function("full_information_agent", THRESHOLD) + "class Agent: pass"}).find(
        FULL, choice
    )
    assert (found.program, is_certain(found)) == (None, False)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import numpy\nimport os, torch.nn as nn", [("torch.nn", "a.py:2")]),
        ("def f():\n    from sklearn import svm\n    import sklearn", [("sklearn", "a.py:2")]),
        ("import importlib\nimportlib.import_module('xgboost')", [("xgboost", "a.py:2")]),
        ("def f(:\n    import keras", [("keras", "a.py:2")]),
        ("# import torch\ntext = 'import sklearn'\ntorch = 1\nimport scipy.stats\nimport jax", []),
    ],
)
def test_machine_learning_imports_are_flagged_with_file_and_line(source, expected):
    notes = library_notes(code({"a.py": source}).sources["a.py"], ["jax"])
    assert [(note.values["module"], note.values["place"]) for note in notes] == expected
