"""Grades submissions: finds their agents, and plays those that the cache does not know."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace

from grader.core.cache import Cache
from grader.core.capped import TooCostlyError, Uncapped
from grader.core.errors import GraderError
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
from grader.engine.playing.readings import play_job
from grader.engine.playing.verdict import FoundAgents, PlayedSubmission, judge


@dataclass(frozen=True)
class Found:
    found_agents: FoundAgents
    libraries: tuple[Note, ...] = ()


@dataclass(frozen=True)
class _Task:
    """One agent of one submission: a unit for its program, and one for each other candidate."""

    graded: PlayedSubmission
    level: str
    key: str  # in the cache
    jobs: list[Job]
    cached: list[Outcome]


class SubmissionGrader:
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
        for task, played in run_all(pool, _play, self._work(submissions), ahead):
            graded, level = task.graded, task.level
            if isinstance(played, list):
                self.played += 1
                self.cache.put(task.key, list[Outcome], played)
            if isinstance(played, Note):
                graded.agents[level] = AgentResult(None, (played,))
            else:
                receipt = None if self.setup.is_practice else find_receipt(graded.submission.files)
                pairs = list(zip(task.jobs, played or task.cached, strict=True))
                verdict = judge(graded.submission, level, graded.found_agents[level], pairs, receipt)
                graded.agents[level], graded.found_agents[level] = verdict.result, verdict.found_agent
                if verdict.outcome:
                    graded.outcomes[level] = verdict.outcome
            if len(graded.agents) == len(graded.found_agents):
                yield graded

    def _work(self, submissions: Iterable[Submission]) -> Iterator[tuple["_Task", list[Job] | None]]:
        for submission in submissions:
            found, receipt = self._read(submission), find_receipt(submission.files)
            notes = submission.notes + found.libraries
            if receipt and receipt.rules != rules_fingerprint(self.setup.settings):
                notes += (Note(Kind.OTHER_RULES),)
            graded = PlayedSubmission(replace(submission, notes=notes), dict(found.found_agents))
            files = agents_files(submission.files)
            hashes = _hashes(files)
            for level in self.assignment.levels():
                found_agent = found.found_agents[level.key]
                programs = [
                    p for p in (found_agent.program, *(c.program for c in found_agent.candidates)) if p
                ]
                key = self.cache.key(self.setup_key, level, programs, hashes)
                cached = self.cache.get(key, list[Outcome]) if programs and not self.afresh else None
                jobs = [Job(self.setup, level, program, files) for program in programs]
                yield _Task(graded, level.key, key, jobs, cached or []), None if cached else jobs or None

    def _read(self, submission: Submission) -> Found:
        levels, allowed = self.assignment.levels(), self.setup.settings.limits.packages
        if not submission.files and any(
            note.needs_a_look for note in submission.notes
        ):  # refused, and it says why
            return Found({level.key: FoundAgent(None) for level in levels})
        key = self.cache.key("found", levels, allowed, submission.choices, _hashes(submission.files))
        if found := self.cache.get(key, Found):
            return found
        try:
            found = self.reader.call(_find, submission, self.setup.settings)
        except TooCostlyError as error:
            found = Found({level.key: FoundAgent(None, (error.as_note(),)) for level in levels})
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
        return Found({level.key: FoundAgent(None, (note,)) for level in levels})


def _find(submission: Submission, settings: Settings) -> Found:
    code = Code(submission.files, settings.load_assignment())
    found_agents = {level.key: code.find(level, submission.choices.get(level.key)) for level in code.levels}
    statements = (parsed for source in code.sources.values() for parsed, _ in source)
    return Found(found_agents, tuple(library_notes(statements, settings.limits.packages)))


def _play(jobs: list[Job]) -> list[Outcome] | Note:
    """A fault of the grader's own costs one agent its score for now, and is never cached."""
    try:
        return [play_job(job) for job in jobs]
    except (GraderError, OSError) as error:
        return Note(Kind.GRADER_FAULT, {"cause": str(error)})


def _hashes(files: Mapping[str, bytes]) -> dict[str, str]:
    return {path: hashlib.sha256(content).hexdigest() for path, content in sorted(files.items())}
