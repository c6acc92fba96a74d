"""Grades a class from start to finish. Whatever can be wrong with the call is found before any game."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from grader.core.capped import Capped
from grader.core.errors import UsageError
from grader.core.processes import Progress
from grader.core.records.decisions import Decisions
from grader.core.records.entries import Entries, Topic, added, last_version
from grader.core.records.results import Results
from grader.core.settings import load_settings
from grader.core.text import suggest
from grader.course.database import Database
from grader.course.editions import EDITION, keeping_edition
from grader.course.folder import AGENTS_FOLDER, Course, fingerprint, secret_in_environment
from grader.course.lock import locked
from grader.course.question_folder import newer_edition, outdated, rubric_warnings
from grader.engine.arena.readable_paths import readable_paths
from grader.engine.decisions.grades import Played, grade
from grader.engine.intake.downloads.containers import list_entries
from grader.engine.intake.downloads.download import Download
from grader.engine.intake.downloads.folders import as_part
from grader.engine.intake.downloads.links import Line, trusted_line
from grader.engine.intake.downloads.listing import DownloadFinder
from grader.engine.intake.downloads.register import with_first_reading
from grader.engine.pipeline.class_games import play_class
from grader.engine.pipeline.class_grader import first_reading_of
from grader.engine.pipeline.collected import Collected
from grader.engine.pipeline.deciding import Deciding
from grader.engine.pipeline.earlier_runs import RESULTS, SAMPLE_RESULTS, earlier_results, require_secret
from grader.engine.pipeline.last_run import LastRun, roster_stamp, stamp, stamps
from grader.engine.pipeline.only import pick_only, require_the_others, with_the_same_setup
from grader.engine.pipeline.own_files import (
    NO_DECISIONS,
    copies_of_own_files,
    read_decisions,
    require_same_numbers,
    restore_own_files,
    start_own_files,
)
from grader.engine.pipeline.request import Request
from grader.engine.pipeline.venue import Venue, choose_venue
from grader.engine.playing.pool import available_cores
from grader.engine.reporting.details import ResultFiles
from grader.engine.reporting.feedback import write_feedback
from grader.engine.reporting.gradebook import write_gradebooks
from grader.engine.reporting.page import write_page
from grader.engine.reporting.platforms import write_platform_files
from grader.engine.reporting.store import RESULTS_FILE, DamagedResultsError, load_results, publish
from grader.engine.reporting.typeset import Typesetter
from grader.engine.soundness.checks import require_sound
from grader.engine.upgrade.old_class import old_memory
from grader.engine.upgrade.starting import start_record

SUBMISSIONS = Path("submissions")


@dataclass(frozen=True)
class GradingRun:
    """What one call of `grade_class` did."""

    results: Results  # as published. Its `problems` are mistakes in the instructor's files
    out: Path  # where they are
    earlier: Results | None  # what was there before
    history: Path | None  # where that went, if it differs
    decisions: Decisions  # the instructor's files, as they were read
    started_files: list[str]  # those that this run created for the instructor to fill in
    only: str | None  # the submission that the request named
    played: Played  # from which `grade` gives the results again, for other entries


@dataclass(frozen=True)
class _Inputs:
    """What a run starts from, read and checked."""

    source: Path
    out: Path
    is_sample: bool
    decisions: Decisions
    entries: Entries
    earlier: Results | None  # in `out`
    past: dict[Path, Results]  # as `earlier_results` gives them
    collected: Collected


def grade_class(
    course: Course,
    request: Request,
    *,
    progress: Progress = lambda what, done, total: None,
    on_wait: Callable[[], None] = lambda: None,
    notify: Callable[[str], None] = lambda notice: None,
    accept_no_sandbox: Callable[[str], bool] = lambda warning: False,
) -> GradingRun:
    """Grades the class under the course's lock, and publishes the results. Any thread may call it.

    It prints and asks nothing. `on_wait` is called if another run has the lock, `notify` is given each notice
    for the instructor, and `accept_no_sandbox` is given a warning and says whether to grade all the same.
    Raises UsageError for a wrong request, setting or file, and GraderError if the class cannot be played.
    A mistake that affects only some students is in the results, and the others are graded.
    """
    with locked(course, on_wait), Capped() as reader, tempfile.TemporaryDirectory(prefix="class-") as scratch:
        read = stamps(course, request.submissions)  # first, so that an edit during the run is noticed
        course = Course(course.folder, load_settings(course.folder))  # they may have changed during the wait
        course.hide_from_git()
        for notice in filter(None, [outdated(course), *rubric_warnings(course.questions)]):
            notify(notice)
        inputs = _read_inputs(course, request, notify)
        if EDITION not in inputs.entries and (notice := newer_edition(course)):  # this run records it
            notify(notice)
        require_sound(course, progress)
        downloads = _find_downloads(course, request, inputs, Path(scratch))
        venue = choose_venue(course, request, inputs.is_sample, notify, accept_no_sandbox)
        results = _empty_results(course, request, inputs, venue)

        deciding = Deciding(inputs.entries, inputs.decisions, inputs.collected)
        first_reading = partial(first_reading_of, course, course.cache(), reader)
        downloads = inputs.collected.as_chosen(downloads, deciding.versions())
        downloads = [with_first_reading(download, first_reading) for download in downloads]
        database = Database.of(course, inputs.is_sample)
        if not inputs.is_sample and start_record(course, inputs.past, downloads, inputs.decisions):
            deciding.entries = database.latest()
        downloads, overrides = deciding.register(downloads, course.settings.course.team_size)
        only = None
        if request.only and inputs.earlier:
            named = pick_only(request, downloads, course.settings.course.id_digits)
            results, only = with_the_same_setup(results, inputs.earlier), named.name
            require_the_others(named, downloads, inputs.earlier, inputs.source)

        inputs.out.mkdir(parents=True, exist_ok=True)
        files = ResultFiles(inputs.out)
        results = play_class(
            course,
            request,
            results,
            downloads,
            overrides=overrides,
            container=venue.container,
            only=only,
            files=files,
            reader=reader,
            progress=progress,
        )
        typesetter = Typesetter(files, course.cache(), reader, course.settings.language)
        typesetter.prepare(results.students, request.jobs or available_cores())
        played, new = deciding.finish(results, typesetter, course.name_of(inputs.out), request.keep_marks)
        new += copies_of_own_files(course.folder, inputs.decisions, deciding.entries)
        new += keeping_edition(course.edition, deciding.entries)
        results = grade(played, added(deciding.entries, new))
        if database.add(new) != results.version:  # the pages have saved something meanwhile
            results = replace(results, version=last_version(deciding.entries))

        keep_earlier = not request.follows_marking or _played(results) != _played(inputs.earlier)
        write_outputs = partial(_write_outputs, results, inputs.decisions, typesetter)
        history = publish(results, inputs.out, write_outputs, keep_earlier)
        started = [] if inputs.is_sample else start_own_files(course.folder, results, inputs.decisions)
        if not inputs.is_sample and course.name_of(inputs.out) == RESULTS.name:
            read |= {name: stamp(course.folder / name) for name in started}
            LastRun(played, results.version, read, roster_stamp(inputs.decisions.roster)).save(course)
        return GradingRun(
            results, inputs.out, inputs.earlier, history, inputs.decisions, started, only, played
        )


def publish_again(run: GradingRun, results: Results, typesetter: Typesetter) -> None:
    """Publishes `grade` of the run's class with later entries. Call it under the course's lock."""
    publish(results, run.out, partial(_write_outputs, results, run.decisions, typesetter), keep_earlier=False)


def _read_inputs(course: Course, request: Request, notify: Callable[[str], None]) -> _Inputs:
    """Also draws the secret, if the course needs one and may have a new one."""
    readable_paths(course.settings.limits.packages)  # a missing package is a wrong setting, not a wrong agent
    for key in set(request.keep_marks) - course.questions.keys():
        raise UsageError(f"--keep-marks {key}: there is no such question. {suggest(key, course.questions)}")
    source = course.folder / (request.submissions or SUBMISSIONS)
    is_sample = not request.submissions and not (source.is_dir() and list_entries(source))
    if is_sample:
        own_agents = f"{AGENTS_FOLDER}/ with " if (course.folder / AGENTS_FOLDER).is_dir() else ""
        notify(f"Nothing in {SUBMISSIONS}/, so this grades {own_agents}the sample class.")
    usual_out = SAMPLE_RESULTS if is_sample else RESULTS
    out = course.folder / (request.out or usual_out)
    if out.resolve().is_relative_to(source.resolve()):
        raise UsageError(f"The results would land among the submissions, in {out}. Give another --out.")
    earlier = load_results(out) if request.only else _results_if_any(out, notify)
    past = earlier_results(course, out, earlier)
    if not is_sample:
        shown = [
            old_memory(course).get("entries_version", 0),
            *(each.version for each in past.values()),
        ]
        Database.of(course).require(max(shown), notify)
    collected = Collected(course, source, source.resolve() == (course.folder / SUBMISSIONS).resolve())
    entries = Database.of(course, is_sample).latest()
    for notice in restore_own_files(course.folder, entries):
        notify(notice)
    decisions = NO_DECISIONS if is_sample else read_decisions(course)
    shipped = course.settings.load_assignment().questions(course.settings.language)
    for other_order in (shipped, *(results.questions for results in past.values())):
        require_same_numbers(decisions.marks, list(course.questions), list(other_order))
    if not request.new_secret:
        require_secret(course, past)
    if not course.has_secret():
        course.draw_secret()
    return _Inputs(source, out, is_sample, decisions, entries, earlier, past, collected)


def _results_if_any(out: Path, notify: Callable[[str], None]) -> Results | None:
    try:
        return load_results(out) if (out / RESULTS_FILE).exists() else None
    except DamagedResultsError:
        notify(f"{out / RESULTS_FILE} is damaged, so this run cannot be compared with it.")
        return None


def _find_downloads(course: Course, request: Request, inputs: _Inputs, scratch: Path) -> list[Download]:
    if not inputs.is_sample:
        digits = course.settings.course.id_digits
        fetches = partial(request.fetches, id_digits=digits)
        store, roster = course.private / "repositories", inputs.decisions.roster
        finder = DownloadFinder(scratch, store, digits, fetches, inputs.collected.names, roster)
        return finder.entries(inputs.source, _trusted_links(inputs.entries))
    samples = course.settings.load_assignment().folder / "samples"
    paths = list_entries(samples) if samples.is_dir() else []
    if (course.folder / AGENTS_FOLDER).is_dir():
        paths.append(course.folder / AGENTS_FOLDER)
    if not paths:
        raise UsageError(f"There is no sample class either. Put a submission in {SUBMISSIONS}/.")
    return [Download(path.name, (as_part(path),), path.name) for path in paths]


def _trusted_links(entries: Entries) -> list[Line]:
    """The students' links that the instructor has asked to fetch, as if they were lines of links.txt."""
    trusted = [e for e in entries.values() if e.key.topic == Topic.LINK and e.value is not None]
    return [trusted_line(entry.key.name, entry.value or None) for entry in trusted]


def _empty_results(course: Course, request: Request, inputs: _Inputs, venue: Venue) -> Results:
    """The run setup that the class will be played with, and no students yet."""
    return Results(
        course.settings,
        venue.versions,
        fingerprint(course.secret()),
        venue.sandbox,
        request.games,
        ladders={},
        students=(),
        questions=course.questions,
        edition=course.edition,
        source=str(request.submissions or ""),
        is_sample=inputs.is_sample,
        secret_from_environment=bool(secret_in_environment()),
    )


def _played(results: Results | None) -> object:
    """What was played, and by which rules."""
    return results and (results.settings, results.versions, [s.sha256 for s in results.students])


def _write_outputs(results: Results, decisions: Decisions, typesetter: Typesetter, folder: Path) -> None:
    write_gradebooks(results, folder)
    write_platform_files(results, decisions, folder)
    write_feedback(results, folder)
    write_page(results, typesetter, folder)
