"""The student's commands."""

import typer

app = typer.Typer()
