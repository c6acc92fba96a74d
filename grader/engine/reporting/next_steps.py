"""What needs a person, each with its next step."""

import re
from dataclasses import dataclass

from grader.core.records.notes import Effect, Kind, Note
from grader.core.records.results import AgentResult, Option, Results, SubmissionResult
from grader.engine.reporting.wording import ENGLISH, about, note_text

DOWNLOAD_NUMBER = re.compile(r"\(([0-9]+)\)\.")
ASK_AGAIN = "Ask for the file and put it in its place, or give a score in overrides.toml:"
WHOSE_LIST = (
    "If it is a student's, rename it. "
    "If it is the list of the class, start each line with its student's ID, or with # to leave it out."
)
REPLACES = "  # in place of any earlier one"
LINE_TO_PASTE = re.compile(r'(?P<submission>"[^"]*")\.(?P<key>[^ ]+) = ')
# The results do not show whether overrides.toml has these keys. Any other leaves one of these notes.
UNTRACED_KEYS = ("id", "part_of", "counts", "made_on", "marks_made_on")
TRACES = (Kind.STALE_OVERRIDE, Kind.REVIEWED, Kind.CHOSEN, Kind.ADAPTED, Kind.UNMATCHED, Kind.NO_SUCH_READING)
STEPS = {
    Kind.BAD_MARKS: "Correct that row.",
    Kind.CLASH: "Choose one in `grader mark`, or make the file agree.",
    Kind.MARK_AGAIN: "Look at the new work in `grader mark`.",
    Kind.DAYS_UNKNOWN: "Enter the days late in the marks sheet; 0 if it is excused.",
    Kind.GRADER_FAULT: "Run again. If it stays, it is a fault of this machine or of the grader.",
    Kind.NO_LINK: "Correct that line.",
    Kind.NOT_FETCHED: "Correct the link, or get access to it, and run again.",
    Kind.SIGN_IN: "Ask for the file (in Colab: File, Download, .ipynb), and put it beside this one.",
    Kind.NO_EXAM: "Enter it in the marks sheet, or write absent (a 0) or excused (the homework stands).",
    Kind.NO_SUCH_READING: "Correct that line of overrides.toml.",
    Kind.ONLY_BUILT: "If the work is there, grade that file in place of this one. If not, delete dist/.",
    Kind.ORPHANED_OVERRIDE: "Change that name to this one in overrides.toml, or delete those lines.",
    Kind.UNMATCHED: "Correct that line of overrides.toml.",
}
REVIEWS = {
    Kind.SET_ASIDE: "If they are one submission, use part_of in place of counts. If not, record:",
    Kind.COPY: "Compare them on the class page. It costs nothing unless you adjust the marks. Then record:",
    Kind.LIBRARY: "See whether the rules allow its use. Then record:",
    Kind.NEAR_JUMP: "Grade with more --games, or decide it with an adjustment. Then record:",
    Kind.FORBIDDEN: "Read the line that it names on the class page. Then record:",
    Kind.TOO_HEAVY: "Raise load_seconds or memory_mb, or give a score. If the 0 stands, record:",
    Kind.HALF_LOADED: "If the score is fair to what the student meant, record:",
    Kind.HOPELESS: "Read its code and its forfeits on the class page. If the fault is the student's, record:",
    Kind.BELOW_RECEIPT: "Find out why, and give a score if the cause lies here. If this one stands, record:",
    Kind.OTHER_RULES: "See whether the student had an old kit. If the scores stand, record:",
    Kind.NOT_TYPESET: "Mark them from their text, or from the student's PDF. Then record:",
    Kind.STOPPED: "If the machine was busy, regrade it with --only. If the score stands, record:",
}
CONFIRMATIONS = {  # the step, and the key that says what a decision was made on
    Kind.STALE_MARKS: ("Mark the new work. If the same numbers hold, set:", "marks_made_on"),
    Kind.STALE_OVERRIDE: ("Delete or change those lines. If they hold for the new file, set:", "made_on"),
    Kind.UNSEEN_OVERRIDE: ("Delete those lines if they were for another file. If they hold, set:", "made_on"),
}

