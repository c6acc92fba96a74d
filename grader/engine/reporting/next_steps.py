"""What needs a person, each with its next step."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from grader.core.records.notes import Effect, Kind, Note
from grader.core.records.results import AgentResult, Option, Results, SubmissionResult
from grader.engine.reporting.class_questions import Case, class_questions, is_class_question, question_text
from grader.engine.reporting.wording import ENGLISH, about, note_text, version_text
from grader.messages import SHARED, catalogue, say

DOWNLOAD_NUMBER = re.compile(r"\(([0-9]+)\)\.")
LINE_TO_PASTE = re.compile(r'(?P<submission>"[^"]*")\.(?P<key>[^ ]+) = ')
# The results do not show whether overrides.toml has these keys. Any other leaves one of these notes.
UNTRACED_KEYS = ("id", "part_of", "counts", "version", "made_on", "marks_made_on")
TRACES = (Kind.STALE_OVERRIDE, Kind.REVIEWED, Kind.CHOSEN, Kind.ADAPTED, Kind.UNMATCHED, Kind.NO_SUCH_READING)
CONFIRMATIONS = {  # the key that says what a decision was made on
    Kind.STALE_MARKS: "marks_made_on",
    Kind.STALE_OVERRIDE: "made_on",
    Kind.UNSEEN_OVERRIDE: "made_on",
}
STEPS = "instructor/steps"

Advice = tuple[str, tuple[str, ...]]  # what to do, and lines to paste


@dataclass(frozen=True)
class NextStep:
    """What needs a look in one submission, and what to do about it."""

    what: str
    step: str
    lines: tuple[str, ...] = ()  # to paste


def next_steps(results: Results, language: str = ENGLISH) -> dict[str, list[NextStep]]:
    """The steps for each submission that needs a look, by its name, other than the `class_steps`."""
    adviser = _Adviser(results, language)
    steps: dict[str, list[NextStep]] = {}
    for student in results.students:
        causes: dict[Advice, list[str]] = {}  # a line that is pasted twice is not valid TOML
        for levels, note in student.open_notes():
            if is_class_question(student, note):
                steps[student.submission] = []
            elif advice := adviser.next_step(student, levels, note):
                causes.setdefault(advice, []).append(about(levels, note_text(note, language)))
        if causes:
            steps[student.submission] = [
                NextStep(" ".join(what), step, adviser.safe_to_paste(lines))
                for (step, lines), what in causes.items()
            ]
    return steps


def class_steps(results: Results, language: str = ENGLISH) -> list[NextStep]:
    """One step for each thing that failed only in grading, with a line for each submission that it hit."""
    adviser = _Adviser(results, language)
    return [adviser.class_step(kind, cases) for kind, cases in class_questions(results).items()]


def likely_wholes(results: Results) -> dict[str, str]:
    """For each submission, the one without an ID to which the browser gave the same download number."""
    found = {s.submission: DOWNLOAD_NUMBER.search(s.submission) for s in results.students}
    numbers = {name: number[1] for name, number in found.items() if number}
    without_id = {
        numbers[student.submission]: student.submission
        for student in results.students
        if student.submission in numbers and any(note.kind == Kind.NO_ID for note in student.flags)
    }
    return {name: without_id[number] for name, number in numbers.items() if number in without_id}


def needs_its_reading(agent: AgentResult) -> bool:
    """Whether a choice has to name a reading too: if the agent was named already, or has several."""
    was_named = any(note.kind in (Kind.CHOSEN, Kind.ADAPTED) for note in agent.notes)
    return was_named or sum(bool(option.reading) for option in agent.options) > 1


def _quoted(text: str) -> str:
    """The text as a TOML string that is safe to print."""
    return '"' + "".join(c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08X}" for c in text) + '"'


def _id_line(key: str, ids: Sequence[str]) -> str:
    quoted = ", ".join(map(_quoted, ids))
    return f"{key}.id = [{quoted}]" if len(ids) > 1 else f"{key}.id = {quoted}"


class _Adviser:
    def __init__(self, results: Results, language: str) -> None:
        self.language, self.students_language = language, results.settings.language
        self.any_id = "?" * results.settings.course.id_digits
        self.allows_teams = results.settings.course.team_size > 1
        self.likely_wholes = likely_wholes(results)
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
                    line += f"  # {self._say('line.replaces')}"
            safe.append(line)
        self.printed |= keys
        return tuple(safe)

    def next_step(self, student: SubmissionResult, levels: list[str], note: Note) -> Advice | None:
        key, kind, steps = _quoted(student.submission), note.kind, catalogue(SHARED, STEPS)
        agents = {level: student.levels[level] for level in levels}
        if kind == Kind.NOT_FETCHED and note.values["link"].lower() == "links.txt":  # the list, not a link
            return self._say("whose_list"), ()
        if kind in steps["fix"]:
            return self._say(f"fix.{kind}"), ()
        if kind == Kind.COPY:
            return self._comparison(student.submission)
        if kind in CONFIRMATIONS:
            line = f"{key}.{CONFIRMATIONS[kind]} = {_quoted(note.values['made_on'])}"
            return self._say(f"confirm.{kind}"), (line,)
        if kind == Kind.WEAK_ID:
            likeliest = note.values["ids"].split(", ")[0]
            return self._say("weak_id"), (f"{key}.id = {_quoted(likeliest)}",)
        if advice := self._about_a_team(student, note):
            return advice
        if kind in (Kind.NO_ID, Kind.CONFLICTING_IDS):
            return self._say("give_id"), (f'{key}.id = "{self.any_id}"',)
        if kind == Kind.NOT_ENROLLED:
            ids = [self.any_id if i in note.values["id"].split(", ") else i for i in student.ids]
            return self._say("not_enrolled"), (_id_line(key, ids), self._review_line(key, kind))
        if kind == Kind.DUPLICATE:
            return self._say("duplicate", key=key), (f"{key}.counts = true",)
        if kind == Kind.WHICH_VERSION:
            return self._versions(student, note.values["download"])
        if kind == Kind.UNPAIRED:
            return self._pairing(student)
        if kind == Kind.LINKED:
            return self._say("linked"), (f"{student.student_id or self.any_id} {note.values['link']}",)
        if kind.effect is Effect.NO_SCORE and any(agent.options for agent in agents.values()):
            return self._choices(key, agents)
        if kind == Kind.NOT_IN_EFFECT:
            return self._say("not_in_effect"), tuple(
                self._zero_line(key, level, "missing") for level in levels
            )
        if kind in steps["review"] or student.agents is not None:
            step = f"review.{kind}" if kind in steps["review"] else "graded_without"
            return self._say(step), (self._review_line(key, kind),)
        why = _quoted(self._say("line.why"))
        if 0 < len(levels) < len(student.levels):
            lines = tuple(f"{key}.{level} = {{ score = ?, reason = {why} }}" for level in levels)
            return self._say("ask_again"), lines
        return self._say("ask_again"), (f"{key}.score = ?", f"{key}.reason = {why}")

    def class_step(self, kind: Kind, cases: list[Case]) -> NextStep:
        shown: dict[str, list[str]] = {}  # by submission
        for case in cases:
            scores = ", ".join(f"{level} {score:.2f}" for level, score in case.scores.items())
            shown.setdefault(case.student.submission, []).append(f"# {case.line}  ({scores})")
        answer = _quoted(self._say("line.accepted"))
        lines = []
        for submission, comments in shown.items():
            lines += [*comments, f"{_quoted(submission)}.reviewed.{kind} = {answer}"]
        return NextStep(
            question_text(kind, cases, self.language),
            self._say("accept_all"),
            self.safe_to_paste(tuple(lines)),
        )

    def _about_a_team(self, student: SubmissionResult, note: Note) -> Advice | None:
        key, kind, ids = _quoted(student.submission), note.kind, note.values.get("ids", "").split(", ")
        if kind == Kind.TOO_MANY_IDS or (kind == Kind.CONFLICTING_IDS and self.allows_teams):
            return self._say("give_team"), (_id_line(key, ids), _id_line(key, [self.any_id]))
        if kind == Kind.MISTYPED_MEMBER:
            return self._say("give_members"), (_id_line(key, [*ids, self.any_id]),)
        if kind == Kind.TWO_TEAMS:
            return self._say("two_teams"), (_id_line(key, student.ids), f"{key}.counts = false")
        return None

    def _comparison(self, submission: str) -> Advice | None:
        """A pair is listed once, under the first of the two."""
        names = [name for name in (submission, *self.partners.get(submission, ())) if name in self.suspects]
        self.suspects -= set(names)
        lines = tuple(self._review_line(_quoted(name), Kind.COPY) for name in dict.fromkeys(names))
        return (self._say("review.copy"), lines) if lines else None

    def _versions(self, student: SubmissionResult, download: str) -> Advice:
        return self._say("which_version"), tuple(
            f'{_quoted(download)}.version = "{posted.choice(number)}"'
            f"  # {version_text(posted, number, self.language)}"
            for posted in student.posted
            if posted.download == download
            for number in range(1, len(posted.versions) + 1)
        )

    def _pairing(self, student: SubmissionResult) -> Advice:
        key = _quoted(student.submission)
        if partner := self.likely_wholes.get(student.submission):
            return self._say("same_number", partner=partner), (f"{key}.part_of = {_quoted(partner)}",)
        return self._say("unpaired"), (f"{key}.part_of = {_quoted(self._say('line.with_code'))}",)

    def _choices(self, key: str, agents: dict[str, AgentResult]) -> Advice:
        lines = []
        for level, agent in agents.items():
            kinds = {note.kind for note in agent.notes}
            if Kind.MAY_BE_THE_STUB in kinds:
                lines.append(self._zero_line(key, level, "stub"))
            by_reading = needs_its_reading(agent)
            for option in agent.options:
                lines.append(self._option_line(f"{key}.{level}", option, by_reading, Kind.ADAPTED in kinds))
        has_class = any(option.is_class for agent in agents.values() for option in agent.options)
        return self._say("choose_or_adapt" if has_class else "choose"), tuple(dict.fromkeys(lines))

    def _option_line(self, agent: str, option: Option, by_reading: bool, is_adapted: bool) -> str:
        scores = "" if option.score is None else f"  # {self._say('line.scores', score=option.score)}"
        if is_adapted:
            return f"# {self._say('line.add_reading', reading=_quoted(option.reading), agent=agent)}{scores}"
        parts = [f"file = {_quoted(option.file)}"]
        parts.append(
            'adapter = "adapters/NAME.py"' if option.is_class else f"function = {_quoted(option.function)}"
        )
        if by_reading and option.reading:
            parts.append(f"reading = {_quoted(option.reading)}")
        return f"{agent} = {{ {', '.join(parts)} }}{scores}"

    def _zero_line(self, key: str, level: str, reason: str) -> str:
        """The student reads the reason, so it is in the course's language wherever the line is shown."""
        text = say(f"{STEPS}.line.{reason}", self.students_language)
        return f"{key}.{level} = {{ score = 0, reason = {_quoted(text)} }}"

    def _review_line(self, key: str, kind: Kind) -> str:
        return f"{key}.reviewed.{kind} = {_quoted(self._say('line.decision'))}"

    def _say(self, name: str, /, **values: object) -> str:
        return say(f"{STEPS}.{name}", self.language, **values)


def _shows_an_override(student: SubmissionResult) -> bool:
    has_a_set_score = any(agent.reason for agent in student.levels.values())
    return has_a_set_score or any(note.kind in TRACES for _, note in student.all_notes())
