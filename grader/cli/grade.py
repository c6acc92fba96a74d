"""`grader grade`."""

import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path

import typer

from grader.arena.grants import grants
from grader.arena.sandbox import why_unavailable
from grader.cli.names import pick
from grader.course import AGENTS_FOLDER, Course, fingerprint
from grader.errors import GraderError, UsageError
from grader.grading.cache import Cache
from grader.grading.calibration import ladders_of, load_calibration
from grader.grading.classroom import Classroom, contents_of, has_grader_fault, load_template
from grader.grading.dossier import Files
from grader.grading.pool import available_cores, local_pool
from grader.grading.run import Run
from grader.grading.unit import Terms
from grader.intake.containers import list_entries
from grader.intake.entries import Downloads, Entry
from grader.intake.folders import as_part
from grader.intake.marks import MarkSheet, load_marks
from grader.intake.overrides import OVERRIDES_FILE, Override, load_overrides
from grader.intake.register import HandIn, register
from grader.intake.roster import Roster, load_roster
from grader.reporting import terminal
from grader.reporting.changes import changed_grades, changed_terms
from grader.reporting.feedback import write_feedback
from grader.reporting.gradebook import blank_marks, write_gradebooks
from grader.reporting.page import write_page
from grader.reporting.store import RESULTS_FILE, DamagedResultsError, load_results, publish
from grader.reporting.wording import printable
from grader.scoring.results import Results, StudentResult
from grader.scoring.standing import Decisions, settle, with_scores

SUBMISSIONS = Path("submissions")
RESULTS = Path("results")


@dataclass(frozen=True)
class Request:
    submissions: Path | None
    out: Path | None
    games: int | None
    jobs: int | None
    only: str | None
    fetch: bool
    scheduler: str | None
    no_sandbox: bool


def grade_class(request: Request) -> None:
    course = Course.here()
    settings, cache, source = course.settings, course.cache(), request.submissions or SUBMISSIONS
    grants(settings.limits.packages)  # a package that is not installed is a wrong setting, not a wrong agent

    is_sample = request.submissions is None and not (SUBMISSIONS.is_dir() and list_entries(SUBMISSIONS))
    if is_sample:
        print(f"Nothing in {SUBMISSIONS}/, so this grades {AGENTS_FOLDER}/ with the sample class.")
    out = request.out or (RESULTS / "sample" if is_sample else RESULTS)
    if out.resolve().is_relative_to(source.resolve()):
        raise UsageError(f"The results would land among the submissions, in {out}. Give another --out.")
    decisions = Decisions(Roster(), {}, MarkSheet()) if is_sample else _decisions(course)
    earlier = load_results(out) if request.only else _earlier(out)

    with tempfile.TemporaryDirectory(prefix="class-") as scratch:
        downloads = Downloads(
            Path(scratch), course.private / "repositories", settings.course.id_digits, request.fetch
        )
        entries = _sample_class(course) if is_sample else downloads.entries(source)
        sandbox = not request.no_sandbox and bool(request.scheduler or _use_sandbox(own_code=is_sample))
        hand_ins = register(
            entries, partial(contents_of, settings, cache), decisions.roster, decisions.overrides
        )
        if request.only:
            aliases = {h.entry.name: (h.student_id, h.name, *h.joined) for h in hand_ins}
            request = replace(request, only=pick(request.only, aliases, settings.course.id_digits))
        results = _graded(request, course, cache, hand_ins, decisions, sandbox, out, earlier)
    results = replace(results, problems=(*results.problems, *_unused(decisions.overrides, entries, hand_ins)))
    if is_sample:  # the instructor's own agents need no ID
        results = replace(results, students=tuple(map(_excused_from_id, results.students)))

    def write_outputs(folder: Path) -> None:
        write_gradebooks(results, folder)
        write_feedback(results, folder)
        write_page(results, Files(out), cache, folder)

    history = publish(results, out, write_outputs)
    made = [] if is_sample else _start_own_files(course.folder, results, decisions)
    _show(results, earlier, history, request.only, out, made, decisions.marks)
    if any(map(has_grader_fault, results.students)):
        raise GraderError("some agents could not be played, and their scores are empty.")
    if results.problems:
        problems = "\n".join(map(printable, results.problems))
        raise UsageError(f"\n{problems}\nEverything else was graded and saved. Correct this and run again.")


