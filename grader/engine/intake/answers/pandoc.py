"""One pandoc process that converts many texts, within limits on its time and memory."""

import atexit
import json
import os
import subprocess
import threading
from contextlib import suppress
from importlib import metadata
from typing import Self

import psutil

from grader.core import capped
from grader.core.capped import TooCostlyError
from grader.core.errors import UsageError
from grader.messages import say

BAD_CPU_TYPE = 86  # EBADARCH, which `errno` has only on macOS

# A request and its reply are a line of JSON each. The last argument of `read` is its sandbox: no files.
# An empty line ends it. A closed pipe might not, since a fork can hold the pipe open. Only if it ends by
# itself does it remove the temporary file that it starts with.
SERVER = """
local function convert(request)
  local tree = pandoc.read(request.text, request.source, nil, {})
  local options = {html_math_method = "mathml", wrap_text = "preserve", highlight_method = "none"}
  return pandoc.write(tree, request.target, options)
end
for line in io.lines() do
  if line == "" then break end
  local _, done, result = pandoc.log.silence(function() return pcall(convert, pandoc.json.decode(line)) end)
  io.write(pandoc.json.encode({done, tostring(result)}), "\\n")
  io.flush()
end
"""

# A new pandoc spends longer on its tables than on a student's answers, so one is kept for the next block.
_idle: dict[int, psutil.Popen] = {}  # by the process that started it, which a fork is not


class PandocError(Exception):
    """pandoc cannot parse a text."""


class Pandoc:
    """The pandoc of pypandoc_binary, within the limits on reading a submission. Use it in a `with` block."""

    def __enter__(self) -> Self:
        idle = _idle.pop(os.getpid(), None)
        self._process = idle if idle and idle.poll() is None else _start()
        self._limit = "the memory that pandoc allows"  # why it ended, unless the watch ends it
        self._finished = threading.Event()
        self._watch = threading.Thread(
            target=self._end_if_costly, args=[capped.usage(self._process)], daemon=True
        )
        self._watch.start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *error: object) -> None:
        self._finished.set()
        self._watch.join()
        if kind:  # it may still be busy, or owe a reply
            with suppress(psutil.Error):
                self._process.kill()
        if kind or _idle.setdefault(os.getpid(), self._process) is not self._process:
            self._process.communicate(b"\n")

    def convert(self, text: str, source: str, target: str) -> str:
        """The text, which is in pandoc's format `source`, in the format `target`.

        Raises PandocError if it cannot be parsed, and TooCostlyError once a limit is passed.
        """
        request = json.dumps({"text": text, "source": source, "target": target}, ensure_ascii=False)
        try:
            self._process.stdin.write(request.encode(errors="replace") + b"\n")
            self._process.stdin.flush()
            done, result = json.loads(self._process.stdout.readline())
        except (OSError, ValueError):
            raise TooCostlyError(self._limit) from None
        if done:
            return str(result)
        raise PandocError(result)

    def _end_if_costly(self, before: tuple[float, int]) -> None:
        try:
            while not self._finished.wait(capped.TICK):
                capped.check_usage(self._process, before)
        except TooCostlyError as error:
            self._limit = str(error)
            self._process.kill()
        except psutil.Error:  # it has ended by itself
            pass


def _start() -> psutil.Popen:
    # pypandoc itself would prefer a newer pandoc of the system's, whose output Typst may refuse.
    program = metadata.distribution("pypandoc_binary").locate_file("pypandoc/files/pandoc")
    try:
        return psutil.Popen(
            [str(program), "lua", "-e", SERVER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
    except OSError as error:
        if error.errno == BAD_CPU_TYPE:  # the wheel for Apple silicon holds an Intel program
            raise UsageError("\n".join(say("kit.rosetta", language) for language in ("en", "es"))) from None
        raise


@atexit.register
def _end_the_idle_one() -> None:
    if process := _idle.pop(os.getpid(), None):
        process.communicate(b"\n")
