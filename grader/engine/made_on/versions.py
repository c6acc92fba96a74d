"""The hashes of each download of a class, before any are joined into one submission."""

from collections.abc import Callable
from dataclasses import dataclass

from grader.engine.intake.answers.finding import ATTACHMENTS, TEXT
from grader.engine.intake.code.data_files import DOCUMENT
from grader.engine.intake.downloads.download import Download, FirstReading


@dataclass(frozen=True)
class DownloadVersion:
    """A download as it was at one time."""

    sha256: str  # of its files' names and contents
    content_hash: str  # of the contents alone
    holds_code: bool  # or data that the code may read
    code_hash: str  # of those alone, where they can be told from the rest


class CurrentDownloads:
    """The version of each download in this run, and the IDs that it states, by its name."""

    def __init__(self, first_reading_of: Callable[[Download, str], FirstReading]) -> None:
        self._first_reading_of = first_reading_of
        self.versions: dict[str, DownloadVersion] = {}
        self.stated_ids: dict[str, tuple[str, ...]] = {}

    def look_into(self, download: Download, sha256: str) -> FirstReading:
        """Gives the download's first reading, and notes its version. Pass this to `register`."""
        reading, name = self._first_reading_of(download, sha256), download.name
        is_document = bool(DOCUMENT.search(name)) or name.lower().endswith(TEXT + ATTACHMENTS)
        is_prose = bool(reading.answers) or (download.loose and is_document)
        self.versions[name] = DownloadVersion(
            sha256,
            content_hash=reading.content_hash or sha256,
            holds_code=bool(reading.agents) or not is_prose,
            code_hash=reading.code_hash or sha256,
        )
        self.stated_ids[name] = reading.identity.ids
        return reading
