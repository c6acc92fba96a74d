"""Grades submissions: finds their agents, and plays those that the cache does not know."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace

from grader.errors import GraderError
from grader.grading.cache import Cache
from grader.grading.pool import run_all
from grader.grading.unit import Outcome, Terms, Unit, play_unit
from grader.intake.agents import Code
from grader.intake.libraries import library_notes
from grader.intake.sources import WAS_MAGIC, is_notebook
from grader.intake.submission import Finding, Submission
from grader.notes import Kind, Note
from grader.scoring.policy import agent_score
from grader.scoring.results import AgentResult, Skipped, StudentResult

Findings = dict[str, Finding]
DOUBTS = (Kind.TODO, Kind.NEEDS_SKIPPED, Kind.PACKAGE, Kind.CIRCUMSTANCE, Kind.HALF_LOADED)
DOCUMENT = re.compile(r"\.(pdf|tex|md|j2|html|docx?|png|jpe?g)$|(^|/)student\.toml$", re.I)


@dataclass(frozen=True)
class Graded:
    """A submission and what came of it. Only `result` is small enough to keep for a whole class."""

    submission: Submission
    findings: Findings
    outcomes: dict[str, Outcome] = field(default_factory=dict)  # of the levels that had something to play
    agents: dict[str, AgentResult] = field(default_factory=dict)

    @property
    def result(self) -> StudentResult:
        submission, agents = self.submission, {level: self.agents[level] for level in self.findings}
        return StudentResult(
            submission.name, submission.student_id, submission.student_name, agents, submission.notes
        )


@dataclass(frozen=True)
class Reading:
    findings: Findings
    libraries: tuple[Note, ...] = ()


class Run:
    def __init__(self, terms: Terms, cache: Cache, afresh: bool = False) -> None:
        """`afresh` plays every agent again, as for one that ran out of time on a busy machine."""
        self.terms, self.cache, self.afresh = terms, cache, afresh
        self.homework = terms.settings.homework()
        self.played = 0  # agents that the cache did not know
        deciders = terms.settings.model_dump(
            mode="json", include={"assignment", "games", "scoring", "limits"}
        )
        self.terms_key = cache.key(deciders, terms.seed, terms.games, terms.sandbox, terms.ladders)

    def grade(self, submissions: Iterable[Submission], pool: Executor, ahead: int) -> Iterator[Graded]:
        """Yields each submission when it is done, which is not always in order."""
        for (graded, level, key), played in run_all(pool, _play, self._work(submissions), ahead):
            if isinstance(played, Outcome):
                self.played += 1
                self.cache.put(key, Outcome, played)
                graded.outcomes[level] = played
            faulted = isinstance(played, Note)
            graded.agents[level] = AgentResult(None, (played,)) if faulted else _agent_result(graded, level)  # type: ignore[arg-type]
            if len(graded.agents) == len(graded.findings):
                yield graded

    def _work(
        self, submissions: Iterable[Submission]
    ) -> Iterator[tuple[tuple[Graded, str, str], Unit | None]]:
        for submission in submissions:
            reading = self._read(submission)
            graded = Graded(replace(submission, notes=submission.notes + reading.libraries), reading.findings)
            # An agent gets its data files and no documents, so that editing an answer does not regrade it.
            files = {
                p: c for p, c in submission.files.items() if not DOCUMENT.search(p) and not is_notebook(c)
            }
            hashes = _hashes(files)
            for level in self.homework.levels():
                program = graded.findings[level.key].program
                key = self.cache.key(self.terms_key, level, program, hashes)
                if program and not self.afresh and (outcome := self.cache.get(key, Outcome)):
                    graded.outcomes[level.key] = outcome
                to_play = program and level.key not in graded.outcomes
                yield (
                    (graded, level.key, key),
                    Unit(self.terms, level, program, files) if program and to_play else None,
                )

    def _read(self, submission: Submission) -> Reading:
        levels, allowed = self.homework.levels(), self.terms.settings.limits.packages
        if not submission.files and any(note.look for note in submission.notes):  # refused, and it says why
            return Reading({level.key: Finding(None) for level in levels})
        key = self.cache.key("reading", levels, allowed, submission.choices, _hashes(submission.files))
        if reading := self.cache.get(key, Reading):
            return reading
        try:
            code = Code(submission.files, self.homework)
            findings = {level.key: code.find(level, submission.choices.get(level.key)) for level in levels}
            statements = (parsed for source in code.sources.values() for parsed, _ in source)
            reading = Reading(findings, tuple(library_notes(statements, allowed)))
        except (RecursionError, MemoryError, ValueError):  # the limits of Python's own `ast`
            values = {"file": submission.name, "cause": "its code is too deep or too long"}
            note = Note(Kind.UNREADABLE, values)
        except Exception as error:  # one submission must not stop the class
            note = Note(Kind.GRADER_FAULT, {"cause": ascii(error)[:200]})
        else:
            self.cache.put(key, Reading, reading)
            return reading
        return Reading({level.key: Finding(None, (note,)) for level in levels})


def _play(unit: Unit) -> Outcome | Note:
    """A fault of the grader's own costs one agent its score for now, and is never cached."""
    try:
        return play_unit(unit)
    except (GraderError, OSError) as error:
        return Note(Kind.GRADER_FAULT, {"cause": str(error)})


def _agent_result(graded: Graded, level: str) -> AgentResult:
    finding, outcome = graded.findings[level], graded.outcomes.get(level)
    if not finding.program or not outcome:
        return AgentResult(agent_score(None, finding.notes + graded.submission.notes), finding.notes)
    program = finding.program
    # Naming an agent settles its doubts, but never into a 0 that the instructor has not seen.
    settled = finding.confirmed or (finding.chosen and outcome.play.finished > 0)
    notes = tuple(
        n.as_settled() if settled and n.kind in DOUBTS else n for n in finding.notes + outcome.notes
    )
    return AgentResult(
        score=agent_score(outcome.play, notes),
        notes=notes,
        play=outcome.play,
        file=program.file,
        function=program.function,
        sha256=hashlib.sha256(graded.submission.files.get(program.file, b"")).hexdigest(),
        skipped=tuple(
            Skipped(s.place, s.first_line.removeprefix(WAS_MAGIC)[:200], s.skip)
            for s in program.statements
            if s.skip
        ),
    )


def _hashes(files: Mapping[str, bytes]) -> dict[str, str]:
    return {path: hashlib.sha256(content).hexdigest() for path, content in sorted(files.items())}
