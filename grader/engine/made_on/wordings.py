"""Which questions have been reworded since they were marked.

No rule can tell a corrected slip from another question: "10 turns" and "20 turns" differ by one character.
So the instructor says which it is, once for the question.
"""

import re
import unicodedata
from collections.abc import Collection

from grader.assignment import MissingTextError, Question
from grader.core.records.decisions import MarkSheet
from grader.core.records.entries import Entries, Entry, Key, Topic
from grader.core.records.results import Results
from grader.core.settings import Settings
from grader.engine.made_on.memory import CourseMemory, Wording


def wording_key(question: str) -> Key:
    """The key of the entry that holds the wording which a question's marks were said to hold for."""
    return Key(Topic.WORDING, "", question)


def wording_of(question: Question) -> str:
    """All that a question asks."""
    return f"{question.title}\n\n{question.text}"


def given_marks(entries: Entries, question: str) -> list[Entry]:
    """The entries that give an answer to the question a mark."""
    own = (entry for (topic, _, name), entry in entries.items() if (topic, name) == (Topic.MARK, question))
    return [entry for entry in own if entry.value and entry.value.earned is not None]


def is_marked_in(sheet: MarkSheet, question: str) -> bool:
    """Whether the sheet gives any answer to the question a mark."""
    return any(row.marks.answers.get(question) is not None for row in sheet.rows)


def reworded(
    results: Results, sheet: MarkSheet, entries: Entries, memory: CourseMemory, kept: Collection[str]
) -> dict[str, str]:
    """The earlier wording of each question whose marks are in doubt. `memory` takes the others' as they are.

    The marks of the questions in `kept` hold whatever their wording.
    """
    found = {}
    for key, question in results.questions.items():
        now = Wording(wording_of(question), memory.entries_version)
        stored, entry = memory.wordings.setdefault(key, now), entries.get(wording_key(key))
        earlier = entry.value if entry and entry.value and entry.version > stored.version else stored.text
        if _letters(earlier) == _letters(now.text):
            continue
        is_marked = is_marked_in(sheet, key) or given_marks(entries, key)
        if is_marked and key not in kept and not _are_translations(results.settings, key, earlier, now.text):
            found[key] = earlier
        else:
            memory.wordings[key] = now
    return found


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
