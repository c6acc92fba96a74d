"""Nothing is played twice, and nothing stale is served."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from grader.core.cache import Cache
from grader.core.errors import GraderError
from grader.core.files import PACKAGE
from grader.core.records.submission import Choice
from grader.core.settings import Settings
from grader.engine.pipeline.submissions import SubmissionGrader
from grader.engine.playing import readings
from tests.grading_support import InProcess, as_submission
from tests.support import HAS_SANDBOX, THRESHOLD, function, setup, write_files

FILES = {
    "a.py": function("full_information_agent", THRESHOLD),
    "table.csv": "1",
    "answers/fixed_constant.tex": "Hola",
}


def grade(folder, files=FILES, choices=None, run_setup=None, **changes):
    run = SubmissionGrader(run_setup or setup(**changes), Cache(folder))
    (graded,) = run.grade([as_submission(files, choices=choices)], InProcess(), 1)
    return run.played, graded.result.levels["full"]


@pytest.mark.parametrize(
    "same",
    [
        {},
        {"files": FILES | {"answers/fixed_constant.tex": "Adiós"}},
        {"language": "es"},
        {"late": {"grace_days": 1}},
    ],
    ids=str,
)
def test_what_cannot_change_a_score_is_served_from_the_cache(tmp_path, same):
    _, first = grade(tmp_path)
    assert grade(tmp_path, **same) == (0, first)


@pytest.mark.parametrize(
    "change",
    [
        {"files": FILES | {"a.py": FILES["a.py"].replace("0.5", "0.6")}},
        {"files": FILES | {"table.csv": "2"}},
        {"files": {"a.py": FILES["a.py"], "renamed.csv": "1"}},
        {"seed": b"another secret"},
        {"games": 2},
        {"limits": {"game_seconds": 4}},
        {"scoring": {"margin": 0.2}},
        pytest.param({"sandbox": False}, marks=pytest.mark.skipif(not HAS_SANDBOX, reason="no sandbox here")),
    ],
    ids=lambda change: next(iter(change)),
)
def test_whatever_can_change_a_score_is_played_again(tmp_path, change):
    assert [grade(tmp_path)[0], grade(tmp_path, **change)[0], grade(tmp_path, **change)[0]] == [1, 1, 0]


def test_another_choice_of_agent_is_played_again(tmp_path):
    files = {"a.py": FILES["a.py"] + function("always_right", "return 1")}
    _, usual = grade(tmp_path, files)
    _, chosen = grade(tmp_path, files, {"full": Choice(function="always_right")})
    assert chosen.score < usual.score


def test_a_library_that_is_now_allowed_is_no_longer_flagged(tmp_path):
    def notes(*packages):
        run = SubmissionGrader(setup(limits={"packages": packages}), Cache(tmp_path))
        (graded,) = run.grade([as_submission({"a.py": "import sklearn"})], InProcess(), 1)
        return [note.kind for note in graded.result.notes]

    assert (notes("numpy"), notes("numpy", "sklearn")) == (["library"], [])


def test_other_rules_or_another_ladder_are_played_again(tmp_path):
    usual = setup()
    other_rules = replace(usual, settings=Settings.model_validate({"games": {"constant_turns": 50}}))
    shorter = replace(usual.ladders["full"], rungs=usual.ladders["full"].rungs[:-1])
    other_ladder = replace(usual, ladders=usual.ladders | {"full": shorter})
    assert [grade(tmp_path, run_setup=one)[0] for one in (usual, other_rules, other_ladder)] == [1, 1, 1]


@pytest.mark.slow
def test_a_key_follows_the_graders_code_and_the_installed_libraries(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "grader", ignore=shutil.ignore_patterns("__pycache__"))

    def key_after(files):
        write_files(tmp_path, files)
        code = "from grader.core.cache import Cache; print(Cache(None, ('scipy',)).key('same'))"
        env = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=env)

    first = key_after({})
    assert key_after({"grader/bandits/samples/new.py": "x = 1"}) == first
    changes = [
        {"grader/engine/scoring/totals.py": "x = 1"},
        {"numpy-0.1.dist-info/METADATA": "Name: numpy\nVersion: 0.1"},
        {"scipy-0.1.dist-info/METADATA": "Name: scipy\nVersion: 0.1"},
    ]
    assert len({first, *map(key_after, changes)}) == 1 + len(changes)


def test_a_damaged_cache_is_only_a_miss(tmp_path):
    first = grade(tmp_path)
    for entry in tmp_path.iterdir():
        entry.write_bytes(entry.read_bytes()[:-9])
    assert grade(tmp_path) == first


def test_a_fault_of_the_graders_is_never_cached(tmp_path, monkeypatch):
    def fail(jobs, manner):
        raise GraderError("out of descriptors")

    with monkeypatch.context() as patch:
        patch.setattr(readings, "play", fail)
        assert grade(tmp_path)[1].score is None
    played, result = grade(tmp_path)
    assert played == 1
    assert result.score > 0
