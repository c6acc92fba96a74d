"""The two programs that can typeset a PDF."""

from dataclasses import dataclass
from enum import StrEnum


class Engine(StrEnum):
    """Unless one is asked for, TeX is used where it works, and Typst everywhere else."""

    TEX = "tex"
    TYPST = "typst"


NAMES = {Engine.TEX: "TeX", Engine.TYPST: "Typst"}


@dataclass
class TypesetError(Exception):
    """An engine's first error, with the project's file and the source that it is in, if those are known."""

    message: str
    file: str = ""
    source: str = ""
