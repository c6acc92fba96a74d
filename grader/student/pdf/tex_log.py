"""Warnings for the student, from the log of a report that TeX did compile."""

import re
from collections.abc import Iterable, Iterator, Mapping

from grader.core.text import line_at
from grader.messages import say
from grader.student.pdf.answers import Answer

CROSS_REFERENCES = {
    "label_twice": r"Label `(.+?)' multiply defined",
    "no_label": r"(?:Reference|Citation) `(.+?)' on page \S+ undefined",
}
MOST_OVERFULL_POINTS = 50


def log_warnings(
    log: str, answers: Mapping[str, Answer], files: Mapping[str, bytes], language: str
) -> Iterator[str]:
    """A sentence for each character that has no font, each broken label, and each answer that is too wide.

    `files` are the submission's, where a character is looked for if no answer has it.
    """
    codes = dict.fromkeys(re.findall(r"^UNSHOWN=([0-9A-F]+)", log, re.M))
    yield from unshown_warnings([chr(int(code, 16)) for code in codes], answers, files, language)
    for kind, pattern in CROSS_REFERENCES.items():
        for label in dict.fromkeys(re.findall(pattern, log)):
            places = _places_of_label(label, answers.values())
            yield say(f"answers.{kind}", language, label=label, places=_listed(places))
    for key, answer in answers.items():
        own_log = log.partition(f"ANSWER=answers/{key}.tex")[2].partition("ANSWER=")[0]
        overfull = re.findall(r"Overfull \\hbox \(([0-9.]+)pt", own_log)
        if any(float(points) > MOST_OVERFULL_POINTS for points in overfull):
            yield say("answers.too_wide", language, file=answer.path)


def unshown_warnings(
    characters: Iterable[str], answers: Mapping[str, Answer], files: Mapping[str, bytes], language: str
) -> Iterator[str]:
    """A sentence for each of these characters, which the PDF shows by its number."""
    for character in characters:
        places, code = _places_of_character(character, answers.values(), files), f"{ord(character):04X}"
        yield say("answers.unshown", language, character=character, code=code, places=_listed(places))


def _places_of_character(character: str, answers: Iterable[Answer], files: Mapping[str, bytes]) -> list[str]:
    """Its first line in each answer, or else the first few files that hold it."""
    places = [
        f"{answer.path}:{line_at(answer.source, answer.source.index(character))}"
        for answer in answers
        if character in answer.source
    ]
    return places or [name for name, content in files.items() if character.encode() in content][:3]


def _places_of_label(label: str, answers: Iterable[Answer]) -> list[str]:
    named = re.compile(rf"[{{,]\s*{re.escape(label)}\s*[,}}]")
    return [
        f"{answer.path}:{number}"
        for answer in answers
        for number, line in enumerate(answer.source.split("\n"), start=1)
        if named.search(line)
    ]


def _listed(places: list[str]) -> str:
    return ", ".join(places) or "PDF"
