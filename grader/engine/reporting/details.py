"""The bulk of a submission's results. It stays on disk, so that memory does not grow with the class."""

import hashlib
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from grader.core.cache import adapter
from grader.core.errors import UsageError
from grader.core.files import write_atomically
from grader.core.records.program import Excerpt
from grader.engine.intake.answers.finding import ATTACHMENTS, TEXT, Answer, find_answers, texts_in
from grader.engine.intake.answers.named_files import named_files
from grader.engine.playing.verdict import PlayedSubmission
from grader.engine.similarity.fingerprints import Fingerprint, fingerprint

PICTURES = (".png", ".jpg", ".jpeg")
# Any other kind is stored as text, so that a click on its link runs nothing.
OPENED_AS_IT_IS: tuple[str, ...] = (
    *ATTACHMENTS,
    *PICTURES,
    ".heic",
    ".heif",
    ".webp",
    ".avif",
    ".gif",
    ".bmp",
    ".tif",
    ".tiff",
)
OPENED_AS_IT_IS += (".pages", ".pptx", ".xlsx", ".odp", ".ods")
# Code, what it loads or leaves behind, and the kit's own files.
NO_ANSWER: tuple[str, ...] = (
    "",
    ".py",
    ".pyc",
    ".ipynb",
    ".toml",
    ".json",
    ".yml",
    ".yaml",
    ".cfg",
    ".ini",
    ".lock",
    ".log",
)
NO_ANSWER += (".csv", ".npy", ".npz", ".pkl", ".pickle", ".pt", ".pth", ".j2", ".mk", ".sh", ".aux", ".out")
MOST_ATTACHMENTS = 40
Records = dict[str, list[list[int]]]  # by level, every game's actions


@dataclass(frozen=True)
class Details:
    """What the class page, the comparison and `explain` need of one submission, beyond its result."""

    answers: dict[str, list[Answer]]  # by question
    attachments: dict[str, str]  # documents and figures: the student's path -> the stored file
    excerpts: tuple[Excerpt, ...]
    prints: tuple[Fingerprint, ...]
    records: str  # the stored file
    # By question, the hash of each file that its answers name. Results from version 0.1.0 have none.
    named_files: dict[str, dict[str, str]] = field(default_factory=dict)
    numbers: dict[str, str] = field(default_factory=dict)  # that the answers cite, by key


class ResultFiles:
    """results/files/. A file is named by its content, so a new run changes nothing that an old one needs."""

    def __init__(self, results: Path) -> None:
        self.folder = results / "files"

    def keep(
        self,
        played: PlayedSubmission,
        questions: Sequence[str],
        handout: Collection[str],
        shipped: Sequence[str] = (),
    ) -> str:
        """Stores the submission's details and the files that they refer to, and gives the details' name."""
        files = played.submission.files
        answers = find_answers(files, questions, handout, shipped)
        attachments = {
            path: self._put(files[path], _stored_suffix(path))
            for path in _attachments(files, answers, questions)
        }
        named = {
            question: {path: _hash_as_read(path, files[path]) for path in named_files(versions, files)}
            for question, versions in answers.items()
        }
        actions = {level: outcome.record for level, outcome in sorted(played.outcomes.items())}
        records = self._put(zlib.compress(adapter(Records).dump_json(actions), 3), ".games")
        levels = {
            excerpt: level for level, found in played.found_agents.items() for excerpt in found.excerpts
        }
        prints = tuple(
            fingerprint(excerpt.function, excerpt.place, excerpt.statements, actions.get(level, ()))
            for excerpt, level in levels.items()
            if excerpt.statements
        )
        return self.store(Details(answers, attachments, tuple(levels), prints, records, named))

    def store(self, details: Details) -> str:
        """Stores details whose files are here already, and gives their name."""
        return self._put(adapter(Details).dump_json(details), ".json")

    def has(self, name: str) -> bool:
        """Whether the details of that name are here, with every file that they refer to."""
        if not (self.folder / name).is_file():
            return False
        details = self.details(name)
        return all(
            (self.folder / file).is_file() for file in (details.records, *details.attachments.values())
        )

    def details(self, name: str) -> Details:
        """The details of that name. Raises UsageError if their file is missing or was changed."""
        return adapter(Details).validate_json(self._get(name))

    def records(self, details: str) -> Records:
        """The actions in every game of the submission that has these details."""
        packed = self._get(self.details(details).records)
        return adapter(Records).validate_json(zlib.decompress(packed))

    def keep_handout(self, texts: Sequence[Answer]) -> str:
        """Stores the texts that the students were given, and gives the name of their file."""
        return self._put(adapter(list[Answer]).dump_json(list(texts)), ".json")

    def handout(self, name: str) -> list[Answer]:
        """The texts that `keep_handout` stored under that name."""
        return adapter(list[Answer]).validate_json(self._get(name))

    def _put(self, content: bytes, suffix: str) -> str:
        name = _name(content, suffix)
        write_atomically(self.folder / name, content)
        return name

    def _get(self, name: str) -> bytes:
        path = self.folder / name
        content = path.read_bytes() if path.is_file() else b""
        if _name(content, path.suffix) != name:
            raise UsageError(
                f"{path} is missing or changed. Delete {self.folder}, and grade the whole class again."
            )
        return content


def _attachments(
    files: Mapping[str, bytes], answers: dict[str, list[Answer]], questions: Sequence[str]
) -> list[str]:
    """The documents and pictures to link to. While an answer is missing, all that was not read."""
    text = "".join(answer.text for versions in answers.values() for answer in versions)
    wanted, other_pictures, unread = [], [], []
    for path, content in files.items():
        file = PurePosixPath(path)
        is_picture = file.suffix.lower() in PICTURES
        if file.suffix.lower() in ATTACHMENTS or (is_picture and file.stem in text):
            wanted.append(path)
        elif is_picture:
            other_pictures.append(path)
        elif file.suffix.lower() not in (*TEXT, *NO_ANSWER) and not any(texts_in({path: content})):
            unread.append(path)
    if not all(answers.get(key) for key in questions):  # any of these may be the answer
        wanted += other_pictures + unread
    return wanted[:MOST_ATTACHMENTS]


def _stored_suffix(path: str) -> str:
    suffix = PurePosixPath(path).suffix.lower()
    return suffix if suffix in OPENED_AS_IT_IS else ".txt"


def _name(content: bytes, suffix: str) -> str:
    return hashlib.sha256(content).hexdigest()[:32] + suffix


def _hash_as_read(path: str, content: bytes) -> str:
    """The name that the file has if it is stored. In a text, whitespace does not count."""
    if path.lower().endswith(TEXT):
        content = b"".join(content.split())
    return _name(content, PurePosixPath(path).suffix.lower())
