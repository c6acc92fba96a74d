"""What a report is made of. A layout file draws each kind of block, and knows nothing else of the report.

Every string here is plain text.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Text:
    """A "section", "subsection", "paragraph", "new_page" or "note". A note is small, after `lead` in bold."""

    kind: str
    text: str
    lead: str = ""


@dataclass(frozen=True)
class Fragment:
    """A "question", an "answer" or a handout's "body": a file of the project, in the engine's own markup."""

    kind: str
    file: str  # without its suffix


@dataclass(frozen=True)
class Plot:
    """A picture that is as wide as the text."""

    file: str
    caption: str
    kind: str = "plot"


@dataclass(frozen=True)
class Entry:
    """One place in a table."""

    lines: list[str]
    side: str  # l(eft), c(entre), r(ight), or m for a margin, which sits close to the figure before it
    bold: bool = False
    span: int = 1


@dataclass(frozen=True)
class Table:
    """Groups of rows with a rule between them; the first group is the head. A table is never split."""

    groups: list[list[list[Entry]]]
    caption: str = ""
    kind: str = "table"


@dataclass(frozen=True)
class Code:
    """One file of Python."""

    name: str
    text: str
    kind: str = "code"


Block = Text | Fragment | Plot | Table | Code


@dataclass(frozen=True)
class Document:
    """A title with the lines above and below it, and the blocks that follow."""

    byline: str
    title: str
    author: str = ""
    details: str = ""
    link: str = ""
    blocks: list[Block] = field(default_factory=list)
