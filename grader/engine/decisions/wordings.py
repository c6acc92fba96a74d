"""Which questions have been reworded since they were marked.

No rule can tell a corrected slip from another question: "10 turns" and "20 turns" differ by one character.
So the instructor says which it is, once for the question.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from grader.assignment import MissingTextError, Question
from grader.core.records.entries import AnswerMark, Entries, Entry, Key, Topic
from grader.core.records.results import Results
from grader.core.settings import Settings
from grader.core.text import digest
from grader.course.editions import newest_edition
from grader.course.questions import asked_in


def wording_of(question: Question) -> str:
    """All that a question asks."""
    return f"{question.title}\n\n{question.text}"


def wording_hash(wording: str) -> str:
    """It ignores capitals, spaces and the accents of Spanish. The stroke of ≠ counts."""
    return digest(re.sub(r"[\s\u0301\u0308]", "", unicodedata.normalize("NFD", wording).casefold()))


def showing(question: str, wording: str) -> Entry:
    """The entry that says which wording markers are shown from now on."""
    return Entry(Key(Topic.WORDING, question, work=wording_hash(wording)), wording)


def new_wordings(results: Results, entries: Entries) -> list[Entry]:
    """An entry for each question that was last shown in other words."""
    now = [showing(key, wording_of(question)) for key, question in results.questions.items()]
    last = {entry.key.name: entry.key for entry in _showings(entries)}
    return [entry for entry in now if last.get(entry.key.name) != entry.key]


def given_under(entry: Entry, *wordings: str) -> Entry:
    """The entry, saying which wordings its marker may have read, by their hashes. Only a mark says so."""
    if entry.key.topic not in (Topic.MARK, Topic.NUMBER) or not entry.made_on:
        return entry
    return replace(entry, made_on=replace(entry.made_on, wordings=wordings))


def with_wordings(from_files: Iterable[Entry], entries: Entries) -> Iterator[Entry]:
    """A sheet may lie unsaved, so a new number may be for any wording shown since its cell last changed."""
    showings = _showings(entries)
    for entry in from_files:
        since = entries[entry.key].version if entry.key in entries else 0
        own = [each for each in showings if each.key.name == entry.key.name]
        read = [each for each in own if each.version < since][-1:] + [e for e in own if e.version > since]
        is_known = entry.made_on and entry.made_on.wordings
        yield entry if is_known else given_under(entry, *(each.key.work for each in read))


@dataclass
class Rewording:
    """The marks that may have been given under another wording than the question's, and those wordings."""

    marks: list[Entry] = field(default_factory=list)
    earlier: dict[str, str] = field(default_factory=dict)  # by hash


def rewordings(results: Results, entries: Entries) -> dict[str, Rewording]:
    """What is in doubt, by question."""
    now = {key: wording_of(question) for key, question in results.questions.items()}
    doubted: dict[str, dict[str, str]] = defaultdict(dict)
    for shown in (each for each in _showings(entries) if each.key.name in now):
        question, hashed = shown.key.name, shown.key.work
        holds = hashed in (wording_hash(now[question]), *_kept(question, now[question], entries).value)
        if not holds and not _are_translations(results.settings, question, shown.value, now[question]):
            doubted[question][hashed] = shown.value

    found: dict[str, Rewording] = defaultdict(Rewording)
    for key, entry in entries.items():
        if key.name in doubted and entry.made_on and _gives_a_mark(entry):
            texts = doubted[key.name]
            if earlier := {each: texts[each] for each in entry.made_on.wordings if each in texts}:
                found[key.name].marks.append(entry)
                found[key.name].earlier |= earlier
    return dict(found)


def keeping(question: str, results: Results, entries: Entries) -> Entry:
    """The entry that lets all the marks of a question hold for its present wording."""
    kept = _kept(question, wording_of(results.questions[question]), entries)
    earlier = rewordings(results, entries).get(question, Rewording()).earlier
    return Entry(kept.key, [*kept.value, *earlier])


def _kept(question: str, wording: str, entries: Entries) -> Entry:
    key = Key(Topic.KEPT, question, work=wording_hash(wording))
    return entries[key] if key in entries and entries[key].value else Entry(key, [])


def _showings(entries: Entries) -> list[Entry]:
    showings = (entry for key, entry in entries.items() if key.topic == Topic.WORDING and key.work)
    return sorted(showings, key=lambda entry: entry.version)


def _gives_a_mark(entry: Entry) -> bool:
    return (entry.value.earned if isinstance(entry.value, AnswerMark) else entry.value) is not None


def _are_translations(settings: Settings, key: str, *wordings: str) -> bool:
    """Whether they are one edition of the assignment's own question, in its two languages."""
    for edition in range(1, newest_edition(settings.load_assignment()) + 1):
        with suppress(KeyError, MissingTextError):
            own = (wording_of(asked_in(settings, language, edition)[key]) for language in ("en", "es"))
            if set(map(wording_hash, own)) == set(map(wording_hash, wordings)):
                return True
    return False
