"""What may not be printed as an answer meant it. A file gets one warning for each kind."""

from collections.abc import Collection
from difflib import SequenceMatcher, get_close_matches

from grader.core.text import line_at, printable
from grader.course.folder import ANSWERS_FOLDER
from grader.engine.intake.answers import latex
from grader.engine.intake.answers.document import Document, Reader
from grader.engine.intake.answers.tree import nodes_in
from grader.messages import say
from grader.student.pdf.characters import described, unprintable
from grader.student.pdf.fragments import figure_named

FAR_PAST = 2  # times the expected length


def mistakes_in(source: str, document: Document, figures: Collection[str]) -> dict[str, list[str]]:
    """The text of each mistake, by its kind."""
    own = latex.without_template(source)
    pictures = [item["c"][2][0] for item in nodes_in(document.blocks) if item["t"] == "Image"]
    found = {
        "unknown_result": [key for _, text in document.mistakes for key in latex.CITATION.findall(text)],
        "comment": document.comments,
        "unprintable": unprintable(own),
        "colour": latex.COLOUR.findall(own),
        "no_figure": [name for name in pictures if not figure_named(name, figures)],
    }
    for kind, text in document.mistakes:
        if not latex.CITATION.search(text):
            found.setdefault(kind, []).append(text)
    return {kind: texts for kind, texts in found.items() if texts}


def warnings_about(
    name: str, source: str, document: Document, reader: Reader, figures: Collection[str], expected: int
) -> list[str]:
    """The warnings about the answer in the file `name`. `expected` is its length in words, or 0."""
    warnings = []
    for kind, (first, *others) in mistakes_in(source, document, figures).items():
        what = printable(" ".join(first.split())[:60])
        nearest = "".join(get_close_matches(what, reader.numbers, n=1, cutoff=0))
        instead = described(first) if kind == "unprintable" else nearest
        cause = say(f"answers.mistake.{kind}", reader.language, what=what, instead=instead)
        more = " " + say("answers.more", reader.language, count=len(others)) if others else ""
        warnings.append(f"{place_of(first, name, source)}: {cause}{more}")
    words = sum(item["t"] == "Str" and any(map(str.isalnum, item["c"])) for item in nodes_in(document.blocks))
    if expected and words > FAR_PAST * expected:
        file = f"{ANSWERS_FOLDER}/{name}"
        warnings.append(say("answers.many_words", reader.language, file=file, words=words, expected=expected))
    return warnings


def place_of(text: str, name: str, source: str) -> str:
    """The answer's file, and the line with the longest stretch of `text`, which may have been rewritten."""
    own = latex.without_template(source)
    stretch = SequenceMatcher(None, own, text[:150], autojunk=False).find_longest_match()
    return f"{ANSWERS_FOLDER}/{name}" + (f":{line_at(own, stretch.a)}" if stretch.size else "")
