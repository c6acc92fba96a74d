"""What needs a person, each with its next step."""

import re
from dataclasses import dataclass

from grader.notes import Kind, Note
from grader.reporting.wording import INSTRUCTOR, about, note_text
from grader.scoring.results import Results, StudentResult

MOST_LINES = 4  # of candidates, for one agent
DOWNLOAD_NUMBER = re.compile(r"\(([0-9]+)\)\.")
ASK_AGAIN = "Ask for the file and put it in its place, or give a score in overrides.toml:"
STEPS = {
    Kind.BAD_MARKS: "Correct that row.",
    Kind.DAYS_UNKNOWN: "Enter the days late in the marks sheet; 0 if it is excused.",
    Kind.GRADER_FAULT: "Run again. If it stays, it is a fault of this machine or of the grader.",
    Kind.NO_LINK: "Correct that line.",
    Kind.NOT_FETCHED: "Correct the link, or get access to it, and run again.",
    Kind.SIGN_IN: "Ask for the file (in Colab: File, Download, .ipynb), and put it beside this one.",
    Kind.UNMATCHED: "Correct that line of overrides.toml.",
}
REVIEWS = {
    Kind.SET_ASIDE: "If they are one hand-in, use part_of in place of counts. If not, record:",
    Kind.COPY: "Compare them on the class page. It costs nothing unless you adjust the marks. Then record:",
    Kind.LIBRARY: "See whether the rules allow its use. Then record:",
    Kind.NEAR_JUMP: "Grade with more --games, or decide it with an adjustment. Then record:",
    Kind.FORBIDDEN: "Read the line that it names on the class page. Then record:",
    Kind.TOO_HEAVY: "Raise load_seconds or memory_mb, or give a score. If the 0 stands, record:",
    Kind.HALF_LOADED: "If the score is fair to what the student meant, record:",
    Kind.STOPPED: "If the machine was busy, regrade it with --only. If the score stands, record:",
}

Advice = tuple[str, tuple[str, ...]]  # what to do, and lines to paste


@dataclass(frozen=True)
class Look:
    what: str
    step: str
    lines: tuple[str, ...] = ()  # to paste


def needs_a_look(results: Results) -> dict[str, list[Look]]:
    """By submission."""
    adviser = _Adviser(results)
    looks: dict[str, list[Look]] = {}
    for student in results.students:
        causes: dict[Advice, list[str]] = {}  # a line that is pasted twice is not valid TOML
        for levels, note in student.looks():
            if advice := adviser.next_step(student, levels, note):
                causes.setdefault(advice, []).append(about(levels, note_text(note, INSTRUCTOR)))
        if causes:
            looks[student.submission] = [Look(" ".join(what), *advice) for advice, what in causes.items()]
    return looks


def quoted(text: str) -> str:
    """As a TOML string that is safe to print."""
    return '"' + "".join(c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08X}" for c in text) + '"'


class _Adviser:
    def __init__(self, results: Results) -> None:
        self.any_id = "?" * results.settings.course.id_digits
        self.without_id = {
            number[1]: student.submission
            for student in results.students
            if any(note.kind == Kind.NO_ID for note in student.flags)
            if (number := DOWNLOAD_NUMBER.search(student.submission))
        }
        self.suspects = {
            s.submission for s in results.students for _, note in s.looks() if note.kind == Kind.COPY
        }
        self.partners: dict[str, list[str]] = {}
        for match in results.matches:
            self.partners.setdefault(match.first.submission, []).append(match.second.submission)

    def next_step(self, student: StudentResult, levels: list[str], note: Note) -> Advice | None:
        key, kind = quoted(student.submission), note.kind
        agents = {level: student.levels[level] for level in levels}
        if kind in STEPS:
            return STEPS[kind], ()
        if kind == Kind.COPY:
            return self._comparison(student.submission)
        if kind in (Kind.NO_ID, Kind.CONFLICTING_IDS, Kind.NOT_ENROLLED):
            return "Give the right ID in overrides.toml:", (f'{key}.id = "{self.any_id}"',)
        if kind == Kind.DUPLICATE:
            step = (
                "If the two are parts of one hand-in, join them in overrides.toml with "
                f'{key}.part_of = "the other one". If this one replaces the other, add:'
            )
            return step, (f"{key}.counts = true",)
        if kind == Kind.UNPAIRED:
            return self._pairing(student)
        if kind == Kind.LINKED:
            line = f"{student.student_id or self.any_id} {note.values['link']}"
            return "If you trust the link, add it to links.txt among the submissions:", (line,)
        if kind in (Kind.UNIDENTIFIED, Kind.AMBIGUOUS):
            return _choices(key, levels[0], note)
        if doubted := [level for level, agent in agents.items() if agent.play and agent.score is None]:
            return _confirmations(key, student, doubted)
        if kind in REVIEWS or student.agents is not None:
            step = REVIEWS.get(kind, "The agents were graded without it. If that is fair, record:")
            return step, (f'{key}.reviewed.{kind} = "what you decided"',)
        return ASK_AGAIN, tuple(
            _score_line(key, level) for level in levels if len(levels) < len(student.levels)
        ) or (
            f"{key}.score = ?",
            f'{key}.reason = "why"',
        )

    def _comparison(self, submission: str) -> Advice | None:
        """A pair is listed once, under the first of the two."""
        names = [name for name in (submission, *self.partners.get(submission, ())) if name in self.suspects]
        self.suspects -= set(names)
        lines = tuple(f'{quoted(name)}.reviewed.copy = "what you decided"' for name in names)
        return (REVIEWS[Kind.COPY], lines) if lines else None

    def _pairing(self, student: StudentResult) -> Advice:
        key, number = quoted(student.submission), DOWNLOAD_NUMBER.search(student.submission)
        if number and (partner := self.without_id.get(number[1])):
            step = (
                f"{partner} has the same download number, which may be chance. If Discord shows one sender:"
            )
            return step, (f"{key}.part_of = {quoted(partner)}",)
        return "Say in overrides.toml whose it is, or delete it:", (
            f'{key}.part_of = "the file with the code"',
        )


def _choices(key: str, level: str, note: Note) -> Advice:
    values, lines = note.values, []
    for number in range(MOST_LINES):
        if file := values.get(f"file {number}"):
            function = values.get(f"function {number}")
            what = f"function = {quoted(function)}" if function else 'adapter = "adapters/NAME.py"'
            lines.append(f"{key}.{level} = {{ file = {quoted(file)}, {what} }}")
    step = "Add the right one to overrides.toml, or a score and its reason if none is"
    if any("adapter =" in line for line in lines):
        step += f" (an adapter is a file of yours that defines {values['required']} with the student's class)"
    return f"{step}:", tuple(dict.fromkeys(lines))


def _confirmations(key: str, student: StudentResult, levels: list[str]) -> Advice:
    lines = []
    for level in levels:
        agent = student.levels[level]
        score = agent.play.score if agent.play else 0
        if any(note.kind in (Kind.CHOSEN, Kind.ADAPTED) for note in agent.notes):
            lines.append(f'{key}.{level} = {{ score = {score:.2f}, reason = "why" }}  # in place of its line')
        else:
            named = f"file = {quoted(agent.file)}, function = {quoted(agent.function)}"
            lines.append(f"{key}.{level} = {{ {named} }}  # scores {score:.2f}")
    return (
        "To let it stand as it played here, add to overrides.toml (or give a score and its reason):",
        tuple(lines),
    )


def _score_line(key: str, level: str) -> str:
    return f'{key}.{level} = {{ score = ?, reason = "why" }}'
