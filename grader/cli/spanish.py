"""The help of the students' commands in a Spanish course. The English help is in the commands' own code."""

from pathlib import Path
from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from grader.messages import SHARED, catalogue


class StudentCommand(TyperCommand):
    """A command whose help is in messages/help.toml too."""

    def get_help(self, ctx: Any) -> str:
        """The help, in the language of the course around the current folder."""
        if not _is_spanish():
            return super().get_help(ctx)
        words = catalogue(SHARED, "help")["commands"][self.name]
        self.help = words["about"]
        for parameter in self.params:
            if isinstance(parameter, TyperArgument | TyperOption):
                parameter.help = words.get(parameter.name, parameter.help)
        return _with_typers_words(super().get_help(ctx))


class Commands(TyperGroup):
    """The list of commands. The instructor's are in English, so it is Spanish only in a kit."""

    def get_help(self, ctx: Any) -> str:
        """The help, in the language of the kit around the current folder."""
        shown = {name: command for name, command in self.commands.items() if not command.hidden}
        if not all(isinstance(command, StudentCommand) for command in shown.values()) or not _is_spanish():
            return super().get_help(ctx)
        words = catalogue(SHARED, "help")
        self.help = words["about"]
        for name, command in shown.items():
            command.help = words["commands"][name]["about"]
        return _with_typers_words(super().get_help(ctx))


def _is_spanish() -> bool:
    from grader.course.folder import language_around  # slow to import, and only help needs it

    return language_around(Path.cwd()) == "es"


def _with_typers_words(text: str) -> str:
    for english, spanish in catalogue(SHARED, "help")["typer"].items():
        text = text.replace(english, spanish)
    return text
