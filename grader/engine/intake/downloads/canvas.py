"""Which file names Canvas made. A student's own `bandits_2027_1_luis.py` has the same shape."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from grader.engine.intake.downloads.id_names import FULL_DATE, UUID, YEAR, short_date

CANVAS = re.compile(
    r"(?P<name>[^\s_A-Z]+)(?P<late>_LATE|_late)?_(?P<user>[1-9][0-9]{2,17})_"
    r"(?:(?P<upload>[1-9][0-9]{0,17})_|(?=(?:link|text)\.html$))(?P<file>.+)"
)
# A group's name may hold underscores and numbers, and an old account's number is short.
ANY_ACCOUNT = [
    re.compile(
        rf"(?P<name>(?:[^\s_A-Z]*_){{{underscores}}}[^\s_A-Z]+)(?P<late>_LATE|_late)?_"
        r"(?P<user>[1-9][0-9]{0,17})_(?P<upload>[1-9][0-9]{3,17})_(?P<file>.+)"
    )
    for underscores in range(10)
]
ANONYMOUS = re.compile(
    r"(?P<late>LATE_)?(?P<name>anon)_(?P<user>[0-9A-Za-z]{5})_"
    r"(?:(?P<upload>[1-9][0-9]{0,17})_|(?=(?:link|text)\.html$))(?P<file>.+)"
)
# What Canvas adds to a name that it has seen: a count, and from the eighth on a UUID.
REPEAT = re.compile(rf"-(?:[0-9]{{1,2}}|(?P<uuid>{UUID.pattern}))(?=(?:\.[^.]*)?$)")
WRITTEN = (".py", ".tex", ".md", ".toml")
MOST_SEARCHED = 5 * 2**20  # bytes of a file, for the names of others
NO_PERSON = re.compile(
    r"(?:tarea|pr[aá]ctica|entrega|proyecto|homework|hw|assignment|bandits?|bandidos?|agente?s?)[-0-9]*"
)
SHORT_DATE = re.compile(short_date(range(2020, 2040)))  # fixed, so that a row keeps its name
DATE = re.compile(f"{YEAR}|{FULL_DATE}|{SHORT_DATE.pattern}")
MOST_COUNTED = 99  # people number their own files from 1


@dataclass(frozen=True)
class _Account:
    """The files whose names begin with one name and one number."""

    name: str
    user: str
    files: list[re.Match[str]]

    @cached_property
    def uploads(self) -> list[int]:
        return [int(file["upload"]) for file in self.files if file["upload"]]

    def cannot_be_real(self) -> bool:
        # A second download, or a converted copy, repeats an attachment under its own name.
        stems = {(f["upload"], re.split(r" ?\([0-9]+\)|\.", f["file"])[0]) for f in self.files if f["upload"]}
        repeats_a_number = len(stems) > len(set(self.uploads))
        return repeats_a_number or bool(NO_PERSON.fullmatch(self.name) or re.fullmatch(FULL_DATE, self.user))

    def may_be_dated(self) -> bool:
        """Whether it may be a year, or a day with a count, a time or an ID after it."""
        if SHORT_DATE.fullmatch(self.user):
            return any(upload <= MOST_COUNTED or len(str(upload)) == 6 for upload in self.uploads)
        return bool(re.fullmatch(YEAR, self.user))

    def is_doubtful(self, id_digits: int) -> bool:
        """Whether the numbers may as well be a course, a year, a count or a student's ID."""
        if any(file["late"] for file in self.files) or not self.uploads:
            return False
        if len(self.user) == id_digits:
            return self.may_be_dated() or any(re.fullmatch(YEAR, str(upload)) for upload in self.uploads)
        counted = len(self.files) > 1 and min(self.uploads) <= MOST_COUNTED
        holds_an_id = len(self.user) <= 4 and any(len(str(upload)) == id_digits for upload in self.uploads)
        return counted or holds_an_id or self.may_be_dated()

    def vouches_for(self, other: "_Account") -> bool:
        """Whether both fit one download, with an account for each person and one series of attachments."""
        if self.name == other.name or self.user == other.user or not self.uploads or self.may_be_dated():
            return False
        if not set(self.uploads).isdisjoint(other.uploads):
            return False
        own, others = self.uploads[0], other.uploads[0]
        if other.may_be_dated():
            is_near = others > MOST_COUNTED and abs(own - others) <= others / 10
            return is_near and len(self.user) == len(other.user)
        return abs(len(str(own)) - len(str(others))) <= 1

    def follows_on(self, other: "_Account") -> bool:
        """Whether its attachments are numbered close to those of another's account."""
        return self.vouches_for(other) and abs(self.uploads[0] - other.uploads[0]) <= other.uploads[0] / 10


