"""The class as its last run showed it, before there was a record of that."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any

from grader.core.records.entries import DAYS_LATE, Topic
from grader.core.records.notes import Kind
from grader.core.records.results import Results
from grader.core.records.work import CONTENT, Work
from grader.core.text import digest
from grader.course.database import Database
from grader.course.folder import Course
from grader.course.rubric_edits import with_rubric_edits
from grader.engine.decisions.answers import answer_hashes
from grader.engine.decisions.wordings import wording_of
from grader.engine.decisions.works import as_played, download_keys, with_rivals, work_of
from grader.engine.intake.downloads.download import Download
from grader.engine.intake.downloads.hashes import joined_hash
from grader.engine.reporting.details import ResultFiles

MEMORY_FILE = Path(".grader/made_on.json")
DOUBTS = {Kind.STALE_MARKS: "questions", Kind.STALE_OVERRIDE: "keys"}  # each with the field that lists them
ID_DOUBTS = (Kind.WEAK_ID, Kind.CONFLICTING_IDS, Kind.TOO_MANY_IDS, Kind.MISTYPED_MEMBER)
NOT_KNOWN = "unknown"  # in place of a hash


@dataclass
class OldClass:
    """Each submission's work, and the columns and keys of overrides.toml that were in doubt for it."""

    works: dict[str, Work]
    doubted: dict[str, set[str]]
    wordings: dict[str, str]  # that each question's marks were given for
    results: Results | None = None
    heirs: dict[str, str] = field(default_factory=dict)  # by a name that was gone, whom it may have meant
    unsure: set[str] = field(default_factory=set)  # submissions whose ID was in doubt
    doubts_decisions: bool = False  # some were in doubt, and it is not known which


def old_memory(course: Course) -> dict[str, Any]:
    """What format 2 remembered beside its database; nothing if that is lost."""
    with suppress(OSError, ValueError):
        return dict(json.loads((course.folder / MEMORY_FILE).read_bytes()))
    return {}


def from_results(course: Course, out: Path, results: Results, downloads: Sequence[Download]) -> OldClass:
    """The class in the results that `out` holds."""
    students, finder = results.students, _Finder(course, downloads)
    works = {s.submission: finder.work((s.submission, *s.joined), s.ids, s.sha256) for s in students}
    edited = with_rubric_edits(course.questions, Database.of(course).latest(topics=[Topic.RUBRIC]))
    same = [key for key, q in results.questions.items() if key in edited and edited[key].rubric == q.rubric]
    unedited = results.questions | {
        key: replace(results.questions[key], rubric=course.questions[key].rubric) for key in same
    }
    hashes = answer_hashes(results, ResultFiles(out), course.cache())
    works = as_played(with_rivals(works), replace(results, questions=unedited), hashes)
    wordings = {key: wording_of(question) for key, question in results.questions.items()} | results.reworded
    old = OldClass(works, {name: set() for name in works}, wordings | _wordings(course), results)
    for student in students:
        for _, note in student.all_notes():
            listed = note.values[DOUBTS[note.kind]].split(", ") if note.kind in DOUBTS else []
            old.doubted[student.submission] |= {name.rpartition('".')[2] for name in listed}
            old.heirs |= dict.fromkeys(listed, student.submission)
            old.unsure |= {student.submission} if note.kind in ID_DOUBTS else set()
    return old


def from_memory(course: Course, downloads: Sequence[Download]) -> OldClass:
    """The class that format 2 remembered. That has only one ID for a team, and no scores."""
    memory, finder = old_memory(course), _Finder(course, downloads)
    shown = {
        name: s for each in memory.get("folders", {}).values() for name, s in each["submissions"].items()
    }
    works = {}
    for name, each in shown.items():
        files = reduce(joined_hash, (finder.remembered[part]["sha256"] for part in each["downloads"]))
        works[name] = finder.work(each["downloads"], tuple(filter(None, [each["student_id"]])), files)
    for name, work in with_rivals(works).items():
        partners = tuple(
            partner.replace(other, " ".join(works[other].ids), 1)
            for partner in shown[name]["partners"]
            for other in works.keys() & {partner, partner.rpartition(" ")[0]}
        )
        others = work.others | {
            DAYS_LATE: ("late",) * shown[name]["is_late"],
            f"reviewed.{Kind.COPY}": partners,
        }
        works[name] = replace(work, answers=shown[name]["answers"], others=others)
    doubted = {name: set(each["stale_marks"]) for name, each in shown.items()}
    was_asked = bool(memory.get("ledger", {}).get("offers"))
    return OldClass(works, doubted, _wordings(course), unsure=set(works), doubts_decisions=was_asked)


def _wordings(course: Course) -> dict[str, str]:
    return {key: wording["text"] for key, wording in old_memory(course).get("wordings", {}).items()}


class _Finder:
    def __init__(self, course: Course, downloads: Sequence[Download]) -> None:
        self._now, self._keys = {each.name: each for each in downloads}, download_keys(downloads, ())
        folders: Sequence[Mapping[str, Any]] = old_memory(course).get("folders", {}).values()
        self.remembered = {name: version for each in folders for name, version in each["versions"].items()}

    def work(self, names: Sequence[str], ids: tuple[str, ...], files: str) -> Work:
        """Where a submission's `files` are unchanged, its downloads give the hashes that were not stored."""
        now = [self._now[name] for name in names if name in self._now]
        if len(now) == len(names) and reduce(joined_hash, (each.sha256 for each in now)) == files:
            work = work_of(replace(now[0], joined=tuple(names[1:])), self._now, self._keys)
            return replace(work, ids=ids, files=files)
        versions = [self.remembered.get(name, {}) for name in names]
        contents = (version.get("content_hash") or NOT_KNOWN for version in versions)
        keys = {n: content[:CONTENT] + digest(n)[:8] for n, content in zip(names, contents, strict=True)}
        code = digest(
            sorted(each.get("code_hash", NOT_KNOWN) for each in versions if each.get("holds_code", True))
        )
        return Work(keys, ids, files, code)
