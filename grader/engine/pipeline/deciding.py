"""Brings the record and the instructor's files to bear on a class, step by step as it becomes known."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from grader.core.records.decisions import Decisions, Override
from grader.core.records.entries import Entries, Entry, added
from grader.core.records.notes import Kind, Note, translated
from grader.core.records.results import Results
from grader.core.records.work import Work
from grader.engine.decisions.answers import answer_hashes
from grader.engine.decisions.copies import from_copy_lines
from grader.engine.decisions.from_overrides import from_overrides
from grader.engine.decisions.grades import Played
from grader.engine.decisions.record import Record, set_aside
from grader.engine.decisions.take_in import take_in
from grader.engine.decisions.wordings import keeping, new_wordings, with_wordings
from grader.engine.decisions.works import as_played, download_keys, newly_shown, with_rivals, work_of
from grader.engine.intake.downloads.download import Download
from grader.engine.intake.downloads.register import register
from grader.engine.pipeline.collected import Collected
from grader.engine.reporting.class_answers import ClassAnswers
from grader.engine.reporting.typeset import Typesetter
from grader.engine.scoring.copies import between_strangers
from grader.messages import in_language


class Deciding:
    """Call `register` before the class is played, and `finish` afterwards. Nothing here is saved."""

    def __init__(self, entries: Entries, files: Decisions, collected: Collected) -> None:
        self.entries, self._files, self._collected = entries, files, collected
        self._works: dict[str, Work] = {}  # by submission

    def versions(self) -> dict[str, str]:
        """The version that was chosen for each account on Discord."""
        overrides = self._overrides(Work({name: name}) for name in self._collected.names)
        return {name: override.version for name, override in overrides.items() if override.version}

    def register(
        self, downloads: Sequence[Download], team_size: int
    ) -> tuple[list[Download], Mapping[str, Override]]:
        """One download for each submission, and what is decided about those. `downloads` have been read."""
        parts, keys = {d.name: d for d in downloads}, download_keys(downloads, Record(self.entries, ()).shown)
        alone = (replace(work_of(d, parts, keys), ids=d.first_reading.identity.ids) for d in downloads)
        registered = register(downloads, self._files.roster, self._overrides(alone), team_size)
        self._collected.note_repeats(registered)
        self._works = with_rivals({d.name: work_of(d, parts, keys) for d in registered})
        return registered, self._overrides(self._works.values())

    def finish(
        self, results: Results, typesetter: Typesetter, folder: str, keep_marks: Collection[str]
    ) -> tuple[Played, list[Entry]]:
        """The class as played, and the entries for what the files now say and what `folder` will show."""
        files, collected = self._files, self._collected
        aside = set_aside(list(self._works.values()), self._overrides(self._works.values()))
        answers = ClassAnswers(results, typesetter, {n for n, w in self._works.items() if w.key in aside})
        results = replace(
            results,
            students=tuple(
                replace(student, posted=collected.posted(student)) for student in results.students
            ),
            matches=between_strangers([*results.matches, *answers.matches()], results.students),
            shared_texts=(*answers.shared_texts, *results.shared_texts),
            roster=files.roster.students,
        )
        works = as_played(self._works, results, answer_hashes(results, typesetter.files, typesetter.cache))
        new = new_wordings(results, self.entries)
        entries = added(self.entries, new)
        record, from_files, problems = take_in(files, entries, list(works.values()))
        lines = from_copy_lines(files.on_copies, results, works, entries)
        problems += lines.problems
        new += [*with_wordings(from_files, entries), *lines.entries, *newly_shown(record, folder)]
        new += [keeping(question, results, added(self.entries, new)) for question in keep_marks]

        students = []
        for student in results.students:
            flags = [*typesetter.of_student(student).notes, *collected.notes(student)]
            if own := [problem for key, problem in problems if key == works[student.submission].key]:
                flags.append(Note(Kind.BAD_MARKS, translated("problem", partial(_in_words, own))))
            students.append(student.flagged(*flags))
        problems += [("", problem) for problem in (*files.roster.problems, *collected.problems)]
        keys = {work.key for work in works.values()}
        listed = (works.get(name) or record.holders.get(i or "") for name, i in files.marks.listed)
        by_id = sorted(works.values(), key=lambda work: (not work.ids, work.ids[:1]))
        results = replace(
            results,
            students=tuple(students),
            marking_order=tuple(dict.fromkeys(work.name for work in (*listed, *by_id) if work)),
            is_held=any(key not in keys for key, _ in problems),
        )
        return Played(results, works, tuple(dict.fromkeys(problem for _, problem in problems))), new

    def _overrides(self, works: Iterable[Work]) -> dict[str, Override]:
        record = Record(self.entries, works)
        return Record(
            added(self.entries, from_overrides(self._files.overrides, record).entries), record.works
        ).overrides


def _in_words(problems: Sequence[str], language: str) -> str:
    return " ".join(in_language(problem, language) for problem in problems)
