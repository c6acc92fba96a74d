"""New and changed cells of the marks sheet, as entries.

A sheet does not say which version of the work was read, and may lie unsaved through many runs. So a new value
is a question if the runs have shown more than one version that it could be for.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from grader.core.records.decisions import MarkedRow, MarkSheet, Override
from grader.core.records.entries import (
    ABSENCE,
    ADJUSTMENT,
    COMMENT,
    DAYS_LATE,
    EXAM,
    EXTRAS,
    UNKNOWN,
    Entry,
    Key,
    Topic,
)
from grader.core.records.work import BLANK, Work
from grader.engine.decisions.own_file import OwnFile
from grader.engine.decisions.record import Found, Record, counting, set_aside
from grader.messages import mistake

SHEET = "the marks sheet"
OF_THE_TEAM = (DAYS_LATE, COMMENT)  # on any member's row. The other extras are that member's own

Earlier = dict[tuple[str, str, str], tuple[MarkedRow, object]]  # a row and its value, by work, ID and column


def from_sheet(
    sheet: MarkSheet, record: Record, enrolled: Collection[str], overrides: Mapping[str, Override]
) -> OwnFile:
    """The entries and the problems of the sheet. A row that has a problem is not taken in."""
    file, rows = OwnFile(record, SHEET), _Rows(record, enrolled, overrides)
    by_source: dict[str, list[MarkedRow]] = defaultdict(list)
    rows_of = Counter(row.student_id for row in sheet.rows)
    for row in sheet.rows:
        # Beside an ID, a name only tells rows apart. So correcting it gives no value again.
        is_only_row = row.student_id and rows_of[row.student_id] == 1
        by_source[file.source(f"{row.student_id or ''} {'' if is_only_row else row.submission}")].append(row)

    whose = {source: rows.whose(same[0]) for source, same in by_source.items()}
    comments: dict[object, dict[object, None]] = defaultdict(dict)  # every marker's and member's are kept
    cells: dict[str, dict[str, object]] = defaultdict(dict)
    problems: dict[str, list[str]] = defaultdict(list)
    earlier: Earlier = {}
    for source, (work, _) in whose.items():
        for row in by_source[source]:
            cells[source] |= row.cells
            for column in filter(_is_comment, row.cells):
                comments[work.key if work else source, column][row.cells[column]] = None
            found = [*_unsettled(row, record), *(_given_twice(row, work, earlier) if work else ())]
            problems[source] += [mistake("at", place=row.place, problem=problem) for problem in found]

    left = _no_longer_there(record, cells)
    for source, (work, misfit) in whose.items():
        row, key = by_source[source][0], work.key if work else ""
        for column in filter(_is_comment, cells[source]):
            cells[source][column] = "\n".join(map(str, comments[key or source, column]))
        new = file.changed(source, cells[source])
        if misfit and (new or (work and ABSENCE in row.cells)):
            problems[source].append(mistake("at", place=row.place, problem=misfit))
        theirs = rows.counting.get(row.student_id or "")  # a row may name one student, and another's work
        held = {key, theirs.key if theirs else key}
        file.problems += [(each, problem) for problem in problems[source] for each in sorted(held)]
        if not problems[source]:
            file.take_in(source, cells[source])
            for entry in rows.entries(row, work, new, source) if work and new else ():
                file.entries += _moved(entry, left[key, entry.key.name]) or [entry]
    if all(key for key, _ in file.problems):  # or a row that seems deleted may only have a mistyped ID
        file.drop_all_but(by_source)
    return file


def bad_cell_key(row: MarkedRow, cell: str) -> Key:
    """The key of the entry that leaves out one of a row's `bad_cells`, for as long as it reads the same."""
    return Key(Topic.BAD_CELL, cell, row.student_id or row.submission)


def _no_longer_there(
    record: Record, cells: Mapping[str, Collection[str]]
) -> dict[tuple[str, str], list[Entry]]:
    """What the cells gave that have left their rows, by the key of the work now and the column."""
    left = defaultdict(list)
    for (_, column, _, key, source), entry in record.entries.items():
        is_gone = source.startswith(SHEET) and column not in cells.get(source, ())
        if is_gone and entry.made_on and key in record.holders:
            left[record.holders[key].key, column].append(entry)
    return left


def _moved(new: Entry, left: Sequence[Entry]) -> list[Entry]:
    """The earlier entries under the new one's source, if its row only says in another way whose it is.

    Filling in an ID gives no value again, so it neither overrules the pages nor answers a question.
    """
    own = [old for old in left if old.key.topic == Topic.NUMBER or old.key.student in ("", new.key.student)]
    if not own or max(own, key=lambda old: old.given_at).value != new.value:
        return []
    student, source = new.key.student, new.key.source
    return [
        Entry(
            old.key._replace(student=student, source=source),
            old.value,
            old.made_on and replace(old.made_on, since=old.given_at),
        )
        for old in sorted(own, key=lambda old: old.given_at)
    ]


def _unsettled(row: MarkedRow, record: Record) -> list[str]:
    entries = ((record.entries.get(bad_cell_key(row, cell)), problem) for cell, problem in row.bad_cells)
    left_out = [problem for entry, problem in entries if entry and entry.value]
    return [problem for problem in row.problems if problem not in left_out]


def _is_comment(column: str) -> bool:
    return column.rpartition("_")[2] == COMMENT


def _students(row: MarkedRow, work: Work, column: str) -> Sequence[str]:
    """Whom a cell is for. An answer's mark is nobody's own, and neither is anything of a work with no ID."""
    if column not in (*EXTRAS, ABSENCE) or not work.ids:
        return [""]
    return [row.student_id] if row.student_id in work.ids and column not in OF_THE_TEAM else work.ids


