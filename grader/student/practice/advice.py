"""What to tell a student about each agent: what needs fixing, with a hint, and what to keep an eye on."""

from dataclasses import dataclass
from typing import Literal

from grader.assignment import Level
from grader.core.records.faults import Fault
from grader.core.records.ladder import Ladder
from grader.core.records.notes import Effect, Note
from grader.core.records.results import Play
from grader.core.text import printable
from grader.engine.reporting.wording import forfeit_text, note_text
from grader.messages import SHARED, catalogue, say
from grader.presentation import Presentation
from grader.student.practice.playing import one_game, play_game
from grader.student.practice.session import Practice

MOST_SKIPPED = 8
MOST_PRINTED_LINES = 3
KITS_OWN_CELLS = ("%load_ext grader", "%%answer", "%%student", "%check", "%report", 'if "google.colab"')


@dataclass(frozen=True)
class Advice:
    """One thing to tell the student. Only a "fix" makes `check` fail."""

    weight: Literal["fix", "warning", "note"]
    text: str
    hint: str | None = None


def advise(practice: Practice, level: Level, presentation: Presentation) -> list[Advice]:
    """The advice on one level's agent: its notes, its forfeits, leftover state, and its weakest cell."""
    agent, language = practice.graded.agents[level.key], presentation.language
    advice = [note_advice(note, language) for note in agent.notes]
    if play := agent.play:
        for forfeit in play.forfeits:
            text = forfeit_text(forfeit, play, presentation.settings.limits, language)
            advice.append(Advice("fix", text, fault_hint(level, forfeit.fault, presentation)))
        if level.key in practice.remembering:
            advice.append(Advice("warning", say("check.remembers", language), _hint("remembers", language)))
        if not play.forfeits:
            advice += weakest_cell(play, practice.setup.ladders[level.key], level, presentation)
    return advice


def estimate_line(practice: Practice, presentation: Presentation) -> str:
    """A sentence with the estimated grade for the agents, or one that says that there is none."""
    result = practice.graded.result
    if result.agents is None:
        return say("check.no_estimate", presentation.language)
    passing = presentation.settings.scoring.pass_mark
    return say(
        "check.estimate", presentation.language, score=result.agents, margin=result.margin, passing=passing
    )


def printed_advice(practice: Practice, level: Level, language: str) -> list[Advice]:
    """The first few lines that a level's agent printed. The agent must have played."""
    lines = practice.graded.outcomes[level.key].output.splitlines()[:MOST_PRINTED_LINES]
    return [Advice("note", say("check.printed", language, line=printable(line)[:200])) for line in lines]


def note_advice(note: Note, language: str) -> Advice:
    """A note as advice: a "fix" if it needs a look or scores 0, and otherwise a "warning"."""
    needs_fixing = note.needs_a_look or note.kind.effect is Effect.ZERO
    return Advice("fix" if needs_fixing else "warning", note_text(note, language), _hint(note.kind, language))


def skipped_advice(practice: Practice, language: str) -> list[Advice]:
    """The statements that no agent of their file ran, other than the kit's own magics."""
    agents = practice.graded.agents.values()
    statements = dict.fromkeys(
        statement
        for agent in agents
        for statement in agent.skipped
        if all(statement in other.skipped for other in agents if other.file == agent.file)
    )
    lines = []
    for statement in statements:
        if not statement.code.startswith(KITS_OWN_CELLS):
            why = say(f"notes.skipped.{statement.reason}", language)
            lines.append(say("check.skipped", language, place=statement.place, code=statement.code, why=why))
    if len(lines) > MOST_SKIPPED + 1:
        lines[MOST_SKIPPED:] = [say("check.more_skipped", language, count=len(lines) - MOST_SKIPPED)]
    return [Advice("note", printable(line)) for line in lines]


def fault_hint(level: Level, fault: Fault, presentation: Presentation) -> str | None:
    """How to mend a fault: the assignment's own hint, or else a general one, or else None."""
    if own := presentation.hint(level, fault):
        return own
    if fault.exception == "KeyError" and not fault.loading:
        keys = ", ".join(_existing_keys(level, presentation))
        return say("hints.KeyError", presentation.language, keys=keys)
    kind = "forbidden" if fault.kind.startswith("forbidden") else fault.kind
    if kind == "bad_action" and fault.message == "None":
        kind = "none"
    last = presentation.assignment.observer(level).actions - 1
    for name in (fault.exception, kind):
        if name in catalogue(SHARED, "hints") and name != "KeyError":  # that hint is about `env_info`
            return say(f"hints.{name}", presentation.language, last=last, level=level.key)
    return None


def _existing_keys(level: Level, presentation: Presentation) -> list[str]:
    """The keys that `env_info` has at this level, written as subscripts. One game is played to see them."""
    keys: dict[str, None] = {}

    def note_keys(env_info: dict[str, object]) -> int:
        for key, value in env_info.items():
            inner = [f'["{name}"]' for name in value] if isinstance(value, dict) else [""]
            keys.update(dict.fromkeys(f'["{key}"]{name}' for name in inner))
        return 0

    deal = one_game(presentation.assignment, level, presentation.assignment.cells(level)[0].name, 0)
    play_game(presentation.assignment, level, note_keys, deal, 0, [])
    return list(keys)


def weakest_cell(play: Play, ladder: Ladder, level: Level, presentation: Presentation) -> list[Advice]:
    """A note on the cell that is furthest behind the reference; nothing if luck could explain the gap."""
    best, gaps = ladder.reference, ladder.gaps(play.cell_losses)
    cell = max(gaps, key=gaps.__getitem__)
    if len(gaps) == 1 or play.loss - best.loss <= play.half_width or not gaps[cell]:
        return []
    text = say(
        "check.weakest",
        presentation.language,
        cell=presentation.label("cell", cell),
        own=play.cell_losses[cell],
        best=best.cells[cell]["loss"],
        share=100 * gaps[cell] / sum(gaps.values()),
    )
    return [Advice("note", text, presentation.cell_hint(level, cell))]


def _hint(name: str, language: str) -> str | None:
    return say(f"hints.{name}", language) if name in catalogue(SHARED, "hints") else None
