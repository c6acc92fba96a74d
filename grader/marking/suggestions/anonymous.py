"""Takes out of an answer what says whose it is."""

import re
from functools import lru_cache

from grader.core.records.results import Enrolled, Results, SubmissionResult
from grader.core.text import fold, normalised
from grader.marking.snapshot import Snapshot

REMOVED = "[removed]"
PARTICLES = {"de", "del", "el", "la", "las", "los"}  # parts of names that every Spanish text has
SHORTEST_ID = 5  # digits. A number of that length is taken for an ID if it is one without its zeros
SUFFIXES = "csv|docx?|gif|ipynb|jpe?g|md|pdf|png|py|svg|tex|txt|xlsx?|zip"
TEX_ACCENT = re.compile(r"""\{\\['"~]\\?(\w)\}|\\['"~]\{\\?(\w)\}|\\['"~](?:\\(i)\b ?|(\w))""")
FILES_AND_ADDRESSES = re.compile(
    rf"""
    \\(?:includegraphics|input|include)\b (?:\[[^\]]{{0,200}}\])? \{{[^}}]{{0,200}}\}}
    | (?<=\]\() [^)\n]{{1,200}} \.(?:{SUFFIXES}) (?=\))    # in a Markdown link, it may have spaces
    | https?://[^\s)}}]+
    | (?<![\w./\\+-]) [\w./\\+-]+ (?: @[\w-]+\.[\w.-]+ | \.(?:{SUFFIXES})\b )
    """,
    re.VERBOSE | re.IGNORECASE,
)
WORD = re.compile(r"(\b0[.,]\d+|\d+|[^\W\d_]+)")  # a probability's decimals are no ID


class Anonymiser:
    """It knows the whole class, since an answer may name a classmate."""

    def __init__(self, results: Results) -> None:
        people: list[Enrolled | SubmissionResult] = [*results.roster, *results.members]
        ids = {person.student_id for person in people if person.student_id}
        self._ids = ids | {bare for each in ids if len(bare := each.lstrip("0")) >= SHORTEST_ID}
        self._id_digits = max(results.settings.course.id_digits, SHORTEST_ID)
        names = [*(person.name or "" for person in people), *(each.account for each in results.roster)]
        self._names = {frozenset(map(fold, WORD.findall(name))) for name in names if name}
        self._name_words = set[str]().union(*self._names)
        asked = " ".join(
            " ".join([q.text, q.model_answer, *(item.text for item in q.rubric.items)])
            for q in results.questions.values()
        )
        self._ordinary = {*map(fold, WORD.findall(asked)), *PARTICLES}

    def __call__(self, text: str) -> str:
        """The text without IDs, names, file names and addresses."""
        text = TEX_ACCENT.sub(r"\1\2\3\4", normalised(text))
        parts = WORD.split(FILES_AND_ADDRESSES.sub(REMOVED, text))  # the words are at the odd places
        runs: list[list[int]] = []  # of adjacent words that are each in someone's name
        for at in range(1, len(parts), 2):
            word = parts[at]
            if word in self._ids or (word.isdigit() and len(word) >= self._id_digits and word[-3:] != "000"):
                parts[at] = REMOVED
            elif fold(word) in self._name_words:
                if not (runs and runs[-1][-1] == at - 2 and len(parts[at - 1]) <= 2):
                    runs.append([])
                runs[-1].append(at)
        for run in runs:
            if self._is_a_name({fold(parts[at]) for at in run}):
                for at in run:
                    parts[at] = REMOVED
        return "".join(parts)

    def _is_a_name(self, words: set[str]) -> bool:
        """Thompson sampling stays, though a student is called Thompson, if the course's own texts have it."""
        if any(len(word) > 1 and not word.isdigit() for word in words - self._ordinary):
            return True
        return len(words) > 1 and any(len(name) > 1 and name <= words for name in self._names)


@lru_cache(maxsize=1)
def anonymiser_of(snapshot: Snapshot) -> Anonymiser:
    """The one for a run. The screen looks for quotations in the text that the model was given."""
    return Anonymiser(snapshot.results)
