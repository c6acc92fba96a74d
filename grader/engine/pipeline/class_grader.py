"""A class's hand-ins, graded one after another. One that has not changed is not even unpacked."""

import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path

from grader.core.cache import Cache
from grader.core.capped import TooCostlyError, Uncapped
from grader.core.errors import UsageError
from grader.core.records.decisions import Override
from grader.core.records.notes import Effect, Kind, Note
from grader.core.records.program import FoundAgent
from grader.core.records.results import AgentResult, Match, SubmissionResult
from grader.core.settings import Settings
from grader.course.starting_files import notebook_source, stub_source
from grader.engine.intake.answers.finding import paragraphs, texts_in
from grader.engine.intake.code.sources import read_sources
from grader.engine.intake.downloads.folders import as_part, read_parts
from grader.engine.intake.downloads.listing import Download
from grader.engine.intake.downloads.register import Contents, HandIn, look_into, unread
from grader.engine.intake.downloads.repositories import NEEDS_SIGN_IN
from grader.engine.pipeline.submissions import SubmissionGrader
from grader.engine.playing.verdict import PlayedSubmission
from grader.engine.reporting.details import ResultFiles
from grader.engine.scoring.policy import agent_score
from grader.engine.similarity.comparison import Comparison
from grader.engine.similarity.fingerprints import Fingerprint, fingerprint

TEMPLATE_FOLDER = "template"


@dataclass(frozen=True)
class Kept:
    result: SubmissionResult
    stored: list[str]  # the files that it refers to


@dataclass(frozen=True)
class Template:
    """What the students were given, which is nobody's copy and nobody's answer."""

    code: tuple[Fingerprint, ...]
    paragraphs: tuple[str, ...]


def load_template(folder: Path, settings: Settings, cache: Cache) -> Template:
    given = [
        path
        for path in (folder / TEMPLATE_FOLDER, folder / "student_agents/playground.ipynb")
        if path.exists()
    ]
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

    def parse() -> Template:
        code = tuple(
            fingerprint("", path, (parsed.statement.code for parsed in source))
            for path, source in read_sources(files).statements.items()
        )
        texts = texts_in(files | {"kit.ipynb": notebook_source(settings).encode()})
        return Template(code, tuple(paragraph for _, text, _ in texts for paragraph in paragraphs(text)))

    return cache.get_or_compute(Template, ("template", files, settings), parse)


def contents_of(settings: Settings, cache: Cache, reader: Uncapped, entry: Download, digest: str) -> Contents:
    key = cache.key(
        "contents", settings.assignment, settings.games, settings.course.id_digits, entry.title, digest
    )
    if not digest or (contents := cache.get(key, Contents)) is None:
        try:
            contents = reader.call(look_into, entry, settings)
        except TooCostlyError as error:
            contents = unread(entry, settings, error.as_note())
        cache.put(key, Contents, contents)
    return contents


@dataclass(frozen=True)
class ClassGrader:
    run: SubmissionGrader
    files: ResultFiles
    overrides: Mapping[str, Override]
    template: Template

    def grade(self, hand_ins: Sequence[HandIn], pool: Executor, ahead: int) -> Iterator[SubmissionResult]:
        cache, settings, handout = self.run.cache, self.run.setup.settings, set(self.template.paragraphs)
        common = cache.key("student", self.run.setup_key, self.template.paragraphs)
        changed: dict[str, tuple[HandIn, Override, str]] = {}
        for hand_in in hand_ins:
            entry, override = hand_in.entry, self.overrides.get(hand_in.entry.name, Override())
            key = cache.key(common, entry.name, entry.notes, hand_in.sha256, override.choices)
            kept = cache.get(key, Kept) if hand_in.sha256 and not self.run.afresh else None
            if kept and self.files.has(kept.stored):
                yield _as_handed_in(kept.result, hand_in)
            else:
                changed[entry.name] = hand_in, override, key

        questions = list(self.run.assignment.questions(settings.language))
        submissions = (hand_in.read(override) for hand_in, override, _ in changed.values())
        for graded in self.run.grade(submissions, pool, ahead):
            hand_in, _, key = changed[graded.submission.name]
            try:
                stored = self.run.reader.call(self.files.keep, graded, questions, handout)
            except TooCostlyError as error:
                graded = _refused(graded, error.as_note())
                stored = self.files.keep(graded, questions, handout)
            result = replace(graded.result, details=stored[0])
            if not has_grader_fault(result):
                cache.put(key, Kept, Kept(result, stored))
            yield _as_handed_in(result, hand_in)

    def compare(self, students: Sequence[SubmissionResult]) -> list[Match]:
        comparison = Comparison(self.template.code)
        for student in students:
            prints = self.files.details(student.details).prints
            comparison.add(student.submission, student.student_id or f"entry {student.submission}", prints)
        return comparison.matches()


def has_grader_fault(student: SubmissionResult) -> bool:
    return any(note.kind == Kind.GRADER_FAULT for _, note in student.all_notes())


def _refused(graded: PlayedSubmission, refusal: Note) -> PlayedSubmission:
    submission = replace(graded.submission, files={}, notes=(*graded.submission.notes, refusal))
    found_agents = dict.fromkeys(graded.found_agents, FoundAgent(None))
    return PlayedSubmission(submission, found_agents, agents=dict.fromkeys(found_agents, AgentResult(None)))


def _as_handed_in(result: SubmissionResult, hand_in: HandIn) -> SubmissionResult:
    notes, levels, link = result.notes + hand_in.notes, result.levels, hand_in.contents.link
    nothing_here = all(
        note.kind in (Kind.STUB, Kind.MISSING, Kind.NO_CODE) for a in levels.values() for note in a.notes
    )
    nothing_here &= not any(a.play for a in levels.values()) and all(n.kind != Kind.COMMIT for n in notes)
    if not nothing_here:  # a first reading missed its code
        notes = tuple(note for note in notes if note.kind != Kind.UNPAIRED)
    if link and nothing_here:  # stubs beside a link are no reason for a 0
        notes += (Note(Kind.SIGN_IN if NEEDS_SIGN_IN.match(link) else Kind.LINKED, {"link": link}),)
    if any(note.kind.effect is Effect.ZERO for agent in levels.values() for note in agent.notes):
        # The missing work may be in the dist/ that was passed over.
        notes = tuple(replace(n, kind=Kind.ONLY_BUILT) if n.kind == Kind.BUILT_COPY else n for n in notes)
    if nothing_here and any(note.kind.effect is Effect.NO_ZERO for note in notes):  # that note says it all
        levels = dict.fromkeys(levels, AgentResult(None))
    levels = {key: replace(a, score=agent_score(a.play, a.notes + notes)) for key, a in levels.items()}
    return replace(
        result,
        student_id=hand_in.student_id,
        name=hand_in.name,
        levels=levels,
        notes=notes,
        sha256=hand_in.sha256,
        joined=hand_in.joined,
    )
