"""The results of a run. results.json is these records, and every other output is drawn from them."""

import math
from dataclasses import dataclass, field, replace

from grader.assignment import GameId, Question
from grader.core.records.faults import Fault
from grader.core.records.ladder import Figures, Ladder
from grader.core.records.marks import Marks
from grader.core.records.matches import AnswerMatch, Match, Pair, SharedText
from grader.core.records.notes import Kind, Note
from grader.core.records.posts import Posted
from grader.core.records.program import Shape
from grader.core.settings import Settings

FORMAT = 3


@dataclass(frozen=True)
class Forfeit:
    """A fault, and how many games it cost."""

    fault: Fault
    games: int


@dataclass(frozen=True)
class Habit:
    """A way of playing that cost an agent points."""

    name: str  # a table of the assignment's messages/habits.toml
    points: float  # at stake, by which habits are ranked; an agent's add up to no more than its score lacks
    values: dict[str, float]  # the evidence
    game: GameId  # which shows it. Students may be told only of a practice game
    turn: int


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
    habits: tuple[Habit, ...] = ()  # the costliest first

    @property
    def finished(self) -> int:
        """How many games were played to their end."""
        return sum(self.games.values()) - sum(forfeit.games for forfeit in self.forfeits)


@dataclass(frozen=True)
class Option:
    """Something that the instructor may choose as the agent."""

    file: str
    function: str
    score: float | None  # None if it was not played
    reading: str = ""
    is_class: bool = False
    shape: Shape = ()


@dataclass(frozen=True)
class AgentResult:
    """The result of one level of one submission."""

    score: float | None  # None until it is known; a note says why
    notes: tuple[Note, ...] = ()
    play: Play | None = None  # None if there was nothing to play
    file: str = ""
    function: str = ""
    sha256: str = ""  # of `file`
    reason: str = ""  # given if the instructor set the score
    options: tuple[Option, ...] = ()  # while it needs a look

    @property
    def margin(self) -> float:
        """By how much luck may have moved the score; 0 if the score did not come from games."""
        return self.play.margin if self.play and not self.reason else 0.0


@dataclass(frozen=True)
class Total:
    """The grades that follow from the agents and the marks. Each is None until it is known."""

    answers: float | None = None
    late_penalty: float = 0.0
    homework: float | None = None
    total: float | None = None  # the homework, unless there is an exam mark


@dataclass(frozen=True)
class Member:
    """One student of a team, with what is theirs alone."""

    student_id: str
    name: str | None = None
    extras: dict[str, float | str] = field(default_factory=dict)  # such as their exam and their adjustment
    total: Total = Total()


@dataclass(frozen=True)
class SubmissionResult:
    """Everything that a run found out about one submission. Whatever goes to a student comes from `members`.

    A team's has its lowest ID, all its names, no extras, and a total only if its members all have that.
    """

    submission: str
    student_id: str | None
    name: str | None
    levels: dict[str, AgentResult]
    notes: tuple[Note, ...] = ()
    sha256: str = ""  # of all its files
    joined: tuple[str, ...] = ()  # other downloads that are part of this submission
    details: str = ""  # its file in results/files/
    # The rest depends on the class and on the marks, and is worked out again by every run.
    flags: tuple[Note, ...] = ()
    counts: bool = True  # false if another submission counts for this student, or may
    marks: Marks | None = None
    total: Total = Total()
    team: tuple[Member, ...] = ()  # by ID; empty unless there are several
    posted: tuple[Posted, ...] = ()  # one for each of its downloads that came from Discord

    @property
    def days_by_posts(self) -> float | None:
        """The days late of the post that first made it whole. None if it has none, or they cannot be told."""
        if not self.posted or any(posted.graded.days_late is None for posted in self.posted):
            return None
        parts = [posted.graded.days_late or 0.0 for posted in self.posted if not posted.is_repeat]
        repeats = [posted.graded.days_late or 0.0 for posted in self.posted if posted.is_repeat]
        return min([max(parts, default=math.inf), *repeats])

    @property
    def days_late(self) -> float | None:
        """The days late that count: those that were entered, or else those of its posts."""
        entered = self.marks.days_late if self.marks else None
        return self.days_by_posts if entered is None else entered

    @property
    def ids(self) -> tuple[str, ...]:
        """The ID of each of its students. Empty while it is not known whose it is."""
        return tuple(member.student_id for member in self.team) or tuple(filter(None, [self.student_id]))

    @property
    def members(self) -> list["SubmissionResult"]:
        """The result for each of its students, with their own ID, name, extras, flags and total."""
        return [self._for(member) for member in self.team] or [self]

    def _for(self, member: Member) -> "SubmissionResult":
        return replace(
            self,
            student_id=member.student_id,
            name=member.name,
            flags=tuple(note for note in self.flags if note.member in (None, member.student_id)),
            marks=self.marks and self.marks.with_cells(member.extras),
            total=member.total,
            team=(),
        )

    @property
    def agents(self) -> float | None:
        """The grade for the agents: the mean of the levels' scores, or None while any is unknown."""
        scores = [agent.score for agent in self.levels.values() if agent.score is not None]
        return sum(scores) / len(scores) if len(scores) == len(self.levels) else None

    @property
    def margin(self) -> float | None:
        """The margin of `agents`, or None while that is unknown."""
        return None if self.agents is None else self.luck

    @property
    def luck(self) -> float:
        """The margin of what was played so far. The agents play different games, so it adds in squares."""
        margins = [agent.margin for agent in self.levels.values()]
        return math.hypot(*margins) / len(margins)

    @property
    def owner(self) -> str:
        """What two submissions of one student or team have in common: the IDs, if they are known."""
        return " ".join(self.ids) or f"submission {self.submission}"

    @property
    def is_superseded(self) -> bool:
        """Whether another submission counts for this student in its place."""
        return any(note.kind == Kind.SUPERSEDED for note in self.flags)

    def flagged(self, *notes: Note) -> "SubmissionResult":
        """A copy with more flags."""
        return replace(self, flags=self.flags + notes) if notes else self

    def all_notes(self) -> list[tuple[list[str], Note]]:
        """Each note once, with the levels that it is about; none if it is about the whole submission."""
        found: list[tuple[list[str], Note]] = [([], note) for note in self.notes + self.flags]
        for level, agent in self.levels.items():
            for note in agent.notes:
                earlier = next((levels for levels, other in found if other == note), None)
                if earlier is None:
                    found.append(([level], note))
                elif earlier:  # a note about the whole submission stays so
                    earlier.append(level)
        return found

    def open_notes(self) -> list[tuple[list[str], Note]]:
        """Those of `all_notes` that need a look. If it was superseded, only bad marks do."""
        notes = [(levels, note) for levels, note in self.all_notes() if note.needs_a_look]
        if self.is_superseded:
            return [(levels, note) for levels, note in notes if note.kind == Kind.BAD_MARKS]
        return notes


