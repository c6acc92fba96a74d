"""Which files of a class's download are one student's, and what they were called when they were sent."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from grader.core.records.decisions import Roster
from grader.core.records.notes import Kind, Note
from grader.engine.intake.downloads.containers import MOST_BYTES, Part
from grader.engine.intake.downloads.download import Download
from grader.engine.intake.downloads.identity import NAMED_BY_HAND

MOODLE = re.compile(
    r"(?P<row>(?P<name>.+?)(?:_(?P<user>[0-9]+))?_assignsubmission_(?:file|onlinetext)_?)(?P<file>.*)"
)
# The homework, the account, "attempt" in any language, and the time. A receipt has no name of its own.
BLACKBOARD = re.compile(
    r"(?P<row>[^_]*_(?P<name>.+?)_[^\W\d_]+_[0-9]{4}(?:-[0-9]{2}){5})(?:_(?P<file>.+)|\.txt)"
)
# Two numbers of its own, the student's name, and a date in any language that has a year and then a time.
BRIGHTSPACE = re.compile(
    r"(?P<row>[0-9]+-[0-9]+ - (?P<name>.+?) ?- .{0,30}?\b20[0-9]{2}\b.{0,10}? [0-9]{1,2}.?[0-9]{2}[^-]{0,9}?)"
    r"(?: - (?P<file>.+))??"
)
# A group's name may end in a short number, which two more then follow.
CANVAS = re.compile(
    r"(?:LATE_)?(?P<name>anon(?P<anonymous>)|[^\sA-Z]+?)(?P<late>_LATE|_late)?_"
    r"(?P<user>(?(anonymous)[0-9A-Za-z]{5}|(?![0-9]{1,3}_[0-9]+_[0-9]{4,}_)[1-9][0-9]*))_"
    r"(?:(?P<upload>[1-9][0-9]{3,})_|(?=(?:link|text)\.html$))(?P<file>.+)"
)
LATE = re.compile(r"(?:^|_)LATE_(?:anon|[0-9]+)_|_late_[0-9]+_(?:[0-9]+_|link|text)")
YEAR = re.compile(r"20[0-9]{2}")
# What Canvas adds to a name that it has seen: a count, and from the eighth on a UUID.
REPEAT = re.compile(r"-(?:[0-9]{1,2}|(?P<uuid>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}))(?=(?:\.[^.]*)?$)")
WRITTEN = (".py", ".tex", ".md", ".toml")


def senders(names: Sequence[str], roster: Roster) -> dict[str, re.Match[str]]:
    """Each name that a platform has added to, taken apart."""
    shapes = (CANVAS, BRIGHTSPACE, BLACKBOARD, MOODLE)  # the last that fits counts
    found = {name: match for name in names for shape in shapes if (match := shape.fullmatch(name))}
    like_canvas = [match for match in found.values() if match.re is CANVAS]
    accounts = {_row(match) for match in like_canvas if _is_from_canvas(match, like_canvas, roster)}
    return {name: match for name, match in found.items() if match.re is not CANVAS or _row(match) in accounts}


def sender_of(match: re.Match[str]) -> str:
    """What the files of one student's submission share. Moodle gives typed text a folder of its own."""
    return _row(match).replace("_onlinetext", "_file").rstrip("_")


def title_of(name: str, roster: Roster) -> str:
    """The name without any numbers that may be Canvas's, since those could pass for an ID."""
    match = CANVAS.fullmatch(name)
    return f"{match['name']} / {match['file']}" if match and not _is_by_hand(match, roster) else name


def late_notes(names: Iterable[str]) -> tuple[Note, ...]:
    """Canvas's mark counts even in a name that cannot be taken apart."""
    return (Note(Kind.CANVAS_LATE),) if any(map(LATE.search, names)) else ()


def _row(match: re.Match[str]) -> str:
    return f"{match['name']}_{match['user']}" if match.re is CANVAS else match["row"]


def _is_by_hand(match: re.Match[str], roster: Roster) -> bool:
    """Whether one of its two numbers is a count, a year or a student's ID."""
    user, upload = match["user"], match["upload"] or ""
    return len(user) < 3 or upload in roster.names or bool(YEAR.fullmatch(user) or YEAR.fullmatch(upload))


def _is_from_canvas(match: re.Match[str], others: Sequence[re.Match[str]], roster: Roster) -> bool:
    """A student's own `tarea_2027_000001_agents.py` has the same shape, so the shape is not enough."""
    user, upload = match["user"], match["upload"]
    if match["late"] or match["name"] == "anon" or not upload or roster.id_of(user, None):
        return True
    if len(user) < 3 or upload in roster.names:
        return False
    # Canvas numbers all its files in one series, so another account's has a number close to this one's.
    strangers = (o for o in others if all(o[part] != match[part] for part in ("name", "user", "upload")))
    is_in_series = any(0.9 < int(other["upload"] or 0) / int(upload) < 1.1 for other in strangers)
    is_alone = [_row(other) for other in others].count(_row(match)) == 1  # so no two students can be mixed
    return is_in_series or len(upload) > len(user) > 4 or (is_alone and not _is_by_hand(match, roster))


def as_download(sent: Sequence[tuple[re.Match[str], Path]], roster: Roster) -> Download:
    """One student's download, from each file with what `senders` made of its name."""
    first, files = sent[0][0], [(match["file"] or match[0], path) for match, path in sent]
    if first.re is CANVAS:
        own = [_as_uploaded(name, files) for name, _ in files]
    else:
        own = ["" if path.is_dir() else name for name, path in files]
    parts = tuple(
        (f"upload {number}/{name}" if name and own.count(name) > 1 else name, path)
        for number, (name, (_, path)) in enumerate(zip(own, files, strict=True), start=1)
    )
    # The platform's numbers stay out of the title, and an account that is a number is not surely an ID.
    sender = f"account - {first['name']}" if first.re is BLACKBOARD else first["name"]
    by_hand = [name for name in own if name.lower().endswith(NAMED_BY_HAND) and name != f"{_row(first)}.txt"]
    return Download(
        _row(first),
        parts,
        " / ".join([sender, *by_hand]),
        loose=first.re in (BLACKBOARD, BRIGHTSPACE),  # they list each of a student's uploads apart
        given_id=roster.id_of(first["user"], None) if first.re is CANVAS and sender != "anon" else None,
        notes=late_notes(match[0] for match, _ in sent),
        student_name=sender if first.re in (MOODLE, BRIGHTSPACE) else None,
    )


def _as_uploaded(name: str, files: Sequence[Part]) -> str:
    """`table-1.json` may be a file's own name, so data loses its number only if the work asks for that."""
    repeat, bare = REPEAT.search(name), REPEAT.sub("", name)
    if not repeat or repeat["uuid"] or name.endswith(WRITTEN):
        return bare
    work = b"\n".join(_start_of(path) for other, path in files if other.endswith((*WRITTEN, ".ipynb")))
    return bare if bare.encode() in work and name.encode() not in work else name


def _start_of(path: Path) -> bytes:
    if path.is_file() and not path.is_symlink():
        with suppress(OSError), path.open("rb") as file:  # reading the submission will say what is wrong
            return file.read(MOST_BYTES // 10)
    return b""
