"""What to tell a student about each agent: what needs fixing, with a hint, and what to keep an eye on."""

import re
from dataclasses import dataclass
from typing import Literal

from grader.assignment import Level
from grader.core.records.faults import Fault
from grader.core.records.notes import Effect, Kind, Note
from grader.core.text import printable
from grader.engine.arena.worker.stand_ins import THE_KIT
from grader.engine.reporting.wording import forfeit_text, note_text
from grader.messages import SHARED, catalogue, say
from grader.presentation import Presentation
from grader.student.practice.commands import command
from grader.student.practice.playing import one_game, play_game
from grader.student.practice.session import Practice

MOST_PRINTED_LINES = 3


@dataclass(frozen=True)
class Advice:
    """One thing to tell the student. Only a "fix" makes `check` fail."""

    weight: Literal["fix", "warning", "advice", "note"]
    text: str
    hint: str | None = None
    see: str | None = None  # how to see it in a practice game


def advise(practice: Practice, level: Level, presentation: Presentation) -> list[Advice]:
    """The advice on one level's agent: its notes, its forfeits, and leftover state."""
    agent, language = practice.graded.agents[level.key], presentation.language
    if leaves_out_the_code(practice):
        return [Advice("warning", say("check.no_agent_written", language))]
    advice = [note_advice(note, language) for note in agent.notes]
    if play := agent.play:
        for forfeit in () if any(map(_needs_the_kit, agent.notes)) else play.forfeits:
            text = forfeit_text(forfeit, play, presentation.settings.limits, language)
            advice.append(Advice("fix", text, fault_hint(level, forfeit.fault, presentation)))
        if practice.graded.outcomes[level.key].remembers:
            advice.append(Advice("warning", say("check.remembers", language), _hint("remembers", language)))
    return advice


def leaves_out_the_code(practice: Practice) -> bool:
    """Whether no agent is written, in a homework where the answers may count in their place."""
    agents = practice.graded.agents.values()
    is_unwritten = all(agent.score == 0 and not agent.play for agent in agents)
    return is_unwritten and practice.setup.settings.scoring.parts == "better"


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
    text, hint = note_text(note, language), _hint(note.kind, language)
    if _needs_the_kit(note):
        text = say("check.needs_the_kit", language, place=printable(note.values["place"]))
        hint = _hint("needs_the_kit", language)
    elif note.kind == Kind.PACKAGE and note.values["package"] == "pandas":
        hint = _hint("pandas", language)
    return Advice("fix" if note.needs_a_look or note.kind.effect is Effect.ZERO else "warning", text, hint)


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
    if fault.exception == "TypeError" and re.match(rf"class ({'|'.join(level.functions)})\b", fault.code):
        return say("hints.class", presentation.language, function=level.functions[0])
    last = presentation.assignment.observer(level).actions - 1
    for name in (fault.exception, kind):
        if name in catalogue(SHARED, "hints") and name != "KeyError":  # that hint is about `env_info`
            return say(f"hints.{name}", presentation.language, last=last, play=command("play", level.key))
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


def _needs_the_kit(note: Note) -> bool:
    return note.kind == Kind.STAND_IN and note.values["package"] == THE_KIT


def _hint(name: str, language: str) -> str | None:
    return say(f"hints.{name}", language) if name in catalogue(SHARED, "hints") else None