Advice = tuple[str, tuple[str, ...]]  # what to do, and lines to paste


@dataclass(frozen=True)
class NextStep:
    """What needs a look in one submission, and what to do about it."""

    what: str
    step: str
    lines: tuple[str, ...] = ()  # to paste


def next_steps(results: Results) -> dict[str, list[NextStep]]:
    """The steps for each submission that needs a look, by its name."""
    adviser = _Adviser(results)
    steps: dict[str, list[NextStep]] = {}
    for student in results.students:
        causes: dict[Advice, list[str]] = {}  # a line that is pasted twice is not valid TOML
        for levels, note in student.open_notes():
            if advice := adviser.next_step(student, levels, note):
                causes.setdefault(advice, []).append(about(levels, note_text(note, ENGLISH)))
        if causes:
            steps[student.submission] = [
                NextStep(" ".join(what), step, adviser.safe_to_paste(lines))
                for (step, lines), what in causes.items()
            ]
    return steps


def _quoted(text: str) -> str:
    """The text as a TOML string that is safe to print."""
    return '"' + "".join(c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08X}" for c in text) + '"'


class _Adviser:
    def __init__(self, results: Results) -> None:
        self.any_id = "?" * results.settings.course.id_digits
        self.without_id: dict[str, str] = {}  # by the number that the browser gave the download
        for student in results.students:
            number = DOWNLOAD_NUMBER.search(student.submission)
            if number and any(note.kind == Kind.NO_ID for note in student.flags):
                self.without_id[number[1]] = student.submission
        self.suspects = {
            s.submission for s in results.students for _, note in s.open_notes() if note.kind == Kind.COPY
        }
        self.partners: dict[str, list[str]] = {}
        for match in results.matches:
            self.partners.setdefault(match.first.submission, []).append(match.second.submission)

        self.overridden = {_quoted(s.submission) for s in results.students if _shows_an_override(s)}
        self.printed: set[str] = set()  # the keys in the steps so far

    def safe_to_paste(self, lines: tuple[str, ...]) -> tuple[str, ...]:
        """TOML takes each key once, so a line says when overrides.toml may have its key already."""
        safe, keys = [], set()
        for line in lines:
            if start := LINE_TO_PASTE.match(line):
                keys.add(start[0])
                may_be_there = start["key"] in UNTRACED_KEYS or start["submission"] in self.overridden
                if may_be_there or start[0] in self.printed:
                    line += REPLACES
            safe.append(line)
        self.printed |= keys
        return tuple(safe)

    def next_step(self, student: SubmissionResult, levels: list[str], note: Note) -> Advice | None:
        key, kind = _quoted(student.submission), note.kind
        agents = {level: student.levels[level] for level in levels}
        if kind == Kind.NOT_FETCHED and note.values["link"].lower() == "links.txt":  # the list, not a link
            return WHOSE_LIST, ()
        if kind in STEPS:
            return STEPS[kind], ()
        if kind == Kind.COPY:
            return self._comparison(student.submission)
        if kind in CONFIRMATIONS:
            step, name = CONFIRMATIONS[kind]
            return step, (f"{key}.{name} = {_quoted(note.values['made_on'])}",)
        if kind == Kind.WEAK_ID:
            likeliest = note.values["ids"].split(", ")[0]
            return "Confirm it in overrides.toml, or give the right one:", (
                f"{key}.id = {_quoted(likeliest)}",
            )
        if kind in (Kind.NO_ID, Kind.CONFLICTING_IDS, Kind.NOT_ENROLLED):
            return "Give the right ID in overrides.toml:", (f'{key}.id = "{self.any_id}"',)
        if kind == Kind.DUPLICATE:
            step = (
                "If the two are parts of one submission, join them in overrides.toml with "
                f'{key}.part_of = "the other one", in place of any earlier part_of. '
                "If this one replaces the other, add:"
            )
            return step, (f"{key}.counts = true",)
        if kind == Kind.UNPAIRED:
            return self._pairing(student)
        if kind == Kind.LINKED:
            line = f"{student.student_id or self.any_id} {note.values['link']}"
            return "If you trust the link, add it to links.txt among the submissions:", (line,)
        if kind.effect is Effect.NO_SCORE and any(agent.options for agent in agents.values()):
            return _choices(key, agents)
        if kind == Kind.NOT_IN_EFFECT:
            step = "Read that file. If the agent is there, give an adapter or a score. If it is not:"
            return step, tuple(_zero_line(key, level, "It was not handed in.") for level in levels)
        if kind in REVIEWS or student.agents is not None:
            step = REVIEWS.get(kind, "The agents were graded without it. If that is fair, record:")
            return step, (f'{key}.reviewed.{kind} = "what you decided"',)
        if 0 < len(levels) < len(student.levels):
            return ASK_AGAIN, tuple(f'{key}.{level} = {{ score = ?, reason = "why" }}' for level in levels)
        return ASK_AGAIN, (f"{key}.score = ?", f'{key}.reason = "why"')

    def _comparison(self, submission: str) -> Advice | None:
        """A pair is listed once, under the first of the two."""
        names = [name for name in (submission, *self.partners.get(submission, ())) if name in self.suspects]
        self.suspects -= set(names)
        lines = tuple(f'{_quoted(name)}.reviewed.copy = "what you decided"' for name in names)
        return (REVIEWS[Kind.COPY], lines) if lines else None

    def _pairing(self, student: SubmissionResult) -> Advice:
        key, number = _quoted(student.submission), DOWNLOAD_NUMBER.search(student.submission)
        if number and (partner := self.without_id.get(number[1])):
            step = (
                f"{partner} has the same download number, which may be chance. If Discord shows one sender:"
            )
            return step, (f"{key}.part_of = {_quoted(partner)}",)
        return "Say in overrides.toml whose it is, or delete it:", (
            f'{key}.part_of = "the file with the code"',
        )


