import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.core.settings import Settings
from grader.course.questions import shipped_questions
from grader.engine.reporting.markup import answer_html
from grader.engine.reporting.mathml import ATTRIBUTES, ELEMENTS

TAGS = {"p", "div", "span", "b", "i", "u", "s", "em", "strong", "code", "pre", "h4", "br", "hr", "blockquote"}
TAGS |= {"ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td", *ELEMENTS}
HOSTILE = [
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    r"$\text{<script>alert(1)</script>}$",
    r"$\text{&#x3C;img src=x onerror=alert(1)&#x3E;}$",
    r"$\href{javascript:alert(1)}{x}$",
    r'$\style{position:fixed}{x} \class{a" onclick="b}{x} \color{red" onclick="b}{x}$',
    "[x](javascript:alert(1)) ![x](https://example.invalid/a.png) <https://example.invalid>",
    r"\includegraphics{/etc/passwd} \input{/etc/passwd}",
    "{{ 7*7 }} {% raw %} \ue0009\ue001",
]
PIECES = [
    *HOSTILE,
    *"${}%&_#*`\n\\",
    "$$",
    r"\[",
    r"\]",
    r"\begin{itemize}",
    r"\item",
    r"\textbf{",
    "```latex\n",
]


class Read(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, value in attributes if not re.fullmatch(r"text-align:\w+", value)}

    def handle_data(self, data):
        self.text += data


def assert_harmless(text, latex):
    read = Read(answer_html(text, latex))
    assert read.tags <= TAGS
    assert read.attributes <= {"class", "start", *ATTRIBUTES}


@pytest.mark.parametrize("latex", [True, False])
@pytest.mark.parametrize("text", HOSTILE)
def test_a_students_markup_stays_text(text, latex):
    assert_harmless(text, latex)


@given(st.lists(st.sampled_from(PIECES), max_size=12), st.booleans())
def test_no_mixture_becomes_markup(pieces, latex):
    assert_harmless("".join(pieces), latex)


@pytest.mark.parametrize("latex", [True, False])
@pytest.mark.parametrize(
    "formula",
    [
        "$a_1 * b_2$",
        r"\(a_1\)",
        "$$\na_1\n- b\n$$",
        r"\[ \arg\max_a b \]",
        r"\begin{align} a_1 &= 2 \\[2pt] b &< 3 \end{align}",
    ],
)
def test_every_way_of_writing_maths_is_rendered(formula, latex):
    read = Read(answer_html(f"Before {formula} after", latex))
    assert "math" in read.tags
    assert not re.search(r"[$\\_]", read.text)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("5% de probabilidad", "5% de probabilidad"),
        ("$5% + x$", "x"),
        ("Uno\n% la mitad de la respuesta", "la mitad de la respuesta"),
        (r"pol\'itica \'optima, ¿ε ∈ 𝑇?", "política óptima, ¿ε ∈ 𝑇?"),  # noqa: RUF001
        (r"\mio{uno}{dos} tres", "dos"),
        (r"\input{x}", r"\input{x}"),
        (r"\footnote{al pie} \caption{leyenda}", "al pie"),
        (r"\textbf{sin cerrar", "sin cerrar"),
        ("uno } dos", "dos"),
        (r"uno \end{itemize} dos", "dos"),
        (r"$\frac{1}{$ y r_t cuesta $3", "y r_t cuesta"),
        (r"\begin{enumerate}[label=(a)] \item[Paso] uno \end{enumerate}", "Paso uno"),
        (r"\begin{tabular}{cc} a & b \\ \hline c & d \end{tabular}", "c  d"),
        (r"\begin{center} centrado \end{center} {\bf negro}", "centrado"),
        (r"$\def\a{xx}\a$", r"\def\a{xx}\a"),
        ("{" * 3000 + "hondo", "hondo"),
    ],
    ids=lambda text: text[:25],
)
def test_nothing_that_a_student_wrote_is_dropped(text, shown):
    assert shown in Read(answer_html(text, latex=True)).text


def test_of_a_whole_document_the_body_is_shown():
    text = "\\documentclass{article}\n\\usepackage{amsmath}\n\\begin{document}\nCuerpo\n\\end{document}"
    assert Read(answer_html(text, latex=True)).text.strip() == "Cuerpo"


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("**Sí**", True),
        (r"\textbf{Sí}", False),
        ("```latex\n\\textbf{Sí}\n```", False),
        ("```latex\n**Sí**\n```", False),
    ],
)
def test_each_language_is_understood_where_the_other_belongs(text, latex):
    read = Read(answer_html(text, latex))
    assert (read.text.strip(), bool(read.tags & {"b", "strong"})) == ("Sí", True)


def test_a_figure_comes_only_from_the_hand_in():
    figure = {"plot": "files/a.png"}.get
    assert '<img src="files/a.png"' in answer_html(r"\includegraphics[width=3cm]{plot}", True, figure)
    assert "not handed in" in answer_html("![](other.png)", False, figure)


@pytest.mark.parametrize("key", Settings().load_assignment().questions("en"))
def test_a_model_answer_has_clean_maths(key):
    text = shipped_questions(Settings())[key].model_answer
    assert not re.search(r"[$\\]", Read(answer_html(text, latex=False)).text)
