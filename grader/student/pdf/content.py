"""What a report says, and in what order. It is the same for TeX and for Typst."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from pydantic import Base64Bytes

from grader.course.folder import OWN_AGENTS, Course
from grader.messages import say
from grader.presentation import Presentation
from grader.student.pdf import report_tables
from grader.student.pdf.answers import Answer, typeset_markdown
from grader.student.pdf.blocks import Block, Document, Fragment, Plot, Text
from grader.student.pdf.engine import Engine
from grader.student.pdf.listing import listings
from grader.student.pdf.student import Student
from grader.student.pdf.typesetting import long_date
from grader.student.practice.advice import advise
from grader.student.practice.session import Practice


@dataclass(frozen=True)
class Report:
    """All that goes into one student's report."""

    course: Course
    presentation: Presentation
    student: Student
    answers: Mapping[str, Answer]
    figures: Mapping[str, bytes]  # those that the answers name
    practice: Practice
    attached: Mapping[str, bytes]  # the submission, which grading reads

    @cached_property
    def document(self) -> Document:
        """The report, ready for a layout file."""
        about, student = self.course.settings.course, self.student
        today = long_date(date.today(), self.presentation.language)
        return Document(
            byline=" · ".join(filter(None, [about.name, about.instructor])),
            title=self.presentation.title(),
            author=student.name,
            details=f"{self._say('id')}: {', '.join(student.ids)} · {today}",
            link=student.code_link,
            blocks=[*self._summary(), *self._answers(), *self._results(), *self._code()],
        )

    @cached_property
    def plots(self) -> dict[str, bytes]:
        """The plots as PDFs, by path. They are cached, since they take longer than the rest of a rebuild."""
        setup, outcomes = self.practice.setup, self.practice.graded.outcomes
        records = {level: outcome.record for level, outcome in outcomes.items()}
        if not records:
            return {}

        def draw() -> dict[str, bytes]:
            from grader.core.plots import as_pdf
            from grader.student.practice.figures import draw_figures

            figures = draw_figures(setup, self.presentation, records)
            return {f"plots/{name}.pdf": as_pdf(figure) for name, figure in figures.items()}

        deciders = ("plots", setup.settings, setup.games, sorted(records.items()))
        return self.course.cache().get_or_compute(dict[str, Base64Bytes], deciders, draw)

    def questions_in(self, engine: Engine) -> dict[str, str]:
        """The text of each question, by key."""
        language = self.presentation.language
        texts = {key: question.text for key, question in self.course.prompts.items()}
        return self.course.cache().get_or_compute(
            dict[str, str],
            ("questions", engine, language, texts),
            lambda: {key: typeset_markdown(text, engine, language) for key, text in texts.items()},
        )

    def _summary(self) -> Iterator[Block]:
        yield Text("section", self._say("summary"))
        yield Text("paragraph", self._say("introduction"))
        yield report_tables.summary(self.presentation, self.practice)
        for level in self.presentation.assignment.levels():
            for advice in advise(self.practice, level, self.presentation):
                if advice.weight == "fix":
                    yield Text("note", advice.text, lead=self.presentation.label("level", level.key) + ".")
        if OWN_AGENTS in self.answers.keys() - self.course.written.keys():
            yield Text("section", self.course.prompts[OWN_AGENTS].title)
            yield from self._answer(OWN_AGENTS)

    def _answers(self) -> Iterator[Block]:
        yield Text("section", self._say("answers"))
        for key, question in self.course.written.items():
            yield Text("subsection", question.title)
            yield Fragment("question", f"questions/{key}")
            yield from self._answer(key)

    def _answer(self, key: str) -> Iterator[Block]:
        if key not in self.answers:
            yield Text("paragraph", self._say("unanswered"))
            return
        yield Fragment("answer", f"answers/{key}")
        if comments := self.answers[key].document.comments:
            yield Text("note", " ".join(comments), lead=self._say("in_comments"))

    def _results(self) -> Iterator[Block]:
        label = self.presentation.label
        yield Text("new_page", "")  # so that both tables are on one
        yield Text("section", self._say("results"))
        yield report_tables.by_baseline(self.presentation, self.practice)
        yield report_tables.by_cell(self.presentation, self.practice)
        if self.plots:
            yield Plot("plots/over_time.pdf", self.presentation.curve_caption())
            yield Plot("plots/rewards.pdf", self._say("rewards_caption", reward=label("metric", "reward")))

    def _code(self) -> Iterator[Block]:
        if files := list(listings(self.practice.graded, self.presentation.language)):
            yield from (Text("section", self._say("code")), *files)

    def _say(self, key: str, **values: object) -> str:
        return say(f"report.{key}", self.presentation.language, **values)
