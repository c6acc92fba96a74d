"""Grades submissions: finds their agents, and plays those that the cache does not know."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace

from grader.errors import GraderError
from grader.grading.cache import Cache
from grader.grading.capped import TooCostlyError, Uncapped
from grader.grading.pool import run_all
from grader.grading.readings import play_unit
from grader.grading.unit import Outcome, Terms, Unit
from grader.grading.verdict import judge
from grader.intake.agents import Code
from grader.intake.libraries import library_notes
from grader.intake.receipt import RECEIPT_FILE, find_receipt, rules_fingerprint
from grader.intake.sources import is_notebook
from grader.intake.submission import Finding, Submission
from grader.notes import Kind, Note
from grader.scoring.results import AgentResult, StudentResult
from grader.settings import Settings

Findings = dict[str, Finding]
DOCUMENT = re.compile(rf"\.(pdf|tex|md|j2|html|docx?|png|jpe?g)$|(^|/)(student\.toml|{RECEIPT_FILE})$", re.I)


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
class Found:
    findings: Findings
    libraries: tuple[Note, ...] = ()


@dataclass(frozen=True)
class _Task:
    """One agent of one submission: a unit for its program, and one for each other candidate."""

    graded: Graded
    level: str
    key: str  # in the cache
    units: list[Unit]
    cached: list[Outcome]


class Run:
    def __init__(
        self, terms: Terms, cache: Cache, afresh: bool = False, reader: Uncapped | None = None
    ) -> None:
        """`afresh` plays every agent again, as for one that ran out of time on a busy machine."""
        self.terms, self.cache, self.afresh = terms, cache, afresh
        self.reader = reader or Uncapped()
        self.homework = terms.settings.homework()
        self.played = 0  # agents that the cache did not know
        deciders = terms.settings.model_dump(
            mode="json", include={"assignment", "games", "scoring", "limits"}
        )
        self.terms_key = cache.key(deciders, terms.seed, terms.games, terms.sandbox, terms.ladders)

    def grade(self, submissions: Iterable[Submission], pool: Executor, ahead: int) -> Iterator[Graded]:
        """Yields each submission when it is done, which is not always in order."""
        for task, played in run_all(pool, _play, self._work(submissions), ahead):
            graded, level = task.graded, task.level
            if isinstance(played, list):
                self.played += 1
                self.cache.put(task.key, list[Outcome], played)
            if isinstance(played, Note):
                graded.agents[level] = AgentResult(None, (played,))
            else:
                receipt = None if self.terms.is_practice else find_receipt(graded.submission.files)
                pairs = list(zip(task.units, played or task.cached, strict=True))
                verdict = judge(graded.submission, level, graded.findings[level], pairs, receipt)
                graded.agents[level], graded.findings[level] = verdict.result, verdict.finding
                if verdict.outcome:
                    graded.outcomes[level] = verdict.outcome
            if len(graded.agents) == len(graded.findings):
                yield graded

    def _work(self, submissions: Iterable[Submission]) -> Iterator[tuple["_Task", list[Unit] | None]]:
        for submission in submissions:
            found, receipt = self._read(submission), find_receipt(submission.files)
            notes = submission.notes + found.libraries
            if receipt and receipt.rules != rules_fingerprint(self.terms.settings):
                notes += (Note(Kind.OTHER_RULES),)
            graded = Graded(replace(submission, notes=notes), dict(found.findings))
            files = agents_files(submission.files)
            hashes = _hashes(files)
            for level in self.homework.levels():
                finding = found.findings[level.key]
                programs = [p for p in (finding.program, *(c.program for c in finding.candidates)) if p]
                key = self.cache.key(self.terms_key, level, programs, hashes)
                cached = self.cache.get(key, list[Outcome]) if programs and not self.afresh else None
                units = [Unit(self.terms, level, program, files) for program in programs]
                yield _Task(graded, level.key, key, units, cached or []), None if cached else units or None

    def _read(self, submission: Submission) -> Found:
        levels, allowed = self.homework.levels(), self.terms.settings.limits.packages
        if not submission.files and any(note.look for note in submission.notes):  # refused, and it says why
            return Found({level.key: Finding(None) for level in levels})
        key = self.cache.key("found", levels, allowed, submission.choices, _hashes(submission.files))
        if found := self.cache.get(key, Found):
            return found
        try:
            found = self.reader.call(_find, submission, self.terms.settings)
        except TooCostlyError as error:
            found = Found({level.key: Finding(None, (error.as_note(),)) for level in levels})
            self.cache.put(key, Found, found)
            return found
        except (RecursionError, MemoryError, ValueError):  # the limits of Python's own `ast`
            values = {"file": submission.name, "cause": "its code is too deep or too long"}
            note = Note(Kind.UNREADABLE, values)
        except Exception as error:  # one submission must not stop the class
            note = Note(Kind.GRADER_FAULT, {"cause": ascii(error)[:200]})
        else:
            self.cache.put(key, Found, found)
            return found
        return Found({level.key: Finding(None, (note,)) for level in levels})


def _find(submission: Submission, settings: Settings) -> Found:
    code = Code(submission.files, settings.homework())
    findings = {level.key: code.find(level, submission.choices.get(level.key)) for level in code.levels}
    statements = (parsed for source in code.sources.values() for parsed, _ in source)
    return Found(findings, tuple(library_notes(statements, settings.limits.packages)))


def agents_files(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """An agent gets its data files and no documents, so that editing an answer does not regrade it."""
    return {path: c for path, c in files.items() if not DOCUMENT.search(path) and not is_notebook(c)}


def _play(units: list[Unit]) -> list[Outcome] | Note:
    """A fault of the grader's own costs one agent its score for now, and is never cached."""
    try:
        return [play_unit(unit) for unit in units]
    except (GraderError, OSError) as error:
        return Note(Kind.GRADER_FAULT, {"cause": str(error)})


def _hashes(files: Mapping[str, bytes]) -> dict[str, str]:
    return {path: hashlib.sha256(content).hexdigest() for path, content in sorted(files.items())}
