"""`grader grade`."""

import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import typer

from grader.core.capped import Capped
from grader.core.errors import GraderError, UsageError
from grader.core.records.decisions import Decisions, MarkSheet, Override, Roster
from grader.core.records.notes import Kind
from grader.core.records.results import Results, SubmissionResult
from grader.core.text import as_id, printable
from grader.course.folder import AGENTS_FOLDER, Course, fingerprint, secret_in_environment
from grader.course.lock import locked
from grader.engine.arena.readable_paths import readable_paths
from grader.engine.arena.worker.sandbox import why_unavailable
from grader.engine.intake.downloads.containers import list_entries
from grader.engine.intake.downloads.folders import as_part
from grader.engine.intake.downloads.listing import Download, DownloadFinder
from grader.engine.intake.downloads.register import HandIn, register
from grader.engine.made_on.answers import answer_hashes
from grader.engine.made_on.marks import MarksCheck
from grader.engine.made_on.memory import CourseMemory
from grader.engine.made_on.orphans import orphan_notes
from grader.engine.made_on.overrides import OverrideCheck
from grader.engine.made_on.owners import with_owners_checked
from grader.engine.made_on.rebuilding import keep_doubts, rebuild, recognise_unchanged
from grader.engine.made_on.versions import CurrentDownloads
from grader.engine.pipeline.class_grader import ClassGrader, contents_of, has_grader_fault, load_template
from grader.engine.pipeline.earlier_runs import RESULTS, SAMPLE_RESULTS, EarlierRuns, require_secret
from grader.engine.pipeline.names import pick
from grader.engine.pipeline.own_files import read_decisions, start_own_files, unused_overrides
from grader.engine.pipeline.submissions import SubmissionGrader
from grader.engine.playing.calibration import ladders_of, load_calibration
from grader.engine.playing.job import RunSetup
from grader.engine.playing.pool import available_cores, local_pool
from grader.engine.reporting import terminal
from grader.engine.reporting.changes import changed_grades, changed_rules
from grader.engine.reporting.details import ResultFiles
from grader.engine.reporting.feedback import write_feedback
from grader.engine.reporting.gradebook import write_gradebooks
from grader.engine.reporting.page import write_page
from grader.engine.reporting.store import RESULTS_FILE, DamagedResultsError, load_results, publish
from grader.engine.reporting.typeset import Typesetter
from grader.engine.scoring.final_grades import final_grades, some, with_scores

SUBMISSIONS = Path("submissions")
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
    new_secret: bool


def grade_class(request: Request) -> None:
    with locked(Course.here()), Capped() as reader:
        _grade_class(_Job(request, Course.here(), reader))  # the settings may have changed during the wait


def _grade_class(job: "_Job") -> None:
    results = job.grade()

    def write_outputs(folder: Path) -> None:
        write_gradebooks(results, folder)
        write_feedback(results, folder)
        write_page(results, job.typesetter, folder)

    history = publish(results, job.out, write_outputs)
    if not job.is_sample:
        job.record.save(job.course)
    made = [] if job.is_sample else start_own_files(job.course.folder, results, job.decisions)
    job.show(results, history, made)
    if any(map(has_grader_fault, results.students)):
        raise GraderError("some agents could not be played, and their scores are empty.")
    if results.problems:
        problems = "\n".join(map(printable, results.problems))
        raise UsageError(f"\n{problems}\nEverything else was graded and saved. Correct this and run again.")


