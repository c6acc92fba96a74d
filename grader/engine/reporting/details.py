"""The bulk of a submission's results. It stays on disk, so that memory does not grow with the class."""

import hashlib
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from grader.core.cache import adapter
from grader.core.errors import UsageError
from grader.core.files import write_atomically
from grader.core.records.program import Excerpt
from grader.engine.intake.answers.finding import ATTACHMENTS, TEXT, Answer, find_answers
from grader.engine.intake.answers.named_files import named_files
from grader.engine.playing.verdict import PlayedSubmission
from grader.engine.similarity.fingerprints import Fingerprint, fingerprint

PICTURES = (".png", ".jpg", ".jpeg")
MOST_ATTACHMENTS = 40
Records = dict[str, list[list[int]]]  # by level, every game's actions


@dataclass(frozen=True)
class Details:
    answers: dict[str, list[Answer]]  # by question
    attachments: dict[str, str]  # documents and figures: the student's path -> the stored file
    excerpts: tuple[Excerpt, ...]
    prints: tuple[Fingerprint, ...]
    records: str  # the stored file
    # By question, the hash of each file that its answers name. Results from version 0.1.0 have none.
    named_files: dict[str, dict[str, str]] = field(default_factory=dict)


class ResultFiles:
    """results/files/. A file is named by its content, so a new run changes nothing that an old one needs."""

    def __init__(self, results: Path) -> None:
        self.folder = results / "files"

    def keep(self, graded: PlayedSubmission, questions: Sequence[str], handout: Collection[str]) -> list[str]:
        """Stores its dossier, and returns the names of that and of all that it refers to."""
        files = graded.submission.files
        answers = find_answers(files, questions, handout)
        text = "".join(answer.text for versions in answers.values() for answer in versions)
        unanswered = not all(answers.get(key) for key in questions)  # a picture may be the answer
        wanted = [
            path
            for path in map(PurePosixPath, files)
            if path.suffix.lower() in ATTACHMENTS
            or (path.suffix.lower() in PICTURES and (unanswered or path.stem in text))
        ]
        wanted.sort(key=lambda path: path.suffix.lower() in PICTURES and path.stem not in text)
        attachments = {str(p): self._put(files[str(p)], p.suffix.lower()) for p in wanted[:MOST_ATTACHMENTS]}
        played = {level: outcome.record for level, outcome in sorted(graded.outcomes.items())}
        records = self._put(zlib.compress(adapter(Records).dump_json(played), 3), ".games")
        excerpts = {
            e: played.get(level, ()) for level, found in graded.found_agents.items() for e in found.excerpts
        }
        prints = tuple(
            fingerprint(e.function, e.place, e.statements, record) for e, record in excerpts.items()
        )
        named = {
            question: {path: _hash_as_read(path, files[path]) for path in named_files(versions, files)}
            for question, versions in answers.items()
        }
        details = Details(answers, attachments, tuple(excerpts), prints, records, named)
        return [self._put(adapter(Details).dump_json(details), ".json"), records, *attachments.values()]

    def has(self, names: Sequence[str]) -> bool:
        return all((self.folder / name).is_file() for name in names)

    def details(self, name: str) -> Details:
        details: Details = adapter(Details).validate_json(self._get(name))
        return details

    def records(self, details: str) -> Records:
        records: Records = adapter(Records).validate_json(
            zlib.decompress(self._get(self.details(details).records))
        )
        return records

    def _put(self, content: bytes, suffix: str) -> str:
        name = _name(content, suffix)
        write_atomically(self.folder / name, content)
        return name

    def _get(self, name: str) -> bytes:
        path = self.folder / name
        if path.is_file() and _name(content := path.read_bytes(), path.suffix) == name:
            return content
        raise UsageError(
            f"{path} is missing or changed. Delete {self.folder}, and grade the whole class again."
        )


def _name(content: bytes, suffix: str) -> str:
    return hashlib.sha256(content).hexdigest()[:32] + suffix


def _hash_as_read(path: str, content: bytes) -> str:
    """The name that the file has if it is stored. In a text, whitespace does not count."""
    if path.lower().endswith(TEXT):
        content = b"".join(content.split())
    return _name(content, PurePosixPath(path).suffix.lower())
