"""Repository links. Each is fetched once, without a checkout, and kept as a zip of the commit graded."""

import hashlib
import io
import os
import re
import shutil
import subprocess
import tempfile
import time
import zipfile
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from grader.core.files import write_atomically
from grader.core.processes import end_with_children
from grader.core.records.notes import Kind
from grader.engine.intake.downloads.containers import (
    MOST_BYTES,
    MOST_FILES,
    RefusedError,
    is_ignored,
    too_large,
    tooling_paths,
)

MOST_SECONDS = 120
MOST_FETCHED_BYTES = 500 * 2**20
MOST_LISTING_BYTES = 8 * 2**20
URL = re.compile(r"(?:https?|ssh|file)://[^\s<>\"'`\\{}]+|git@[\w.-]+:[^\s<>\"'`]+")
NEEDS_SIGN_IN = re.compile(
    r"https?://(?:[\w-]+\.)*(?:(?:colab|drive|docs)\.[\w.]*google\.com|colab\.new)\b", re.I
)
BROWSER_VIEW = re.compile(r"(.+?://[^/]*/[^/]+/.+?)(?:/-)?/(tree|blob)/(.+)")
# Nothing is checked out, so no filter or submodule of the repository's can run either.
GIT = ("git", "-c", f"core.hooksPath={os.devnull}", "-c", "core.askPass=", "-c", "maintenance.auto=false")
NO_PROMPTS = {
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:file",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "GIT_SSH_COMMAND": "ssh -o BatchMode=yes",
    "LC_ALL": "C",
}


@dataclass(frozen=True)
class Link:
    """A repository's address, and the branch and folder to grade if they are given."""

    url: str
    branch: str = ""
    folder: str = ""

    @property
    def shown(self) -> str:
        """The link as text, without a password."""
        return without_password(" ".join(filter(None, (self.url, self.branch, self.folder))))

    def resolved(self) -> "Link":
        """The repository, branch and folder that it means. A browser's address may hold all three."""
        url = re.sub(r"[?#].*", "", self.url) if self.url.startswith("http") else self.url
        if not (view := BROWSER_VIEW.fullmatch(url.rstrip("/"))):
            return Link(url, self.branch or "HEAD", self.folder.strip("/"))
        branch, _, path = unquote(view[3]).partition("/")
        return Link(view[1], branch, path.rpartition("/")[0] if view[2] == "blob" else path)


def without_password(text: str) -> str:
    """The text with the user and password taken out of each address in it."""
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def snapshot(link: Link, store: Path, again: bool) -> tuple[Path, str]:
    """The link's zip in `store`, and its commit. It is fetched only once, unless `again` is set."""
    if NEEDS_SIGN_IN.match(link.url):
        raise RefusedError(Kind.SIGN_IN, link=link.shown)
    path = store / f"{hashlib.sha256(repr(link).encode()).hexdigest()[:16]}.zip"
    if again or not path.exists():
        if not shutil.which("git"):
            raise RefusedError(Kind.NOT_FETCHED, link=link.shown, cause="git is not installed")
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            write_atomically(path, _Clone(link, Path(folder)).as_zip())
    with zipfile.ZipFile(path) as archive:
        return path, archive.comment.decode()


class _Clone:
    def __init__(self, link: Link, folder: Path) -> None:
        self.link, self.folder = link, folder
        self.deadline = time.monotonic() + MOST_SECONDS

    def as_zip(self) -> bytes:
        url, branch, folder = astuple(self.link.resolved())
        if not re.fullmatch(r"\w[^\s:*+]*", branch):
            raise self._refusal("the address names no branch")
        self._git("init", "--bare", "--template=")
        self._git("fetch", "-q", "--depth=1", "--no-tags", "--", url, branch)
        commit = self._git("rev-parse", "FETCH_HEAD^{commit}").decode().strip()
        if self._git("cat-file", "--batch-check=%(objecttype)", given=f"{commit}:{folder}\n") != b"tree\n":
            raise self._refusal(f"it has no folder {folder}")
        listing = self._git("ls-tree", "-rlz", f"{commit}:{folder}", most=MOST_LISTING_BYTES)
        rows = [row.split("\t", 1) for row in listing.decode(errors="replace").split("\0")[:-1]]
        tooling = tooling_paths(name for _, name in rows)
        blobs = [
            (name, *row.split()) for row, name in rows if " blob " in row and not is_ignored(name, tooling)
        ]
        if len(blobs) > MOST_FILES:
            raise RefusedError(Kind.TOO_MANY_FILES, limit=str(MOST_FILES))
        if sum(int(size) for *_, size in blobs) > MOST_BYTES:
            raise too_large()
        contents = io.BytesIO(self._git("cat-file", "--batch", given="".join(f"{b[3]}\n" for b in blobs)))
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            archive.comment = commit.encode()
            for name, mode, _, _, size in blobs:
                member = zipfile.ZipInfo(str(PurePosixPath(name)))
                member.external_attr = int(mode, 8) << 16  # a link stays one, and is refused as in any zip
                contents.readline()
                archive.writestr(member, contents.read(int(size) + 1)[:-1], zipfile.ZIP_DEFLATED)
        return packed.getvalue()

    def _git(self, *arguments: str, given: str = "", most: int = MOST_FETCHED_BYTES) -> bytes:
        """Runs git, and ends it once it has taken too long or written too much."""
        source, output, errors = (self.folder / name for name in ("in", "out", "errors"))
        source.write_bytes(given.encode())
        environment = {k: v for k, v in os.environ.items() if not re.match("GIT_(?!SSL|CONFIG)", k)}
        environment |= NO_PROMPTS | {"GIT_DIR": str(self.folder / "git")}
        with source.open("rb") as stdin, output.open("wb") as stdout, errors.open("wb") as stderr:
            git = subprocess.Popen(
                [*GIT, *arguments], stdin=stdin, stdout=stdout, stderr=stderr, env=environment
            )
            try:
                while git.poll() is None:
                    time.sleep(0.05)
                    if time.monotonic() > self.deadline:
                        raise self._refusal(f"it took more than {MOST_SECONDS} s")
                    if output.stat().st_size > most or _size(self.folder) > MOST_FETCHED_BYTES:
                        raise too_large()
            finally:
                end_with_children(git)
        if output.stat().st_size > most:
            raise too_large()
        if git.returncode:
            lines = errors.read_text(errors="replace").strip().splitlines() or ["git failed"]
            cause = next((line for line in lines if line.startswith("fatal: ")), lines[-1])
            raise self._refusal(without_password(cause.removeprefix("fatal: "))[:200])
        return output.read_bytes()

    def _refusal(self, cause: str) -> RefusedError:
        return RefusedError(Kind.NOT_FETCHED, link=self.link.shown, cause=cause)


def _size(folder: Path) -> int:
    with suppress(OSError):  # git renames files as it goes
        return sum(path.stat().st_size for path in folder.rglob("*"))
    return 0