class _Job:
    """Whatever can be wrong with the call or the instructor's files is found before anything is played."""

    def __init__(self, request: Request, course: Course, reader: Capped) -> None:
        self.reader = reader
        self.request, self.course, self.settings, self.cache = (
            request,
            course,
            course.settings,
            course.cache(),
        )
        readable_paths(
            self.settings.limits.packages
        )  # one that is not installed is a wrong setting, not a wrong agent
        self.source = request.submissions or SUBMISSIONS
        self.is_sample = not request.submissions and not (SUBMISSIONS.is_dir() and list_entries(SUBMISSIONS))
        if self.is_sample:
            print(f"Nothing in {SUBMISSIONS}/, so this grades {AGENTS_FOLDER}/ with the sample class.")
        self.out = request.out or (SAMPLE_RESULTS if self.is_sample else RESULTS)
        if self.out.resolve().is_relative_to(self.source.resolve()):
            raise UsageError(
                f"The results would land among the submissions, in {self.out}. Give another --out."
            )
        self.typesetter = Typesetter(ResultFiles(self.out), self.cache, reader)
        self.decisions = Decisions(Roster(), {}, MarkSheet()) if self.is_sample else read_decisions(course)
        self.earlier = load_results(self.out) if request.only else _earlier(self.out)
        self.past = EarlierRuns.of(course, self.out, self.earlier)
        if not request.new_secret:
            require_secret(course, self.past)
        if not course.has_secret():
            course.draw_secret()
        self.record = CourseMemory() if self.is_sample else CourseMemory.load(course)
        self.only: str | None = None  # the submission that --only names

    def grade(self) -> Results:
        request, settings, digits = self.request, self.settings, self.settings.course.id_digits
        with tempfile.TemporaryDirectory(prefix="class-") as scratch:
            downloads = DownloadFinder(
                Path(scratch), self.course.private / "repositories", digits, self._fetches
            )
            entries = _sample_class(self.course) if self.is_sample else downloads.entries(self.source)
            sandbox = not request.no_sandbox and bool(request.scheduler or _use_sandbox(self.is_sample))
            hand_ins, check = self._registered(entries)
            results = Results(
                settings,
                self.cache.versions,
                fingerprint(self.course.secret()),
                sandbox,
                request.games,
                ladders={},
                students=(),
                is_sample=self.is_sample,
                secret_from_environment=bool(secret_in_environment()),
            )
            if request.only and self.earlier:
                self.only = self._pick(request.only, hand_ins)
                results = _on_the_same_terms(results, self.earlier)
                _require_the_others(self.earlier, hand_ins, self.only, self.source)
            return self._settled(self._played(results, hand_ins, check.applied), check)

    def _registered(self, entries: Sequence[Download]) -> tuple[list[HandIn], OverrideCheck]:
        """The hand-ins, as the overrides that still hold make them."""
        present = CurrentDownloads(partial(contents_of, self.settings, self.cache, self.reader))
        roster, overrides = self.decisions.roster, self.decisions.overrides
        deadline = self.settings.course.deadline
        hand_ins = register(entries, present.look_into, roster, overrides, deadline)
        if not self.is_sample and not self.record.folders:
            for out, results in self.past.results.items():
                answers = answer_hashes(results, ResultFiles(out), self.cache)
                rebuild(self.record.shown_in(self.course, out), results, answers, present)
                keep_doubts(self.record.ledger, results, overrides)
        for folder in self.record.folders.values():
            recognise_unchanged(folder, present)
        self.present = present
        check = OverrideCheck(self.record, present, overrides)
        while check.drop_stale(hand_ins):
            hand_ins = register(entries, present.look_into, roster, check.applied, deadline)
        return hand_ins, check

    def _pick(self, wanted: str, hand_ins: Sequence[HandIn]) -> str:
        by_name = {hand_in.entry.name: hand_in for hand_in in hand_ins}
        aliases = {name: (h.student_id, h.name, *h.joined) for name, h in by_name.items()}
        name = pick(wanted, aliases, self.settings.course.id_digits)
        if self.request.fetch and not self._fetches(name, by_name[name].student_id):
            raise UsageError("With --fetch, give --only the student's ID or the submission's whole name.")
        return name

    def _fetches(self, name: str, student_id: str | None) -> bool:
        """Regrading one student must not bring in what the others have pushed since."""
        only = self.request.only
        return self.request.fetch and (
            not only or only == name or as_id(only, self.settings.course.id_digits) == (student_id or "")
        )

    def _played(
        self, results: Results, hand_ins: Sequence[HandIn], overrides: Mapping[str, Override]
    ) -> Results:
        settings, cache, jobs = self.settings, self.cache, self.request.jobs or available_cores()
        template = load_template(self.course.folder, settings, cache)
        students: list[SubmissionResult] = []
        self.out.mkdir(parents=True, exist_ok=True)
        with terminal.progress_bar() as progress, _pool(self.request.scheduler, jobs) as (pool, slots):
            ladders = ladders_of(load_calibration(settings, cache, jobs, progress), settings)
            setup = RunSetup(settings, self.course.secret(), results.games, results.sandbox, ladders)
            progress("Grading", 0, len(hand_ins))
            for afresh in (False, True):
                group = [hand_in for hand_in in hand_ins if afresh == (hand_in.entry.name == self.only)]
                class_grader = ClassGrader(
                    SubmissionGrader(setup, cache, afresh, self.reader),
                    ResultFiles(self.out),
                    overrides,
                    template,
                )
                for student in class_grader.grade(group, pool, ahead=2 * slots):
                    students.append(student)
                    progress("Grading", len(students), len(hand_ins))
        students.sort(key=lambda student: student.submission)
        return replace(
            results, ladders=ladders, students=tuple(students), matches=tuple(class_grader.compare(students))
        )

    def _settled(self, results: Results, check: OverrideCheck) -> Results:
        roster, record, present = self.decisions.roster, self.record, self.present
        check.drop_stale_reviews(results)
        marks = with_owners_checked(self.decisions.marks, results.students, record, present)
        decisions = Decisions(roster, check.applied, marks)
        answers = answer_hashes(results, ResultFiles(self.out), self.cache)
        stale_marks = MarksCheck(record, present, answers, decisions).notes(results.students)
        orphans = orphan_notes(results.students, self.decisions.overrides, record, present)
        students = []
        for student in results.students:
            flags = (
                *check.notes(student),
                *orphans[student.submission],
                *stale_marks.get(student.submission, ()),
            )
            flags += self.typesetter.of_student(student).notes
            students.append(
                with_scores(replace(student, flags=flags), decisions.override(student.submission))
            )
        students, problems = final_grades(students, results.matches, decisions, self.settings)
        if self.is_sample:  # the instructor's own agents need no ID
            students = [replace(s, flags=tuple(n for n in s.flags if n.kind != Kind.NO_ID)) for s in students]
        problems = [*roster.problems, *unused_overrides(self.decisions.overrides, students), *problems]
        results = replace(results, students=tuple(students), roster=roster.students, problems=tuple(problems))
        record.shown_in(self.course, self.out).remember(results, present.versions, answers)
        return results

    def show(self, results: Results, history: Path | None, made: list[str]) -> None:
        out, marks = self.out, self.decisions.marks
        terminal.show_class(results, self.only)
        if self.earlier:
            grades = changed_grades(self.earlier, results) or ["No grade changed."]
            terminal.show_list("Since the last run", changed_rules(self.earlier, results) + grades)
        absent = (f"{student.student_id} {student.name}" for student in results.absent)
        terminal.show_list("Not handed in, or not yet identified", absent)
        if not self.is_sample:
            terminal.show_list(f"Answers not yet marked in {marks.file or 'marks.csv'}", _unmarked(results))
        files = [f"Class page: {out / 'index.html'}", f"Grades: {out / 'grades.csv'} and grades.xlsx"]
        files += [f"For Canvas: {out / 'canvas.csv'}"] if (out / "canvas.csv").exists() else []
        files += [f"Feedback: {out / 'feedback'}", *(f"For you to fill in: {name}" for name in made)]
        files += [f"Earlier results: {history}"] if history else []
        files += [f"Not read in {marks.file}: {', '.join(marks.ignored)}"] if marks.ignored else []
        encodings = {marks.file: marks.encoding, "The roster": self.decisions.roster.encoding}
        files += [f"{name} was read as {encoding}." for name, encoding in encodings.items() if encoding]
        terminal.show_list("Files", files)
        if results.is_rough:
            terminal.show_rough(results, self.earlier)
        terminal.show_looks(results)


