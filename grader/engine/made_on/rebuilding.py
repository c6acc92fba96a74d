"""A memory made from the last results: for a course from version 0.1.0, or one that has lost its own."""

from collections.abc import Mapping
from functools import reduce

from grader.core.records.decisions import Override
from grader.core.records.notes import Kind
from grader.core.records.results import Results
from grader.engine.intake.downloads.hashes import joined_hash
from grader.engine.made_on.answers import AnswerHashes
from grader.engine.made_on.ledger import Ledger
from grader.engine.made_on.memory import ShownClass, downloads_of
from grader.engine.made_on.overrides import decisions_of
from grader.engine.made_on.owners import OTHER_OWNER, owner_judgement
from grader.engine.made_on.versions import CurrentDownloads, DownloadVersion


def rebuild(folder: ShownClass, results: Results, answers: AnswerHashes, current: CurrentDownloads) -> None:
    """Fills in what a results folder showed, from the results in it."""
    versions = {}
    for student in results.students:
        for name in downloads_of(student):
            # Results have one hash for the whole submission, and do not say which downloads held code.
            holds_code = name not in current.versions or current.versions[name].holds_code
            versions[name] = DownloadVersion(student.sha256, student.sha256, holds_code, student.sha256)
    folder.remember(results, versions, answers)


def recognise_unchanged(folder: ShownClass, current: CurrentDownloads) -> None:
    """Fills in the hashes that `rebuild` could not know, for each submission that is still as it was."""
    for shown in folder.submissions.values():
        if all(name in current.versions for name in shown.downloads):
            versions = {name: current.versions[name] for name in shown.downloads}
            whole = reduce(joined_hash, (version.sha256 for version in versions.values()))
            if whole == folder.versions[shown.downloads[0]].sha256:
                folder.versions.update(versions)


def keep_doubts(ledger: Ledger, results: Results, overrides: Mapping[str, Override]) -> None:
    """Tells an empty ledger which decisions and rows the results show as in doubt, so that they stay so."""
    confirmed = {made_on for override in overrides.values() for made_on in override.made_on}
    decisions = [decision for name in overrides for decision in decisions_of(name, overrides)]
    for student in results.students:
        for note in student.flags:
            if note.kind == Kind.BAD_MARKS and OTHER_OWNER in note.values["problem"]:
                ledger.made_on |= {owner_judgement(name): [] for name in downloads_of(student)}
            if note.kind not in (Kind.STALE_OVERRIDE, Kind.UNSEEN_OVERRIDE):
                continue
            if note.values["made_on"] in confirmed:
                continue
            doubted = [d.judgement for d in decisions if d.is_listed_in(note, student.submission)]
            if note.kind == Kind.UNSEEN_OVERRIDE:
                ledger.unseen.update(doubted)
            else:
                ledger.made_on |= {judgement: [] for judgement in doubted}
