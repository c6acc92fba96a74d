"""Finding the submission that the instructor names on the command line."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path

from grader.core.errors import UsageError
from grader.core.text import as_id, fold, plain_name, printable


def pick(wanted: str, aliases: Mapping[str, Sequence[str | None]], digits: int) -> str:
    """The one submission that `wanted` means. Raises UsageError if it fits none, or several.

    `aliases` gives each submission's ID, its student's name and the downloads joined to it.
    """
    wanted = plain_name(wanted)
    for exact in (wanted, Path(wanted).name):  # the shell completes a whole path
        if exact in aliases:
            return exact
    spellings = {fold(wanted), as_id(wanted, digits)} - {"", None}
    known = {
        name: [fold(a) for a in (name, Path(name).stem, *others) if a] for name, others in aliases.items()
    }
    found = [name for name in known if spellings.intersection(known[name])]
    if not found and len(wanted) > 2 and not wanted.isdigit() and fold(wanted):
        found = [name for name in known if any(fold(wanted) in alias for alias in known[name])]
    if len(found) == 1:
        return found[0]
    if found:
        raise UsageError(printable(f"{wanted} could be any of: {', '.join(found[:10])}. Give one of these."))
    nearest = get_close_matches(wanted, aliases, 1)
    hint = f"Did you mean {nearest[0]}?" if nearest else "Give a submission or a student_id from grades.csv."
    raise UsageError(printable(f"No submission is called {wanted}. {hint}"))
