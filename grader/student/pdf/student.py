"""report_template/student.toml, and the message that goes with the report."""

import json
import re
import tomllib
import unicodedata
from dataclasses import dataclass

from grader.core.errors import UsageError
from grader.core.text import UNKNOWN, decode, printable, unix_newlines
from grader.core.toml_files import toml_line
from grader.course.folder import STUDENT_FILE, Course
from grader.engine.intake.downloads.identity import MOST_FORM_CHARACTERS, typed_ids
from grader.messages import say

MOST_CHARACTERS = {"id": 220, "name": 200, "code_link": 500}  # so that the message fits in Discord's 2,000
ID_LINE = re.compile(r"^[ \t]*id[ \t]*=[ \t]*(?:\[[^\]]*|.*)", re.M)
LINK = re.compile(r"https?://[^\s<>\"{}\\^`|]+")


@dataclass(frozen=True)
class Student:
    """Who a report is from."""

    id: str  # a team's are joined by "-", since it names the report's file
    name: str = ""
    code_link: str = ""
    names: tuple[str, ...] = ()  # those that `name` joins, if there is one for each of a team's IDs

    @property
    def ids(self) -> list[str]:
        """The ID of each author."""
        return self.id.split("-")

    def to_toml(self) -> str:
        """The text of a student.toml with these values."""
        values = {
            "id": self.ids if len(self.ids) > 1 else self.id,
            "name": self.names or self.name,
            "code_link": self.code_link,
        }
        return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items())


def is_blank(form: str) -> bool:
    """Whether the text of a student.toml is valid and has nothing filled in."""
    try:
        return len(form) <= MOST_FORM_CHARACTERS and not any(tomllib.loads(form).values())
    except (ValueError, RecursionError):
        return False


def read_student(course: Course) -> Student:
    """Read student.toml. Raises UsageError, in the course's language, for any mistake in it."""

    def mistake(kind: str, **values: object) -> UsageError:
        cause = say(f"report.student.{kind}", course.settings.language, **values)
        return UsageError(f"{STUDENT_FILE}: {cause}")

    path, digits = course.folder / STUDENT_FILE, course.settings.course.id_digits
    decoded = decode(path.read_bytes() if path.exists() else b"")
    text = unix_newlines(decoded.text)
    if decoded.encoding == UNKNOWN:
        raise mistake("encoding")
    if len(text) > MOST_FORM_CHARACTERS:
        raise mistake("text", key=path.name, most=MOST_FORM_CHARACTERS)
    try:
        form = tomllib.loads(ID_LINE.sub(_with_numbers_quoted, text))
    except (ValueError, RecursionError) as error:
        raise mistake("syntax", line=toml_line(error, text)) from None
    values: dict[str, list[str]] = {key: [] for key in MOST_CHARACTERS}
    for key, value in form.items():
        if key not in MOST_CHARACTERS:
            raise mistake("unknown", key=printable(key))
        texts = value if isinstance(value, list) and key != "code_link" else [value]
        if not all(isinstance(each, str) for each in texts) or len("".join(texts)) > MOST_CHARACTERS[key]:
            raise mistake("text", key=key, most=MOST_CHARACTERS[key])
        tidy = (" ".join(printable(unicodedata.normalize("NFC", each)).split()) for each in texts)
        values[key] = list(filter(None, tidy))
    ids, names, link = typed_ids(values["id"]), values["name"], "".join(values["code_link"])
    bad = [typed for typed in ids if not re.fullmatch(f"[0-9]{{{digits}}}", typed)]
    repeated, most = [typed for typed in ids if ids.count(typed) > 1], course.settings.course.team_size
    faults = {
        "no_id": not ids,
        "bad_id": bad,
        "repeated_id": repeated,
        "too_many_ids" if most > 1 else "no_teams": len(ids) > most,
        "bad_link": link and not LINK.fullmatch(link),
    }
    if kind := next(filter(faults.get, faults), None):
        example, typed = "0123456789012345678901"[:digits], [*bad, *repeated, ""][0]
        raise mistake(kind, example=example, id=typed, digits=digits, count=len(ids), most=most)
    return Student("-".join(ids), ", ".join(names), link, tuple(names) if len(names) == len(ids) > 1 else ())


def _with_numbers_quoted(line: re.Match[str]) -> str:
    """An ID is text, but is often typed as a number, and 012345 is not even TOML."""
    return re.sub(r"""("[^"\n]*"|'[^'\n]*'|#.*)|([0-9]+)""", lambda part: part[1] or f'"{part[2]}"', line[0])


def discord_message(student: Student, title: str, language: str) -> str:
    """The message to post with the report. Nothing in it can mention anyone or change the formatting."""
    link = re.sub(r"@(?=everyone|here)", "%40", student.code_link)
    lines = [
        f"**{_as_discord_text(title[:200])}**",
        _as_discord_text(student.name),
        f"{say('report.id', language)}: {', '.join(student.ids)}",
        f"{say('report.code', language)}: <{link}>" if link else "",  # in <>, so that it gets no preview
        say("report.message", language, file=f"{student.id}.pdf"),
    ]
    return "".join(f"{line}\n" for line in lines if line)


def _as_discord_text(text: str) -> str:
    """Escape text for Discord. A backslash stops formatting, but a mention takes a zero-width space."""
    return re.sub(r"[\\*_~`|<>#\[\]:-]|(?<=^\d)\.", r"\\\g<0>", printable(text)).replace("@", "@\u200b")