def _shows_an_override(student: SubmissionResult) -> bool:
    has_a_set_score = any(agent.reason for agent in student.levels.values())
    return has_a_set_score or any(note.kind in TRACES for _, note in student.all_notes())


def _choices(key: str, agents: dict[str, AgentResult]) -> Advice:
    lines = []
    for level, agent in agents.items():
        kinds = {note.kind for note in agent.notes}
        if Kind.MAY_BE_THE_STUB in kinds:
            lines.append(_zero_line(key, level, "It is still the stub."))
        # Naming the agent confirms it, except where it was named already or has several readings.
        readings = [option.reading for option in agent.options if option.reading]
        by_reading = Kind.CHOSEN in kinds or Kind.ADAPTED in kinds or len(readings) > 1
        lines += [
            _option_line(key, level, option, by_reading, Kind.ADAPTED in kinds) for option in agent.options
        ]
    step = "Add one line for each agent to overrides.toml, or else a score and its reason"
    if any(option.is_class for agent in agents.values() for option in agent.options):
        step += " (an adapter is a file of yours that defines the agent with the student's class)"
    return f"{step}:", tuple(dict.fromkeys(lines))


def _option_line(key: str, level: str, option: Option, by_reading: bool, is_adapted: bool) -> str:
    scores = "" if option.score is None else f"  # scores {option.score:.2f}"
    if is_adapted:
        return f"# Add reading = {_quoted(option.reading)} beside the adapter of {key}.{level}{scores}"
    parts = [f"file = {_quoted(option.file)}"]
    parts.append(
        'adapter = "adapters/NAME.py"' if option.is_class else f"function = {_quoted(option.function)}"
    )
    if by_reading and option.reading:
        parts.append(f"reading = {_quoted(option.reading)}")
    return f"{key}.{level} = {{ {', '.join(parts)} }}{scores}"


def _zero_line(key: str, level: str, reason: str) -> str:
    return f"{key}.{level} = {{ score = 0, reason = {_quoted(reason)} }}"
