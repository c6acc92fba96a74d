"""From what was found and what was played to one agent's result, with all that a person must look at."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from grader.grading.diagnosis import VERSIONS
from grader.grading.readings import agree, is_hopeless
from grader.grading.unit import Outcome, Unit
from grader.intake.magics import WAS_MAGIC
from grader.intake.receipt import Receipt
from grader.intake.submission import Finding, Program, Reading, Role, Submission
from grader.notes import Effect, Kind, Note
from grader.scoring.policy import agent_score
from grader.scoring.results import AgentResult, Option, Play, Skipped

Played = tuple[Unit, Outcome]


@dataclass(frozen=True)
class Verdict:
    result: AgentResult
    finding: Finding  # with the program that was graded
    outcome: Outcome | None


def judge(
    submission: Submission, level: str, finding: Finding, played: Sequence[Played], receipt: Receipt | None
) -> Verdict:
    """`played` has the finding's own program, if it has one, and then its candidates'."""
    finding, graded = _among_candidates(finding, played)
    scores = {(unit.program.file, unit.program.function): outcome.play.score for unit, outcome in played}
    options = [
        Option(c.file, c.name, scores.get((c.file, c.name)), is_class=c.is_class) for c in finding.candidates
    ]
    if not graded:
        notes = (*finding.notes, *_against_receipt(receipt, level, None, finding.notes))
        score = agent_score(None, notes + submission.notes)
        return Verdict(AgentResult(score, notes, options=tuple(options)), finding, None)

    unit, outcome = graded
    program, choice = unit.program, submission.choices.get(level)
    readings = {Reading.DEFAULT: outcome, **outcome.others}
    options[:0] = [Option(program.file, program.function, o.play.score, name) for name, o in readings.items()]
    notes = finding.notes + outcome.notes
    if choice and choice.reading:
        if choice.reading not in readings:
            values = {"reading": choice.reading, "readings": ", ".join(readings)}
            return Verdict(AgentResult(None, (Note(Kind.NO_SUCH_READING, values),)), finding, None)
        outcome = readings[choice.reading]
    if not unit.terms.is_practice and not any(note.look for note in notes):
        notes += _against_receipt(receipt, level, outcome.play, notes) or _backstop(
            unit, outcome.play, receipt
        )
    if finding.confirmed:  # its line in overrides.toml showed this score, beside these doubts
        notes = tuple(note.as_settled() if _is_doubt(note) else note for note in notes)
    result = AgentResult(
        score=agent_score(outcome.play, notes),
        notes=notes,
        play=outcome.play,
        file=program.file,
        function=program.function,
        sha256=hashlib.sha256(submission.files.get(program.file, b"")).hexdigest(),
        skipped=_skipped(program, outcome),
        options=tuple(options) if any(note.look for note in notes) else (),
    )
    return Verdict(result, finding, outcome)


def _among_candidates(finding: Finding, played: Sequence[Played]) -> tuple[Finding, Played | None]:
    """Candidates that come to the same grade need no choice."""
    if finding.program:
        (unit, outcome), *rivals = played
        better = [
            u for u, o in rivals if o.play.score > outcome.play.score and not agree(u, o.play, outcome.play)
        ]
        if not better:
            return replace(finding, candidates=()), played[0]
        names = ", ".join(f"{u.program.function} ({u.program.line})" for u in (unit, *better))
        note = Note(Kind.AMBIGUOUS, {"required": unit.level.functions[0], "candidates": names})
        return replace(finding, notes=(note,)), played[0]

    if [note.kind for note in finding.notes] != [Kind.AMBIGUOUS] or len(played) < len(finding.candidates):
        return finding, None
    unit, last = played[-1]
    for other, outcome in played:
        # Different versions in separate files are different hand-ins, unless they play the very same.
        is_alike = agree(unit, outcome.play, last.play) and other.program.file == unit.program.file
        if any(note.look for note in outcome.notes) or not (is_alike or outcome.record == last.record):
            return finding, None
    note = Note(Kind.SAME_GRADE, finding.notes[0].values | {"function": unit.program.function})
    return replace(finding, program=unit.program, notes=(note,), candidates=()), played[-1]


def _against_receipt(
    receipt: Receipt | None, level: str, play: Play | None, notes: Sequence[Note]
) -> tuple[Note, ...]:
    if not receipt or level not in receipt.scores or any(note.look for note in notes):
        return ()
    seen, (score, margin) = receipt.scores[level], (play.score, play.margin) if play else (0.0, 0.0)
    if not seen.is_far_above(score, margin):
        return ()
    theirs = {"seen": f"{seen.score:.2f}", "their_python": receipt.python, "their_numpy": receipt.numpy}
    return (Note(Kind.BELOW_RECEIPT, theirs | VERSIONS),)


def _backstop(unit: Unit, play: Play, receipt: Receipt | None) -> tuple[Note, ...]:
    """No agent is failed unseen, unless its author saw it fail."""
    was_seen = receipt is not None and unit.level.key in receipt.scores
    return (Note(Kind.HOPELESS, dict(VERSIONS)),) if is_hopeless(unit, play) and not was_seen else ()


def _is_doubt(note: Note) -> bool:
    return note.kind.effect in (Effect.NO_SCORE, Effect.NO_TOTAL_UNTIL_REVIEWED)


def _skipped(program: Program, outcome: Outcome) -> tuple[Skipped, ...]:
    roles = {Role.UNUSED} if outcome.after_demonstrations else {Role.UNUSED, Role.DEMONSTRATION}
    return tuple(
        Skipped(s.place, s.first_line.removeprefix(WAS_MAGIC)[:200], s.deed)
        for s in program.statements
        if s.role in roles and s.deed
    )
