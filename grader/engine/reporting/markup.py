"""An answer's syntax tree as HTML. All markup is made here: what a student wrote is only ever text."""

from collections.abc import Callable
from dataclasses import dataclass, field
from html import escape
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from grader.engine.intake.answers.document import Document, Reader
from grader.engine.intake.answers.tree import Node
from grader.engine.reporting.mathml import formula_html
from grader.messages import say

Figure = Callable[[str], str | None]  # from a name in the answer to the address of its stored file

ANSWER_STYLE = Path(__file__).parent / "page_parts" / "answer.css"  # any page that shows an answer needs it
TAGS = {
    "Para": "p",
    "Emph": "i",
    "Strong": "b",
    "Underline": "u",
    "Strikeout": "s",
    "Subscript": "sub",
    "Superscript": "sup",
    "SmallCaps": "span",
    "BlockQuote": "blockquote",
}
FIXED = {"Space": " ", "SoftBreak": " ", "LineBreak": "<br>", "HorizontalRule": "<hr>"}
QUOTES = {"SingleQuote": "\u2018\u2019", "DoubleQuote": "“”"}
LIST_TYPES = {"LowerAlpha": "a", "UpperAlpha": "A", "LowerRoman": "i", "UpperRoman": "I"}
MOST_SPAN = 50  # columns or rows of one cell


def answer_html(document: Document, reader: Reader, figure: Figure = lambda name: None) -> str:
    """A document that `reader` has read, as a flat sequence of block elements, with its comments last."""
    writer = _Writer(reader, figure)
    html = writer.blocks(document.blocks)
    for number, note in enumerate(writer.notes, start=1):  # a note may add another
        html += f'<p class="footnote"><sup>{number}</sup> {writer.tight(note)}</p>'
    return html + "".join(f'<p class="comment">% {escape(text)}</p>' for _, text in document.comments)


def as_typed_html(text: str) -> str:
    """Text that is not typeset, marked as such."""
    return f'<pre class="as-typed">{escape(text)}</pre>'


@dataclass
class _Writer:
    reader: Reader
    figure: Figure
    notes: list[list[Node]] = field(default_factory=list)

    def blocks(self, blocks: list[Node]) -> str:
        return "".join(f"<p>{self.one(b)}</p>" if b["t"] == "Plain" else self.one(b) for b in blocks)

    def tight(self, blocks: list[Node]) -> str:
        """The blocks of a cell or an item, where a lone paragraph needs no element."""
        if blocks and blocks[0]["t"] in ("Para", "Plain"):
            return self.all(blocks[0]["c"]) + self.blocks(blocks[1:])
        return self.blocks(blocks)

    def all(self, nodes: list[Node]) -> str:
        return "".join(map(self.one, nodes))

    def one(self, item: Node) -> str:
        match item["t"], item.get("c", ""):
            case "Str", text:
                return escape(text)
            case kind, _ if kind in FIXED:
                return FIXED[kind]
            case kind, contents if kind in TAGS:
                return f"<{TAGS[kind]}>{self.all(contents)}</{TAGS[kind]}>"
            case "Formula", [element, display]:
                return formula_html(element, display)
            case "Span", [_, [label]]:
                return escape(self.reader.labels.shown(label["c"]))
            case "Plain", inlines:
                return self.all(inlines)
            case "Header", [_, _, inlines]:
                return f"<h4>{self.all(inlines)}</h4>"
            case "Quoted", [kind, inlines]:
                return self.all(inlines).join(QUOTES[kind["t"]])
            case "Code" | "CodeBlock", [[_, classes, _], text]:
                tag = "code" if item["t"] == "Code" else "pre"
                marked = ' class="as-typed"' if classes == ["as-typed"] else ""
                return f"<{tag}{marked}>{escape(text)}</{tag}>"
            case "Link", [_, inlines, [address, _]]:
                words = self.all(inlines)
                return words if words == escape(address) else f"{words} ({escape(address)})"
            case "Image", [_, _, [name, _]]:
                return self._picture(unquote(name))
            case "Note", blocks:
                self.notes.append(blocks)
                return f"<sup>{len(self.notes)}</sup>"
            case "BulletList", items:
                return f"<ul>{self._items(items)}</ul>"
            case "OrderedList", [[start, style, _], items]:
                marks = LIST_TYPES.get(style["t"], "1")
                return f'<ol start="{start:d}" type="{marks}">{self._items(items)}</ol>'
            case "DefinitionList", entries:
                items = (
                    f"<li><b>{self.all(term)}</b> {self.tight(list(chain(*meanings)))}</li>"
                    for term, meanings in entries
                )
                return f'<ul class="labelled">{"".join(items)}</ul>'
            case "LineBlock", lines:
                return f"<p>{'<br>'.join(map(self.all, lines))}</p>"
            case "Table", [_, _, _, [_, head], bodies, [_, foot]]:
                rows = [row for _, _, more_head, body in bodies for row in more_head + body] + foot
                return f"<table>{self._rows(head, 'th')}{self._rows(rows, 'td')}</table>"
        raise ValueError(f"The reader left a node of the type {item['t']}.")

    def _items(self, items: list[list[Node]]) -> str:
        return "".join(f"<li>{self.tight(item)}</li>" for item in items)

    def _rows(self, rows: list[Any], tag: str) -> str:
        html = []
        for _, cells in rows:
            html.append("<tr>")
            for _, _, down, across, blocks in cells:
                spans = {"rowspan": down, "colspan": across}
                wide = "".join(
                    f' {name}="{min(span, MOST_SPAN):d}"' for name, span in spans.items() if span > 1
                )
                html.append(f"<{tag}{wide}>{self.tight(blocks)}</{tag}>")
            html.append("</tr>")
        return "".join(html)

    def _picture(self, name: str) -> str:
        address, language = self.figure(name), self.reader.language
        if not address:
            missing = say("answers.word.no_figure", language, name=name[:100])
            return f'<code class="as-typed">{escape(missing)}</code>'
        word = say("answers.word.figure", language)
        if address.endswith(".pdf") or address.startswith("data:application/pdf"):
            return f'<a href="{escape(address)}">[{word}]</a>'
        return f'<img src="{escape(address)}" alt="{word}" loading="lazy">'
