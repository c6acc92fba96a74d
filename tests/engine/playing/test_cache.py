"""Nothing is played twice, and nothing stale is served."""

import pytest

from grader.core.cache import Cache
from grader.core.errors import GraderError
from grader.engine.pipeline import submissions as run_module
from grader.engine.pipeline.submissions import SubmissionGrader
from tests.grading_support import InProcess, as_submission
from tests.support import THRESHOLD, function, setup

FILES = {
    "a.py": function("full_information_agent", THRESHOLD),
    "table.csv": "1",
    "answers/fixed_constant.tex": "Hola",
}


def grade(folder, files=FILES, versions=None, **changes):
    cache = Cache(folder)
    cache.versions = cache.versions | (versions or {})
    run = SubmissionGrader(setup(**changes), cache)
    (graded,) = run.grade([as_submission(files)], InProcess(), 1)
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


def test_whatever_can_change_a_score_is_played_again(tmp_path):
    changes = [
        {},
        {"files": FILES | {"a.py": FILES["a.py"].replace("0.5", "0.6")}},
        {"files": FILES | {"table.csv": "2"}},
        {"seed": b"another secret"},
        {"games": 2},
        {"limits": {"game_seconds": 4}},
        {"scoring": {"margin": 0.2}},
        {"versions": {"numpy": "0.0"}},
        {"versions": {"grader": "edited"}},
    ]
    assert [grade(tmp_path, **change)[0] for change in changes] == [1] * len(changes)


def test_a_damaged_cache_is_only_a_miss(tmp_path):
    first = grade(tmp_path)
    for entry in tmp_path.iterdir():
        entry.write_bytes(entry.read_bytes()[:-9])
    assert grade(tmp_path) == first


def test_a_fault_of_the_graders_is_never_cached(tmp_path, monkeypatch):
    def fail(job):
        raise GraderError("out of descriptors")

    with monkeypatch.context() as patch:
        patch.setattr(run_module, "play_job", fail)
        assert grade(tmp_path)[1].score is None
    played, result = grade(tmp_path)
    assert played == 1
    assert result.score > 0
