"""In a Spanish course, the students' commands give their help and their TOML errors in Spanish."""

import re

import pytest
import typer
from typer.testing import CliRunner

from grader.cli import student
from grader.cli.spanish import Commands
from grader.core.errors import UsageError
from tests.student_support import command
from tests.support import write_files

ENGLISH = re.compile(r"\b(the|this|which|of|and|Usage|Options|Arguments|Commands|default|Show)\b", re.I)


@pytest.fixture
def kit(tmp_path, monkeypatch):
    write_files(tmp_path, {"assignment.toml": 'language = "es"\n', "student_agents/a.py": ""})
    monkeypatch.chdir(tmp_path / "student_agents")
    return tmp_path


@pytest.mark.parametrize("name", ["check", "play", "report"])
def test_help_is_in_the_courses_language(kit, name):
    spanish = command(name, "--help").output
    assert ("Opciones:" in spanish, ENGLISH.findall(spanish)) == (True, [])
    (kit / "assignment.toml").write_text('# language = "es"\n')
    english = command(name, "--help").output
    assert "Options:" in english
    assert re.findall(r"--\w+", english) == re.findall(r"--\w+", spanish)


def test_the_list_of_commands_is_spanish_only_where_they_all_are(kit):
    app = typer.Typer(cls=Commands, add_completion=False, rich_markup_mode=None)
    app.registered_commands = [c for c in student.app.registered_commands if c.callback != student.release]
    listed = CliRunner().invoke(app, ["--help"]).output
    assert ("Comandos:" in listed, ENGLISH.findall(listed)) == (True, [])
    assert "Commands:" in command("--help").output


@pytest.mark.parametrize(
    ("mistake", "place"),
    [
        ("[games]\nperiod = 0,5\n", "assignment.toml:3:"),
        ("[games", "assignment.toml:2:"),
        ("[games]\nperiodo = 5\n", "assignment.toml: games.periodo:"),
        ("[games]\nperiod = true\n", "assignment.toml: games.period = true:"),
    ],
)
def test_a_mistake_in_the_settings_is_placed_in_spanish(kit, mistake, place):
    (kit / "assignment.toml").write_text(f'language = "es"\n{mistake}')
    with pytest.raises(UsageError, match=f"^{place} aquí hay un error") as error:
        command("check")
    assert not ENGLISH.search(str(error.value))