def _given_twice(row: MarkedRow, work: Work, earlier: Earlier) -> Iterator[str]:
    """Adds the row's cells to the `earlier` ones, and yields a problem for each row that they differ from."""
    differing: dict[str, dict[str, None]] = defaultdict(dict)
    for column, value in row.cells.items():
        for student in _students(row, work, column):
            other, theirs = earlier.setdefault(
                ("" if column == EXAM and student else work.key, student, column), (row, value)
            )
            if theirs != value and not _is_comment(column):
                differing[other.place][column] = None
    for place, columns in differing.items():
        yield mistake(
            "team_twice" if len(work.ids) > 1 else "student_twice", place=place, columns=", ".join(columns)
        )


class _Rows:
    def __init__(self, record: Record, enrolled: Collection[str], overrides: Mapping[str, Override]) -> None:
        self._confirmed = {override.marks_made_on for override in overrides.values()}
        self._record, aside = record, set_aside(record.works, record.overrides)
        self._known = {*enrolled, *(i for shown in record.shown for i in shown.value.ids)}
        self._questions = {question for work in record.works for question in work.answers}
        self.counting: dict[str, Work] = {}  # by ID
        self._all: dict[str, list[Work]] = defaultdict(list)
        for work in record.works:
            for student in work.ids:
                self._all[student].append(work)
                if work.key not in aside:
                    self.counting.setdefault(student, work)

    def whose(self, row: MarkedRow) -> tuple[Work | None, str]:
        """The work that a row is about, and what in it does not fit that."""
        record, student = self._record, row.student_id
        # In a sheet, a name that looks like a formula has a quote in front.
        name = row.submission if record.called(row.submission) else row.submission.removeprefix("'")
        named = found[1] if (found := record.called(name)) else None
        history = [shown.value for shown in record.shown_under.get(name, ())]
        if not student:
            if not named:
                return None, mistake("lacks_id")
            if any(record.holders.get(shown.downloads[name]) is not named for shown in history):
                return None, mistake("other_owner", submission=name)
            return named, mistake("team_exam", submission=name) if named.ids[1:] and EXAM in row.cells else ""
        was_theirs = [shown.downloads[name] for shown in history if student in shown.ids]
        if named and student not in named.ids and not was_theirs:
            wrong = "other_id" if named.ids else "id_unknown"
            return named, mistake(wrong, submission=named.name, ids=", ".join(named.ids), id=student)
        if student in self.counting:
            work, counting = named if named and student in named.ids else None, self.counting[student]
            absence = row.cells.get(ABSENCE)
            return work or counting, mistake(str(absence), submission=counting.name) if absence else ""
        # Their ID may have been corrected since the row was written.
        heir = record.holders.get(was_theirs[-1]) if was_theirs and not self._all[student] else None
        if heir and not (row.cells.keys() & {EXAM, ABSENCE} or heir.ids[1:]):
            return heir, ""
        has_marks = any(value for column, value in row.cells.items() if column in self._questions)
        if self._all[student] or (student in self._known and not has_marks):
            return Work({}, (student,)), ""
        return None, mistake("unknown_id", id=student)

    def entries(
        self, row: MarkedRow, work: Work, cells: Mapping[str, object], source: str
    ) -> Iterator[Entry]:
        """An entry for each new cell and each student whom it is for."""
        record = self._record
        rivals = {
            key for i in work.ids for o in self._all[i] if o is not work for key in o.downloads.values()
        }
        keys = record.keys_of(work) - (rivals if row.submission in work.downloads else set())
        shown = sorted((e for key in keys for e in record.shown_under.get(key, ())), key=lambda e: e.version)
        if row.student_id in work.ids:  # and so not about a teammate's other work
            shown = [
                e for e in shown if row.student_id in e.value.ids or not set(e.value.ids) & set(work.ids)
            ]
        marks = [record.about(work, Topic.MARK), record.about(work, Topic.NUMBER)]
        for column, value in cells.items():
            topic = Topic.EXTRA if column in (*EXTRAS, ABSENCE) else Topic.NUMBER
            for student in _students(row, work, column):
                entry = work.entry(topic, column, value, student, source)
                given = [record.extras(work, student)] if topic == Topic.EXTRA else marks
                before = counting(each[column] for each in given if column in each)
                if before and not before.entry.key.source:  # the pages do not date the sheet
                    before = None
                if topic == Topic.NUMBER and _is_comment(column):
                    entry = replace(entry, made_on=None)
                elif (
                    column in (*work.answers, DAYS_LATE, ADJUSTMENT) or not row.student_id
                ) and work.token not in self._confirmed:
                    entry = (
                        entry if self._is_for(work, entry, before, shown) else replace(entry, made_on=UNKNOWN)
                    )
                yield entry

    def _is_for(self, now: Work, entry: Entry, before: Found | None, shown: Sequence[Entry]) -> bool:
        """Whether the work as it is now is the only version that a new value can be for."""
        topic, column, since = entry.key.topic, entry.key.name, before.entry.given_at if before else 0
        versions = [each.value for each in shown if each.version > since]
        if before and not before.holds:
            versions += [each.value for each in shown if each.version < since][-1:]
        # Only a 0 can have been given to a blank, or to a part that has since been joined to the rest.
        if entry.value:
            versions = [now if self._record.is_only_joined(work, now) else work for work in versions]
        bases = [work.basis(topic, column) for work in versions]
        others = [basis for basis in bases if not basis.covers(now.basis(topic, column))]
        if bases and others == bases:
            return False
        others = [basis for basis in others if not (entry.value and basis.part == BLANK)]
        if before and not before.holds and (old := before.entry.made_on):
            # They were asked to mark it again, and another number is their answer.
            return before.entry.value != entry.value and (old == UNKNOWN or all(map(old.covers, others)))
        return not others
