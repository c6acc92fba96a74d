"""Applies the instructor's roster, overrides and marks to a class, where they still fit the work."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from grader.core.capped import Uncapped
from grader.core.records.decisions import Decisions, Override
from grader.core.records.entries import Entries
from grader.core.records.notes import Kind
from grader.core.records.results import Results
from grader.course.folder import Course
from grader.course.rubric_edits import rubric_clashes
from grader.engine.intake.downloads.download import Download
from grader.engine.intake.downloads.register import register
from grader.engine.made_on.answers import answer_hashes
from grader.engine.made_on.marks import MarksCheck
from grader.engine.made_on.memory import CourseMemory, downloads_of
from grader.engine.made_on.orphans import orphan_notes
from grader.engine.made_on.overrides import OverrideCheck
from grader.engine.made_on.owners import with_owners_checked
from grader.engine.made_on.rebuilding import keep_doubts, rebuild, recognise_unchanged
from grader.engine.made_on.versions import CurrentDownloads
from grader.engine.made_on.wordings import reworded
from grader.engine.pipeline.class_grader import first_reading_of
from grader.engine.pipeline.collected import Collected
from grader.engine.pipeline.entered_decisions import merge_overrides
from grader.engine.pipeline.entered_marks import EnteredMarks, entry_problems, without_left_out
from grader.engine.pipeline.own_files import unused_overrides
from grader.engine.reporting.class_answers import ClassAnswers
from grader.engine.reporting.details import ResultFiles
from grader.engine.reporting.typeset import Typesetter
from grader.engine.scoring.copies import between_strangers
from grader.engine.scoring.final_grades import absence_of, final_grades
from grader.engine.scoring.policy import with_scores
from grader.engine.scoring.rows import marking_order
from grader.messages import in_language, mistake


class DecisionApplier:
    """Call `register` before the class is played, and `finish` afterwards. Both update `memory`."""

    def __init__(
        self,
        course: Course,
        decisions: Decisions,
        entries: Entries,
        memory: CourseMemory,
        reader: Uncapped,
        collected: Collected,
    ) -> None:
        self._collected = collected
        self._course, self._decisions, self._memory, self._cache = course, decisions, memory, course.cache()
        self._entries, self._merged = entries, merge_overrides(decisions.overrides, entries)
        self._current = CurrentDownloads(partial(first_reading_of, course, self._cache, reader))
        self._check = OverrideCheck(memory, self._current, self._merged.overrides)

    @property
    def overrides(self) -> Mapping[str, Override]:
        """The overrides, without those that have been found stale."""
        return self._check.applied

    def register(self, downloads: Sequence[Download], earlier: Mapping[Path, Results]) -> list[Download]:
        """One download for each submission. An empty memory is first rebuilt from the `earlier` results."""
        downloads = self._collected.as_chosen(downloads, self.overrides)
        registered = self._register(downloads)
        if not self._memory.folders:
            for out, results in earlier.items():
                answers = answer_hashes(results, ResultFiles(out), self._cache)
                rebuild(self._memory.shown_in(self._course, out), results, answers, self._current)
                keep_doubts(self._memory.ledger, results, self._merged.overrides)
        for folder in self._memory.folders.values():
            recognise_unchanged(folder, self._current)
        while self._check.drop_stale(registered):
            registered = self._register(downloads)
        self._collected.note_repeats(registered)
        return registered

    def finish(
        self, results: Results, out: Path, typesetter: Typesetter, keep_marks: Collection[str]
    ) -> Results:
        """The played results with their set scores, marks, flags and totals, as `out` will show them.

        The marks of the questions in `keep_marks` count even if those were reworded.
        """
        memory, current, written, played = self._memory, self._current, self._decisions, results.students
        set_aside = replace(written, overrides=self.overrides).set_aside(played)
        copied_answers = ClassAnswers(results, typesetter, set_aside).matches()
        results = replace(results, matches=between_strangers([*results.matches, *copied_answers], played))
        self._check.drop_stale_reviews(results)
        in_doubt = reworded(results, written.marks, self._entries, memory, keep_marks)
        results = replace(results, roster=written.roster.students, reworded=in_doubt)
        answers = answer_hashes(results, ResultFiles(out), self._cache)
        undecided = rubric_clashes(self._course.questions, self._entries)

        sheet = with_owners_checked(without_left_out(written.marks, self._entries), played, memory, current)
        applied = Decisions(written.roster, self.overrides, sheet)
        entered = EnteredMarks(results, applied, self._entries, answers, undecided)
        marks_check = MarksCheck(memory, current, answers, replace(applied, marks=entered.sheet))
        stale_marks = marks_check.notes(played, entered.absences)
        rows = (
            replace(row, marks=row.marks.with_cells(dict.fromkeys(in_doubt)))
            for row in (*entered.sheet.rows, *entered.rows)
        )
        applied = replace(applied, marks=replace(entered.sheet, rows=tuple(rows)))

        deciding = {name: o for name, o in self._merged.overrides.items() if o.decisions()}
        orphans = orphan_notes(played, deciding, memory, current)
        students = []
        for student in played:
            name = student.submission
            flags = [*self._check.notes(student), *orphans[name], *stale_marks[name], *entered.notes[name]]
            flags += [note for part in downloads_of(student) for note in self._merged.clashes.get(part, ())]
            flags += [*typesetter.of_student(student).notes, *self._collected.notes(student)]
            student = replace(student, posted=self._collected.posted(student))
            students.append(with_scores(replace(student, flags=tuple(flags)), applied.override(name)))
        students, bad_rows = final_grades(replace(results, students=tuple(students)), applied)
        if results.is_sample:  # the instructor's own agents need no ID
            students = [replace(s, flags=tuple(n for n in s.flags if n.kind != Kind.NO_ID)) for s in students]
        results = replace(results, students=tuple(students))
        absences = {
            absent.student_id: absence_of(
                absent.student_id, *entered.absences[absent.student_id], applied, results.settings
            )
            for absent in results.absent
        }
        results = replace(results, absences=absences)

        from_file = {name: o for name, o in self._merged.overrides.items() if name in written.overrides}
        problems = [*written.roster.problems, *unused_overrides(from_file, students), *bad_rows]
        problems += [*entry_problems(results, self._entries, undecided), *self._collected.problems]
        problems += [mistake("reworded", question=key) for key in in_doubt]
        results = replace(
            results,
            problems=tuple(map(str, problems)),
            problems_on_pages=tuple(in_language(each, results.settings.language) for each in problems),
            marking_order=marking_order(played, written.marks),
        )
        memory.shown_in(self._course, out).remember(results, current.versions, answers)
        return results

    def _register(self, downloads: Sequence[Download]) -> list[Download]:
        course, roster = self._course.settings.course, self._decisions.roster
        return register(
            downloads, self._current.look_into, roster, self.overrides, course.deadline, course.team_size
        )
