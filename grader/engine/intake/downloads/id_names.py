"""Digits in a file's name, which may be an ID, a date, a time of day, a count or part of a random code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

DAY, MONTH = "(?:0[1-9]|[12][0-9]|3[01])", "(?:0[1-9]|1[0-2])"
YEAR = "20[1-9][0-9]"
MONTH_NAME = "(?:jan|ene|feb|mar|apr|abr|may|jun|jul|aug|ago|sep|oct|nov|dec|dic)[a-z]{0,7}"
GAP = "(?:[-_ .,]{0,2}|[-_ ]de[-_ ])"
FULL_DATE = (
    rf"{YEAR}{MONTH}{DAY}|{DAY}{MONTH}{YEAR}|{MONTH}{DAY}{YEAR}"
    rf"|{YEAR}[-_ .](?:{MONTH}[-_ .]{DAY})|{YEAR}[-.][0-9]{{1,2}}[-.][0-9]{{1,2}}"
    rf"|[0-9]{{1,2}}[-_ .][0-9]{{1,2}}[-_ .]{YEAR}|[0-9]{{1,2}}[-_.][0-9]{{2}}[-_.][0-9]{{2}}"
    rf"|(?:[0-9]{{1,2}}{GAP}{MONTH_NAME}|{MONTH_NAME}{GAP}[0-9]{{1,2}}){GAP}{YEAR}"
)
BESIDE = r"(?:[-_ .,()]{0,3}|T|[-_ ](?:at|a las?)[-_ ])"
TIME = re.compile(r"(?:[01][0-9]|2[0-3])[0-5][0-9][0-5][0-9]")
CAMERA = re.compile(
    r"(?<![a-z])(?:img|vid|pxl|dsc|scan|camscanner|screen ?shot|captura(?:[-_ ]de[-_ ]pantalla)?)[-_ ]*$",
    re.I,
)
COUNTED = r"steps|games|episodes|epochs|iter|turns|runs|trials|pasos|juegos|episodios|[eé]pocas|turnos"
UUID = re.compile(r"[0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}", re.I)


@dataclass(frozen=True)
class Digits:
    """A number as long as an ID, with the rest of the name that holds it."""

    before: str
    number: str
    after: str

    def is_time(self, year: int) -> bool:
        """Whether it is the time part of a timestamp."""
        in_utc = self.before.endswith("T") and self.after.startswith("Z")
        return bool(TIME.fullmatch(self.number)) and (in_utc or self._follows_a_date(year))

    def may_be_date(self, year: int) -> bool:
        """Whether it reads as a date within a year of `year`, or stands beside one."""
        return bool(
            re.fullmatch(_date(year), self.number)
            or self._follows_a_date(year)
            or re.match(rf"{BESIDE}(?:{_date(year)})(?![0-9])", self.after, re.I)
        )

    def may_be_a_count(self) -> bool:
        """Whether it is round, or is named as a seed or a number of steps."""
        is_seed = re.search(r"(?:seed|semilla)[-_ =]?$", self.before, re.I)
        is_counted = re.match(rf"[-_ ]?(?:{COUNTED})", self.after, re.I)
        return bool(self.number.endswith("000") or is_seed or is_counted)

    def may_be_an_account(self) -> bool:
        """Whether it stands as Canvas writes an account, before an attachment's number: no ID and no year."""
        attachment = re.match(r"_([1-9][0-9]{3,})_", self.after)
        if not attachment or len(attachment[1]) == len(self.number) or re.fullmatch(YEAR, attachment[1]):
            return False
        return self.before.endswith("_") and not self.number.startswith("0")

    def is_in_a_code(self) -> bool:
        """Whether it is part of a UUID or a hexadecimal string."""
        name, at = self.before + self.number + self.after, len(self.before)
        if any(uuid.start() <= at < uuid.end() for uuid in UUID.finditer(name)):
            return True
        around = re.split(r"[\W_]", self.before)[-1] + re.split(r"[\W_]", self.after)[0]
        return bool(re.fullmatch(r"(?:0x)?[0-9a-f]{2,}", around, re.I))  # one letter may be an ID's prefix

    def _follows_a_date(self, year: int) -> bool:
        date = re.search(rf"(?<![0-9])(?:{_date(year)}){BESIDE}$", self.before, re.I)
        return bool(date or CAMERA.search(self.before))


def digits_in(name: str, length: int) -> Iterator[Digits]:
    """Each number of exactly that length in a file's name."""
    for found in re.finditer(rf"(?<![0-9])[0-9]{{{length}}}(?![0-9])", name):
        yield Digits(name[: found.start()][-60:], found[0], name[found.end() :][:60])


def short_date(years: range) -> str:
    """A pattern for ddmmyy, mmddyy, yymmdd and yyyymm."""
    yy = f"(?:{'|'.join(f'{year % 100:02}' for year in years)})"
    return f"{DAY}{MONTH}{yy}|{MONTH}{DAY}{yy}|{yy}{MONTH}{DAY}|20{yy}{MONTH}"


def _date(year: int) -> str:
    return f"{FULL_DATE}|{short_date(range(year - 1, year + 2))}"
