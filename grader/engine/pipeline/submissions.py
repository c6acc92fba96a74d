"""Grades submissions: finds their agents, and plays those that the cache does not know."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace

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
from grader.engine.playing.readings import agree, play_jobs
from grader.engine.playing.verdict import PlayedSubmission, judge


@dataclass(frozen=True)
class _FoundInCode:
    """What a submission's code shows without being run."""

    found_agents: dict[str, FoundAgent]
    notes: tuple[Note, ...] = ()  # on the code as a whole


@dataclass
class _Task:
    """One submission, with a job for each agent and each other candidate. Jobs go by their cache keys."""

    played: PlayedSubmission
    jobs: dict[str, Job]
    outcomes: dict[str, Outcome | Note] = field(default_factory=dict)  # so far. A note is a grader fault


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
        self,
        submissions: Iterable[Submission],
        pool: Executor,
        ahead: int,
        cores_each: int = 1,
        play: Callable[[list[Job]], list[Outcome] | Note] = play_jobs,
    ) -> Iterator[PlayedSubmission]:
        """Yields each submission when it is done, which is not always in order.

        A file of several agents is loaded on up to `cores_each` cores, so that they play side by side.
        `play` is what the pool does with the jobs of one load.
        """
        for (task, keys), outcomes in run_all(pool, play, self._loads(submissions, cores_each), ahead):
            if isinstance(outcomes, Note):
                task.outcomes |= dict.fromkeys(keys, outcomes)
            else:
                for key, outcome in zip(keys, outcomes or (), strict=True):
                    task.outcomes[key] = self._keep(key, task.jobs[key], outcome)
            if len(task.outcomes) == len(task.jobs):
                yield self._judged(task)

    def _keep(self, key: str, job: Job, outcome: Outcome) -> Outcome:
        """An agent that could leave itself hints on this machine must not do otherwise on a replay."""
        earlier = self.cache.get(key, Outcome) if self.afresh and not outcome.is_private else None
        if earlier and (earlier.has(Kind.TOO_GOOD) or not agree(job, earlier.play, outcome.play)):
            outcome.notes.append(Note(Kind.TOO_GOOD))
        self.played += 1
        self.cache.put(key, Outcome, outcome)
        return outcome

    def _judged(self, task: _Task) -> PlayedSubmission:
        played = task.played
        receipt = None if self.setup.is_practice else find_receipt(played.submission.files)
        for level in played.found_agents:
            own = [(job, task.outcomes[key]) for key, job in task.jobs.items() if job.level.key == level]
            if faults := [outcome for _, outcome in own if isinstance(outcome, Note)]:
                played.agents[level] = AgentResult(None, (faults[0],))
                continue
            pairs = [(job, outcome) for job, outcome in own if isinstance(outcome, Outcome)]
            played.agents[level] = judge(played, level, pairs, receipt)
        return played

    def _loads(
        self, submissions: Iterable[Submission], cores_each: int
    ) -> Iterator[tuple[tuple[_Task, list[str]], list[Job] | None]]:
        """The jobs that have to be played, with their task and keys, in groups that one load can serve."""
        for task in map(self._task, submissions):
            loads: dict[object, list[str]] = {}
            for key, job in task.jobs.items():
                if not self.afresh and (cached := self.cache.get(key, Outcome)):
                    task.outcomes[key] = cached
                    continue
                # Candidates for one level play the same games, so they must share nothing.
                rivals = [other for other in task.jobs.values() if other.level == job.level]
                size = self.assignment.observer(job.level).message_size  # which shapes the tape
                core = self.assignment.levels().index(job.level) % cores_each
                shared = job.program.file, job.program.statements, rivals.index(job), size, core
                loads.setdefault(shared if self.setup.sandbox else key, []).append(key)
            for keys in loads.values():
                yield (task, keys), [task.jobs[key] for key in keys]
            if not loads:
                yield (task, []), None

    def _task(self, submission: Submission) -> _Task:
        found, receipt = self._read(submission), find_receipt(submission.files)
        notes = submission.notes + found.notes
        if receipt and receipt.rules != rules_fingerprint(self.setup.settings):
            notes += (Note(Kind.OTHER_RULES),)
        files, jobs = agents_files(submission.files), {}
        hashes = _hashes(files)
        for level in self.assignment.levels():
            agent = found.found_agents[level.key]
            for program in filter(None, (agent.program, *(c.program for c in agent.candidates))):
                jobs[self.cache.key(self.setup_key, level, program, hashes)] = Job(
                    self.setup, level, program, files
                )
        return _Task(PlayedSubmission(replace(submission, notes=notes), dict(found.found_agents)), jobs)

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
    own = code.sources.keys() - code.of_other_homework
    statements = [step for file in sorted(own) for step in code.sources[file]]
    return _FoundInCode(found_agents, tuple(library_notes(statements, settings.limits.packages)))


def _hashes(files: Mapping[str, bytes]) -> dict[str, str]:
    return {path: hashlib.sha256(content).hexdigest() for path, content in sorted(files.items())}
