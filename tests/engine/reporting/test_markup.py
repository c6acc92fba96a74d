import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.core.settings import Settings
from grader.course.questions import shipped_questions
from grader.engine.intake.answers.pandoc import Pandoc
from grader.engine.reporting.mathml import ATTRIBUTES, ELEMENTS
from tests.reading_support import html_of, text_of

TAGS = {"p", "div", "span", "b", "i", "u", "s", "em", "strong", "code", "pre", "h4", "br", "hr", "blockquote"}
TAGS |= {"ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td", "sub", "sup", *ELEMENTS}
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


@pytest.fixture(scope="module")
def pandoc():
    with Pandoc() as started:
        yield started


class Read(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def assert_harmless(pandoc, text, latex):
    read = Read(html_of(pandoc, text, latex))
    assert read.tags <= TAGS
    assert read.attributes <= {"class", "start", "type", "display", *ATTRIBUTES}


@pytest.mark.parametrize("latex", [True, False])
@pytest.mark.parametrize("text", HOSTILE)
def test_a_students_markup_stays_text(pandoc, text, latex):
    assert_harmless(pandoc, text, latex)


@given(st.lists(st.sampled_from(PIECES), max_size=12), st.booleans())
def test_no_mixture_becomes_markup(pandoc, pieces, latex):
    assert_harmless(pandoc, "".join(pieces), latex)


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
def test_every_way_of_writing_maths_is_rendered(pandoc, formula, latex):
    read = Read(html_of(pandoc, f"Before {formula} after", latex))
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
        (r"\autocite{sutton}", "sutton"),
        (r"\footnote{al pie} \caption{leyenda}", "al pie"),
        (r"\textbf{sin cerrar", "sin cerrar"),
        ("uno } dos", "dos"),
        (r"uno \end{itemize} dos", "dos"),
        (r"$\frac{1}{$ y r_t cuesta $3", "y r_t cuesta"),
        (r"\begin{enumerate}[label=(a)] \item[Paso] uno \end{enumerate}", "Paso uno"),
        (r"\begin{tabular}{cc} a & b \\ \hline c & d \end{tabular}", "c d"),
        (r"\begin{center} centrado \end{center} {\bf negro}", "centrado"),
        (r"$\def\a{xx}\a$", "xx"),
        ("{" * 3000 + "hondo", "hondo"),
    ],
    ids=lambda text: text[:25],
)
def test_nothing_that_a_student_wrote_is_dropped(pandoc, text, shown):
    assert shown in " ".join(text_of(html_of(pandoc, text, latex=True)).split())


def test_of_a_whole_document_the_body_is_shown(pandoc):
    text = "\\documentclass{article}\n\\usepackage{amsmath}\n\\begin{document}\nCuerpo\n\\end{document}"
    assert Read(html_of(pandoc, text, latex=True)).text.strip() == "Cuerpo"


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("**Sí**", True),
        (r"\textbf{Sí}", False),
        ("```latex\n\\textbf{Sí}\n```", False),
        ("```latex\n**Sí**\n```", False),
    ],
)
def test_each_language_is_understood_where_the_other_belongs(pandoc, text, latex):
    read = Read(html_of(pandoc, text, latex))
    assert (read.text.strip(), bool(read.tags & {"b", "strong"})) == ("Sí", True)


def test_a_figure_comes_only_from_the_hand_in(pandoc):
    figure = {"plot": "files/a.png"}.get
    assert '<img src="files/a.png"' in html_of(pandoc, r"\includegraphics[width=3cm]{plot}", True, figure)
    assert "not handed in" in html_of(pandoc, "![](other.png)", False, figure)


@pytest.mark.parametrize("key", Settings().load_assignment().questions("en"))
def test_a_model_answer_has_clean_maths(pandoc, key):
    text = shipped_questions(Settings())[key].model_answer
    assert not re.search(r"[$\\]", Read(html_of(pandoc, text, latex=False)).text)


@pytest.mark.parametrize("latex", [True, False])
@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (r"$p_1 \not= p_2$", "p1≠p2"),
        ("p1*T1 + p2*T2 + f[0](x)", "p1*T1 + p2*T2 + f[0](x)"),
        (r"\begin{alignat}{2} a &= b \end{alignat} $\mathbf{x}$", "a=b(1) \N{MATHEMATICAL BOLD SMALL X}"),
        ("Cuesta $1 y paga $2", "Cuesta $1 y paga $2"),
        (r"$\text{pol\'itica 5\%}$", "política 5%"),
        (r"$\operatorname*{arg\,max}_a$ $x$2", "arg\u2006maxa x2"),
        (r"\result{full/score} y $\result{a_b}$", r"\result{full/score} y \result{a_b}"),
        (r"\begin{table}\caption{Mía}\label{t}\end{table} \ref{t}, \ref{u}", "Table 1: Mía 1, u"),
        (r"\begin{align} a \\ b \label{b} \end{align} \eqref{b}", "a(1)b(2) (2)"),
        (
            r"\begin{tikzpicture}\draw (0,0);\end{tikzpicture}",
            r"\begin{tikzpicture}\draw (0,0);\end{tikzpicture}",
        ),
    ],
)
def test_the_page_shows_what_the_student_wrote(pandoc, text, shown, latex):
    assert text_of(html_of(pandoc, text, latex)).split() == shown.split()


def test_what_is_not_typeset_is_marked_and_the_rest_is_typeset(pandoc):
    html = html_of(pandoc, "\\textbf{open\n\n$x$ \\foo{y} % mine", latex=True)
    assert html.startswith('<p><b><code class="as-typed">{</code></b>open</p>\n<p><math')
    assert html.endswith(r'<code class="as-typed">\foo{y}</code></p><p class="comment">% mine</p>')


def test_the_words_that_are_added_follow_the_courses_language(pandoc):
    html = html_of(
        pandoc, r"\begin{figure}\includegraphics{a.png}\caption{Mía}\end{figure}", True, language="es"
    )
    assert " ".join(text_of(html).split()) == "[figura no entregada: a.png] Figura 1: Mía"


@pytest.mark.parametrize("latex", [True, False])
@pytest.mark.parametrize("command", ["input", "include", "lstinputlisting", "verbatiminput"])
def test_an_answer_reads_no_file(pandoc, tmp_path, command, latex):
    (tmp_path / "own.tex").write_text("PRIVATE")
    assert "PRIVATE" not in html_of(pandoc, f"\\{command}{{{tmp_path / 'own.tex'}}}", latex)


def test_a_list_whose_labels_skip_keeps_them(pandoc):
    html = html_of(pandoc, "1. a\n3. b\n4. c", False)
    assert re.findall('<ol[^>]*start="([0-9]+)"', html) == ["1", "3"], html