def _graded(
    request: Request,
    course: Course,
    cache: Cache,
    hand_ins: Sequence[HandIn],
    decisions: Decisions,
    sandbox: bool,
    out: Path,
    earlier: Results | None,
) -> Results:
    settings, secret, jobs = course.settings, course.secret(), request.jobs or available_cores()
    results = Results(settings, cache.versions, fingerprint(secret), sandbox, request.games, {}, ())
    kept: list[StudentResult] = []
    if request.only and earlier:
        results = replace(results, games=request.games or earlier.games, sandbox=sandbox and earlier.sandbox)
        if reasons := changed_terms(earlier, results):
            raise UsageError(
                f"{' '.join(reasons)} Undo that, or grade the whole class so that all are alike."
            )
        hand_ins = [hand_in for hand_in in hand_ins if hand_in.entry.name == request.only]
        kept = [s for s in earlier.students if s.submission not in (request.only, *hand_ins[0].joined)]

    graded: list[StudentResult] = []
    with terminal.progress_bar() as progress:
        ladders = ladders_of(load_calibration(settings, cache, jobs, progress), settings)
        run = Run(Terms(settings, secret, results.games, sandbox, ladders), cache, afresh=bool(request.only))
        classroom = Classroom(
            run, Files(out), decisions.overrides, load_template(course.folder, settings, cache)
        )
        out.mkdir(parents=True, exist_ok=True)
        progress("Grading", 0, len(hand_ins))
        with _pool(request.scheduler, jobs) as (pool, slots):
            for student in classroom.grade(hand_ins, pool, ahead=2 * slots):
                graded.append(with_scores(student, decisions.override(student.submission)))
                progress("Grading", len(graded), len(hand_ins))

    students = sorted(kept + graded, key=lambda student: student.submission)
    matches = classroom.compare(students)
    students, problems = settle(students, matches, decisions, settings)
    return replace(
        results,
        ladders=ladders,
        students=tuple(students),
        roster=decisions.roster.students,
        matches=tuple(matches),
        problems=(*decisions.roster.problems, *problems),
    )


@contextmanager
def _pool(scheduler: str | None, jobs: int) -> Iterator[tuple[Executor, int]]:
    if scheduler:
        from grader.grading.cluster import cluster_pool

        with cluster_pool(scheduler) as cluster:
            yield cluster
    else:
        with local_pool(jobs) as pool:
            yield pool, jobs


def _decisions(course: Course) -> Decisions:
    settings, digits = course.settings, course.settings.course.id_digits
    questions = list(settings.homework().questions(settings.language))
    return Decisions(
        load_roster(course.folder, digits),
        load_overrides(course.folder, settings),
        load_marks(course.folder, questions, digits),
    )


def _earlier(out: Path) -> Results | None:
    try:
        return load_results(out) if (out / RESULTS_FILE).exists() else None
    except DamagedResultsError:
        print(f"{out / RESULTS_FILE} is damaged, so this run cannot be compared with it.")
        return None


def _sample_class(course: Course) -> list[Entry]:
    own = course.folder / AGENTS_FOLDER
    paths = list_entries(course.settings.homework().folder / "samples") + ([own] if own.is_dir() else [])
    return [Entry(path.name, (as_part(path),), path.name) for path in paths]


def _excused_from_id(student: StudentResult) -> StudentResult:
    return replace(student, flags=tuple(note for note in student.flags if note.kind != "no_id"))


def _unused(overrides: Mapping[str, Override], entries: list[Entry], hand_ins: list[HandIn]) -> Iterator[str]:
    names = {entry.name for entry in entries}
    wholes = {part: hand_in.entry.name for hand_in in hand_ins for part in hand_in.joined}
    for name, override in overrides.items():
        for unknown in sorted({name, override.part_of or name} - names):
            hint = "".join(f' Did you mean "{near}"?' for near in get_close_matches(unknown, names, 1))
            yield f'{OVERRIDES_FILE}: no submission is called "{unknown}".{hint}'
        if name in wholes and (override.choices or override.scores or override.counts is not None):
            yield f'{OVERRIDES_FILE}: "{name}" is graded as part of "{wholes[name]}". Use that name.'


def _start_own_files(folder: Path, results: Results, decisions: Decisions) -> list[str]:
    """From here on they are the instructor's, and the grader only reads them."""
    starts = {} if decisions.marks.file else {"marks.csv": blank_marks(results)}
    if not (folder / OVERRIDES_FILE).exists() and any(student.looks() for student in results.students):
        starts[OVERRIDES_FILE] = b'# Paste lines from "Needs a look" here, then grade again.\n'
    for name, content in starts.items():
        with (folder / name).open("xb") as file:
            file.write(content)
    return list(starts)


def _show(
    results: Results,
    earlier: Results | None,
    history: Path | None,
    only: str | None,
    out: Path,
    made: list[str],
    marks: MarkSheet,
) -> None:
    terminal.show_class(results, only)
    if earlier:
        changes = changed_terms(earlier, results) + (
            changed_grades(earlier, results) or ["No grade changed."]
        )
        terminal.show_list("Since the last run", changes)
    terminal.show_list(
        "Not handed in, or not yet identified", (f"{s.student_id} {s.name}" for s in results.absent)
    )
    files = [f"Class page: {out / 'index.html'}", f"Grades: {out / 'grades.csv'} and grades.xlsx"]
    files += [f"For Canvas: {out / 'canvas.csv'}"] if (out / "canvas.csv").exists() else []
    files += [f"Feedback: {out / 'feedback'}", *(f"For you to fill in: {name}" for name in made)]
    files += [f"Earlier results: {history}"] if history else []
    files += (
        [f"Columns of {marks.file} that are not read: {', '.join(marks.ignored)}"] if marks.ignored else []
    )
    terminal.show_list("Files", files)
    terminal.show_looks(results)


def _use_sandbox(own_code: bool) -> bool:
    if (reason := why_unavailable()) is None:
        return True
    warning = (
        f"There is no sandbox here: {reason}. Time and memory are still limited, but a submission could "
        "read the secret and its classmates' code, change your files, and use the network."
    )
    if not own_code and not (sys.stdin.isatty() and typer.confirm(f"{warning}\nGrade anyway?")):
        raise UsageError(f"{warning}\nNothing was graded. Grade on Linux, or accept this with --no-sandbox.")
    return False
