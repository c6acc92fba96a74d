"""Grades a class's downloads one after another. One that has not changed is not even unpacked."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import NamedTuple

from grader.core.cache import Cache
from grader.core.capped import TooCostlyError, Uncapped
from grader.core.errors import UsageError
from grader.core.records.decisions import Override
from grader.core.records.matches import Match, SharedText, Side
from grader.core.records.notes import Kind, Note
from grader.core.records.program import FoundAgent
from grader.core.records.results import AgentResult, SubmissionResult
from grader.core.records.submission import Choice
from grader.core.settings import Settings
from grader.course.folder import HANDOUT_NOTES, NOTEBOOK, TEMPLATE_FOLDER, Course
from grader.course.starting_files import starting_files, stub_source
from grader.engine.intake.answers.finding import Answer, texts_in
from grader.engine.intake.code.sources import read_sources
from grader.engine.intake.downloads.download import Download, FirstReading
from grader.engine.intake.downloads.folders import as_part, read_parts
from grader.engine.intake.downloads.register import look_into, unread
from grader.engine.intake.downloads.repositories import NEEDS_SIGN_IN
from grader.engine.pipeline.submissions import SubmissionGrader
from grader.engine.playing.verdict import PlayedSubmission
from grader.engine.reporting.citations import citable, keys_cited
from grader.engine.reporting.comparison import compare_levels
from grader.engine.reporting.details import ResultFiles
from grader.engine.scoring.policy import with_download_notes
from grader.engine.similarity.comparison import Comparison
from grader.engine.similarity.fingerprints import Fingerprint, fingerprint
from grader.engine.similarity.lines import TokenLines, with_lines
from grader.messages import all_texts
from grader.presentation import presentation_of

# Code within a text: in a Markdown fence, or in one of LaTeX's environments for it.
LISTING = re.compile(
    r"^[ \t]*(?:```|~~~|\\begin\{(?:verbatim|lstlisting|minted)\}).*\n((?s:.*?))"
    r"^[ \t]*(?:```|~~~|\\end\{(?:verbatim|lstlisting|minted)\})",
    re.M,
)


class Copies(NamedTuple):
    """What comparing a class's code finds."""

    matches: list[Match]
    shared: list[SharedText]


@dataclass(frozen=True)
class Template:
    """What the students were given, which is nobody's copy and nobody's answer."""

    code: tuple[Fingerprint, ...]
    texts: tuple[Answer, ...]


def load_template(course: Course, cache: Cache) -> Template:
    """The code and text of the stubs, the kit's notebook, the handout and the course's template/ folder."""
    folder, settings = course.folder, course.settings
    given = [path for path in (folder / TEMPLATE_FOLDER, folder / NOTEBOOK) if path.exists()]
    read = read_parts(TEMPLATE_FOLDER, map(as_part, given))
    if any(note.needs_a_look for note in read.notes):
        raise UsageError(
            f"{TEMPLATE_FOLDER}/ cannot be read: it has the limits of a submission, and no links."
        )
    files = {
        f"stubs/{level.stub}": stub_source(settings, level).encode()
        for level in settings.load_assignment().levels()
    }
    # Anyone may use the rules' own numbers.
    numbers = map(float, re.findall(r"(?<![\w.])[0-9]+\.?[0-9]*", settings.games.model_dump_json()))
    files["rules.py"] = "".join(f"x = {number}, {number**2:g}\n" for number in numbers).encode()
    files |= read.files
    files["kit/handout.md"] = _handout_text(settings).encode()
    if (folder / HANDOUT_NOTES).is_file():
        files[f"kit/{HANDOUT_NOTES}"] = (folder / HANDOUT_NOTES).read_bytes()

    def parse() -> Template:
        texts = list(texts_in(files | {"kit.ipynb": starting_files(settings, course.questions)[NOTEBOOK]}))
        listed = (textwrap.dedent(code) for _, text, _ in texts for code in LISTING.findall(text))
        scripts = files | {f"listings/{number}.py": code.encode() for number, code in enumerate(listed)}
        code = tuple(
            fingerprint("", path, (parsed.statement.text for parsed in source))
            for path, source in read_sources(scripts).statements.items()
        )
        return Template(
            code, tuple(Answer(path, text, path.lower().endswith(".tex")) for path, text, _ in texts)
        )

    asked = {key: (question.title, question.text) for key, question in course.questions.items()}
    return cache.get_or_compute(Template, ("template", files, settings, asked), parse)


def _handout_text(settings: Settings) -> str:
    """The assignment's part of the handout, and the part that all share, with its figures left unfilled."""
    presentation = presentation_of(settings)
    topics = [topic for part in ("lesson", "hints", "closing") for topic in presentation.topics(part)]
    texts = [f"# {topic.title}\n\n{topic.text}" for topic in topics]
    return "\n\n".join([*texts, *all_texts("handout", settings.language)])


def first_reading_of(
    course: Course, cache: Cache, reader: Uncapped, download: Download, sha256: str
) -> FirstReading:
    """The download's first reading: from the cache, or else within the reader's limits."""
    settings, questions = course.settings, list(course.written)

    def read() -> FirstReading:
        try:
            return reader.call(look_into, download, settings, questions)
        except TooCostlyError as error:
            return unread(download, settings, questions, error.as_note())

    if not sha256:
        return read()
    rules = settings.assignment, settings.games, settings.course.id_digits, questions
    return cache.get_or_compute(FirstReading, ("first reading", rules, download.title, sha256), read)


