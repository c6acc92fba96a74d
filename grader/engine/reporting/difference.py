"""What changed between two versions of a text, or of code."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from markupsafe import Markup

from grader.engine.intake.answers.finding import ANY_QUESTION
from grader.engine.reporting.details import Details

MOST_PIECES = 1500  # lines, or words of changed lines. More are shown as replaced, since matching is slow
# The characters that are shown at each end of a long stretch.
SAME_ENDS, CHANGED_ENDS = 150, 3000
WORD = re.compile(r"\s*\S+|\s+")


def difference(old: str, new: str) -> Markup:
    """A <pre> with what went in <del>, what came in <ins>, and little of the rest. Empty if equal."""
    if old == new:
        return Markup()
    html = []
    for lines in _matched(old.splitlines(keepends=True), new.splitlines(keepends=True)):
        for before, after in [lines] if lines[0] == lines[1] else _matched(*map(WORD.findall, lines)):
            if before == after:
                html.append(_ends(before, SAME_ENDS))
            else:
                changed = ((tag, text) for tag, text in (("del", before), ("ins", after)) if text)
                html += [
                    Markup("<{0}>{1}</{0}>").format(tag, _ends(text, CHANGED_ENDS)) for tag, text in changed
                ]
    return Markup('<pre class="difference">{}</pre>').format(Markup().join(html))


def answer_difference(old: Details, new: Details, question: str) -> Markup:
    """The `difference` between what two versions of a submission give to read for a question."""
    versions = ([*each.answers.get(question, []), *each.answers.get(ANY_QUESTION, [])] for each in (old, new))
    return difference(*("\n\n".join(answer.text for answer in answers) for answers in versions))


def code_differences(old: Details, new: Details) -> dict[str, Markup]:
    """The `difference` in each agent, with the code that it leads to, by its function's name."""
    before, after = ({e.function: "\n".join(e.statements) for e in each.excerpts} for each in (old, new))
    return {name: difference(before.get(name, ""), after.get(name, "")) for name in before | after}


def _matched(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Both texts in stretches, which are in turn the same and different."""
    if max(len(old), len(new)) > MOST_PIECES:
        yield "".join(old), "".join(new)
        return
    for _, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        yield "".join(old[start:end]), "".join(new[new_start:new_end])


def _ends(text: str, length: int) -> Markup:
    if len(text) <= 3 * length:
        return Markup.escape(text)
    return Markup('{}<i class="dim"> […] </i>{}').format(text[:length], text[-length:])
