from importlib.util import find_spec

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded

import grader.envs
from grader.core.frames import Display

IDS = [name for name in gymnasium.registry if name.startswith("grader/")]
NO_BOARD = [name for name in IDS if name[len("grader/") : -len("-v0")] not in grader.envs.GRIDS]


def drawing(name, **arguments):
    env = gymnasium.make(name, render_mode="rgb_array", **arguments).unwrapped
    env.reset(seed=0)
    return env


def texts(display):
    return [(label, [text for text, _ in cells]) for label, cells in display.rows()]


@pytest.mark.parametrize("name", IDS)
def test_every_environment_can_be_filmed(name):
    env = gymnasium.make(name, render_mode="rgb_array_list")
    env.reset(seed=0)
    env.step(1)
    first, second = env.render()
    assert (first.dtype, first.shape) == (np.uint8, (*second.shape[:2], 3))
    assert (first != second).any()


@pytest.mark.parametrize("name", NO_BOARD)
def test_drawing_needs_a_game_and_a_mode_that_exists(name):
    with pytest.raises(ResetNeeded):
        gymnasium.make(name, render_mode="rgb_array").unwrapped.render()
    with pytest.raises(ValueError, match="render_mode must be"), pytest.warns(UserWarning, match="ansi"):
        gymnasium.make(name, render_mode="ansi")


def test_a_frame_has_the_latest_turns_and_the_whole_observation():
    display = Display()
    display.start({})
    for turn in range(20):
        display.add(turn % 2, 0.25, {"matrix": np.eye(2) / 2, "long": np.arange(17)})
    assert texts(display) == [
        ("turn", [str(turn) for turn in range(4, 20)]),
        ("action", ["0", "1"] * 8),
        ("reward", ["0.25"] * 16),
        ("", []),
        ("total_reward", ["5"]),
        ("current_turn", ["20"]),
        ("matrix", ["0.50", "0"]),
        ("", ["0", "0.50"]),
        ("long", [str(number) for number in range(16)]),
        ("", ["16"]),
    ]


@pytest.mark.parametrize(
    ("name", "arguments", "shown"),
    [
        ("FixedBandit", {"level": "minimal"}, []),
        ("FixedBandit", {"level": "partial"}, ["total_turns", "p1"]),
        ("MarkovProblem4", {"cell": "unknown/joint/geometric"}, []),
        ("Recommender", {"obs_std": 2}, ["observation"]),
    ],
)
def test_a_frame_shows_what_the_agent_was_told_and_no_more(name, arguments, shown):
    env, expected = drawing(f"grader/{name}-v0", **arguments), Display()
    seen, reward, *_ = env.step(1)
    seen = seen if isinstance(seen, dict) else {"observation": seen}
    expected.add(1, reward, {key: seen[key] for key in shown})
    assert (env.render() == expected.frame()).all()


@pytest.mark.parametrize("name", ["grader/DynamicBandit-v0", "grader/MarkovProblem1-v0"])
def test_a_vector_of_games_draws_each_and_starts_its_picture_again(name):
    envs = gymnasium.make_vec(name, num_envs=2, render_mode="rgb_array")
    envs.reset(seed=0)
    while not envs.step([0, 1])[2].all():
        pass
    first, second = envs.render()
    assert (first != second).any()
    envs.step([0, 1])
    after, fresh = envs.render()[0], drawing(name).render()
    assert (after[:200] == fresh[:200]).all()  # the rows above the observation


@pytest.mark.skipif(not find_spec("stable_baselines3"), reason="needs the rl extra")
@pytest.mark.slow
@pytest.mark.parametrize("name", IDS)
def test_stable_baselines_can_make_step_and_draw_several_at_once(name):
    from stable_baselines3.common.env_util import make_vec_env

    envs = make_vec_env(f"grader.envs:{name}", 2, seed=0)
    envs.reset()
    assert len(envs.step([0, 1])[1]) == 2
    assert envs.render().shape[2] == 3
