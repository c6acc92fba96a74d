from importlib import import_module

import gymnasium
import numpy as np
import pytest

from grader.bandits.assignment import BanditDeal, Bandits
from grader.bandits.gym import BanditEnv, BanditVectorEnv
from grader.bandits.rules import Rules


@pytest.mark.parametrize("settings", [{}, {"reveal_p2": True, "hide_random_horizon": True}])
@pytest.mark.parametrize("level", Bandits(Rules()).levels(), ids=lambda level: level.key)
def test_an_agent_is_shown_just_what_the_referee_would_show_it(level, settings):
    env, rules = BanditEnv("fully_random", level.key, "random", **settings), Rules(**settings)
    observation, _ = env.reset(seed=3)
    observer = Bandits(rules).observer(level)
    module, factory = observer.factory.split(":")
    observe, endings = getattr(import_module(module), factory)(**observer.options), []

    def ask(message):
        nonlocal observation
        env_info = observe(message)
        history = env_info.pop("history")
        env_info["last_arm"] = [-1, *history["actions"]][-1]
        for key, name in (("rewards", "last_reward"), ("p1", "last_p1"), ("p2", "last_p2")):
            if key in history and (key != "p2" or rules.reveal_p2):
                env_info[name] = [0, *history[key]][-1]
        assert {name: value.item() for name, value in observation.items()} == env_info
        arm = env_info["current_turn"] % 3 % 2
        observation, _, terminated, _, _ = env.step(arm)
        endings.append(terminated)
        return arm

    BanditDeal(rules, level.key, env.games, b"").play(0, ask)
    assert len(endings) > 20
    assert endings == [False] * (len(endings) - 1) + [True]


def test_a_vector_of_one_plays_the_same_games_as_the_plain_environment():
    made = [
        gymnasium.make_vec(
            "grader.envs:grader/PeriodicBandit-v0", 1, mode, horizon="random", random_turns=(1, 12), period=3
        )
        for mode in ("vector_entry_point", "sync")
    ]
    assert isinstance(made[0], BanditVectorEnv)
    np.testing.assert_equal(*(envs.reset(seed=1) for envs in made))
    for actions in np.random.default_rng(0).integers(2, size=(200, 1)):
        np.testing.assert_equal(*(envs.step(actions) for envs in made))


def test_games_in_a_vector_end_and_start_again_each_on_its_own():
    envs = BanditVectorEnv(200, "fixed", horizon="random", random_turns=(1, 6))
    before, _ = envs.reset(seed=0)
    ended = np.zeros(200, bool)
    for _ in range(30):
        after, rewards, terminated, truncated, _ = envs.step(np.zeros(200, int))
        turn = after["current_turn"][:, 0]
        assert after in envs.observation_space
        assert (turn == np.where(ended, 0, before["current_turn"][:, 0] + 1)).all()
        assert (terminated == (turn == after["total_turns"][:, 0])).all()
        assert ((after["p1"] == before["p1"])[:, 0] == ~(ended | terminated)).all()
        assert not rewards[ended].any()
        assert not truncated.any()
        before, ended = after, terminated


def test_the_threshold_rule_earns_its_exact_value_in_a_vector():
    envs = BanditVectorEnv(2000, "dynamic", "partial")
    observation, _ = envs.reset(seed=0)
    total = 0
    for _ in range(100):
        observation, rewards, *_ = envs.step(observation["p1"][:, 0] <= 0.5)
        total += rewards.mean()
    assert total / 100 == pytest.approx(0.6225, abs=0.004)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"level": "parcial"}, "Did you mean partial"),
        ({"horizon": "long"}, "'constant' or"),
        ({"perod": 3}, "perod"),
    ],
)
def test_a_wrong_argument_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        BanditEnv("fixed", **arguments)


@pytest.mark.parametrize("actions", [[0, 1], [0, 1, 2], [0, 1, -1], [0, 1, 0.5]])
def test_a_vector_refuses_bad_actions(actions):
    envs = BanditVectorEnv(3, "fixed")
    envs.reset(seed=0)
    with pytest.raises(ValueError, match="3 actions, each 0 or 1"):
        envs.step(actions)
