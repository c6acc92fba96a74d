"""Grades submissions: finds their agents, and plays those that the cache does not know."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from itertools import chain

from grader.core.cache import Cache
from grader.core.capped import TooCostlyError, Uncapped
from grader.core.records.notes import Kind, Note
from grader.core.records.program import FoundAgent
from grader.core.records.results import AgentResult
from grader.core.records.submission import Submission
from grader.core.settings import Settings
from grader.engine.intake.code.agents import Code
from grader.engine.intake.code.data_files import agents_files
from grader.engine.intake.code.libraries import library_notes
from grader.engine.intake.downloads.receipt import find_receipt, rules_fingerprint
from grader.engine.playing.job import Job, Outcome, RunSetup
from grader.engine.playing.pool import run_all
from grader.engine.playing.readings import play_jobs
from grader.engine.playing.verdict import FoundAgents, PlayedSubmission, judge


@dataclass(frozen=True)
class _FoundInCode:
    """What a submission's code shows without being run."""

    found_agents: FoundAgents
    notes: tuple[Note, ...] = ()  # on the code as a whole


@dataclass(frozen=True)
class _Task:
    """One agent of one submission: a job for its program, and one for each other candidate."""

    played: PlayedSubmission
    level: str
    key: str  # in the cache
    jobs: list[Job]
    cached: list[Outcome]


class SubmissionGrader:
    """Plays submissions under one run setup. An unchanged agent comes from the cache."""

    def __init__(
        self, setup: RunSetup, cache: Cache, afresh: bool = False, reader: Uncapped | None = None
    ) -> None:
        """`afresh` plays every agent again, as for one that ran out of time on a busy machine."""
        self.setup, self.cache, self.afresh = setup, cache, afresh
        self.reader = reader or Uncapped()
        self.assignment = setup.settings.load_assignment()
        self.played = 0  # agents that the cache did not know
        deciders = setup.settings.model_dump(
            mode="json", include={"assignment", "games", "scoring", "limits"}
        )
        self.setup_key = cache.key(deciders, setup.seed, setup.games, setup.sandbox, setup.ladders)

    def grade(
        self, submissions: Iterable[Submission], pool: Executor, ahead: int
    ) -> Iterator[PlayedSubmission]:
        """Yields each submission when it is done, which is not always in order."""
        for task, outcomes in run_all(pool, play_jobs, self._tasks(submissions), ahead):
            played = task.played
            if isinstance(outcomes, Note):
                played.agents[task.level] = AgentResult(None, (outcomes,))
            else:
                if outcomes is not None:
                    self.played += 1
                    self.cache.put(task.key, list[Outcome], outcomes)
                self._judge(task, outcomes or task.cached)
            if len(played.agents) == len(played.found_agents):
                yield played

    def _judge(self, task: _Task, outcomes: list[Outcome]) -> None:
        played, level = task.played, task.level
        receipt = None if self.setup.is_practice else find_receipt(played.submission.files)
        pairs = list(zip(task.jobs, outcomes, strict=True))
        verdict = judge(played.submission, level, played.found_agents[level], pairs, receipt)
        played.agents[level], played.found_agents[level] = verdict.result, verdict.found_agent
        if verdict.outcome:
            played.outcomes[level] = verdict.outcome

    def _tasks(self, submissions: Iterable[Submission]) -> Iterator[tuple[_Task, list[Job] | None]]:
        """Each agent's task, with its jobs if they have to be played."""
        for submission in submissions:
            found, receipt = self._read(submission), find_receipt(submission.files)
            notes = submission.notes + found.notes
            if receipt and receipt.rules != rules_fingerprint(self.setup.settings):
                notes += (Note(Kind.OTHER_RULES),)
            played = PlayedSubmission(replace(submission, notes=notes), dict(found.found_agents))
            files = agents_files(submission.files)
            hashes = _hashes(files)
            for level in self.assignment.levels():
                agent = found.found_agents[level.key]
                programs = [p for p in (agent.program, *(c.program for c in agent.candidates)) if p]
                key = self.cache.key(self.setup_key, level, programs, hashes)
                cached = None if self.afresh else self.cache.get(key, list[Outcome])
                jobs = [Job(self.setup, level, program, files) for program in programs]
                to_play = jobs if jobs and not cached else None
                yield _Task(played, level.key, key, jobs, cached or []), to_play

    def _read(self, submission: Submission) -> _FoundInCode:
        levels, settings = self.assignment.levels(), self.setup.settings

        def no_agents(*notes: Note) -> _FoundInCode:
            return _FoundInCode({level.key: FoundAgent(None, notes) for level in levels})

        def find() -> _FoundInCode:
            try:
                return self.reader.call(_find, submission, settings)
            except TooCostlyError as error:
                return no_agents(error.as_note())

        if not submission.files and any(note.needs_a_look for note in submission.notes):
            return no_agents()  # it was refused, and that note says why
        deciders = "found", levels, settings.limits.packages, submission.choices, _hashes(submission.files)
        try:
            return self.cache.get_or_compute(_FoundInCode, deciders, find)
        except (RecursionError, MemoryError, ValueError):  # the limits of Python's own `ast`
            values = {"file": submission.name, "cause": "its code is too deep or too long"}
            return no_agents(Note(Kind.UNREADABLE, values))
        except Exception as error:  # one submission must not stop the class
            return no_agents(Note(Kind.GRADER_FAULT, {"cause": ascii(error)[:200]}))


def _find(submission: Submission, settings: Settings) -> _FoundInCode:
    code = Code(submission.files, settings.load_assignment())
    found_agents = {level.key: code.find(level, submission.choices.get(level.key)) for level in code.levels}
    statements = chain(*code.read.statements.values())
    return _FoundInCode(found_agents, tuple(library_notes(statements, settings.limits.packages)))


def _hashes(files: Mapping[str, bytes]) -> dict[str, str]:
    return {path: hashlib.sha256(content).hexdigest() for path, content in sorted(files.items())}