@dataclass(frozen=True)
class ClassGrader:
    """Turns registered downloads into results, and stores their details in `files`."""

    grader: SubmissionGrader
    files: ResultFiles
    overrides: Mapping[str, Override]
    template: Template
    questions: Sequence[str]

    def grade(self, downloads: Sequence[Download], pool: Executor, ahead: int) -> Iterator[SubmissionResult]:
        """Yields each one's result when it is done, which is not always in order."""
        cache = self.grader.cache
        common = cache.key("student", self.grader.setup_key, self.template.texts, self.questions)
        changed: dict[str, Download] = {}
        keys: dict[str, str] = {}
        for download in downloads:
            name = download.name
            keys[name] = cache.key(common, name, download.notes, download.sha256, self._choices(download))
            cached = cache.get(keys[name], SubmissionResult)
            if cached and download.sha256 and not self.grader.afresh and self.files.has(cached.details):
                yield _as_registered(cached, download)
            else:
                changed[name] = download

        submissions = (download.read(self._choices(download)) for download in changed.values())
        for played in self.grader.grade(submissions, pool, ahead):
            result = self._with_details(played)
            if not has_grader_fault(result):
                cache.put(keys[result.submission], SubmissionResult, result)
            yield _as_registered(result, changed[result.submission])

    def _choices(self, download: Download) -> Mapping[str, Choice]:
        return self.overrides.get(download.name, Override()).choices

    def _with_details(self, played: PlayedSubmission) -> SubmissionResult:
        handout = [given.text for given in self.template.texts]
        settings = self.grader.setup.settings
        shipped = list(settings.load_assignment().questions(settings.language))
        keep = partial(self.files.keep, questions=self.questions, handout=handout, shipped=shipped)
        try:
            details = self.grader.reader.call(keep, played)
        except TooCostlyError as error:
            played = _refused(played, error.as_note())
            details = keep(played)
        return replace(played.result, details=self._with_numbers(details, played))

    def _with_numbers(self, name: str, played: PlayedSubmission) -> str:
        """A report fills in the numbers that its answers cite. Other answers get those of grading."""
        details, setup = self.files.details(name), self.grader.setup
        cited = keys_cited(answer.text for versions in details.answers.values() for answer in versions)
        if not cited:
            return name
        records = {level: outcome.record for level, outcome in played.outcomes.items()}
        compared = compare_levels(setup, records, self.grader.cache)
        numbers = citable(played.result, setup.ladders, compared, cited)
        return self.files.store(replace(details, numbers={k: v for k, v in numbers.items() if k in cited}))


def suspected_copies(
    students: Sequence[SubmissionResult],
    files: ResultFiles,
    template: Template,
    cache: Cache,
    by_play: bool = True,
) -> Copies:
    """Different students' agents that are alike beyond the template, and the code that many share."""
    compared = [(student.submission, student.owner, student.details) for student in students]
    deciders = "copies", template.code, compared, by_play
    return cache.get_or_compute(Copies, deciders, lambda: _compare(students, files, template, cache, by_play))


def _compare(
    students: Sequence[SubmissionResult], files: ResultFiles, template: Template, cache: Cache, by_play: bool
) -> Copies:
    """Each pair's lines are cached too, so that one new submission does not have them all found again."""
    comparison = Comparison(template.code)
    for student in students:
        prints = [own if by_play else replace(own, games=()) for own in files.details(student.details).prints]
        comparison.add(student.submission, student.owner, prints)
    details = {student.submission: student.details for student in students}
    matches, shared = comparison.compare()
    given = {run for code in template.code for run in code.runs}.union(*(text.pieces for text in shared))
    given_key = cache.key(sorted(given))

    @lru_cache(maxsize=32)
    def tokens(side: Side) -> TokenLines:
        return TokenLines(side.among(files.details(details[side.submission]).excerpts))

    def located(match: Match) -> Match:
        stored = [details[side.submission] for side in (match.first, match.second)]
        deciders = "lines", given_key, match, stored
        return cache.get_or_compute(
            Match, deciders, lambda: with_lines(match, tokens(match.first), tokens(match.second), given)
        )

    return Copies(list(map(located, matches)), shared)


def has_grader_fault(student: SubmissionResult) -> bool:
    """Whether a fault of the grader's own left one of its agents without a score."""
    return any(note.kind == Kind.GRADER_FAULT for _, note in student.all_notes())


def _refused(played: PlayedSubmission, refusal: Note) -> PlayedSubmission:
    submission = replace(played.submission, files={}, notes=(*played.submission.notes, refusal))
    found_agents = dict.fromkeys(played.found_agents, FoundAgent(None))
    return PlayedSubmission(submission, found_agents, agents=dict.fromkeys(found_agents, AgentResult(None)))


def _as_registered(result: SubmissionResult, download: Download) -> SubmissionResult:
    """Adds what depends on the roster and the rest of the class, and so is never cached."""
    link_note = None
    if link := download.first_reading.link:
        link_note = Note(Kind.SIGN_IN if NEEDS_SIGN_IN.match(link) else Kind.LINKED, {"link": link})
    return replace(
        with_download_notes(result, download.register_notes, link_note),
        student_id=download.student_id,
        name=download.student_name,
        sha256=download.sha256,
        joined=download.joined,
        team=download.team,
    )
