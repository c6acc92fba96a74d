"""Names on disk for accounts and attachments. What Discord gives is a student's text, and never a path."""

import re
import unicodedata
from collections.abc import Container
from pathlib import PurePosixPath

MOST_STEM_BYTES, MOST_SUFFIX = 150, 10
RESERVED = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9])(\.|$)", re.I)  # on Windows
TEXT_FILE = "discord-message.txt"  # what an account wrote in its posts, where that adds to its files


def folder_name(username: str, account: int, taken: Container[str]) -> str:
    """A name for the account's submission that is not `taken`, and that neither Canvas nor Moodle gives."""
    name = "-".join(["discord", *re.findall("[a-z0-9]+", username.lower())])[:50]
    while name in taken or name == "discord":
        name += f"-{account}"
    return name


def file_name(name: str, title: str, taken: Container[str]) -> str:
    """A safe name for an attachment, which in lower case is not `taken`.

    A module gets back the name that Discord changed, such as _helper.py, since other files import it.
    """
    module = title.removesuffix(".py")
    if name.endswith(".py") and module.isidentifier():
        name = f"{module}.py"
    plain = re.sub(r"[^\w.-]", "_", unicodedata.normalize("NFC", name)).strip(".") or "file"
    path = PurePosixPath(f"_{plain}" if RESERVED.match(plain) or plain.lower() == TEXT_FILE else plain)
    stem, suffix = path.stem.encode()[:MOST_STEM_BYTES].decode(errors="ignore"), path.suffix[:MOST_SUFFIX]
    while f"{stem}{suffix}".lower() in taken:
        stem += "_"
    return stem + suffix
