"""The entries of a class one by one, before any are joined."""

from collections.abc import Callable
from dataclasses import dataclass

from grader.engine.intake.answers.finding import ATTACHMENTS, TEXT
from grader.engine.intake.code.data_files import DOCUMENT
from grader.engine.intake.downloads.listing import Download
from grader.engine.intake.downloads.register import Contents


@dataclass(frozen=True)
class Version:
    """An entry as it was at one time."""

    sha256: str
    holds_code: bool  # or data that the code may read
    code_hash: str  # of those alone, where they can be told from the rest


class Inventory:
    def __init__(self, contents_of: Callable[[Download, str], Contents]) -> None:
        self._contents_of = contents_of
        self.entries: dict[str, Version] = {}
        self.stated_ids: dict[str, tuple[str, ...]] = {}

    def look_into(self, entry: Download, sha256: str) -> Contents:
        """To be given to `register`, which hashes each entry anyway."""
        contents = self._contents_of(entry, sha256)
        is_document = bool(DOCUMENT.search(entry.name)) or entry.name.lower().endswith(TEXT + ATTACHMENTS)
        is_prose = bool(contents.answers) or (entry.loose and is_document)
        self.entries[entry.name] = Version(
            sha256, bool(contents.agents) or not is_prose, contents.code_hash or sha256
        )
        self.stated_ids[entry.name] = contents.identity.ids
        return contents
