"""`grader grade`."""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import typer

from grader.arena.grants import grants
from grader.arena.sandbox import why_unavailable
from grader.cli.names import pick
from grader.cli.own_files import read_decisions, start_own_files, unused_overrides
from grader.course import AGENTS_FOLDER, Course, fingerprint
from grader.errors import GraderError, UsageError
from grader.grading.calibration import ladders_of, load_calibration
from grader.grading.classroom import Classroom, contents_of, has_grader_fault, load_template
from grader.grading.dossier import Files
from grader.grading.pool import available_cores, local_pool
from grader.grading.run import Run
from grader.grading.unit import Terms
from grader.intake.containers import list_entries
from grader.intake.entries import Downloads, Entry
from grader.intake.folders import as_part
from grader.intake.identity import as_id
from grader.intake.marks import MarkSheet
from grader.intake.register import HandIn, register
from grader.intake.roster import Roster
from grader.notes import Kind
from grader.reporting import terminal
from grader.reporting.changes import changed_grades, changed_terms
from grader.reporting.feedback import write_feedback
from grader.reporting.gradebook import write_gradebooks
from grader.reporting.page import write_page
from grader.reporting.store import RESULTS_FILE, DamagedResultsError, load_results, publish
from grader.reporting.wording import printable
from grader.scoring.results import Results, StudentResult
from grader.scoring.standing import Decisions, is_out_of_date, settle, with_scores

SUBMISSIONS = Path("submissions")
RESULTS = Path("results")
MOST_UNMARKED = 10  # named one by one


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
    job = _Job(request, Course.here())
    results = job.grade()

    def write_outputs(folder: Path) -> None:
        write_gradebooks(results, folder)
        write_feedback(results, folder)
        write_page(results, Files(job.out), job.cache, folder)

    history = publish(results, job.out, write_outputs)
    made = [] if job.is_sample else start_own_files(job.course.folder, results, job.decisions)
    job.show(results, history, made)
    if any(map(has_grader_fault, results.students)):
        raise GraderError("some agents could not be played, and their scores are empty.")
    if results.problems:
        problems = "\n".join(map(printable, results.problems))
        raise UsageError(f"\n{problems}\nEverything else was graded and saved. Correct this and run again.")


