"""Which questions have been reworded since they were marked.

No rule can tell a corrected slip from another question: "10 turns" and "20 turns" differ by one character.
So the instructor says which it is, once for the question.
"""

import re
import unicodedata
from collections.abc import Collection

from grader.assignment import MissingTextError, Question
from grader.core.records.entries import Entries, Entry, Key, Topic
from grader.core.records.results import Results
from grader.core.settings import Settings


def wording_key(question: str) -> Key:
    """The key of the entry that holds the wording which a question's marks hold for."""
    return Key(Topic.WORDING, question)


def wording_of(question: Question) -> str:
    """All that a question asks."""
    return f"{question.title}\n\n{question.text}"


def given_marks(entries: Entries, question: str) -> list[Entry]:
    """The entries that give an answer to the question a mark, on the pages or from the sheet."""
    own = (e for key, e in entries.items() if key.name == question and e.value is not None)
    return [
        e
        for e in own
        if e.key.topic == Topic.NUMBER or (e.key.topic == Topic.MARK and e.value.earned is not None)
    ]


def reworded(results: Results, entries: Entries) -> dict[str, str]:
    """The earlier wording of each question whose marks are in doubt."""
    return {
        key: earlier
        for key, earlier in _changed(results, entries).items()
        if earlier
        and given_marks(entries, key)
        and not _are_translations(results.settings, key, earlier, wording_of(results.questions[key]))
    }


def new_wordings(results: Results, entries: Entries, kept: Collection[str]) -> list[Entry]:
    """An entry for each new wording that puts no mark in doubt, or whose question's marks are `kept`."""
    waiting = reworded(results, entries).keys() - set(kept)
    new = [key for key in _changed(results, entries) if key not in waiting]
    return [Entry(wording_key(key), wording_of(results.questions[key])) for key in new]


def _changed(results: Results, entries: Entries) -> dict[str, str]:
    recorded = {key: entries.get(wording_key(key)) for key in results.questions}
    earlier = {key: entry.value if entry and entry.value else "" for key, entry in recorded.items()}
    return {
        k: text for k, text in earlier.items() if _letters(text) != _letters(wording_of(results.questions[k]))
    }


def _are_translations(settings: Settings, key: str, *wordings: str) -> bool:
    """Whether they are the assignment's own question, in its two languages."""
    try:
        questions = [settings.load_assignment().questions(language)[key] for language in ("en", "es")]
    except (KeyError, MissingTextError):
        return False
    return {_letters(wording_of(question)) for question in questions} == set(map(_letters, wordings))


def _letters(text: str) -> str:
    """Without capitals, spaces and the accents of Spanish. The stroke of ≠ stays."""
    return re.sub(r"[\s\u0301\u0308]", "", unicodedata.normalize("NFD", text).casefold())
