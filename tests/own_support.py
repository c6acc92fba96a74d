"""Courses with an assignment of their own, made from the example."""

from grader.core.settings import load_settings
from grader.course.folder import Course
from grader.course.new import new_course
from tests.support import write_files

QUICK = "[scoring]\nmin_games = 50\nmax_games = 50\nbaseline_games = 500\n"
WEAKER_REFERENCE = ("references.py", "(low + high) // 2", "low + (high - low) // 3")
HALVING = 'def guessing_agent(env_info):\n    return (env_info["low"] + env_info["high"]) // 2\n'


def own_course(folder, *edits, load=True):
    """A quick one. Each edit is a file of my_homework/, a text in it, and what replaces that."""
    new_course(folder, None, "custom")
    settings = f'assignment = "./my_homework"\n[games]\nnumbers = 100\n{QUICK}'
    write_files(folder, {"assignment.toml": settings, ".grader/secret": "a secret for tests"})
    return edited(folder, *edits, load=load)


def edited(folder, *edits, load=True):
    for name, old, new in edits:
        path = folder / "my_homework" / name
        text = path.read_text("utf-8") if path.exists() else ""
        assert old in text
        write_files(path.parent, {path.name: text.replace(old, new) if old else text + new})
    return Course(folder, load_settings(folder)) if load else None