class _Job:
    """Whatever can be wrong with the call or the instructor's files is found before anything is played."""

    def __init__(self, request: Request, course: Course) -> None:
        self.request, self.course, self.settings, self.cache = (
            request,
            course,
            course.settings,
            course.cache(),
        )
        grants(
            self.settings.limits.packages
        )  # one that is not installed is a wrong setting, not a wrong agent
        self.source = request.submissions or SUBMISSIONS
        self.is_sample = not request.submissions and not (SUBMISSIONS.is_dir() and list_entries(SUBMISSIONS))
        if self.is_sample:
            print(f"Nothing in {SUBMISSIONS}/, so this grades {AGENTS_FOLDER}/ with the sample class.")
        self.out = request.out or (RESULTS / "sample" if self.is_sample else RESULTS)
        if self.out.resolve().is_relative_to(self.source.resolve()):
            raise UsageError(
                f"The results would land among the submissions, in {self.out}. Give another --out."
            )
        self.decisions = Decisions(Roster(), {}, MarkSheet()) if self.is_sample else read_decisions(course)
        self.earlier = load_results(self.out) if request.only else _earlier(self.out)
        self.only: str | None = None  # the submission that --only names

    def grade(self) -> Results:
        request, settings, digits = self.request, self.settings, self.settings.course.id_digits
        with tempfile.TemporaryDirectory(prefix="class-") as scratch:
            downloads = Downloads(Path(scratch), self.course.private / "repositories", digits, self._fetches)
            entries = _sample_class(self.course) if self.is_sample else downloads.entries(self.source)
            sandbox = not request.no_sandbox and bool(request.scheduler or _use_sandbox(self.is_sample))
            contents = partial(contents_of, settings, self.cache)
            hand_ins = register(entries, contents, self.decisions.roster, self.decisions.overrides)
            secret = fingerprint(self.course.secret())
            results = Results(settings, self.cache.versions, secret, sandbox, request.games, {}, ())
            if request.only and self.earlier:
                self.only = pick(
                    request.only, {h.entry.name: (h.student_id, h.name, *h.joined) for h in hand_ins}, digits
                )
                results, hand_ins = _with_others_kept(results, self.earlier, hand_ins, self.only)
                if request.fetch and not self._fetches(self.only, hand_ins[0].student_id):
                    raise UsageError(
                        "With --fetch, give --only the student's ID or the submission's whole name."
                    )
            return self._settled(self._played(results, hand_ins, sandbox))

    def _fetches(self, name: str, student_id: str | None) -> bool:
        """Regrading one student must not bring in what the others have pushed since."""
        only = self.request.only
        return self.request.fetch and (
            not only or only == name or as_id(only, self.settings.course.id_digits) == (student_id or "")
        )

    def _played(self, results: Results, hand_ins: Sequence[HandIn], sandbox: bool) -> Results:
        settings, cache, jobs = self.settings, self.cache, self.request.jobs or available_cores()
        template = load_template(self.course.folder, settings, cache)
        students = [with_scores(kept, self.decisions.override(kept.submission)) for kept in results.students]
        self.out.mkdir(parents=True, exist_ok=True)
        with terminal.progress_bar() as progress, _pool(self.request.scheduler, jobs) as (pool, slots):
            ladders = ladders_of(load_calibration(settings, cache, jobs, progress), settings)
            run = Run(
                Terms(settings, self.course.secret(), results.games, sandbox, ladders), cache, bool(self.only)
            )
            classroom = Classroom(run, Files(self.out), self.decisions.overrides, template)
            progress("Grading", 0, len(hand_ins))
            for done, student in enumerate(classroom.grade(hand_ins, pool, ahead=2 * slots), start=1):
                students.append(with_scores(student, self.decisions.override(student.submission)))
                progress("Grading", done, len(hand_ins))
        students.sort(key=lambda student: student.submission)
        return replace(
            results, ladders=ladders, students=tuple(students), matches=tuple(classroom.compare(students))
        )

    def _settled(self, results: Results) -> Results:
        roster, overrides = self.decisions.roster, self.decisions.overrides
        students, problems = settle(results.students, results.matches, self.decisions, self.settings)
        if self.is_sample:  # the instructor's own agents need no ID
            students = [replace(s, flags=tuple(n for n in s.flags if n.kind != Kind.NO_ID)) for s in students]
        problems = [*roster.problems, *unused_overrides(overrides, students), *problems]
        problems += [
            f"{row.submission} does not follow overrides.toml yet. Grade the whole class, without --only."
            for row in results.students
            if self.only not in (None, row.submission)
            and is_out_of_date(row, self.decisions.override(row.submission))
        ]
        return replace(results, students=tuple(students), roster=roster.students, problems=tuple(problems))

    def show(self, results: Results, history: Path | None, made: list[str]) -> None:
        out, marks = self.out, self.decisions.marks
        terminal.show_class(results, self.only)
        if self.earlier:
            grades = changed_grades(self.earlier, results) or ["No grade changed."]
            terminal.show_list("Since the last run", changed_terms(self.earlier, results) + grades)
        absent = (f"{student.student_id} {student.name}" for student in results.absent)
        terminal.show_list("Not handed in, or not yet identified", absent)
        if not self.is_sample:
            terminal.show_list(f"Answers not yet marked in {marks.file or 'marks.csv'}", _unmarked(results))
        files = [f"Class page: {out / 'index.html'}", f"Grades: {out / 'grades.csv'} and grades.xlsx"]
        files += [f"For Canvas: {out / 'canvas.csv'}"] if (out / "canvas.csv").exists() else []
        files += [f"Feedback: {out / 'feedback'}", *(f"For you to fill in: {name}" for name in made)]
        files += [f"Earlier results: {history}"] if history else []
        files += [f"Not read in {marks.file}: {', '.join(marks.ignored)}"] if marks.ignored else []
        terminal.show_list("Files", files)
        terminal.show_looks(results)


def _with_others_kept(
    results: Results, earlier: Results, hand_ins: list[HandIn], only: str
) -> tuple[Results, list[HandIn]]:
    """The results with the earlier rows in them, and the one hand-in that is left to grade."""
    results = replace(
        results, games=results.games or earlier.games, sandbox=results.sandbox and earlier.sandbox
    )
    if reasons := changed_terms(earlier, results):
        raise UsageError(f"{' '.join(reasons)} Undo that, or grade the whole class so that all are alike.")
    present = {hand_in.entry.name: hand_in for hand_in in hand_ins}
    own = present[only]

    def is_replaced(row: StudentResult) -> bool:
        renamed = row.submission not in present and bool(own.student_id) and row.student_id == own.student_id
        return renamed or row.submission in (only, *own.joined)

    return replace(results, students=tuple(row for row in earlier.students if not is_replaced(row))), [own]


@contextmanager
def _pool(scheduler: str | None, jobs: int) -> Iterator[tuple[Executor, int]]:
    if scheduler:
        from grader.grading.cluster import cluster_pool

        with cluster_pool(scheduler) as cluster:
            yield cluster
    else:
        with local_pool(jobs) as pool:
            yield pool, jobs


def _unmarked(results: Results) -> list[str]:
    kinds = {student.submission: {note.kind for note in student.flags} for student in results.students}
    names = [
        name
        for name, own in kinds.items()
        if own & {Kind.UNMARKED, Kind.PARTLY_MARKED} and Kind.SUPERSEDED not in own
    ]
    return names if len(names) <= MOST_UNMARKED else [f"{len(names)} of {len(kinds)} submissions"]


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
