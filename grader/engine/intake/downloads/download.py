"""A download: what one student sent, as it came, and what is known of it before it is graded."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

from grader.core.records.notes import Note
from grader.core.records.results import Member
from grader.core.records.submission import Choice, Submission
from grader.engine.intake.downloads.containers import Part, RefusedError, files_of, readable
from grader.engine.intake.downloads.folders import read_parts
from grader.engine.intake.downloads.identity import Identity


@dataclass(frozen=True)
class FirstReading:
    """What a quick look at a download's files shows. It is small, and is cached by the download's hash."""

    identity: Identity
    agents: frozenset[str] = frozenset()  # the levels that it may hold
    answers: frozenset[str] = frozenset()  # the questions that it may answer
    link: str = ""  # to code kept elsewhere
    refusal: Note | None = None  # if reading it went past a limit
    content_hash: str = ""  # empty if it could not be read
    code_hash: str = ""  # empty if it has no agent, or could not be read
    work_hash: str = ""  # the same for each member's own report of a team's work
    why_no_code: Note | None = None  # if it has no agent, and a file in which one would not be seen
    homework: str = ""  # whose kit made its report, if that says so


@dataclass(frozen=True)
class Download:
    """A file or folder on disk, or several that belong together. `read` unpacks it into a Submission."""

    name: str
    parts: tuple[Part, ...] = ()
    title: str = ""  # the part of the name that may say whose it is
    loose: bool = False  # a lone file or one upload, which may be only part of a submission
    given_id: str | None = None  # by the list of links, or by the roster's row for the account that sent it
    notes: tuple[Note, ...] = ()  # on how it came. With no parts, they say why
    came_in: str = ""  # the class's zip or folder

    # `with_first_reading` and then `register` fill in the rest.
    sha256: str = ""
    first_reading: FirstReading = field(default=FirstReading(Identity()))
    student_id: str | None = None
    student_name: str | None = None
    team: tuple[Member, ...] = ()  # as in a SubmissionResult
    register_notes: tuple[Note, ...] = ()  # on whose it is and what it was joined with
    joined: tuple[str, ...] = ()  # the names of the downloads that it has taken in
    repeats: tuple[str, ...] = ()  # those of them whose files it left out, being a teammate's same work

    @property
    def ids(self) -> tuple[str, ...]:
        """The ID of each of its students."""
        return tuple(member.student_id for member in self.team) or tuple(filter(None, [self.student_id]))

    @property
    def names(self) -> tuple[str, ...]:
        """Its own name, and then those of the downloads that it has taken in."""
        return self.name, *self.joined

    def read(self, choices: Mapping[str, Choice]) -> Submission:
        """Its files in memory, with the instructor's choice of agents. A refused one has only a note."""
        refusal = self.first_reading.refusal
        read = Submission(self.name, {}, notes=(refusal,)) if refusal else read_parts(self.name, self.parts)
        notes = self.notes + read.notes
        return Submission(self.name, read.files, self.student_id, self.student_name, notes, choices)


def download_hash(download: Download) -> str:
    """A hash of its files' names and contents. Empty if it has none, or they cannot be read."""
    digest = hashlib.sha256()
    try:
        for name, path in files_of(download.parts):
            with readable(name), path.open("rb") as file:
                digest.update(name.encode() + b"\0" + hashlib.file_digest(file, "sha256").digest())
    except RefusedError:
        return ""
    return digest.hexdigest() if download.parts else ""
