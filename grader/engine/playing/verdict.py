"""From what was found and what was played to one agent's result, with all that a person must look at."""

import hashlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace

from grader.core.records.notes import ONLY_HERE, Effect, Kind, Note
from grader.core.records.program import ADAPTER_SOURCE, FoundAgent
from grader.core.records.results import AgentResult, Option, SubmissionResult
from grader.core.records.submission import Reading, Submission
from grader.engine.intake.downloads.receipt import Receipt
from grader.engine.playing.diagnosis import VERSIONS
from grader.engine.playing.job import Job, Outcome, Played
from grader.engine.playing.readings import agree
from grader.engine.playing.schedule import margin_target
from grader.engine.scoring.policy import agent_score

FAR_FROM_MET = 3  # times the margin that play aims at
ENOUGH_GAMES = 100  # in all, for a margin to mean anything


@dataclass(frozen=True)
class PlayedSubmission:
    """A submission and what came of it. Only `result` is small enough to keep for a whole class."""

    submission: Submission
    found_agents: dict[str, FoundAgent]
    outcomes: dict[str, Outcome] = field(default_factory=dict)  # of the levels that had something to play
    agents: dict[str, AgentResult] = field(default_factory=dict)

    @property
    def result(self) -> SubmissionResult:
        """The part that is kept for the whole class."""
        submission, agents = self.submission, {level: self.agents[level] for level in self.found_agents}
        return SubmissionResult(
            submission.name, submission.student_id, submission.student_name, agents, submission.notes
        )


def judge(graded: PlayedSubmission, level: str, played: Played, receipt: Receipt | None) -> AgentResult:
    """A level's result. `played` has the agent's own job, if any, and then its candidates'.

    The program and the outcome that count are recorded in `graded`.
    """
    submission = graded.submission
    found_agent, chosen = _among_candidates(graded.found_agents[level], played)
    graded.found_agents[level] = found_agent
    scores = {(job.program.file, job.program.function): outcome.play.score for job, outcome in played}
    options = [
        Option(c.file, c.name, scores.get((c.file, c.name)), is_class=c.is_class, shape=c.shape)
        for c in found_agent.candidates
    ]
    if not chosen:
        notes = found_agent.notes
        if not any(note.needs_a_look for note in notes):
            notes += _against_receipt(receipt, level, 0.0, 0.0)
        return AgentResult(agent_score(None, notes + submission.notes), notes, options=tuple(options))

    job, outcome = chosen
    program, choice = job.program, submission.choices.get(level)
    readings = {Reading.DEFAULT: outcome, **outcome.others}
    options[:0] = [Option(program.file, program.function, o.play.score, name) for name, o in readings.items()]
    notes = (*found_agent.notes, *outcome.notes)
    if receipt and receipt.confirms(level, outcome.play.score, outcome.play.margin):
        notes = tuple(note for note in notes if note.kind not in ONLY_HERE)
    if choice and choice.reading:
        readings.setdefault(Reading.DEMONSTRATIONS, outcome)  # the program's own always run
        if choice.reading not in readings:
            values = {"reading": choice.reading, "readings": ", ".join(readings)}
            return AgentResult(None, (Note(Kind.NO_SUCH_READING, values),))
        outcome = readings[choice.reading]
    if mistake := _in_the_adapter(outcome):
        notes = (*found_agent.notes, mistake)
    is_identified = not any(note.kind.effect is Effect.NO_SCORE for note in found_agent.notes)
    if (
        is_identified and not mistake and not job.setup.is_practice
    ):  # or else a person has to choose it, seeing its score
        notes += _against_receipt(receipt, level, outcome.play.score, outcome.play.margin)
        notes += (Note(Kind.HOPELESS, dict(VERSIONS)),) * outcome.is_failing
    if (
        found_agent.confirmed and not mistake
    ):  # its line in overrides.toml showed this score, beside these doubts
        notes = tuple(note.as_settled() if _is_doubt(note) else note for note in notes)
    notes += tuple(_about_the_figures(job, outcome))
    graded.outcomes[level] = outcome
    return AgentResult(
        score=agent_score(outcome.play, notes),
        notes=notes,
        play=outcome.play,
        file=program.file,
        function=program.function,
        sha256=hashlib.sha256(submission.files.get(program.file, b"")).hexdigest(),
        options=tuple(options) if any(note.needs_a_look for note in notes) else (),
    )


def _among_candidates(
    found_agent: FoundAgent, played: Played
) -> tuple[FoundAgent, tuple[Job, Outcome] | None]:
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


def _in_the_adapter(outcome: Outcome) -> Note | None:
    """An error on a line of the instructor's, which must cost the student nothing."""
    faults = [asdict(forfeit.fault) for forfeit in outcome.play.forfeits]
    for fault in (*faults, *(note.values for note in outcome.notes if note.kind == Kind.ERROR)):
        source, _, line = fault["place"].rpartition(":")
        # A fault that has no line of its own, such as a wrong action, is placed at the agent's first.
        if source.endswith(ADAPTER_SOURCE) and (fault["exception"] or outcome.is_failing):
            cause = fault["exception"] or fault["kind"]
            return Note(Kind.BAD_ADAPTER, {"line": line, "code": fault["code"], "cause": cause})
    return None


def _against_receipt(receipt: Receipt | None, level: str, score: float, margin: float) -> tuple[Note, ...]:
    if not receipt or not (seen := receipt.scores.get(level)) or not seen.is_far_above(score, margin):
        return ()
    theirs = {"seen": f"{seen.score:.2f}", "their_python": receipt.python, "their_numpy": receipt.numpy}
    return (Note(Kind.BELOW_RECEIPT, theirs | VERSIONS),)


def _about_the_figures(job: Job, outcome: Outcome) -> Iterator[Note]:
    setup, play, limit = job.setup, outcome.play, job.setup.ladders[job.level.key].limit
    scoring, games = setup.settings.scoring, sum(play.games.values())
    if setup.is_practice or games < ENOUGH_GAMES:
        return
    # Whoever fixes the number of games has given up on the margin.
    aims_at_margin = (setup.games or scoring.max_games) >= scoring.max_games > scoring.min_games
    if aims_at_margin and play.margin > FAR_FROM_MET * margin_target(setup.settings, job.level):
        yield Note(Kind.IMPRECISE, {"margin": f"{play.margin:.2f}", "games": str(games)})
    is_below_limit = limit and play.loss + 2 * play.half_width < limit.loss
    if is_below_limit and not outcome.is_private and not outcome.has(Kind.TOO_GOOD):
        yield Note(Kind.TOO_GOOD)


def _is_doubt(note: Note) -> bool:
    return (
        note.kind.effect in (Effect.NO_SCORE, Effect.NO_TOTAL_UNTIL_REVIEWED) and note.kind != Kind.TOO_GOOD
    )
