"""index.html: the class on one page that needs no network. It is written a student at a time."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from html import escape
from pathlib import Path
from statistics import fmean, median

from grader.core.records.marks import TOP
from grader.core.records.matches import Match, Pair
from grader.core.records.notes import Kind
from grader.core.records.results import Enrolled, Play, Results, SubmissionResult, best_first
from grader.core.text import fold, printable
from grader.course.folder import OWN_AGENTS
from grader.engine.intake.answers.finding import ANY_QUESTION, Answer
from grader.engine.reporting.class_questions import groups_of
from grader.engine.reporting.details import Details
from grader.engine.reporting.evidence import ROOM, Evidence
from grader.engine.reporting.feedback import Feedback, feedback_files
from grader.engine.reporting.gradebook import in_marking_order
from grader.engine.reporting.listings import Listing, listings, only_its_definition
from grader.engine.reporting.next_steps import NextStep, class_steps, next_steps
from grader.engine.reporting.templates import SCRIPT, SCRIPT_SOURCE, environment
from grader.engine.reporting.typeset import Typesetter
from grader.engine.scoring.copies import evidence
from grader.messages import say

MOST_NAMES = 12
ROOM_FOR_COPIES = 600_000  # bytes of the class page, for all the evidence in it


@dataclass(frozen=True)
class BaselineRow:
    """A baseline's line in the ranking, among the students'."""

    name: str
    scores: dict[str, float | None]  # by level; None where it does not play
    agents: float  # the mean where it plays


@dataclass(frozen=True)
class Distribution:
    """How the class did in one grade."""

    counts: list[int]  # for each whole point
    mean: float
    median: float
    passed: int


@dataclass(frozen=True)
class Guide:
    """A question's text and model answer, as HTML."""

    text: str
    model_answer: str


