"""`grader grade`."""

import sys
from pathlib import Path

import typer

from grader.arena.grants import grants
from grader.arena.sandbox import why_unavailable
from grader.course import AGENTS_FOLDER, Course, fingerprint
from grader.errors import GraderError, UsageError
from grader.grading.calibration import ladders_of, load_calibration
from grader.grading.pool import available_cores, local_pool
from grader.grading.run import Run
from grader.grading.unit import Terms
from grader.intake.folders import list_entries, read_submission
from grader.reporting import terminal
from grader.reporting.gradebook import write_grades
from grader.reporting.store import save_results
from grader.scoring.results import Results, StudentResult

SUBMISSIONS = Path("submissions")
RESULTS = Path("results")


def grade_class(
    folder: Path | None, out: Path | None, games: int | None, jobs: int | None, no_sandbox: bool
) -> None:
    course = Course.here()
    settings, cache, jobs = course.settings, course.cache(), jobs or available_cores()
    grants(settings.limits.packages)  # a package that is not installed is a wrong setting, not a wrong agent

    is_sample = folder is None and not (SUBMISSIONS.is_dir() and list_entries(SUBMISSIONS))
    if is_sample:
        print(f"Nothing in {SUBMISSIONS}/, so this grades {AGENTS_FOLDER}/ with the sample class.")
    entries = _sample_class(course) if is_sample else _entries(folder or SUBMISSIONS)
    out = out or (RESULTS / "sample" if is_sample else RESULTS)
    sandbox = _use_sandbox(no_sandbox, own_code=is_sample)
    out.mkdir(parents=True, exist_ok=True)

    students: list[StudentResult] = []
    with terminal.progress_bar() as progress:
        ladders = ladders_of(load_calibration(settings, cache, jobs, progress), settings)
        run = Run(Terms(settings, course.secret(), games, sandbox, ladders), cache)
        progress("Grading", 0, len(entries))
        with local_pool(jobs) as pool:
            for graded in run.grade(map(read_submission, entries), pool, ahead=2 * jobs):
                students.append(graded.result)
                progress("Grading", len(students), len(entries))

    students.sort(key=lambda student: student.submission)
    results = Results(
        settings, cache.versions, fingerprint(run.terms.seed), sandbox, games, ladders, tuple(students)
    )
    save_results(results, out)
    write_grades(results, out)
    terminal.show_class(results, out)
    if any(note.kind == "grader_fault" for student in students for _, note in student.all_notes()):
        raise GraderError("some agents could not be played, and their scores are empty.")


def _sample_class(course: Course) -> list[Path]:
    own = course.folder / AGENTS_FOLDER
    return list_entries(course.settings.homework().folder / "samples") + ([own] if own.is_dir() else [])


def _entries(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Give a folder with one entry for each student.")
    if not (entries := list_entries(folder)):
        raise UsageError(f"{folder} is empty.")
    return entries


def _use_sandbox(no_sandbox: bool, own_code: bool) -> bool:
    if no_sandbox:
        return False
    if (reason := why_unavailable()) is None:
        return True
    warning = (
        f"There is no sandbox here: {reason}. Time and memory are still limited, but a submission could "
        "read the secret and its classmates' code, change your files, and use the network."
    )
    if not own_code and not (sys.stdin.isatty() and typer.confirm(f"{warning}\nGrade anyway?")):
        raise UsageError(f"{warning}\nNothing was graded. Grade on Linux, or accept this with --no-sandbox.")
    return False
