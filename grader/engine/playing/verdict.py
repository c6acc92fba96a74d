"""From what was found and what was played to one agent's result, with all that a person must look at."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from grader.core.records.notes import Effect, Kind, Note
from grader.core.records.program import FoundAgent, Program, Role
from grader.core.records.results import AgentResult, Option, Play, Skipped, SubmissionResult
from grader.core.records.submission import Reading, Submission
from grader.engine.intake.code.magics import WAS_MAGIC
from grader.engine.intake.downloads.receipt import Receipt
from grader.engine.playing.diagnosis import VERSIONS
from grader.engine.playing.job import Job, Outcome
from grader.engine.playing.readings import agree, is_hopeless
from grader.engine.scoring.policy import agent_score

Played = tuple[Job, Outcome]


@dataclass(frozen=True)
class Verdict:
    """One agent's result, with what it was drawn from."""

    result: AgentResult
    found_agent: FoundAgent  # with the program that was graded
    outcome: Outcome | None


def judge(
    submission: Submission,
    level: str,
    found_agent: FoundAgent,
    played: Sequence[Played],
    receipt: Receipt | None,
) -> Verdict:
    """Decides a level's result. `played` has the agent's own job, if any, and then its candidates'."""
    found_agent, graded = _among_candidates(found_agent, played)
    scores = {(job.program.file, job.program.function): outcome.play.score for job, outcome in played}
    options = [
        Option(c.file, c.name, scores.get((c.file, c.name)), is_class=c.is_class)
        for c in found_agent.candidates
    ]
    if not graded:
        notes = (*found_agent.notes, *_against_receipt(receipt, level, None, found_agent.notes))
        score = agent_score(None, notes + submission.notes)
        return Verdict(AgentResult(score, notes, options=tuple(options)), found_agent, None)

    job, outcome = graded
    program, choice = job.program, submission.choices.get(level)
    readings = {Reading.DEFAULT: outcome, **outcome.others}
    options[:0] = [Option(program.file, program.function, o.play.score, name) for name, o in readings.items()]
    notes = found_agent.notes + outcome.notes
    if choice and choice.reading:
        if choice.reading not in readings:
            values = {"reading": choice.reading, "readings": ", ".join(readings)}
            return Verdict(AgentResult(None, (Note(Kind.NO_SUCH_READING, values),)), found_agent, None)
        outcome = readings[choice.reading]
    if not job.setup.is_practice and not any(note.needs_a_look for note in notes):
        notes += _against_receipt(receipt, level, outcome.play, notes) or _backstop(
            job, outcome.play, receipt
        )
    if found_agent.confirmed:  # its line in overrides.toml showed this score, beside these doubts
        notes = tuple(note.as_settled() if _is_doubt(note) else note for note in notes)
    result = AgentResult(
        score=agent_score(outcome.play, notes),
        notes=notes,
        play=outcome.play,
        file=program.file,
        function=program.function,
        sha256=hashlib.sha256(submission.files.get(program.file, b"")).hexdigest(),
        skipped=_skipped(program, outcome),
        options=tuple(options) if any(note.needs_a_look for note in notes) else (),
    )
    return Verdict(result, found_agent, outcome)


def _among_candidates(found_agent: FoundAgent, played: Sequence[Played]) -> tuple[FoundAgent, Played | None]:
    """Candidates that come to the same grade need no choice."""
    if found_agent.program:
        (job, outcome), *rivals = played
        better = [
            u for u, o in rivals if o.play.score > outcome.play.score and not agree(u, o.play, outcome.play)
        ]
        if not better:
            return replace(found_agent, candidates=()), played[0]
        names = ", ".join(f"{u.program.function} ({u.program.line})" for u in (job, *better))
        note = Note(Kind.AMBIGUOUS, {"required": job.level.functions[0], "candidates": names})
        return replace(found_agent, notes=(note,)), played[0]

    if [note.kind for note in found_agent.notes] != [Kind.AMBIGUOUS] or len(played) < len(
        found_agent.candidates
    ):
        return found_agent, None
    job, last = played[-1]
    for other, outcome in played:
        # Different versions in separate files are different submissions, unless they play the very same.
        is_alike = agree(job, outcome.play, last.play) and other.program.file == job.program.file
        if any(note.needs_a_look for note in outcome.notes) or not (
            is_alike or outcome.record == last.record
        ):
            return found_agent, None
    note = Note(Kind.SAME_GRADE, found_agent.notes[0].values | {"function": job.program.function})
    return replace(found_agent, program=job.program, notes=(note,), candidates=()), played[-1]


def _against_receipt(
    receipt: Receipt | None, level: str, play: Play | None, notes: Sequence[Note]
) -> tuple[Note, ...]:
    if not receipt or level not in receipt.scores or any(note.needs_a_look for note in notes):
        return ()
    seen, (score, margin) = receipt.scores[level], (play.score, play.margin) if play else (0.0, 0.0)
    if not seen.is_far_above(score, margin):
        return ()
    theirs = {"seen": f"{seen.score:.2f}", "their_python": receipt.python, "their_numpy": receipt.numpy}
    return (Note(Kind.BELOW_RECEIPT, theirs | VERSIONS),)


def _backstop(job: Job, play: Play, receipt: Receipt | None) -> tuple[Note, ...]:
    """No agent is failed unseen, unless its author saw it fail."""
    was_seen = receipt is not None and job.level.key in receipt.scores
    return (Note(Kind.HOPELESS, dict(VERSIONS)),) if is_hopeless(job, play) and not was_seen else ()


def _is_doubt(note: Note) -> bool:
    return note.kind.effect in (Effect.NO_SCORE, Effect.NO_TOTAL_UNTIL_REVIEWED)


def _skipped(program: Program, outcome: Outcome) -> tuple[Skipped, ...]:
    roles = {Role.UNUSED} if outcome.after_demonstrations else {Role.UNUSED, Role.DEMONSTRATION}
    return tuple(
        Skipped(s.place, s.first_line.removeprefix(WAS_MAGIC)[:200], s.deed)
        for s in program.statements
        if s.role in roles and s.deed
    )


FoundAgents = dict[str, FoundAgent]


@dataclass(frozen=True)
class PlayedSubmission:
    """A submission and what came of it. Only `result` is small enough to keep for a whole class."""

    submission: Submission
    found_agents: FoundAgents
    outcomes: dict[str, Outcome] = field(default_factory=dict)  # of the levels that had something to play
    agents: dict[str, AgentResult] = field(default_factory=dict)

    @property
    def result(self) -> SubmissionResult:
        """The part that is kept for the whole class."""
        submission, agents = self.submission, {level: self.agents[level] for level in self.found_agents}
        return SubmissionResult(
            submission.name, submission.student_id, submission.student_name, agents, submission.notes
        )
