"""index.html: the class on one page that needs no network. It is written a student at a time."""

import hashlib
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache as cache_calls
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean, median

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from grader.core.records.program import Excerpt
from grader.core.records.results import TOP, Results, Side, SubmissionResult, best_first
from grader.core.text import printable
from grader.engine.intake.answers.finding import ANY_QUESTION, Answer
from grader.engine.reporting import wording
from grader.engine.reporting.details import Details
from grader.engine.reporting.feedback import feedback_files
from grader.engine.reporting.gradebook import in_marking_order
from grader.engine.reporting.next_steps import next_steps
from grader.engine.reporting.typeset import Typesetter
from grader.engine.reporting.wording import INSTRUCTOR
from grader.engine.scoring.copies import evidence

PARTS = Path(__file__).parent / "page_parts"
MOST_CODE_CHARACTERS = 20_000  # of one agent


@dataclass(frozen=True)
class BaselineRow:
    """A baseline's line in the ranking, among the students'."""

    name: str
    scores: dict[str, float | None]  # by level
    agents: float | None


def write_page(results: Results, typesetter: Typesetter, folder: Path) -> None:
    """Write index.html into `folder`."""
    environment = Environment(
        loader=FileSystemLoader(PARTS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": wording.figure, "printable": printable}
    script, style = ((PARTS / name).read_text("utf-8") for name in ("page.js", "page.css"))
    stream = environment.get_template("page.html.j2").generate(
        page=_Page(results, typesetter),
        results=results,
        wording=wording,
        evidence=evidence,
        style=style,
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with (folder / "index.html").open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        file.writelines(stream)


class _Page:
    """What the template shows."""

    any_question = ANY_QUESTION

    def __init__(self, results: Results, typesetter: Typesetter) -> None:
        self.results, self.files, self.typesetter = results, typesetter.files, typesetter
        self.assignment = results.settings.load_assignment()
        self.questions = results.questions
        self.levels = self.assignment.levels()
        self.cells = {level.key: self.assignment.cells(level) for level in self.levels}
        self.label = cache_calls(partial(self.assignment.label, language=INSTRUCTOR))
        self.looks = next_steps(results)
        self.feedback = feedback_files(results)
        self.marking_order = in_marking_order(results)
        self.students = {student.submission: student for student in results.students}
        self.anchors = {student.submission: f"s{number}" for number, student in enumerate(results.students)}

    def ranking(self) -> list[tuple[int | None, SubmissionResult | BaselineRow]]:
        """The submissions with their ranks, and the baselines among them with none, best first."""
        rows: list[tuple[int | None, SubmissionResult | BaselineRow]] = [*self.results.ranked]
        ladders = self.results.ladders
        for name in dict.fromkeys(name for ladder in ladders.values() for name in ladder.baselines):
            known = {
                level: ladder.score(ladder.baselines[name].loss)
                for level, ladder in ladders.items()
                if name in ladder.baselines
            }
            mean = fmean(known.values()) if len(known) == len(ladders) else None
            scores = {level: known.get(level) for level in ladders}
            rows.append((None, BaselineRow(self.label("baseline", name), scores, mean)))
        return sorted(rows, key=lambda row: best_first(row[1].agents))

    def distributions(self) -> Iterator[tuple[str, list[int], str]]:
        """A title, the count for each whole point, and a summary."""
        students, pass_mark = self.results.students, self.results.settings.scoring.pass_mark
        counted = [student for student in students if not student.is_superseded]
        for title, grades in (
            ("Agents", [student.agents for student in counted]),
            ("Total", [student.total.total for student in counted]),
        ):
            if known := [round(grade, 2) for grade in grades if grade is not None]:
                counts = Counter(min(int(grade), int(TOP) - 1) for grade in known)
                passed = sum(grade >= pass_mark for grade in known)
                summary = (
                    f"mean {fmean(known):.2f}, median {median(known):.2f}, {passed} of {len(known)} pass"
                )
                yield title, [counts[point] for point in range(int(TOP))], summary

    def heat(self, level: str, cell: str, loss: float) -> str:
        """From "h0", as good as the reference, to "h9", as bad as chance; none where they are alike."""
        ladder = self.results.ladders[level]
        chance = ladder.baselines[ladder.rungs[0].baseline].cells[cell]["loss"]
        span = chance - ladder.reference.cells[cell]["loss"]
        if span < 0.02 * abs(chance):
            return ""
        gap = ladder.gaps({cell: loss})[cell]
        return f"h{min(int(10 * gap / span), 9)}"

    def details(self, student: SubmissionResult) -> Details:
        return self.files.details(student.details)

    def code(self, side: Side) -> str:
        """The source of one side of a suspected copy."""
        excerpts = self.details(self.students[side.submission]).excerpts
        matching = [e for e in excerpts if (e.function, e.place) == (side.function, side.place)]
        return self.source(matching or excerpts)

    def source(self, excerpts: Sequence[Excerpt]) -> str:
        code = "\n\n".join(dict.fromkeys(text for excerpt in excerpts for text in excerpt.statements))
        return code if len(code) <= MOST_CODE_CHARACTERS else f"…\n{code[-MOST_CODE_CHARACTERS:]}"

    def typeset(self, student: SubmissionResult) -> dict[str, list[str]]:
        return self.typesetter.of_student(student).html

    @cached_property
    def guides(self) -> dict[str, str]:
        """The HTML of the rubric, and of each question's model answer, where the assignment has them."""
        paths = sorted((self.assignment.folder / "instructor").glob("*.md"))
        texts = {path.stem: [Answer(path.name, path.read_text("utf-8"), latex=False)] for path in paths}
        return {key: html for key, (html,) in self.typesetter.of_texts(texts).html.items()}

    @cached_property
    def has_other_rules(self) -> bool:
        return self.results.settings.games != self.assignment.rules_type()
