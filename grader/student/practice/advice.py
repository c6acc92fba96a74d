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
from grader.student.practice.session import Practice

MOST_SKIPPED = 8


@dataclass(frozen=True)
class Advice:
    weight: Literal["fix", "warning", "note"]
    text: str
    hint: str | None = None


def advise(practice: Practice, level: Level, presentation: Presentation) -> list[Advice]:
    agent, settings, language = (
        practice.graded.agents[level.key],
        presentation.settings,
        presentation.language,
    )
    advice = [note_advice(note, language) for note in agent.notes]
    if play := agent.play:
        advice += [
            Advice(
                "fix",
                forfeit_text(f, play, settings.limits, language),
                fault_hint(level, f.fault, presentation),
            )
            for f in play.forfeits
        ]
        if level.key in practice.remembering:
            advice.append(Advice("warning", say("check.remembers", language), _hint("remembers", language)))
        if not play.forfeits:
            advice += weakest_cell(play, practice.setup.ladders[level.key], level, presentation)
    return advice


def note_advice(note: Note, language: str) -> Advice:
    needs_fixing = note.needs_a_look or note.kind.effect is Effect.ZERO
    return Advice("fix" if needs_fixing else "warning", note_text(note, language), _hint(note.kind, language))


def skipped(practice: Practice, language: str) -> list[Advice]:
    """The notebook's own magics are left out: they are no part of the student's code."""
    own = ("%load_ext grader", "%%answer", "%%student", "%check", "%report", 'if "google.colab"')
    agents = practice.graded.agents.values()
    statements = dict.fromkeys(
        s
        for agent in agents
        for s in agent.skipped
        if all(s in a.skipped for a in agents if a.file == agent.file)
    )
    lines = [
        say(
            "check.skipped",
            language,
            place=s.place,
            code=s.code,
            why=say(f"notes.skipped.{s.reason}", language),
        )
        for s in statements
        if not s.code.startswith(own)
    ]
    if len(lines) > MOST_SKIPPED + 1:
        lines[MOST_SKIPPED:] = [say("check.more_skipped", language, count=len(lines) - MOST_SKIPPED)]
    return [Advice("note", printable(line)) for line in lines]


def fault_hint(level: Level, fault: Fault, presentation: Presentation) -> str | None:
    if own := presentation.hint(level, fault):
        return own
    if fault.exception == "KeyError" and not fault.loading:
        return say(
            "hints.KeyError", presentation.language, keys=", ".join(existing_keys(level, presentation))
        )
    kind = "forbidden" if fault.kind.startswith("forbidden") else fault.kind
    if kind == "bad_action" and fault.message == "None":
        kind = "none"
    names = [
        name for name in (fault.exception, kind) if name in catalogue(SHARED, "hints") and name != "KeyError"
    ]
    last = presentation.assignment.observer(level).actions - 1
    return say(f"hints.{names[0]}", presentation.language, last=last, level=level.key) if names else None


def existing_keys(level: Level, presentation: Presentation) -> list[str]:
    from grader.student.practice.playing import one_game, play_game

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
    """Against the best baseline, since some cells cost every agent dearly."""
    best = ladder.baselines[ladder.rungs[-1].baseline]
    gaps = {cell: max(loss - best.cells[cell]["loss"], 0) for cell, loss in play.cell_losses.items()}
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
