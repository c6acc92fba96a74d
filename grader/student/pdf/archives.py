"""Zips that are the same to the byte whenever their files are."""

import io
import zipfile
from collections.abc import Mapping


def zipped(files: Mapping[str, bytes]) -> bytes:
    """A zip of these files, sorted by name and all with the same date."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in sorted(files):
            member = zipfile.ZipInfo(name, (2020, 1, 1, 0, 0, 0))
            member.create_system = 3  # Unix, whichever system this is
            member.external_attr = 0o100644 << 16  # a plain file that anyone may read
            archive.writestr(member, files[name], zipfile.ZIP_DEFLATED)
    return content.getvalue()
