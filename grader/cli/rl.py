"""`grader rl`: PPO on the grid worlds."""

import time
from enum import StrEnum
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.core.errors import UsageError

if TYPE_CHECKING:
    from grader.grids.lessons import Lesson

app = typer.Typer(help="Train PPO on the grid worlds (needs the extra `rl`).", no_args_is_help=True)

STEPS, EPISODES = 500_000, 100


class World(StrEnum):
    """The worlds that the commands accept."""

    FLAT = "2d"
    CUBE = "3d"
    OBSTACLES = "obstacles"
    ROOMS = "rooms"
    COVERAGE = "coverage"


Size = Annotated[int, typer.Option(help="Squares along a side.")]
Obstacles = Annotated[int | None, typer.Option(help="How many.  [default: 5 in obstacles, 3 in coverage]")]
Steps = Annotated[int, typer.Option(min=1, help="Steps of training for each model.")]
Seed = Annotated[int, typer.Option(min=0, max=1_000_000, help="Another number gives another run.")]
Model = Annotated[Path | None, typer.Option(help="The model's file.  [default: models/WORLD-SIZE.zip]")]
Greedy = Annotated[bool, typer.Option("--greedy", help="Take the likeliest action instead of sampling.")]
Replace = Annotated[bool, typer.Option("--replace", help="Write over a model that exists.")]


@app.command()
def train(
    world: World,
    size: Size = 5,
    obstacles: Obstacles = None,
    steps: Steps = STEPS,
    seed: Seed = 0,
    model: Model = None,
    start: Annotated[Path | None, typer.Option("--from", help="A model to go on from.")] = None,
    replace: Replace = False,
) -> None:
    """Train a model and save it, with a TensorBoard log."""
    lesson = _lesson(world, size, obstacles)
    out = model or lesson.model_path
    _make_room(out, replace)
    _train(lesson, steps, seed, out, start)


@app.command("test")
def evaluate(
    world: World,
    size: Size = 5,
    obstacles: Obstacles = None,
    model: Model = None,
    episodes: Annotated[int, typer.Option(min=1, max=100_000, help="How many to play.")] = EPISODES,
    greedy: Greedy = False,
) -> None:
    """Measure a model's success rate. The planning reference plays the same maps."""
    lesson = _lesson(world, size, obstacles)
    _test(lesson, _saved(model or lesson.model_path), episodes, greedy)


@app.command()
def run(
    world: World,
    size: Size = 5,
    obstacles: Obstacles = None,
    model: Model = None,
    seed: Seed = 0,
    greedy: Greedy = False,
    gif: Annotated[Path | None, typer.Option(help="Draw to this file instead of a window.")] = None,
) -> None:
    """Draw one episode. With no display, it goes to a GIF beside the model."""
    lesson = _lesson(world, size, obstacles)
    path = _saved(model or lesson.model_path)
    from grader.core.files import write_atomically
    from grader.grids import drawing, ppo

    steps = ppo.episode(ppo.load(lesson, path), lesson, ppo.FIRST_TEST_SEED + seed, greedy)
    game = next(steps)  # one object, which each later step changes
    first = drawing.picture(game)
    pictures = chain([first], map(drawing.picture, steps))
    if not gif and (window := drawing.Window(first)).visible:
        for image in pictures:
            window.show(image)
        window.close()
    else:
        gif = gif or path.with_suffix(".gif")
        write_atomically(gif, drawing.gif(pictures))
        print(f"Drew {gif}.")
    ending = "Succeeded" if game.succeeded else "Ran out"
    print(f"{ending} after {game.steps} steps, with a reward of {game.total_reward:.2f}.")


@app.command()
def curriculum(world: World, steps: Steps = STEPS, seed: Seed = 0, replace: Replace = False) -> None:
    """Train and test on 5 × 5, 10 × 10 and 20 × 20. Each goes on from the model before."""
    _need_the_extra()
    from grader.grids import lessons

    sequence, start = lessons.curriculum(world.value), None
    for lesson in sequence:
        _make_room(lesson.model_path, replace)
    for lesson in sequence:
        _train(lesson, steps, seed, lesson.model_path, start)
        _test(lesson, lesson.model_path, EPISODES, greedy=False)
        start = lesson.model_path


def _need_the_extra() -> None:
    if not (find_spec("stable_baselines3") and find_spec("tensorboard")):
        raise UsageError("This needs the extra `rl`. In the grader's folder: pip install '.[rl]'")


def _lesson(world: World, size: int, obstacles: int | None) -> "Lesson":
    _need_the_extra()
    from grader.grids.lessons import Lesson

    return Lesson(world.value, size, obstacles)


def _make_room(path: Path, replace: bool) -> None:
    if path.is_dir():
        raise UsageError(f"{path} is a folder. Name a file, such as {path / 'model.zip'}.")
    if path.exists() and not replace:
        raise UsageError(f"{path} already exists. Move it, or write over it with --replace.")


def _saved(path: Path) -> Path:
    if not path.is_file():
        raise UsageError(f"There is no model at {path}. Make one with `grader rl train`, or give --model.")
    return path


def _train(lesson: "Lesson", steps: int, seed: int, out: Path, start: Path | None) -> None:
    from grader.engine.reporting.terminal import progress_bar
    from grader.grids import ppo

    began = time.process_time()
    with progress_bar() as progress:
        taken = ppo.train(lesson, steps, seed, out, _saved(start) if start else None, progress)
    print(f"Saved {out} after {taken:,} steps and {time.process_time() - began:.0f} s of CPU.")
    print(f"To see how it learnt: tensorboard --logdir {out.parent / 'logs'}")


def _test(lesson: "Lesson", path: Path, episodes: int, greedy: bool) -> None:
    from grader.engine.reporting.terminal import progress_bar
    from grader.grids import lessons, ppo

    with progress_bar() as progress:
        games, planned = ppo.evaluate(ppo.load(lesson, path), lesson, episodes, greedy, progress)
    print(f"{lesson}:\n  {lessons.summary('PPO', games)}")
    if planned:
        print(f"  {lessons.summary('planning reference', planned)}")
