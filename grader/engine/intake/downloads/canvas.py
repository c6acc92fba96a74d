"""Which file names Canvas made. A student's own `bandits_2027_1_luis.py` has the same shape."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from grader.engine.intake.downloads.id_names import FULL_DATE, YEAR, short_date

CANVAS = re.compile(
    r"(?P<name>[^\s_A-Z]+)(?P<late>_LATE|_late)?_(?P<user>[1-9][0-9]{2,17})_"
    r"(?:(?P<upload>[1-9][0-9]{0,17})_|(?=(?:link|text)\.html$))(?P<file>.+)"
)
NO_PERSON = re.compile(
    r"(?:tarea|pr[aá]ctica|entrega|proyecto|homework|hw|assignment|bandits?|bandidos?|agente?s?)[-0-9]*"
)
SHORT_DATE = re.compile(short_date(range(2020, 2040)))  # fixed, so that a row keeps its name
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


def canvas_names(names: Iterable[str], id_digits: int) -> dict[str, re.Match[str]]:
    """Those of the names that Canvas made, each with its match of CANVAS."""
    files: dict[tuple[str, str], list[re.Match[str]]] = {}
    for name in names:
        if match := CANVAS.fullmatch(name):
            files.setdefault((match["name"], match["user"]), []).append(match)
    accounts = [_Account(name, user, matches) for (name, user), matches in files.items()]
    names_of = Counter(account.user for account in accounts)
    accounts = [account for account in accounts if not account.cannot_be_real()]
    found: dict[str, re.Match[str]] = {}
    # A small Canvas has doubtful numbers too, so those count when another student's fit with them.
    for account in accounts:
        if not account.is_doubtful(id_digits) or (
            names_of[account.user] == 1 and any(other.vouches_for(account) for other in accounts)
        ):
            found |= {match[0]: match for match in account.files}
    return found
