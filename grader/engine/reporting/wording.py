"""Results in words. Everything here is plain text that may quote a student: each output escapes it."""

from collections.abc import Callable, Mapping

from grader.core.records.faults import Fault
from grader.core.records.notes import Kind, Note
from grader.core.records.posts import Posted
from grader.core.records.results import Forfeit, Play, SubmissionResult
from grader.core.settings import Limits
from grader.core.text import printable, some
from grader.messages import SHARED, catalogue, say

ENGLISH = "en"  # of what `grade` prints and of the gradebooks, in any course, since scripts read them


def is_for_students(note: Note) -> bool:
    """Whether a student may read this note. The rest, in messages/instructor/, may speak of a classmate."""
    return note.kind in catalogue(SHARED, "notes")


def _table(note: Note) -> str:
    return f"{'notes' if is_for_students(note) else 'instructor/notes'}.{note.kind}"


def note_text(note: Note, language: str) -> str:
    """A note as a sentence, on one line."""
    values = note.values_in(language)
    if note.kind == Kind.REVIEWED and language != ENGLISH:  # the kind is an English word
        values["kind"] = note_status(Note(Kind(values["kind"])), language)
    text = printable(say(_table(note), language, **values))
    return f"{note.member}: {text}" if note.member else text


def fault_text(fault: Fault, limits: Limits, language: str) -> str:
    """A fault in words, with its place in the student's code if that is known."""
    seconds = limits.load_seconds if fault.loading else limits.game_seconds
    text = say(
        f"faults.{fault.kind}", language, exception=fault.exception, seconds=seconds, memory=limits.memory_mb
    )
    if fault.message and fault.kind in ("exception", "bad_action"):
        text += f" ({fault.message})"
    if fault.loading:
        text = say("faults.while_loading", language, cause=text)
    if fault.place:
        text = say("faults.at", language, cause=text, place=fault.place, code=fault.code)
    return printable(text)


def forfeit_text(forfeit: Forfeit, play: Play, limits: Limits, language: str) -> str:
    """A sentence on how many of the games a fault cost, and what it was."""
    cause = fault_text(forfeit.fault, limits, language)
    return say("faults.forfeited", language, games=forfeit.games, of=sum(play.games.values()), cause=cause)


def version_text(posted: Posted, number: int, language: str) -> str:
    """One version of what was posted on Discord: its number, time, lateness and files."""
    version = posted.versions[number - 1]
    days = "?" if version.days_late is None else f"{version.days_late:g}"
    values = {"number": number, "time": version.time, "days": days, "files": some(version.files)}
    return printable(say("instructor/discord.version", language, **values))


def about(levels: list[str], text: str) -> str:
    """The text with the levels that it is about in front, if there are any."""
    return f"{', '.join(levels)}: {text}" if levels else text


def note_status(note: Note, language: str = ENGLISH) -> str:
    """What a note that needs a look says, in a few words."""
    return say(f"{_table(note)}.status", language)


def statuses(student: SubmissionResult, language: str) -> list[str]:
    """Each thing that needs a look, in a few words."""
    return list(dict.fromkeys(note_status(note, language) for _, note in student.open_notes()))


def status(student: SubmissionResult, language: str = ENGLISH) -> str:
    """The `statuses` on one line; "ok" if there are none."""
    return "; ".join(statuses(student, language)) or say("instructor/wording.ok", language)


def standing(student: SubmissionResult, language: str = ENGLISH) -> str:
    """The status as a person reads it, where one that is set aside is not called ok."""
    if student.is_superseded:
        return "; ".join([say("instructor/page.set_aside", language), *statuses(student, language)])
    return status(student, language)


def remarks(
    student: SubmissionResult,
    limits: Limits,
    language: str = ENGLISH,
    wanted: Callable[[Note], bool] = lambda note: True,
    level_name: Callable[[str], str] = str,
) -> list[str]:
    """Lines for the instructor: each `wanted` note, each cause of a forfeit, and why a number is missing."""
    lines = [
        about([*map(level_name, levels)], note_text(note, language))
        for levels, note in student.all_notes()
        if wanted(note)
    ]
    for level, agent in student.levels.items():
        own = []
        if play := agent.play:
            own += [forfeit_text(forfeit, play, limits, language) for forfeit in play.forfeits]
            if agent.score is None:
                own.append(say("instructor/wording.as_loaded", language, score=play.score))
        if agent.reason:
            own.append(say("instructor/wording.set", language, score=agent.score, reason=agent.reason))
        lines += [about([level_name(level)], printable(line)) for line in own]
    return lines


def figure(value: float | None, unknown: str = "", digits: int = 2) -> str:
    """A number with `digits` decimals, or `unknown` in place of None."""
    return unknown if value is None else f"{value:.{digits}f}"


def transcript_texts(row: Mapping[str, int | float | str]) -> list[str]:
    """The values in one row of a game's transcript, as they are printed."""
    return [f"{value:.3f}" if isinstance(value, float) else str(value) for value in row.values()]


def who(student: SubmissionResult) -> str:
    """A submission's student ID and name, as far as they are known."""
    return printable(" ".join(filter(None, (*student.ids, student.name))))
