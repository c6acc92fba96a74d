"""Grades submissions: finds their agents, and plays those that the cache does not know."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field

from grader.assignment import Level
from grader.errors import GraderError
from grader.grading.cache import Cache
from grader.grading.pool import run_all
from grader.grading.unit import Outcome, Terms, Unit, play_unit
from grader.intake.agents import find_agents
from grader.intake.sources import WAS_MAGIC, is_notebook
from grader.intake.submission import Finding, Submission
from grader.notes import Note
from grader.scoring.results import AgentResult, Skipped, StudentResult

Findings = dict[str, Finding]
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


class Run:
    def __init__(self, terms: Terms, cache: Cache) -> None:
        self.terms, self.cache = terms, cache
        self.homework = terms.settings.homework()
        self.played = 0  # agents that the cache did not know
        deciders = terms.settings.model_dump(
            mode="json", include={"assignment", "games", "scoring", "limits"}
        )
        self._terms_key = cache.key(deciders, terms.seed, terms.games, terms.sandbox, terms.ladders)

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
            graded = Graded(submission, self._find(submission))
            # An agent gets its data files and no documents, so that editing an answer does not regrade it.
            files = {
                p: c for p, c in submission.files.items() if not DOCUMENT.search(p) and not is_notebook(c)
            }
            hashes = _hashes(files)
            for level in self.homework.levels():
                program = graded.findings[level.key].program
                key = self.cache.key(self._terms_key, level, program, hashes)
                if program and (outcome := self.cache.get(key, Outcome)):
                    graded.outcomes[level.key] = outcome
                to_play = program and level.key not in graded.outcomes
                yield (
                    (graded, level.key, key),
                    Unit(self.terms, level, program, files) if program and to_play else None,
                )

    def _find(self, submission: Submission) -> Findings:
        levels: tuple[Level, ...] = self.homework.levels()
        if not submission.files and submission.notes:  # it was refused, and its note says why
            return {level.key: Finding(None, certain=False) for level in levels}
        key = self.cache.key("findings", levels, _hashes(submission.files))
        findings = self.cache.get(key, Findings)
        if findings is None:
            findings = find_agents(submission.files, self.homework)
            self.cache.put(key, Findings, findings)
        return findings


def _play(unit: Unit) -> Outcome | Note:
    """A fault of the grader's own costs one agent its score for now, and is never cached."""
    try:
        return play_unit(unit)
    except (GraderError, OSError) as error:
        return Note("grader_fault", {"cause": str(error)}, look=True)


def _agent_result(graded: Graded, level: str) -> AgentResult:
    finding, outcome = graded.findings[level], graded.outcomes.get(level)
    if not finding.program or not outcome:
        return AgentResult(0.0 if finding.certain else None, finding.notes)
    program = finding.program
    return AgentResult(
        score=outcome.play.score if finding.certain and outcome.certain else None,
        notes=finding.notes + outcome.notes,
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
