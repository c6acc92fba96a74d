"""The files that students start from, written for the course's rules and language."""

from pathlib import Path

from jinja2 import StrictUndefined, Template

from grader.assignment import Level
from grader.files import write_atomically
from grader.settings import Settings


def stub_source(settings: Settings, level: Level) -> str:
    source = (settings.homework().folder / "stub.py.j2").read_text("utf-8")
    template: Template = Template(
        source, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    return template.render(
        level=level, rules=settings.games, say=settings.homework().say, language=settings.language
    )


def write_stubs(settings: Settings, folder: Path) -> None:
    for level in settings.homework().levels():
        write_atomically(folder / level.stub, stub_source(settings, level))
