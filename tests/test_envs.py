import re
import subprocess
import sys

import gymnasium
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

import grader.envs  # noqa: F401
from tests.support import ROOT

IDS = [name for name in gymnasium.registry if name.startswith("grader/")]
BANDITS = [name for name in IDS if "Bandit" in name]


@pytest.fixture(autouse=True)
def no_window(monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")


def test_the_ids_are_stable():
    names = "FixedBandit PeriodicBandit DynamicBandit FullyRandomBandit Recommender"
    names += " GridWorld GridWorld3D Obstacles Rooms Coverage"
    names += " MarkovBandit MarkovProblem1 MarkovProblem2 MarkovProblem3 MarkovProblem4"
    assert {f"grader/{name}-v0" for name in names.split()} <= set(IDS)


@pytest.mark.filterwarnings("error", "ignore:.*no display")
@pytest.mark.parametrize("name", IDS)
def test_gymnasium_accepts_the_environment(name):
    check_env(gymnasium.make(name).unwrapped)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("horizon", ["constant", "random"])
@pytest.mark.parametrize("level", ["full", "partial", "minimal"])
@pytest.mark.parametrize("name", BANDITS)
def test_gymnasium_accepts_every_level_and_horizon(name, level, horizon):
    check_env(gymnasium.make(name, level=level, horizon=horizon).unwrapped)


@pytest.mark.parametrize("name", IDS)
def test_a_whole_game_stays_in_its_space_with_an_empty_info_and_then_needs_a_reset(name):
    env = gymnasium.make(name).unwrapped
    env.action_space.seed(0)
    observation, info = env.reset(seed=0)
    ended = False
    while not ended:
        assert info == {}
        observation, _, terminated, truncated, info = env.step(env.action_space.sample())
        assert observation in env.observation_space
        ended = terminated or truncated
    assert info == {}
    with pytest.raises(ResetNeeded):
        env.step(0)


@pytest.mark.parametrize("action", [-1, 1000, 0.5, None, "0"])
@pytest.mark.parametrize("name", ["FixedBandit", "Recommender", "Coverage"])
def test_a_bad_action_is_shown(name, action):
    env = gymnasium.make(f"grader/{name}-v0").unwrapped
    env.reset(seed=0)
    with pytest.raises(ValueError, match=f"not {action!r}"):
        env.step(action)


def test_the_command_line_starts_without_gymnasium_torch_or_numpy():
    code = "import sys, grader.cli; print([m for m in ('gymnasium', 'torch', 'numpy') if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_the_examples_in_the_manual_run():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/gymnasium.md").read_text("utf-8"), re.S)
    names = {}
    exec("\n".join(blocks), names)
    assert names["rewards"].mean() == pytest.approx(0.6225, abs=0.05)
    assert isinstance(names["env"].unwrapped.user_model, names["TiringUser"])
