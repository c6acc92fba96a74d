"""report_template/student.toml, and the message that goes with the report."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass

from grader.core.errors import UsageError
from grader.core.settings import toml_line
from grader.core.text import UNKNOWN, decode, printable, unix_newlines
from grader.course.folder import STUDENT_FILE, Course
from grader.engine.intake.downloads.identity import MOST_FORM_CHARACTERS
from grader.messages import say

MOST_CHARACTERS = {"id": 20, "name": 120, "code_link": 500}  # so that the message fits in Discord's 2,000
LINK = re.compile(r"https?://[^\s<>\"{}\\^`|]+")


@dataclass(frozen=True)
class Student:
    """Who a report is from."""

    id: str
    name: str = ""
    code_link: str = ""

    def to_toml(self) -> str:
        """The text of a student.toml with these values."""
        escaped = {key: re.sub(r'["\\]', r"\\\g<0>", value) for key, value in vars(self).items()}
        return "".join(f'{key} = "{value}"\n' for key, value in escaped.items())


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
        # An ID is text, but is often typed as a number, and 012345 is not even TOML.
        form = tomllib.loads(re.sub(r"(?m)^([ \t]*id[ \t]*=[ \t]*)([0-9]+)(?=\s*(#|$))", r'\1"\2"', text))
    except (ValueError, RecursionError) as error:
        raise mistake("syntax", line=toml_line(error, text)) from None
    for key, value in form.items():
        if key not in MOST_CHARACTERS:
            raise mistake("unknown", key=printable(key))
        if not isinstance(value, str) or len(value) > MOST_CHARACTERS[key]:
            raise mistake("text", key=key, most=MOST_CHARACTERS[key])
    values = {key: " ".join(printable(unicodedata.normalize("NFC", v)).split()) for key, v in form.items()}
    if not values.get("id"):
        raise mistake("no_id", example="0123456789012345678901"[:digits])
    if not re.fullmatch(f"[0-9]{{{digits}}}", values["id"]):
        raise mistake("bad_id", id=values["id"], digits=digits)
    if values.get("code_link") and not LINK.fullmatch(values["code_link"]):
        raise mistake("bad_link")
    return Student(**values)


def discord_message(student: Student, title: str, language: str) -> str:
    """The message to post with the report. Nothing in it can mention anyone or change the formatting."""
    link = re.sub(r"@(?=everyone|here)", "%40", student.code_link)
    lines = [
        f"**{_as_discord_text(title[:200])}**",
        _as_discord_text(student.name),
        f"{say('report.id', language)}: {student.id}",
        f"{say('report.code', language)}: <{link}>" if link else "",  # in <>, so that it gets no preview
        say("report.message", language, file=f"{student.id}.pdf"),
    ]
    return "".join(f"{line}\n" for line in lines if line)


def _as_discord_text(text: str) -> str:
    """Escape text for Discord. A backslash stops formatting, but a mention takes a zero-width space."""
    return re.sub(r"[\\*_~`|<>#\[\]:-]|(?<=^\d)\.", r"\\\g<0>", printable(text)).replace("@", "@\u200b")
