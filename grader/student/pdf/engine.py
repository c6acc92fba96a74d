"""The two programs that can typeset a PDF."""

from enum import StrEnum


class Engine(StrEnum):
    """Unless one is asked for, TeX is used where it works, and Typst everywhere else."""

    TEX = "tex"
    TYPST = "typst"
