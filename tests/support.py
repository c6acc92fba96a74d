"""Helpers that tests in several folders share."""

import os
import subprocess
import sys
import textwrap
from functools import cache
from pathlib import Path

import pytest

from grader.core.settings import Settings
from grader.engine.arena.worker.sandbox import why_unavailable
from grader.engine.playing.calibration import ladders_of, load_shipped
from grader.engine.playing.job import RunSetup

ROOT = Path(__file__).parent.parent
HAS_SANDBOX = why_unavailable() is None
needs_sandbox = pytest.mark.skipif(
    not HAS_SANDBOX and not os.environ.get("CI"), reason=str(why_unavailable())
)

THRESHOLD = "return 0 if env_info['p1'] > 0.5 else 1"
ONE_GAME = "[scoring]\nmin_games = 1\nmax_games = 1\n"  # settings for final grades, quickly
SWITCH_ON_LOSS = "return env_info['history']['rewards'].count(0.0) % 2"


def function(name, body):
    return f"def {name}(env_info):\n{textwrap.indent(textwrap.dedent(body).strip(), '    ')}\n\n"


def three_agents(full=THRESHOLD, partial=THRESHOLD, minimal=SWITCH_ON_LOSS):
    """One file's source, from the three bodies."""
    bodies = {"full": full, "partial": partial, "minimal": minimal}
    return "".join(function(f"{level}_information_agent", body) for level, body in bodies.items())


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


@cache
def shipped_ladders(assignment="bandits"):
    settings = Settings(assignment=assignment)
    return ladders_of(load_shipped(settings), settings)


def setup(games=1, seed=b"a secret for tests", sandbox=HAS_SANDBOX, **settings):
    """For rules that keep the shipped ladder."""
    settings = Settings.model_validate(settings)
    return RunSetup(settings, seed, games, sandbox, shipped_ladders(settings.assignment))


def grader_command(*arguments):
    unconfined = ["--no-sandbox"] if arguments[:1] == ("grade",) and not HAS_SANDBOX else []
    return [sys.executable, "-m", "grader", *map(str, arguments), *unconfined]


def run_grader(folder, *arguments, env=None):
    """The real command, in a process of its own, in a course folder."""
    return subprocess.run(
        grader_command(*arguments),
        cwd=folder,
        env=os.environ | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
