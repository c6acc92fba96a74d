"""Takes out of an answer what says whose it is."""

import re
from functools import lru_cache
from itertools import permutations

from grader.core.records.results import Enrolled, Results, SubmissionResult
from grader.core.text import fold, normalised
from grader.marking.snapshot import Snapshot

REMOVED = "[removed]"
PARTICLES = {"de", "del", "el", "la", "las", "los"}  # parts of names that every Spanish text has
CANVAS_LOGIN = slice(3, 4)  # of a student's Canvas cells, if there are any
SHORTEST_ID = 5  # digits. A number of that length is taken for an ID if it is one without its zeros
SHORTEST_JOINED = 7  # letters of a name without its spaces, as in AnaPerez. Less may be any word
SUFFIXES = (
    "7z|bmp|csv|docx?|eps|gif|gz|heic|html?|ipynb|jpe?g|json|md|np[yz]|odt|pdf|pkl|png|pptx?|py|rar|svg|tar"
    "|tex|tiff?|toml|txt|webp|xlsx?|zip"
)
TEX_ACCENT = re.compile(r"""\{\\['"~`^]\\?(\w)\}|\\['"~`^cv]\{\\?(\w)\}|\\['"~`^](?:\\(i)\b ?|(\w))""")
FILES_AND_ADDRESSES = re.compile(
    rf"""
    \\(?:includegraphics|input|include|lstinputlisting)\b (?:\[[^\]]{{0,200}}\])? \{{[^}}]{{0,200}}\}}
    | (?:(?<=\]\()|(?<=src=["'])) [^)"'\n]{{1,200}} \.(?:{SUFFIXES})\b    # in a link, it may have spaces
    | (?: https?:// | www\. | github\.com/ | /home/ | [/\\]Users[/\\] ) [^\s)}}]+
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
        logins = [login for each in results.roster for login in (each.account, *each.canvas[CANVAS_LOGIN])]
        names = [*(person.name or "" for person in people), *(login.partition("@")[0] for login in logins)]
        self._names = {frozenset(map(fold, WORD.findall(name))) for name in names if name}
        joined = ("".join(words) for name in self._names for n in (2, 3) for words in permutations(name, n))
        self._name_words = set[str]().union(
            *self._names, (each for each in joined if len(each) >= SHORTEST_JOINED)
        )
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
        telling = {word for word in words - PARTICLES if len(word) > 1}
        return any(len(name & telling) > 1 for name in self._names)


@lru_cache(maxsize=1)
def anonymiser_of(snapshot: Snapshot) -> Anonymiser:
    """The one for a run. The screen looks for quotations in the text that the model was given."""
    return Anonymiser(snapshot.results)
