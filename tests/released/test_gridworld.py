"""A gridworld course from before there were rooms. The expected values come from the code of that time."""

import csv
import hashlib
from pathlib import Path

import pytest

from grader.core.settings import Settings, load_settings
from grader.course.new import new_course
from grader.course.questions import shipped_questions
from grader.engine.intake.downloads.receipt import rules_fingerprint
from grader.engine.playing.batches import level_batches
from grader.engine.playing.calibration import ladders_of, load_shipped
from grader.grids.gridworld.assignment import Gridworld
from grader.presentation import presentation_of
from tests.support import run_grader, write_files

SECRET = b"a secret for tests"
NAME = 'assignment = "gridworld"\n'
USUAL = {
    **{path.stem: path.read_text("utf-8") for path in sorted(Path(__file__).parent.glob("gridworld_*.toml"))},
    "no table": NAME,
    "empty table": NAME + "[games]\n",
}
EDITED = NAME + "[games]\nmaps = [[6, 8], [12, 40]]\n[scoring]\nbaseline_games = 100\n"


def digest(value):
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def games_digest(settings):
    """Of some hidden maps, and of the turns that each baseline takes on them."""
    assignment = settings.load_assignment()
    (level,) = assignment.levels()
    deal = next(level_batches(settings, level, SECRET, 20)).deal
    maps = [(sorted(map.free), map.start, map.target, map.layout.max_steps) for map in deal.maps]
    turns = {
        name: deal.measure_baseline(name)["turns"].values.tolist() for name in assignment.baselines(level)
    }
    return digest([maps, turns])


@pytest.mark.parametrize("text", USUAL.values(), ids=USUAL)
def test_it_keeps_its_games_its_receipts_and_a_ladder_that_needs_no_measuring(tmp_path, text):
    settings = load_settings(write_files(tmp_path, {"assignment.toml": text}))
    assert (games_digest(settings), rules_fingerprint(settings)) == ("7ae504b7fe21685b", "6889927537a1c892")
    assert load_shipped(settings).is_for(settings)
    rungs = ladders_of(load_shipped(settings), settings)["gridworld"].rungs
    assert [(rung.loss, rung.score) for rung in rungs] == [(89.346948, 0), (35.864744, 6), (5.245977, 10)]


def test_with_sizes_of_its_own_it_keeps_those(tmp_path):
    settings = load_settings(write_files(tmp_path, {"assignment.toml": EDITED}))
    assert (games_digest(settings), rules_fingerprint(settings)) == ("6bc49e55ce7291d1", "4c87b249fcaf399c")


@pytest.mark.parametrize("language", ["en", "es"])
def test_its_lesson_has_no_rooms_and_its_model_answers_no_caution(language):
    settings = Settings(assignment="gridworld", language=language)
    lesson = " ".join(topic.text for topic in presentation_of(settings).topics("lesson"))
    assert "0.3" in lesson
    assert not [word for word in ("room", "cuarto", "LRTA") if word in lesson]
    assert not shipped_questions(settings)["planning"].model_answer.startswith("**")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "grade"),
    [(USUAL["gridworld_first"], ("9.69", "0.09")), (EDITED, ("9.72", "0.19"))],
    ids=["usual", "edited"],
)
def test_it_keeps_its_grades(tmp_path, text, grade):
    new_course(tmp_path, None, "gridworld")
    agent = (Gridworld.folder / "samples/sample_memory_000005/agent.py").read_bytes()
    write_files(
        tmp_path, {"assignment.toml": text, ".grader/secret": SECRET, "submissions/memory_000005.py": agent}
    )
    assert run_grader(tmp_path, "grade").returncode == 0
    with open(tmp_path / "results/grades.csv", encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert (row["gridworld"], row["margin"]) == grade
