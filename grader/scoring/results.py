"""The results of a run. results.json is these records, and every other output is drawn from them."""

import math
from dataclasses import dataclass, field

from grader.arena.faults import Fault
from grader.notes import Note
from grader.scoring.ladder import Figures, Ladder
from grader.settings import Settings

FORMAT = 1


@dataclass(frozen=True)
class Forfeit:
    fault: Fault
    games: int


@dataclass(frozen=True)
class Skipped:
    place: str
    code: str
    reason: str  # a table under [skipped] in messages/notes.toml


@dataclass(frozen=True)
class Play:
    """What came of an agent's games."""

    score: float
    margin: float
    loss: float
    half_width: float  # of the loss, at 95%
    cell_losses: dict[str, float]  # adjusted for luck; the loss is their mean
    cells: Figures  # plain measurements
    games: dict[str, int]  # played in each cell
    turns: int
    forfeits: tuple[Forfeit, ...]

    @property
    def finished(self) -> int:
        return sum(self.games.values()) - sum(forfeit.games for forfeit in self.forfeits)


@dataclass(frozen=True)
class AgentResult:
    score: float | None  # None until it is known; a note says why
    notes: tuple[Note, ...] = ()
    play: Play | None = None  # None if there was nothing to play
    file: str = ""
    function: str = ""
    sha256: str = ""  # of `file`
    skipped: tuple[Skipped, ...] = ()

    @property
    def margin(self) -> float:
        return self.play.margin if self.play else 0.0


@dataclass(frozen=True)
class StudentResult:
    submission: str
    student_id: str | None
    name: str | None
    levels: dict[str, AgentResult]
    notes: tuple[Note, ...] = ()

    @property
    def agents(self) -> float | None:
        scores = [agent.score for agent in self.levels.values() if agent.score is not None]
        return sum(scores) / len(scores) if len(scores) == len(self.levels) else None

    @property
    def margin(self) -> float | None:
        """The agents play different games, so their luck adds in squares."""
        margins = [agent.margin for agent in self.levels.values()]
        return None if self.agents is None else math.hypot(*margins) / len(margins)

    def all_notes(self) -> list[tuple[list[str], Note]]:
        """Each note once, with the levels that it is about; none if it is about the whole submission."""
        found: list[tuple[list[str], Note]] = [([], note) for note in self.notes]
        for level, agent in self.levels.items():
            for note in agent.notes:
                if same := [levels for levels, other in found if other == note]:
                    same[0] += [level] if same[0] else []
                else:
                    found.append(([level], note))
        return found


@dataclass(frozen=True)
class Results:
    settings: Settings
    versions: dict[str, str]
    secret_fingerprint: str
    sandbox: bool
    games: int | None  # as fixed by --games
    ladders: dict[str, Ladder]  # by level
    students: tuple[StudentResult, ...]
    format: int = field(default=FORMAT)
