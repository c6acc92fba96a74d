"""The rules of one run, played in this process."""

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Discrete
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

from grader.assignment import Section
from grader.core.actions import RunError
from grader.learning.homework import Homework
from grader.learning.run import Account, HiddenRun
from grader.learning.stand_in import REQUESTS, HiddenEnv, train_and_play


class Counter(gymnasium.Env):
    """Pays the action, and ends after `length` steps."""

    observation_space, action_space = Discrete(10_000), Discrete(2)

    def __init__(self, length):
        self.length = length

    def reset(self, *, seed=None, options=None):
        self.count = 0
        return 0, {}

    def step(self, action):
        self.count += 1
        return self.count, action, self.count == self.length, False, {}


def counting(budget, episodes, length=5):
    return HiddenRun(lambda seed: Counter(length), b"seed", budget, episodes)


def registered(name, budget=300):
    return HiddenRun(lambda seed: gymnasium.make(name), b"seed", budget, 3)


def account(run, train):
    train_and_play(train, run.opening, run.answer)
    return Account.of(run.record())


def always_one(env):
    return lambda observation: 1


def spends_all(env):
    env.reset()
    while env.steps_left:
        if any(env.step(1)[2:4]):
            env.reset()


@pytest.mark.parametrize("name", ["FrozenLake-v1", "CartPole-v1", "Pendulum-v1", "Blackjack-v1"])
def test_an_agent_is_told_just_what_the_real_environment_says(name):
    run, real = registered(name), gymnasium.make(name)
    env = HiddenEnv(run.opening, run.answer)
    assert (env.observation_space, env.action_space) == (real.observation_space, real.action_space)
    np.testing.assert_equal(env.reset(seed=1)[0], real.reset(seed=run.number("training"))[0])
    while env.steps_left > 1:
        told = env.step(action := env.action_space.sample())
        np.testing.assert_equal(told, (*real.step(action)[:4], {}))
        if any(told[2:4]):
            np.testing.assert_equal(env.reset()[0], real.reset()[0])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["FrozenLake-v1", "CartPole-v1", "Pendulum-v1"])
def test_gymnasiums_checker_passes_apart_from_what_needs_a_seed(name, monkeypatch):
    monkeypatch.setattr("gymnasium.utils.env_checker.check_step_determinism", lambda env: None)
    run = registered(name)
    check_env(HiddenEnv(run.opening, run.answer))


def test_the_policy_is_scored_by_its_mean_return_and_its_training_is_not():
    found = account(counting(40, episodes=3), lambda env: spends_all(env) or (lambda count: count < 2))
    assert (found.earned, found.steps, found.is_finished) == (2, 55, True)
    assert set(found.curve[~np.isnan(found.curve)]) == {5}


def test_with_no_episodes_the_training_is_scored_and_a_policy_takes_what_is_left():
    assert account(counting(12, episodes=0), spends_all).earned == 12
    assert account(counting(12, episodes=0), always_one).earned == 12


def test_a_small_budget_does_not_cut_an_episode_but_an_endless_one_is_cut():
    assert account(counting(3, episodes=2, length=500), always_one).earned == 500
    assert account(counting(3, episodes=2, length=None), always_one).earned == 1000


def test_the_last_step_is_truncated_and_the_next_is_refused():
    run = counting(2, episodes=1)
    env = HiddenEnv(run.opening, run.answer)
    with pytest.raises(RunError, match="reset_needed"):
        env.step(0)
    env.reset()
    assert [env.step(0)[3] for _ in range(2)] == [False, True]
    env.reset()
    with pytest.raises(RunError, match="no_steps_left"):
        env.step(0)


def test_resetting_draws_no_new_start_and_leaves_no_episode_that_is_scored():
    run = registered("CartPole-v1")
    env = HiddenEnv(run.opening, run.answer)
    assert len({env.reset(seed=seed)[0].tobytes() for seed in range(20)}) == 1
    run = counting(10, episodes=0)
    env = HiddenEnv(run.opening, run.answer)
    assert [env.reset()[0], env.step(0)[0], env.reset()[0], env.step(0)[0]] == [0, 1, 1, 2]


def test_every_policy_meets_the_same_starts_however_it_trained():
    def starts(train):
        seen = []
        account(registered("CartPole-v1"), lambda env: train(env) or (lambda x: seen.append(x.tolist()) or 1))
        return seen

    assert starts(spends_all) == starts(lambda env: None)


@given(st.lists(st.tuples(st.sampled_from(REQUESTS), st.integers(-1, 2)), max_size=60), st.integers(0, 2))
def test_no_order_of_requests_earns_more_than_the_rules_allow(requests, episodes):
    run = counting(3, episodes)
    for request, action in requests:
        assert len(run.answer(request, action.to_bytes(8, "little", signed=True))) == run.reply_size
    found = Account.of(run.record())
    assert found.steps <= 3 + 5 * episodes
    assert 0 <= found.earned <= (5 if episodes else 3)


def test_a_forfeit_earns_at_most_what_the_lowest_rung_does():
    class Mine(Homework):
        environments = {"count": lambda seed: Counter(5)}  # noqa: RUF012
        steps, episodes, chance, reference = 100, 0, 20, 100

    deal = Mine(Section()).deal(None, ["count"] * 2, [b"a", b"b"])
    run = deal.start(0)
    env = HiddenEnv(run.opening, run.answer)
    env.steps_left = 99
    spends_all(env)
    record = [run.record(), []]
    assert list(deal.measure(record)["reward"].values) == [20, 20]
    assert [deal.forfeited_at(game, actions) for game, actions in enumerate(record)] == [99, 0]