class ClassPage:
    """What the templates show of a class, in the course's language. They know it as `page`."""

    any_question = ANY_QUESTION

    def __init__(self, results: Results, typesetter: Typesetter) -> None:
        self.results, self.typesetter, self.language = results, typesetter, results.settings.language
        self.assignment = results.settings.load_assignment()
        self.questions = results.questions
        self.levels = self.assignment.levels()
        self.cells = {level.key: self.assignment.cells(level) for level in self.levels}
        self.label = cache(partial(self.assignment.label, language=self.language))
        self.students = {student.submission: student for student in results.students}
        self.marking_order = in_marking_order(results)
        self._feedback = Feedback(results, self.language)
        self._details = lru_cache(maxsize=4)(typesetter.files.details)

    @cached_property
    def looks(self) -> dict[str, list[NextStep]]:
        """What needs a look in each submission, by its name."""
        return next_steps(self.results, self.language)

    @cached_property
    def class_steps(self) -> list[NextStep]:
        """The steps for the questions that are asked once for the class."""
        return class_steps(self.results, self.language)

    @cached_property
    def feedback(self) -> dict[tuple[str, str | None], str]:
        """The address of each student's feedback, by submission and ID."""
        return feedback_files(self.results)

    @cached_property
    def anchors(self) -> dict[str, str]:
        """Each submission's name in the page's address. It stays the same when others join the class."""
        return {name: hashlib.sha256(ascii(name).encode()).hexdigest()[:12] for name in self.students}

    @cached_property
    def counted(self) -> list[SubmissionResult]:
        """The submissions that are not set aside."""
        return [student for student in self.results.students if not student.is_superseded]

    @cached_property
    def totals(self) -> list[float]:
        """The total of each student who has one."""
        totals = [each.total.total for each in self.results.members]
        totals += [absence.total.total for absence in self.results.absences.values()]
        return [total for total in totals if total is not None]

    @cached_property
    def questions_left(self) -> int:
        """How many submissions need a look, and how many mistakes the instructor's files have."""
        return sum(bool(student.open_notes()) for student in self.results.students) + len(
            self.results.problems
        )

    @cached_property
    def has_posts(self) -> bool:
        """Whether any work came from Discord, which alone tells when it was handed in."""
        return any(student.posted for student in self.results.students)

    @cached_property
    def with_total(self) -> int:
        """How many of the `counted` submissions have a total for each of their students."""
        return sum(all(each.total.total is not None for each in s.members) for s in self.counted)

    @cached_property
    def guides(self) -> dict[str, Guide]:
        """The guide to each question."""
        texts = {
            key: [Answer(key, text, latex=False) for text in (question.text, question.model_answer)]
            for key, question in self.questions.items()
        }
        return {key: Guide(*html) for key, html in self.typesetter.of_texts(texts).html.items()}

    def level_name(self, level: str) -> str:
        """What the page calls a level."""
        return self.label("level", level)

    def name(self, student: SubmissionResult) -> str:
        """What to call a submission: its student's name, or else its own."""
        return printable(student.name or student.submission)

    def some_names(self, submissions: Sequence[str]) -> str:
        """What to call the first few of these submissions."""
        names = [self.name(self.students[each]) for each in submissions[:MOST_NAMES]]
        return ", ".join(names + ["…"] * (len(submissions) > MOST_NAMES))

    def words(self, student: SubmissionResult) -> str:
        """What the filter finds a submission by."""
        return printable(" ".join(filter(None, (*student.ids, student.name, student.submission))))

    def found(self, text: str) -> tuple[list[SubmissionResult], list[Enrolled]]:
        """The submissions that count, and the absent students, with each word of `text` in name or ID."""
        return (
            [each for each in self.marking_order if not each.is_superseded and _has(self.words(each), text)],
            [each for each in self.results.absent if _has(f"{each.student_id} {each.name}", text)],
        )

    def member_found(self, student: SubmissionResult, text: str) -> str:
        """The ID of the one student of a submission whom `text` means, or nothing."""
        members = [m for m in student.members if not student.team or _has(f"{m.student_id} {m.name}", text)]
        return members[0].student_id or "" if len(members) == 1 else ""

    def fails(self, grade: float | None) -> bool:
        """Whether a grade, as it is printed, is below the pass mark."""
        return self.results.settings.scoring.fails(grade)

    def ranking(self) -> list[tuple[int | None, SubmissionResult | BaselineRow]]:
        """The submissions with their ranks and the baselines among them, best first; then those set aside."""
        ranked, ladders = self.results.ranked, self.results.ladders
        rows: list[tuple[int | None, SubmissionResult | BaselineRow]] = [*ranked[: len(self.counted)]]
        for name in dict.fromkeys(name for ladder in ladders.values() for name in ladder.baselines):
            known = {
                level: ladder.score(ladder.baselines[name].loss)
                for level, ladder in ladders.items()
                if name in ladder.baselines
            }
            scores = {level: known.get(level) for level in ladders}
            rows.append((None, BaselineRow(self.label("baseline", name), scores, fmean(known.values()))))
        return [*sorted(rows, key=lambda row: best_first(row[1].agents)), *ranked[len(self.counted) :]]

    def distributions(self) -> Iterator[tuple[str, Distribution]]:
        """The distributions of "agents" and of "total", if any such grade is known."""
        for name, grades in (
            ("agents", [student.agents for student in self.counted]),
            ("total", self.totals),
        ):
            if known := [round(grade, 2) for grade in grades if grade is not None]:
                found = Counter(min(int(grade), int(TOP) - 1) for grade in known)
                counts = [found[point] for point in range(int(TOP))]
                passed = sum(not self.fails(grade) for grade in known)
                yield name, Distribution(counts, fmean(known), median(known), passed)

    def reference_losses(self, level: str) -> dict[str, float]:
        """The reference's loss in each of a level's cells."""
        return {
            cell: figures["loss"] for cell, figures in self.results.ladders[level].reference.cells.items()
        }

    # The two tables that hold most of the page's numbers are several times quicker to write here.
    def heat_cells(self, level: str, losses: Mapping[str, float] | None) -> str:
        """A <td> for each cell's loss, of class "h0", as good as the reference, to "h9", as bad as chance."""
        if losses is None:
            return "<td></td>" * len(self.cells[level])
        ladder, html = self.results.ladders[level], []
        gaps, by_chance = ladder.gaps(losses), ladder.baselines[ladder.rungs[0].baseline].cells
        for cell in self.cells[level]:
            chance = by_chance[cell.name]["loss"]
            span = chance - ladder.reference.cells[cell.name]["loss"]
            skill_matters = span > 0.02 * abs(chance)
            heat = f"h{min(int(10 * gaps[cell.name] / span), 9)}" if skill_matters else ""
            html.append(f'<td class="{heat}">{losses[cell.name]:.2f}</td>')
        return "".join(html)

    def measured_rows(self, play: Play) -> str:
        """A <tr> for each cell, with what was measured in it."""
        rows = []
        for cell, figures in play.cells.items():
            numbers = "".join(f"<td>{value:.2f}</td>" for value in figures.values())
            rows.append(f"<tr><td>{escape(self.label('cell', cell))}</td>{numbers}</tr>")
        return "".join(rows)

    def details(self, student: SubmissionResult) -> Details:
        """A submission's answers, documents and code."""
        return self._details(student.details)

    def typeset(self, student: SubmissionResult) -> dict[str, list[str]]:
        """The HTML of each of a submission's answers, by question."""
        return self.typesetter.of_student(student).html

    def own_agents(self, student: SubmissionResult) -> list[str]:
        """The HTML of what the student says of their agents, unless that is one of the course's questions."""
        return [] if OWN_AGENTS in self.questions else self.typeset(student).get(OWN_AGENTS, [])

    def arithmetic(self, student: SubmissionResult) -> list[str]:
        """How the total came about, and the comment, as the student's feedback has them."""
        lines = (*self._feedback.total_lines(student), *self._feedback.comment_lines(student))
        return [line for line in lines if line]

    def code(self, student: SubmissionResult) -> list[Listing]:
        """A submission's graded code."""
        return listings(self.details(student).excerpts)

    def definition(self, student: SubmissionResult, function: str, file: str) -> list[Listing]:
        """Only the statement that defines a function or a class, if need be the one in `file`."""
        named = [e for e in self.details(student).excerpts if e.function == function]
        in_file = [e for e in named if e.place.startswith((f"{file}:", f"{file} ["))]
        return listings(map(only_its_definition, in_file or named))

    @cached_property
    def evidence(self) -> Evidence:
        """What draws a pair or a shared text."""
        return Evidence(self.results, self.typesetter)

    @cached_property
    def room_for_each(self) -> int:
        """The class page's bytes for the evidence of one pair or text, since it shows them all."""
        return min(ROOM, ROOM_FOR_COPIES // max(len(self.results.pairs) + len(self.results.shared_texts), 1))

    def room_on_page_of(self, student: SubmissionResult) -> int:
        """The bytes for the evidence of each of a submission's pairs, on its own page."""
        return ROOM // max(len(self.pairs_of(student)), 1)

    def in_words(self, match: Match) -> str:
        """What two agents have in common, as a sentence."""
        return say("instructor/page.evidence", self.language, evidence=evidence(match, self.language))

    def pairs_of(self, student: SubmissionResult) -> list[Pair]:
        """The suspected pairs that a submission is in, decided or not."""
        return [pair for pair in self.results.pairs if student.submission in pair.names]

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        """For each submission in a pair, all that a chain of pairs links to it, and itself."""
        return groups_of(self.results.pairs)

    def was_compared(self, student: SubmissionResult) -> bool:
        """Whether it has pairs, and none of them waits for it."""
        return {note.settled for note in student.flags if note.kind == Kind.COPY} == {True}


def page_html(
    page: ClassPage, links: Sequence[tuple[str, str]] = (), settled_at: Callable[[str], str] | None = None
) -> Iterator[str]:
    """The class page, in pieces.

    `links` are more entries for its navigation, each a label and an address. `settled_at` gives the address
    at which the submission of that name is settled.
    """
    return (
        environment(page.language)
        .get_template("page.html.j2")
        .generate(
            page=page,
            results=page.results,
            links=links,
            settled_at=settled_at,
            script=SCRIPT,
            script_source=SCRIPT_SOURCE,
        )
    )


def write_page(results: Results, typesetter: Typesetter, folder: Path) -> None:
    """Write index.html into `folder`."""
    with (folder / "index.html").open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        file.writelines(page_html(ClassPage(results, typesetter)))


def _has(words: str, text: str) -> bool:
    return not text or all(word in fold(words) for word in fold(text).split("_"))
