"""`grader new`."""

import math
import re
import shutil
import tempfile
from pathlib import Path

import typer

from grader.core.errors import UsageError
from grader.core.files import PACKAGE
from grader.core.text import suggest
from grader.course.folder import Course
from grader.course.new import GYM, new_course
from grader.course.starting_files import render

STARTER = PACKAGE / "learning" / "starter"
EXAMPLES = ("lake", "ten_arms", "contextual", "drifting", "pricing")


def make_course(
    folder: Path,
    old: Path | None,
    assignment: str | None,
    example: str | None = None,
    env: str | None = None,
    threshold: float | None = None,
) -> Course:
    """Makes a course. A Gymnasium homework starts from one of the EXAMPLES, or from the registered `env`."""
    if threshold is not None and not env:
        raise UsageError("--threshold goes with --env.")
    if not (example or env or (assignment == GYM and not old)):
        return new_course(folder, old, assignment)
    if old or assignment not in (None, GYM) or (example and env):
        raise UsageError(
            f"Give either --example or --env, with no --from and no other assignment than {GYM}."
        )
    if example and example not in EXAMPLES:
        raise UsageError(f"There is no example called {example}. {suggest(example, EXAMPLES)}")
    with tempfile.TemporaryDirectory() as scratch:
        origin = shutil.copytree(STARTER / "common", Path(scratch, "course"))
        if env:
            (origin / "my_homework" / "assignment.py").write_text(_source_for(env, threshold), "utf-8")
        else:
            shutil.copytree(STARTER / (example or EXAMPLES[0]), origin / "my_homework", dirs_exist_ok=True)
        return new_course(folder, None, origin=origin)


def _source_for(name: str, threshold: float | None) -> str:
    """The assignment.py of a registered environment. Raises UsageError if it cannot be made or sent."""
    import gymnasium

    from grader.learning.spaces import describe

    try:
        env = gymnasium.make(name)
    except (gymnasium.error.Error, ImportError, TypeError, ValueError) as error:
        raise UsageError(f"Gymnasium cannot make {name}: {error}") from None
    describe(env.observation_space), describe(env.action_space)
    assert env.spec
    threshold = env.spec.reward_threshold if threshold is None else threshold
    if threshold is None:
        try:
            threshold = typer.prompt(
                f"{name} has no reward threshold. What mean return earns 10?", type=float
            )
        except typer.Abort:
            raise UsageError("\nGive that return with --threshold.") from None
    if not math.isfinite(threshold):
        raise UsageError(f"The threshold must be a finite number, and not {threshold}.")
    return render(
        STARTER / "registered.py.j2",
        id=name,
        name=re.sub(r"[^\w-]", "_", env.spec.name),
        has_limit=env.spec.max_episode_steps,
        threshold=threshold,
    )