def _on_the_same_terms(results: Results, earlier: Results) -> Results:
    """Regrading one student must not change everybody's games, except to end a rough look."""
    if earlier.is_rough and results.games is None:
        earlier = replace(earlier, games=None)
    results = replace(results, games=results.games or earlier.games)
    if reasons := changed_rules(earlier, results):
        raise UsageError(f"{' '.join(reasons)} Undo that, or grade the whole class so that all are alike.")
    return results


def _require_the_others(earlier: Results, hand_ins: Sequence[HandIn], only: str, source: Path) -> None:
    """Every row is drawn again from its files, so a student whose files are not there would lose theirs."""
    present = {name for hand_in in hand_ins for name in (hand_in.entry.name, *hand_in.joined)}
    own = next(hand_in for hand_in in hand_ins if hand_in.entry.name == only)
    missing = []
    for row in earlier.students:
        names = (row.submission, *row.joined)
        is_own = only in names or (own.student_id is not None and row.student_id == own.student_id)
        if not is_own:
            missing += [name for name in names if name not in present]
    if missing:
        raise UsageError(
            printable(
                f"--only needs the whole class, and {source} lacks {some(missing)}. "
                "Put the class together in one folder, or grade without --only to drop what is gone."
            )
        )


@contextmanager
def _pool(scheduler: str | None, jobs: int) -> Iterator[tuple[Executor, int]]:
    if scheduler:
        from grader.engine.playing.cluster import cluster_pool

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


def _sample_class(course: Course) -> list[Download]:
    own = course.folder / AGENTS_FOLDER
    paths = list_entries(course.settings.load_assignment().folder / "samples") + (
        [own] if own.is_dir() else []
    )
    return [Download(path.name, (as_part(path),), path.name) for path in paths]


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
