"""An answer's syntax tree as HTML. pandoc writes it, and only known tags and attributes are let through."""

from collections.abc import Callable
from html import escape
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote

from grader.engine.intake.answers.document import Document, Reader
from grader.engine.intake.answers.tree import Node, node, raw, rewritten, to_json
from grader.engine.reporting.mathml import formula_html
from grader.messages import say

Figure = Callable[[str], str | None]  # from a name in the answer to the address of its stored file

ANSWER_STYLE = Path(__file__).parent / "page_parts" / "answer.css"  # any page that shows an answer needs it
KEPT = ("p", "u", "sub", "sup", "code", "pre", "blockquote", "ul", "ol", "li", "table", "tr", "th", "td")
# What each of pandoc's tags opens and closes with on the page. Of any other, only the contents are left.
TAGS = {
    **{tag: (f"<{tag}>", f"</{tag}>") for tag in KEPT},
    **{f"h{level}": ("<h4>", "</h4>") for level in range(1, 7)},
    "em": ("<i>", "</i>"),
    "strong": ("<b>", "</b>"),
    "del": ("<s>", "</s>"),
    "br": ("<br>", ""),
    "hr": ("<hr>", ""),
    "dl": ('<ul class="labelled">', "</ul>"),
    "dt": ("<li><b>", "</b> "),
    "dd": ("", "</li>"),
}


def answer_html(document: Document, reader: Reader, figure: Figure = lambda name: None) -> str:
    """A document that `reader` has read, as a flat sequence of block elements, with its comments last."""
    own: list[str] = []  # the markup that is made here, which pandoc is given only the number of
    notes: list[Node] = []

    def made_here(html: str, block: bool = False) -> list[Node]:
        own.append(html)
        return [raw("html", f'<slot name="{len(own) - 1}">', block)]

    def change(item: Node) -> list[Node] | None:
        match item["t"], item.get("c", ""):
            case "Formula", [element, display, _]:
                return made_here(formula_html(element, display))
            case "Image", [_, _, [name, _]]:
                return made_here(_picture(unquote(name), figure, reader.language))
            case "CodeBlock", [[_, classes, _], text]:
                return made_here(
                    as_typed_html(text) if "as-typed" in classes else f"<pre>{escape(text)}</pre>", block=True
                )
            case "Code", [[_, ["as-typed"], _], text]:
                return made_here(f'<code class="as-typed">{escape(text)}</code>')
            case "Link", [_, inlines, [address, _]] if inlines != [node("Str", address)]:
                return [*inlines, node("Str", f" ({address})")]
            case "DefinitionList", entries:  # an item starts on the line of its label
                return [node("DefinitionList", [[term, list(map(_tight, items))] for term, items in entries])]
            case "Note", blocks:
                mark = node("Superscript", [node("Str", str(len(notes) + 1))])
                notes.append(
                    node(
                        "Div",
                        [
                            ["", [], []],
                            [
                                *made_here('<div class="footnote">', True),
                                node("Plain", [mark]),
                                *_tight(blocks),
                                *made_here("</div>", True),
                            ],
                        ],
                    )
                )
                return [mark]
        return None

    page = _AllowedOnly(own)
    page.feed(reader.pandoc.convert(to_json(rewritten(document.blocks, change) + notes), "json", "html"))
    page.close()
    return page.html.strip() + "".join(
        f'<p class="comment">% {escape(text)}</p>' for text in document.comments
    )


def as_typed_html(text: str) -> str:
    """Text that is not typeset, marked as such."""
    return f'<pre class="as-typed">{escape(text)}</pre>'


class _AllowedOnly(HTMLParser):
    def __init__(self, own: list[str]) -> None:
        super().__init__()
        self.own, self.html = own, ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = dict(attrs)
        if tag == "slot":
            self.html += self.own[int(values["name"] or 0)]
        elif tag == "ol":
            self.html += f'<ol start="{int(values.get("start") or 1)}">'
        elif tag in TAGS:
            self.html += TAGS[tag][0]

    def handle_endtag(self, tag: str) -> None:
        self.html += TAGS[tag][1] if tag in TAGS else ""

    def handle_data(self, data: str) -> None:
        self.html += escape(data)


def _tight(blocks: list[Node]) -> list[Node]:
    return [node("Plain", blocks[0]["c"]), *blocks[1:]] if blocks and blocks[0]["t"] == "Para" else blocks


def _picture(name: str, figure: Figure, language: str) -> str:
    address = figure(name)
    if not address:
        missing = say("answers.word.no_figure", language, name=name[:100])
        return f'<code class="as-typed">{escape(missing)}</code>'
    word = say("answers.word.figure", language)
    if address.endswith(".pdf") or address.startswith("data:application/pdf"):
        return f'<a href="{escape(address)}">[{word}]</a>'
    return f'<img src="{escape(address)}" alt="{word}" loading="lazy">'