@dataclass(frozen=True)
class Enrolled:
    """A student on the roster."""

    student_id: str
    name: str
    canvas: tuple[str, ...] = ()  # the cells that Canvas knows the student by
    account: str = ""  # the user name on Blackboard or Brightspace


@dataclass(frozen=True)
class Absence:
    """The grade of a student who has no submission that counts."""

    decision: str = ""  # ABSENT, which is a 0 for the homework, or EXCUSED; empty until the instructor says
    exam: float | str | None = None  # a mark, ABSENT or EXCUSED
    total: Total = Total()
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True)
class Results:
    """One run over a class, with the settings and the ladders that it used."""

    settings: Settings
    versions: dict[str, str]
    secret_fingerprint: str
    sandbox: bool
    games: int | None  # as fixed by --games
    ladders: dict[str, Ladder]  # by level
    students: tuple[SubmissionResult, ...]
    questions: dict[str, Question]  # with the rubrics that the marks were worked out by
    roster: tuple[Enrolled, ...] = ()
    matches: tuple[Match | AnswerMatch, ...] = ()  # as found. `pairs` has them with their decisions
    pairs: tuple[Pair, ...] = ()
    shared_texts: tuple[SharedText, ...] = ()
    problems: tuple[str, ...] = ()  # in the instructor's own files, in English
    marking_order: tuple[str, ...] = ()  # the submissions, as the marks sheet has them and then by ID
    absences: dict[str, Absence] = field(default_factory=dict)  # by ID
    source: str = ""  # where the submissions were, if that was not submissions/
    is_sample: bool = False  # of the sample class
    secret_from_environment: bool = False
    handout: str = ""  # the file in results/files/ with the texts that the students were given
    problems_on_pages: tuple[str, ...] = ()  # the `problems`, in the course's language
    reworded: dict[str, str] = field(
        default_factory=dict
    )  # by question whose marks wait, its earlier wording
    is_held: bool = False  # one of the `problems` is no one student's, and so may be anyone's
    version: int = 0  # of the latest entry that the grades follow from
    edition: int = 1  # of the assignment's questions
    format: int = FORMAT

    @property
    def is_rough(self) -> bool:
        """Whether --games stopped play before the course's own settings would have."""
        scoring = self.settings.scoring
        if self.games is None or self.games >= scoring.max_games:
            return False
        return self.games < scoring.min_games or any(s.luck > scoring.margin for s in self.students)

    @property
    def absent(self) -> list[Enrolled]:
        """Those whose every submission is set aside. With no roster, the class is whoever handed in."""
        present = {i for s in self.students if not s.is_superseded for i in s.ids}
        names = {member.student_id: member.name or "" for member in self.members if member.student_id}
        everyone = self.roster or [Enrolled(student_id, name) for student_id, name in names.items()]
        return [student for student in everyone if student.student_id not in present]

    @property
    def members(self) -> list[SubmissionResult]:
        """The `members` of every submission, which are the rows of the gradebook."""
        return [member for student in self.students for member in student.members]

    @property
    def ranked(self) -> list[tuple[int | None, SubmissionResult]]:
        """Each submission with its rank by `agents`, best first. Ties share a rank.

        One whose grade is unknown has no rank. Neither has one that is set aside, and those come last.
        """
        ordered = sorted(self.students, key=lambda s: (s.is_superseded, best_first(s.agents)))
        ranks: dict[float, int] = {}  # the first place that each grade takes
        ranked = []
        for place, student in enumerate(ordered, start=1):
            grade = None if student.is_superseded else student.agents
            rank = None if grade is None else ranks.setdefault(round(grade, 2), place)
            ranked.append((rank, student))
        return ranked


def best_first(grade: float | None) -> float:
    """A sort key that goes by the grade as it is printed, and puts an unknown one last."""
    return math.inf if grade is None else -round(grade, 2)
