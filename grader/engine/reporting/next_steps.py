"""What needs a person, each with its remedies as lines to paste."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from grader.core.records.matches import SharedText
from grader.core.records.notes import Kind
from grader.core.records.results import Results, SubmissionResult
from grader.core.text import printable, some
from grader.engine.reporting.class_questions import Case, Questions
from grader.engine.reporting.remedies import Question, Remedy, for_shared_text, remedies
from grader.engine.reporting.wording import ENGLISH, about, note_text
from grader.messages import SHARED, catalogue, say

# The results do not show whether overrides.toml has these keys. Any other leaves one of these notes.
UNTRACED_KEYS = ("id", "part_of", "counts", "version", "made_on", "marks_made_on", "reviewed.sent")
TRACES = (Kind.STALE_OVERRIDE, Kind.REVIEWED, Kind.CHOSEN, Kind.ADAPTED, Kind.UNMATCHED, Kind.NO_SUCH_READING)
CONFIRMATIONS = {  # the key that says what a decision was made on
    Kind.STALE_MARKS: "marks_made_on",
    Kind.STALE_OVERRIDE: "made_on",
}
STEPS = "instructor/steps"


@dataclass(frozen=True)
class NextStep:
    """What needs a look, and what to do about it."""

    what: str
    step: str
    lines: tuple[str, ...] = ()  # to paste


def next_steps(results: Results, language: str = ENGLISH) -> dict[str, list[NextStep]]:
    """The steps for each submission that needs a look, by its name, other than the `class_steps`."""
    questions, writer = Questions(results, language), _Writer(results, language)
    return {
        name: list(writer.steps(questions.own(name)))
        for name, asked in questions.by_submission.items()
        if asked
    }


def class_steps(results: Results, language: str = ENGLISH) -> list[NextStep]:
    """One step for each question to the class, with a line for each submission that it is about."""
    writer = _Writer(results, language)
    return [writer.about_text(text) for text in results.shared_texts if text.given is None] + [
        NextStep(question.text, writer.say(f"paste.{question.topic}"), tuple(writer.block(question.cases)))
        for question in Questions(results, language).for_class()
    ]


class _Writer:
    def __init__(self, results: Results, language: str) -> None:
        self.language = language
        self.overridden = {s.submission for s in results.students if _shows_an_override(s)}
        self.with_several = {s.submission for s in results.students if len(s.open_notes()) > 1}

    def steps(self, questions: list[Question]) -> Iterator[NextStep]:
        """Questions with the same advice share a step, since a line pasted twice is not valid TOML."""
        causes: dict[tuple[str, tuple[str, ...]], list[Question]] = {}
        for question in questions:
            causes.setdefault(self._advice(question), []).append(question)
        for (step, lines), alike in causes.items():
            what = " ".join(about(q.levels, note_text(q.note, self.language)) for q in alike)
            others = [remedy for q in alike for remedy in remedies(q)[1]]
            comments = [f"# {line}" for remedy in others for line in self._lines(remedy, is_usual=False)]
            heading = [f"# {self.say('line.others')}"] if comments else []
            yield NextStep(what, self.say(step), tuple(dict.fromkeys([*lines, *heading, *comments])))

    def about_text(self, text: SharedText) -> NextStep:
        """The question about what many share. It is no look, since it holds nobody back."""
        kind = "shared_code" if text.is_code else "shared_text"
        what = say(f"instructor/copies.{kind}", self.language, count=len(text.holders))
        yes, no = (next(self._lines(each, is_usual=False)) for each in for_shared_text(text, self.language))
        step = self.say("paste.shared", who=printable(some(sorted(text.holders))))
        return NextStep(what, step, (yes, f"# {no}"))

    def block(self, cases: list[Case]) -> Iterator[str]:
        """The cases that one line answers as comments, and then that line."""
        for remedy, group in groupby(cases, lambda case: case.remedy):
            for case in group:
                plays = ((level, case.student.levels[level].play) for level in case.levels)
                scores = ", ".join(f"{level} {play.score:.2f}" for level, play in plays if play)
                yield f"# {case.line}  ({scores})" if scores else f"# {case.line}"
            yield from self._lines(remedy) if remedy else ()

    def say(self, name: str, /, **values: object) -> str:
        return say(f"{STEPS}.{name}", self.language, **values)

    def _advice(self, q: Question) -> tuple[str, tuple[str, ...]]:
        """The name of the step, and the usual lines."""
        kind, values, usual = q.note.kind, q.note.values, remedies(q)[0]
        if kind == Kind.NOT_FETCHED and values["link"].lower() == "links.txt":  # the list, not a link
            return "whose_list", ()
        if kind == Kind.LINKED:
            return "step.linked", (f"{q.student.student_id or q.any_id} {printable(values['link'])}",)
        if key := CONFIRMATIONS.get(kind):
            usual = [q.remedy(key, key, values["made_on"])]
        has_a_step = kind in catalogue(SHARED, STEPS)["step"]
        step = f"step.{kind}" if has_a_step else f"asks.{usual[0].ask or 'nothing'}"
        return step, tuple(line for remedy in usual for line in self._lines(remedy))

    def _lines(self, remedy: Remedy, is_usual: bool = True) -> Iterator[str]:
        for download, key, value in remedy.decisions:
            name, level = _toml(download), key.partition(".")[0]
            last = (download and self._warning(download, key)) if is_usual else remedy.label
            comment = "".join(f"  # {printable(words)}" for words in (remedy.remark, last) if words)
            match value:
                case (score, reason) if key == "score":
                    yield f"{name}.score = {_toml(score)}{comment}"
                    yield f"{name}.reason = {_toml(reason)}"
                case (score, reason) if key.endswith(".score"):
                    yield f"{name}.{level} = {_toml({'score': score, 'reason': reason})}{comment}"
                case str() if key.endswith(".reading"):  # TOML cannot add to the adapter's own line
                    yield (
                        "# "
                        + self.say("line.add_reading", reading=_toml(value), agent=f"{name}.{level}")
                        + comment
                    )
                case _ if not download:
                    yield f"{key} = {_toml(value)}{comment}"
                case _ if value is not None:
                    yield f"{name}.{key} = {_toml(value)}{comment}"

    def _warning(self, download: str, key: str) -> str:
        """TOML takes each key once, so a line says when the file or another step may have its key."""
        may_be_there = key in UNTRACED_KEYS or download in self.overridden
        may_repeat = download in self.with_several and not key.startswith("reviewed.")
        return self.say("line.replaces") if may_be_there or may_repeat else ""


def _toml(value: object) -> str:
    """A value as TOML that is safe to print. A number that is still to be typed is a question mark."""
    if isinstance(value, str):
        return (
            '"'
            + "".join(c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08X}" for c in value)
            + '"'
        )
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(part)}" for key, part in value.items()) + " }"
    return "?" if value is None else json.dumps(value).removesuffix(".0")


def _shows_an_override(student: SubmissionResult) -> bool:
    has_a_set_score = any(agent.reason for agent in student.levels.values())
    return has_a_set_score or any(note.kind in TRACES for _, note in student.all_notes())
