"""The grader as others get it: installed outside the checkout, and run by root or by an ordinary user."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support import ROOT, needs_sandbox

pytestmark = [pytest.mark.slow, needs_sandbox]
NOBODY = 65534


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


def python_for_everyone():
    """Root's own Python may be in a home folder that others cannot enter."""
    own = Path(sys.executable).resolve()
    return own if os.geteuid() or all(p.stat().st_mode & 0o001 for p in own.parents) else "/usr/bin/python3"


def test_a_wheel_and_a_git_url_both_grade_and_contain_misbehaviour_for_any_user():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        python, grader = folder / "venv/bin/python", folder / "venv/bin/grader"
        run(python_for_everyone(), "-m", "venv", "--without-pip", folder / "venv")
        install = (sys.executable, "-m", "pip", "--python", python, "install", "-c", ROOT / "constraints.txt")

        def grade_a_new_course(course, **user):
            run(grader, "new", course, cwd=folder, **user)
            assert "sample_strong" in run(grader, "grade", "--games", 2, cwd=folder / course, **user)

        run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
        run(*install, *folder.glob("*.whl"), "pytest", "hypothesis")
        shutil.copytree(ROOT / "tests", folder / "tests", ignore=shutil.ignore_patterns("__pycache__"))
        ordinary = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "env": {"HOME": name, "CI": "true"}}
        for number, user in enumerate([{}] if os.geteuid() else [{}, ordinary]):
            grade_a_new_course(f"from-wheel-{number}", **user)
            run(grader, "new", f"own-{number}", "--assignment", "custom", cwd=folder, **user)
            for command in ("check-assignment", "grade", "release"):
                run(grader, command, cwd=folder / f"own-{number}", **user)
            tests = ("tests/engine/arena", "--import-mode=importlib", "-p", "no:cacheprovider")
            assert "skipped" not in run(python, "-m", "pytest", *tests, cwd=folder, **user)

        run(*install, "--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}")
        grade_a_new_course("from-git")
