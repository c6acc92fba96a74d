import os
import re
from importlib.util import find_spec
from random import Random

import pytest
from PIL import Image

from grader.core.errors import UsageError
from grader.grids.lessons import Lesson, curriculum
from grader.grids.playing import RandomWalk, play_policy
from tests.support import run_grader

HAS_EXTRA = find_spec("stable_baselines3") is not None
needs_extra = pytest.mark.skipif(not HAS_EXTRA and not os.environ.get("CI"), reason="needs the extra `rl`")


def test_the_curriculum_grows_and_every_map_leaves_time_to_finish():
    layouts = [lesson.env().layout for lesson in curriculum("coverage")]
    assert [(layout.size, layout.obstacles, layout.max_steps) for layout in layouts] == [
        (5, 3, 200),
        (10, 12, 200),
        (20, 48, 800),
    ]
    assert [lesson.env().layout.max_steps for lesson in curriculum("2d")] == [100, 100, 400]


@pytest.mark.parametrize("world", ["obstacles", "rooms", "coverage"])
def test_the_planning_reference_plays_the_same_maps_from_the_start(world):
    lesson, games = Lesson(world, 5, None), []
    for seed in range(20):
        (env := lesson.env()).reset(seed=seed)
        games.append(play_policy(env.world, RandomWalk(Random(seed))))
    planned = lesson.planned(games)
    assert [game.map for game in planned] == [game.map for game in games]
    assert all(game.succeeded for game in planned)
    assert not all(game.succeeded for game in games)


def test_too_many_obstacles_are_a_wrong_call():
    with pytest.raises(UsageError, match="0 to 23 obstacles"):
        Lesson("coverage", 5, 30)


@pytest.mark.skipif(HAS_EXTRA, reason="the extra `rl` is installed")
def test_without_the_extra_the_command_says_what_to_install(tmp_path):
    done = run_grader(tmp_path, "rl", "train", "coverage")
    assert done.returncode == 2
    assert "pip install '.[rl]'" in done.stderr


@needs_extra
@pytest.mark.slow
def test_a_model_learns_is_kept_and_is_drawn(tmp_path):
    def rl(*arguments):
        return run_grader(tmp_path, "rl", *arguments, env={"MPLBACKEND": "agg"})

    assert rl("train", "2d", "--steps", 30_000).returncode == 0
    assert list(tmp_path.glob("models/logs/*/events.out.tfevents.*"))
    wins, steps = re.search(r"in (\d+) of 100 .* average ([\d.]+) steps", rl("test", "2d").stdout).groups()
    assert (int(wins), float(steps) < 6) == (100, True)  # the shortest routes average 3.3

    assert "Succeeded" in rl("run", "2d").stdout
    assert Image.open(tmp_path / "models/2d-5.gif").n_frames > 1
    assert "already exists" in rl("train", "2d").stderr
    assert "another world" in rl("test", "coverage", "--model", "models/2d-5.zip").stderr
    assert "is not a model" in rl("test", "2d", "--model", "models/2d-5.gif").stderr


@needs_extra
@pytest.mark.slow
def test_each_stage_of_the_curriculum_starts_from_the_one_before(tmp_path):
    from stable_baselines3 import PPO

    assert run_grader(tmp_path, "rl", "curriculum", "2d", "--steps", 4000).returncode == 0
    weights = [
        PPO.load(tmp_path / f"models/2d-{size}.zip").policy.action_net.weight.norm() for size in (5, 10, 20)
    ]
    assert 1.2 * weights[0] < weights[1] < weights[2]  # they start near 0, and grow with training
