import math

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import FlattenObservation

from grader.grids.drawing import HEADER, picture
from grader.grids.gym import CoverageEnv, FlatEnv, ObstacleEnv
from grader.grids.maps import Layout, Map, all_places
from grader.grids.worlds import CoverageWorld, CubeWorld, FlatWorld, ObstacleWorld

RIGHT, UP, LEFT, DOWN = range(4)


def world(kind, drawing, max_steps=100):
    """From rows of A (agent), T (target), # (obstacle) and full stops."""
    marks = {(x, y): mark for y, row in enumerate(drawing.split()) for x, mark in enumerate(row)}
    where = {mark: place for place, mark in marks.items()}
    free = frozenset(place for place, mark in marks.items() if mark != "#")
    layout = Layout(len(drawing.split()), len(marks) - len(free), max_steps, 2, kind.has_target)
    return kind(Map(layout, free, where["A"], where.get("T"), 0))


def colour(image, x, y, size=3):
    side = image.width // size
    return image.getpixel((x * side + side // 2, HEADER + y * side + side // 2))


def test_the_flat_world_pays_only_at_the_target_and_never_runs_out():
    game = world(FlatWorld, "AT ..", FlatWorld.layout().max_steps)
    assert {game.step(LEFT) for _ in range(500)} == {0}
    assert (game.agent, game.over) == ((0, 0), False)
    assert (game.step(RIGHT), game.succeeded) == (1, True)


@pytest.mark.parametrize(("last", "reward"), [(4, 1), (5, -1)])
def test_the_cube_ends_after_100_steps_and_success_on_the_last_one_is_success(last, reward):
    game = CubeWorld(Map(CubeWorld.layout(), frozenset(all_places(5, 3)), (0, 0, 0), (0, 0, 1), 1))
    assert [game.step(action) for action in [5] * 99 + [last]] == [0] * 99 + [reward]
    assert (game.succeeded, game.ran_out) == (reward == 1, reward == -1)


def test_among_obstacles_the_reward_is_the_drop_in_distance():
    game = world(ObstacleWorld, "A#T ... ...")
    assert game.observation() == {"agent": (0, 0), "target": (2, 0), "blocked": [True, True, True, False]}
    rewards = [game.step(action) for action in (RIGHT, DOWN, RIGHT, RIGHT, UP)]
    root = math.sqrt
    assert rewards == pytest.approx([-0.1, 2 - root(5) - 0.1, root(5) - root(2) - 0.1, root(2) - 1.1, 10])


def test_running_out_among_obstacles_pays_minus_ten_instead():
    game = world(ObstacleWorld, "A.T ... ...", max_steps=1)
    assert (game.step(RIGHT), game.ran_out) == (-10, True)


def test_coverage_rewards_add_up():
    game = world(CoverageWorld, "A. .#")
    rewards = [game.step(action) for action in (RIGHT, DOWN, UP, LEFT, DOWN)]
    assert rewards == pytest.approx([0.9, -0.6, -0.6, -0.4, 10.9])
    assert game.succeeded
    game = world(CoverageWorld, "A. .#", max_steps=4)
    assert [game.step(UP) for _ in range(4)] == pytest.approx([-0.6, -0.6, -0.6, -5.6])


def test_the_neighbourhood_reads_as_on_screen_and_its_centre_is_visited():
    game = world(CoverageWorld, "..# .A. #..")
    game.step(UP)
    assert game.observation()["neighbourhood"] == [[1, 1, 1], [0, 2, 1], [0, 2, 0]]


def test_gymnasium_shows_coverage_as_shares():
    env = CoverageEnv()
    observation, _ = env.reset(seed=0)
    x, y = env.world.agent
    assert observation["agent"] == pytest.approx([x / 5, y / 5, 1 / 22])
    assert env.layout.max_steps == 200


def test_the_flat_world_can_be_flattened():
    env = FlattenObservation(gymnasium.make("grader.envs:grader/GridWorld-v0"))
    assert env.reset(seed=0)[0].tolist() == [*env.unwrapped.world.agent, *env.unwrapped.world.map.target]


def test_up_moves_up_in_the_picture_and_coverage_has_its_colours():
    game = world(CoverageWorld, "..# .A. #..")
    before = picture(game)
    game.step(UP)
    image = picture(game)
    expected = {(1, 0): (0, 0, 255), (1, 1): (144, 238, 144), (2, 0): (0, 0, 0), (0, 0): (255, 255, 255)}
    assert {place: colour(image, *place) for place in expected} == expected
    header = (0, 0, image.width, HEADER)
    assert image.crop(header).tobytes() != before.crop(header).tobytes()


def test_the_target_is_red_and_drawing_needs_no_display(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    assert colour(picture(world(ObstacleWorld, "A#T ... ...")), 2, 0) == (255, 0, 0)
    env = ObstacleEnv(render_mode="rgb_array")
    env.reset(seed=0)
    assert (env.render() == np.array(picture(env.world))).all()


def test_an_empty_world_refuses_obstacles():
    with pytest.raises(ValueError, match="no obstacles"):
        FlatEnv(obstacles=2)
