"""What a worker notices that may differ from the machine of the code's author."""

from enum import StrEnum


class Notice(StrEnum):
    """The fixed list of what a worker can report. In hidden games it can say no more than one of these.

    All but the last two are kinds of note too.
    """

    PACKAGE = "package"  # it used one that is missing
    NO_FILE = "no_file"  # it looked for a path that is missing
    VERSION = "version"  # it used something that other versions of Python or a library have
    STAND_IN = "stand_in"  # it needed a value that a stand-in could not make up
    TOO_HEAVY = "too_heavy"  # a statement ran out of time or memory
    CIRCUMSTANCE = "circumstance"  # a magic was not run, or loading was refused something
    FORBIDDEN = "forbidden"  # it tried something that the rules forbid, and may have caught the error
    FILE_FOUND = "file_found"  # takes back a NO_FILE: it went on to find that file elsewhere, or made it
    GUESS = "guess"  # a stand-in made up a value, or did not call a function that it was given
