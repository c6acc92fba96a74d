"""What a worker notices that may differ from the machine of the code's author."""

from enum import StrEnum


class Notice(StrEnum):
    """The fixed list of what a worker can report. In hidden games it can say no more than one of these."""

    REFUSED = "refused"  # it tried something that the rules forbid, and may have caught the error
    NO_FILE = "no_file"  # it looked for a path that is missing, or not its own
    FILE_FOUND = "file_found"  # takes back a NO_FILE: it went on to find that file elsewhere, or made it
    NO_PACKAGE = "no_package"
    OTHER_VERSION = "other_version"  # it used something that other versions of Python or NumPy have
    MAGIC = "magic"  # a magic was not run
    VALUE_NEEDED = "value_needed"  # of a stand-in, which has none
    VALUE_GUESSED = "value_guessed"  # a stand-in was taken as empty and false
    CUT_BEFORE_PLAY = "cut_before_play"  # as the next, but it had not yet played any agent
    CUT_SHORT = "cut_short"  # a demonstration ran out of time
