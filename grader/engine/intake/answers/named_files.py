"""The files that a written answer refers to, such as its figures and the LaTeX that it inputs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from urllib.parse import unquote

from grader.core.text import decode
from grader.engine.intake.answers.finding import TEXT, Answer

CODE = (".py", ".ipynb")
FIGURES = (".png", ".jpg", ".jpeg", ".pdf", ".eps", ".svg")  # LaTeX finds them without their suffix


def named_files(answers: Sequence[Answer], files: Mapping[str, bytes]) -> list[str]:
    """The paths of the files that the answers name, or that a text so named does. Code is left out."""
    candidates = {path for path in files if not path.lower().endswith(CODE)}
    candidates -= {answer.file for answer in answers}
    found: set[str] = set()
    texts = [answer.text for answer in answers]
    while texts:
        named = named_in(texts.pop(), candidates - found)
        found.update(named)
        texts += [decode(files[path]).text for path in named if path.lower().endswith(TEXT)]
    return sorted(found)


def named_in(text: str, paths: Iterable[str]) -> list[str]:
    """Those of `paths` whose file the text names, in full or as LaTeX allows."""
    text += "\n" + unquote(text)  # a Markdown link has %20 for a space
    return [path for path in paths if _is_named(PurePosixPath(path), text)]


def _is_named(file: PurePosixPath, text: str) -> bool:
    if not file.suffix or file.stem not in text:
        return False
    stem, spellings = re.escape(file.stem), [rf"(?<![\w-]){re.escape(file.name)}"]
    if file.suffix.lower() in FIGURES:
        spellings.append(rf"[{{/] ?{stem} ?\}}")
    if file.suffix.lower() == ".tex":
        spellings.append(rf"\\(?:input|include|subfile)\b[ {{]+(?:[^{{}}\s]*/)?{stem}(?![\w-])")
    return any(re.search(spelling, text) for spelling in spellings)
