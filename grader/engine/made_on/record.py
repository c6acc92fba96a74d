""".grader/made_on.json: what the instructor was last shown, and the ledger of marks and decisions."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader.core.cache import adapter
from grader.core.errors import UsageError
from grader.core.files import write_atomically
from grader.core.records.notes import Kind
from grader.core.records.results import Results
from grader.engine.made_on.inventory import Inventory, Version
from grader.engine.made_on.ledger import Ledger

RECORD_FILE = "made_on.json"
FORMAT = 2


@dataclass(frozen=True)
class Shown:
    """A hand-in as a run showed it."""

    entries: tuple[str, ...]  # its own name first
    student_id: str | None  # None also if it was set aside
    answers: dict[str, str]  # the hash of each, by question
    marks: dict[str, float | None]
    stale_marks: tuple[str, ...]  # questions
    partners: tuple[str, ...]  # in a suspected copy


@dataclass
class Record:
    """What a run does not show stays as the run before it did."""

    entries: dict[str, Version] = field(default_factory=dict)
    hand_ins: dict[str, Shown] = field(default_factory=dict)  # the latest last
    ledger: Ledger = field(default_factory=Ledger)
    format: int = FORMAT

    @classmethod
    def load(cls, folder: Path) -> "Record":
        path = folder / RECORD_FILE
        try:
            content = path.read_bytes()
            stored_format = json.loads(content)["format"]
            if stored_format > FORMAT:
                raise UsageError(f"{path} was written by a newer grader. Upgrade this one.")
            if stored_format < FORMAT:  # its hashes are of other things, so it is rebuilt from the results
                return cls()
            record: Record = adapter(Record).validate_json(content)
        except FileNotFoundError:
            return cls()
        except (ValueError, KeyError, TypeError):
            raise UsageError(
                f"{path} is damaged. Restore it, or delete it to have it made again from the last results."
            ) from None
        return record

    def save(self, folder: Path) -> None:
        write_atomically(folder / RECORD_FILE, adapter(Record).dump_json(self) + b"\n")

    def remember(
        self, results: Results, entries: Mapping[str, Version], answers: Mapping[str, Mapping[str, str]]
    ) -> None:
        """These results are now what was last shown."""
        self.entries.update(entries)
        partners = partners_of(results)
        for student in results.students:
            names, flags = (student.submission, *student.joined), {n.kind: n.values for n in student.flags}
            for name in names:
                self.hand_ins.pop(name, None)
            self.hand_ins[student.submission] = Shown(
                names,
                None if Kind.SUPERSEDED in flags else student.student_id,
                dict(answers[student.submission]),
                student.marks.answers if student.marks else {},
                tuple(flags[Kind.STALE_MARKS]["questions"].split(", ")) if Kind.STALE_MARKS in flags else (),
                partners.get(student.submission, ()),
            )

    def as_shown(
        self, names: Sequence[str], present: Inventory, known: Collection[str]
    ) -> dict[str, Version]:
        """The hand-in of these entries, as far as the instructor could know it before this run.

        Entries that were shown apart count, and so do those that have gone since. One that was never shown
        counts only if it is `known`: the instructor has named it.
        """
        earlier = self.hand_ins.get(names[0])
        gone = [name for name in earlier.entries if name not in present.entries] if earlier else []
        versions = {name: present.entries[name] for name in names if name in known}
        return versions | {name: self.entries[name] for name in (*names, *gone) if name in self.entries}


def partners_of(results: Results) -> dict[str, tuple[str, ...]]:
    partners: dict[str, set[str]] = {}
    for match in results.matches:
        partners.setdefault(match.first.submission, set()).add(match.second.submission)
        partners.setdefault(match.second.submission, set()).add(match.first.submission)
    return {submission: tuple(sorted(names)) for submission, names in partners.items()}
