"""One pandoc process that converts many texts, since starting it takes longer than reading an answer."""

import json
import subprocess
import threading
from contextlib import suppress
from importlib import metadata
from typing import Self

import psutil

from grader.core import capped
from grader.core.capped import TooCostlyError

# A request and its reply are a line of JSON each. The last argument of `read` is its sandbox: no files.
SERVER = """
local function convert(request)
  local tree = pandoc.read(request.text, request.source, nil, {})
  local options = {html_math_method = "mathml", wrap_text = "preserve", highlight_method = "none"}
  return pandoc.write(tree, request.target, options)
end
for line in io.lines() do
  local _, done, result = pandoc.log.silence(function() return pcall(convert, pandoc.json.decode(line)) end)
  io.write(pandoc.json.encode({done, tostring(result)}), "\\n")
  io.flush()
end
"""


class PandocError(Exception):
    """pandoc cannot parse a text."""


class Pandoc:
    """The pandoc of pypandoc_binary, within the limits on reading a submission. Use it in a `with` block."""

    def __enter__(self) -> Self:
        # pypandoc itself would prefer a newer pandoc of the system's, whose output Typst may refuse.
        program = metadata.distribution("pypandoc_binary").locate_file("pypandoc/files/pandoc")
        self._process = psutil.Popen(
            [str(program), "lua", "-e", SERVER, "+RTS", f"-M{capped.MOST_MEGABYTES}m", "-RTS"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._limit = f"{capped.MOST_MEGABYTES} MB"  # why it ended, unless the watch ends it
        self._finished = threading.Event()
        self._watch = threading.Thread(target=self._end_if_slow, daemon=True)
        self._watch.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._finished.set()
        self._watch.join()
        with suppress(psutil.Error):
            self._process.kill()
        self._process.communicate()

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
        if "heap overflow" in result.lower():  # Lua catches this like any other error
            raise TooCostlyError(self._limit)
        raise PandocError(result)

    def _end_if_slow(self) -> None:
        with suppress(psutil.Error):
            while not self._finished.wait(capped.TICK):
                if sum(self._process.cpu_times()[:2]) > capped.MOST_SECONDS:
                    self._limit = f"{capped.MOST_SECONDS} s"
                    self._process.kill()
