"""The maps with rooms, and what a memory and a plan earn on them."""

import tomllib

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from grader.core.errors import UsageError
from grader.core.settings import load_settings
from grader.course.new import new_course
from grader.course.questions import shipped_questions
from grader.engine.playing.batches import level_batches
from grader.engine.playing.calibration import ladders_of, load_shipped
from grader.grids.drawing import picture
from grader.grids.gridworld.assignment import Gridworld
from grader.grids.maps import around, draw_map
from grader.grids.worlds import RoomWorld
from grader.presentation import presentation_of
from tests.grids import gridworld_agents as agents
from tests.grids.playing import NEW_COURSE, as_function, sample, scored
from tests.grids.test_maps import as_array
from tests.grids.test_worlds import colour

DIVISIONS = st.integers(3, 20).flatmap(lambda n: st.tuples(st.just(n), st.integers(2, ((n + 1) // 2) ** 2)))
REMEMBERING = [
    agents.VisitCounts, agents.VisitPenalty, agents.Backtracking, agents.AvoidsVisited, agents.Tabu,
    agents.LearnedDistances, agents.WallFollower, agents.EdgeCounts, agents.Scent,
]  # fmt: skip
PLANNING = [agents.BreadthFirst, agents.AStar, agents.Frontier]
GAMES = 400


def ladder():
    return ladders_of(load_shipped(NEW_COURSE), NEW_COURSE)["gridworld"]


@given(DIVISIONS, st.integers(0, 1000))
def test_every_room_can_be_reached_and_the_target_only_by_a_detour(division, seed):
    size, rooms = division
    drawn = draw_map(RoomWorld.divided(size, rooms), np.random.default_rng(seed).random)
    free = as_array(drawn.free, size)
    assert ndimage.label(free)[1] == 1
    reached = as_array([drawn.start], size)
    sooner = ndimage.binary_dilation(reached, iterations=drawn.fewest_steps - 1, mask=free)
    assert (sooner[drawn.target], ndimage.binary_dilation(sooner, mask=free)[drawn.target]) == (False, True)
    assert np.abs(np.subtract(drawn.start, drawn.target)).sum() < drawn.fewest_steps <= drawn.layout.max_steps


@pytest.mark.parametrize("seed", range(10))
def test_two_rooms_are_parted_by_one_straight_wall_with_one_door(seed):
    drawn = draw_map(RoomWorld.divided(9, 2), np.random.default_rng(seed).random)
    walls = ~as_array(drawn.free, 9)
    assert walls.sum() == max(walls.sum(axis=0).max(), walls.sum(axis=1).max()) == 8


def test_a_new_course_gets_rooms_and_needs_no_measuring(tmp_path):
    settings = new_course(tmp_path, None, "gridworld").settings
    assert list(settings.games.layouts()) == ["9x9-3rooms", "11x11-4rooms", "13x13-5rooms"]
    assert load_shipped(settings).is_for(settings)
    assert settings.limits.turn_milliseconds == 3  # value iteration on every turn takes more than 1
    assert not shipped_questions(settings)["planning"].model_answer.startswith("**")
    rungs = [(rung.baseline, rung.score) for rung in ladder().rungs]
    assert rungs == [("random", 0), ("lrta", 6.5), ("depth_first", 7), ("reference", 10)]


def test_the_shipped_ladder_is_what_the_baselines_do():
    (level,) = NEW_COURSE.load_assignment().levels()
    (batch,) = level_batches(NEW_COURSE, level, b"a secret for tests", 40)
    for name, baseline in ladder().baselines.items():
        losses = batch.deal.measure_baseline(name)["loss"].values
        assert losses.mean() == pytest.approx(
            baseline.loss, abs=max(3 * losses.std() / len(losses) ** 0.5, 1)
        )


def test_the_settings_file_names_each_default_that_it_departs_from(tmp_path):
    text = (Gridworld.folder / "assignment.toml").read_text("utf-8")
    lines = (
        line.split("=")[0] + "=" + line.split("Default:")[1] if "Default:" in line else line
        for line in text.splitlines()
    )
    defaults = type(NEW_COURSE)(assignment="gridworld")
    assert type(NEW_COURSE).model_validate(tomllib.loads("\n".join(lines))) == defaults


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rooms = [[5, 10]]", "size 5 can be divided into 2 to 9 rooms, not 10"),
        ("rooms = [[9, 1]]", "2 rooms at least"),
        ("rooms = [[9, 0]]", "2 rooms at least"),
        ("rooms = [[9, 3], [9, 3]]", "each only once"),
        ("rooms = [[21, 3]]", "less than or equal to 20"),
        ("room = [[9, 3]]", "Did you mean games.rooms"),
        ("rooms = []\nmaps = []", "there are no games"),
    ],
)
def test_an_impossible_rule_is_named(tmp_path, line, message):
    (tmp_path / "assignment.toml").write_text(f'assignment = "gridworld"\n[games]\n{line}\n')
    with pytest.raises(UsageError, match=message):
        load_settings(tmp_path)


@pytest.mark.parametrize(("language", "cell"), [("en", "13 × 13, 5 rooms"), ("es", "13 × 13, 5 cuartos")])
def test_the_lesson_names_the_rooms_and_their_baselines(language, cell):
    presentation = presentation_of(NEW_COURSE.model_copy(update={"language": language}))
    topics = presentation.topics("lesson")
    assert (len(topics), cell in topics[0].text, "LRTA" in topics[2].text) == (5, True, True)


def test_gymnasium_has_the_rooms_and_draws_their_walls_and_the_trail():
    env = gymnasium.make("grader.envs:grader/Rooms-v0", size=7, rooms=4).unwrapped
    observation, _ = env.reset(seed=0)
    env.step(observation["blocked"].tolist().index(0))
    world, image = env.world, picture(env.world)
    black = {(x, y) for x in range(7) for y in range(7) if colour(image, x, y, 7) == (0, 0, 0)}
    assert (world.map.layout.rooms, len(black), black & world.map.free) == (
        4,
        49 - len(world.map.free),
        set(),
    )
    assert world.agent in around(world.map.start)
    assert colour(image, *world.map.start, 7) == (144, 238, 144)
    with pytest.raises(ValueError, match="at least 81"):
        gymnasium.make("grader/Rooms-v0", max_steps=20)


@pytest.mark.slow
@pytest.mark.parametrize("kind", REMEMBERING)
def test_a_memory_alone_earns_about_7(kind):
    assert 6.3 < scored(NEW_COURSE, as_function(kind), GAMES).score < 7.7


@pytest.mark.slow
@pytest.mark.parametrize("kind", PLANNING)
def test_planning_earns_over_9_and_does_not_beat_the_reference(kind):
    play = scored(NEW_COURSE, as_function(kind), GAMES // 2)  # planning is slow
    assert play.score > 9
    assert ladder().compare(play.loss, play.half_width)["reference"] != "beats"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "least", "most"),
    [("strong", 9, 10), ("memory", 6.3, 7.7), ("textbook", 0, 3), ("straight", 0, 0)],
)
def test_the_samples_show_each_step_of_the_ladder(kind, least, most):
    assert least <= scored(NEW_COURSE, sample(NEW_COURSE, kind), GAMES).score <= most