def canvas_names(names: Iterable[str], id_digits: int) -> dict[str, re.Match[str]]:
    """Those of the names that Canvas made, each with a match that has the groups of CANVAS."""
    names = list(names)
    found = {match[0]: match for match in map(ANONYMOUS.fullmatch, names) if match}
    names = [name for name in names if name not in found]
    usual = _usual(names, id_digits)
    for account in (*usual, *_unusual(names, usual, id_digits)):
        found |= {match[0]: match for match in account.files}
    return found


def _accounts(matches: Iterable[re.Match[str] | None]) -> list[_Account]:
    files: dict[tuple[str, str], list[re.Match[str]]] = {}
    for match in filter(None, matches):
        files.setdefault((match["name"], match["user"]), []).append(match)
    return [_Account(name, user, matches) for (name, user), matches in files.items()]


def _usual(names: Sequence[str], id_digits: int) -> list[_Account]:
    """The accounts that have one word for a name, and a number of three digits or more."""
    accounts = _accounts(map(CANVAS.fullmatch, names))
    names_of = Counter(account.user for account in accounts)
    accounts = [account for account in accounts if not account.cannot_be_real()]
    # A small Canvas has doubtful numbers too, so those count when another student's fit with them.
    return [
        account
        for account in accounts
        if not account.is_doubtful(id_digits)
        or (names_of[account.user] == 1 and any(other.vouches_for(account) for other in accounts))
    ]


def _unusual(names: Sequence[str], usual: Sequence[_Account], id_digits: int) -> list[_Account]:
    """The other accounts. Students' own names look more like these, so each needs another that fits it."""
    read = {match[0] for account in usual for match in account.files}
    accounts = _accounts(_unusual_match(name, id_digits if name in read else 0) for name in names)
    names_of = Counter(account.user for account in accounts)
    accounts = [
        account for account in accounts if names_of[account.user] == 1 and not account.cannot_be_real()
    ]
    sure = [*(a for a in usual if a.uploads), *(a for a in accounts if not a.is_doubtful(id_digits))]
    return [account for account in accounts if any(other.follows_on(account) for other in sure)]


def _unusual_match(name: str, id_digits: int) -> re.Match[str] | None:
    """The way to read it that has the highest attachment. That is no date, and no ID of `id_digits`."""
    matches = [match for pattern in ANY_ACCOUNT if (match := pattern.fullmatch(name))]
    matches = [m for m in matches if len(m["upload"]) != id_digits and not DATE.fullmatch(m["upload"])]
    best = max(matches, key=lambda match: int(match["upload"]), default=None)
    return best if best and ("_" in best["name"] or int(best["user"]) <= MOST_COUNTED) else None


def as_uploaded(files: Sequence[tuple[str, Path]]) -> list[str]:
    """The names that one account's files had before Canvas numbered them.

    `table-1.json` may be a file's own name, so data loses its number only if the work asks for it without.
    """
    names, work = [], None
    for name, _ in files:
        repeat, bare = REPEAT.search(name), REPEAT.sub("", name)
        if repeat and not repeat["uuid"] and not name.endswith(WRITTEN):
            work = _written_work(files) if work is None else work
            bare = bare if bare.encode() in work and name.encode() not in work else name
        names.append(bare)
    return names


def _written_work(files: Sequence[tuple[str, Path]]) -> bytes:
    work = []
    for name, path in files:
        if name.endswith((*WRITTEN, ".ipynb")) and path.is_file() and not path.is_symlink():
            with suppress(OSError), path.open("rb") as file:  # reading the submission will say what is wrong
                work.append(file.read(MOST_SEARCHED))
    return b"\n".join(work)
