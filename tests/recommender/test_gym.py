import gymnasium
import numpy as np
import pytest

from grader.recommender.gym import RecommenderEnv

USER, ITEMS = [[3, 4]], [[2, 0], [0, -1]]


def rewards_of(env, games, seed=0):
    env.reset(seed=seed)
    rewards = []
    for _ in range(games):
        rewards.append(env.step(0)[1])
        env.reset()
    return np.array(rewards)


def test_the_defaults_are_a_hundred_unit_users_and_items_of_five_features():
    env = RecommenderEnv()
    for matrix in (env.user_features, env.item_features):
        assert matrix.shape == (100, 5)
        assert np.linalg.norm(matrix, axis=1) == pytest.approx(1)
    assert len({tuple(env.reset(seed=seed)[0]) for seed in range(2000)}) == 100
    assert not np.array_equal(env.item_features, RecommenderEnv(seed=1).item_features)


def test_the_reward_comes_before_the_state_moves_and_the_last_step_shows_the_last_state():
    env = RecommenderEnv(USER, ITEMS, steps=1)
    assert env.reset(seed=0)[0] == pytest.approx([0.6, 0.8])
    observation, reward, terminated, truncated, _ = env.step(0)
    assert reward == pytest.approx(0.6)
    assert observation == pytest.approx(np.array([1.2, 0.8]) / np.hypot(1.2, 0.8))
    assert (terminated, truncated) == (True, False)


def test_binary_rewards_pay_with_the_sigmoid_of_the_affinity():
    rewards = rewards_of(RecommenderEnv(USER, ITEMS, reward_type="binary"), 3000)
    assert set(rewards) == {0.0, 1.0}
    assert rewards.mean() == pytest.approx(1 / (1 + np.exp(-0.6)), abs=0.025)


def test_reset_seeds_the_reward_noise():
    env = RecommenderEnv(USER, ITEMS, reward_std=2)
    rewards = rewards_of(env, 2000)
    assert (rewards.mean(), rewards.std()) == pytest.approx((0.6, 2), abs=0.12)
    assert (rewards_of(env, 5) == rewards[:5]).all()


def test_observations_are_noisy_and_clipped():
    env = RecommenderEnv([[0, 1]], ITEMS, obs_std=0.2)
    seen = np.array([env.reset(seed=seed)[0] for seed in range(500)])
    assert seen[:, 0].std() == pytest.approx(0.2, abs=0.02)
    assert seen[:, 1].max() == 1


def test_a_custom_user_model_plugs_in():
    class Bored:
        def preference_dynamics(self, state, item, rng):
            state -= (state @ item) * item
            return state

        def reward(self, state, item, rng):
            return 10 * state @ item

    env = gymnasium.make(
        "grader.envs:grader/Recommender-v0", user_features=USER, item_features=ITEMS, user_model=Bored()
    )
    for _ in range(2):  # changing the state in place has not changed the user
        env.reset(seed=0)
        assert [env.step(0)[1], env.step(0)[1]] == pytest.approx([6, 0])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"user_features": [[1, 2, 3]], "item_features": ITEMS}, r"item_features has the shape \(2, 2\)"),
        ({"user_features": USER, "features": 5}, "user_features has the shape"),
        ({"item_features": ITEMS, "items": 3}, "item_features has the shape"),
        ({"user_features": [[0, 0]]}, "no row of zeros"),
        ({"item_features": [1, 2]}, "must be a matrix"),
        ({"reward_type": "boolean"}, "'continuous' or 'binary'"),
        ({"user_model": object()}, "preference_dynamics and reward"),
        ({"steps": 0}, "steps"),
    ],
)
def test_impossible_arguments_are_refused_at_once(arguments, message):
    with pytest.raises(ValueError, match=message):
        RecommenderEnv(**arguments)
