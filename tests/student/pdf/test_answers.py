import io
import re
import unicodedata

import pytest
from grader.student.pdf.tex_check import known_commands
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from grader.core import capped
from grader.core.errors import UsageError
from grader.core.text import normalised
from grader.engine.intake.answers.pandoc import Pandoc
from grader.student.pdf.answers import read_answers
from grader.student.pdf.characters import unprintable
from tests.reading_support import NUMBERS, html_of, reviewed, text_of, with_tex, with_typst
from tests.student.pdf.answer_forms import LATEX, MARKDOWN, WRONG
from tests.student_support import needs_tex, pdf_text

KEYS = [
    f"{kind}_{turns}"
    for kind in ("fixed", "periodic", "dynamic", "fully_random")
    for turns in ("constant", "random")
]
FORMS = [(text, ".tex") for text in LATEX] + [(text, ".md") for text in MARKDOWN]
REPORTS = [FORMS[start : start + len(KEYS)] for start in range(0, len(FORMS), len(KEYS))]
SYMBOLS = "α β ε θ π ≤ ≥ ≈ ∈ → ∞ ± × ¿ ñ é % & # _ { } @ < > * + = / $"  # noqa: RUF001
PIECES = [*'$[]()*_#@<>=+-/;.`"\n', "\n\n", "$x$", "$$a,b$$", r"\textbf{b}", r"\verb|a|", "//", "- ", "é"]
ENGINES = [
    with_typst,
    pytest.param(with_tex, marks=[pytest.mark.slow, needs_tex]),
]


def picture():
    content = io.BytesIO()
    Image.new("RGB", (8, 4)).save(content, "PNG")
    return content.getvalue()


def capitals(text):
    return "".join(re.findall("[A-Z]", unicodedata.normalize("NFKD", text)))


def missing_words(source, shown):
    return [word for word in re.findall("[A-ZÁ]{3,}", source) if capitals(word) not in capitals(shown)]


def told(folder, text, suffix=".tex", settings=""):
    findings = reviewed(folder, {f"fixed_constant{suffix}": text, "fake.png": "text"}, settings)[2]
    return [(f.must_fix, f.text.removeprefix("report_template/answers/fixed_constant.")) for f in findings]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("forms", REPORTS, ids=range(len(REPORTS)))
def test_every_word_reaches_the_pdf(tmp_path, forms, engine):
    files = {key + suffix: f"zzz\n\n{text}" for key, (text, suffix) in zip(KEYS, forms, strict=False)}
    course, answers, findings = reviewed(tmp_path, files | {"mi_plot.png": picture()})
    assert [finding.text for finding in findings if "% comment" not in finding.text] == []
    parts = pdf_text(engine(course, answers, tmp_path / "built")).split("zzz")[1:]
    footnotes = parts[-1]  # Typst and TeX put them at the foot of the page
    for (text, _), part in zip(forms, parts, strict=True):
        assert missing_words(text, part + footnotes * bool(re.search(r"footnote|\[\^", text))) == []


def test_every_word_reaches_the_page():
    with Pandoc() as pandoc:
        for text, suffix in FORMS:
            html = html_of(pandoc, text, suffix == ".tex", figure=lambda name: "files/a.png")
            assert missing_words(text, text_of(html)) == []
            assert "as-typed" not in re.sub(r'as-typed">\\result', "", html)


@pytest.mark.parametrize(
    ("text", "suffix", "shown"),
    [
        (
            r"\begin{enumerate}[label=Paso \arabic*:]\item a\item b\end{enumerate}",
            ".tex",
            "Paso 1: a Paso 2: b",
        ),
        (
            r"\begin{enumerate}[label=\textbf{Caso \Roman*}, start=4]\item a\end{enumerate}",
            ".md",
            "Caso IV a",
        ),
        (r"\begin{enumerate}\item[Nota:] a\item b\end{enumerate}", ".tex", "Nota: a 1. b"),
        (
            r"\begin{enumerate}[A)]\item a\begin{enumerate}\item b\end{enumerate}\end{enumerate}"
            r"\begin{enumerate}[resume]\item c\end{enumerate}",
            ".tex",
            "A) a (a) b 2. c",
        ),
        (r"\noindent [0,1] y \quad [a,b] \qed", ".tex", "[0,1] y [a,b]"),
        (
            r"\begin{lemma}a\end{lemma}\begin{lemma}\label{l}b\end{lemma}"
            r"\section{c} d\label{m} \ref{l} \ref{m}",
            ".tex",
            "Lemma 1. a Lemma 2. b c d 2 m",
        ),
        (r"2**3 y 3**2, **a**, A \ B, US$ 5 y US$ 6", ".md", r"2**3 y 3**2, a, A \ B, US$ 5 y US$ 6"),
        (r"\begin{tabular}{l}\hline [0,1] \\ ?`a?\end{tabular}", ".tex", "[0,1] ¿a?"),
        ("# C#\n\n>= 2 *x + 3 *y\n\n```mi regla\nz\n```", ".md", "C# >= 2 *x + 3 *y mi regla z"),
        ("en [0,1](cerrado)", ".md", "en [0,1](cerrado)"),
        ("|a|b|\n|-|-|\n|1|2|+|", ".md", "a b 1 2|+"),
    ],
    ids=lambda value: value[-20:],
)
def test_the_page_and_typst_show_what_was_meant(tmp_path, text, suffix, shown):
    course, answers, findings = reviewed(tmp_path, {f"fixed_constant{suffix}": text})
    with Pandoc() as pandoc:
        on_the_page = text_of(html_of(pandoc, text, suffix == ".tex"))
    assert findings == []
    for output in (on_the_page, pdf_text(with_typst(course, answers, tmp_path / "built"))):
        assert "".join(output.split()) == "".join(shown.split())


@pytest.mark.parametrize("engine", ENGINES)
def test_a_heading_is_referred_to_by_its_title_and_a_struck_sentence_breaks_into_lines(tmp_path, engine):
    text = r"\section{Mi regla}\label{sec:a} Ver \ref{sec:a}, \enquote{b}. \sout{" + "tachado " * 40 + "}"
    course, answers, findings = reviewed(tmp_path, {"fixed_constant.tex": text})
    with Pandoc() as pandoc:
        on_the_page = html_of(pandoc, text + r" \hl{c}", latex=True)
    assert (findings, "<s>tachado" in on_the_page, "<u>c</u>" in on_the_page) == ([], True, True)
    for shown in (text_of(on_the_page), pdf_text(engine(course, answers, tmp_path / "built"))):
        assert "Ver “Mi regla”, “b”." in shown
        assert shown.count("tachado") == 40


@pytest.mark.parametrize("engine", ENGINES)
def test_every_symbol_reaches_the_pdf(tmp_path, engine):
    maths = (
        r"$\alpha \beta \theta \pi \le \ge \approx \in \to \infty \pm \times \gt \lt \% \cap \cup \forall$"
    )
    latex = re.sub(r"[%&#_{}$]", r"\\\g<0>", SYMBOLS)
    files = {"fixed_constant.tex": f"{latex} zzz {maths} zzz", "fixed_random.md": f"{SYMBOLS} zzz {maths} 🎰"}
    course, answers, _ = reviewed(tmp_path, files)
    shown = unicodedata.normalize("NFKC", pdf_text(engine(course, answers, tmp_path / "built")))
    in_maths = "αβθπ≤≥≈∈→∞±×><%∩∪∀"  # noqa: RUF001
    wanted = [SYMBOLS, in_maths, SYMBOLS, in_maths + "[U+1F3B0]"]
    for part, symbols in zip(shown.split("zzz"), wanted, strict=True):
        assert symbols.replace(" ", "") in part.replace(" ", "")


@pytest.mark.slow
@pytest.mark.parametrize("engine", ENGINES)
def test_every_character_that_is_not_warned_of_is_typeset_in_text_and_in_maths(tmp_path, engine):
    characters = [c for c in map(chr, range(0xA1, 0x3000)) if unicodedata.category(c)[0] in "LNPS"]
    text = "\n".join(f"{c} ${c}$" for c in characters if c == normalised(c) and not unprintable(c))
    course, answers, _ = reviewed(tmp_path, {"fixed_constant.tex": text})
    shown = pdf_text(engine(course, answers, tmp_path / "built"))
    assert len(text) > 3000
    assert not answers["fixed_constant"].needs_tex
    assert "U+" not in shown


@pytest.mark.parametrize(("text", "line", "kind"), WRONG)
def test_a_mistake_is_found_with_no_tex(tmp_path, monkeypatch, text, line, kind):
    monkeypatch.setattr(
        "grader.student.pdf.mistakes.told", lambda mistake, *_: f"{mistake.line} {mistake.kind}"
    )
    assert (True, f"{line} {kind}") in told(tmp_path, text)


@pytest.mark.slow
@needs_tex
@pytest.mark.parametrize("text", [text for text, _, _ in WRONG])
def test_each_of_those_mistakes_does_stop_tex(tmp_path, text):
    course, answers, _ = reviewed(tmp_path, {"fixed_constant.tex": text, "fake.png": "text"})
    with pytest.raises(AssertionError):
        with_tex(course, answers, tmp_path / "built")


@pytest.mark.slow
@needs_tex
def test_the_reports_tex_knows_every_listed_command(tmp_path):
    names = sorted(known_commands()["maths"] | known_commands()["others"])
    course, answers, _ = reviewed(tmp_path, {"fixed_constant.tex": "a"})
    asked = "".join(f"\\ifcsname {name}\\endcsname\\else {name} \\fi\n" for name in names)
    object.__setattr__(answers["fixed_constant"], "latex", f"Unknown: {asked} none.")
    assert "Unknown: none." in pdf_text(with_tex(course, answers, tmp_path / "built"))


def test_every_mistake_of_every_answer_is_told_in_one_run(tmp_path):
    files = {
        "fixed_constant.tex": "%% Q\np_2 & more\n$\\alpah$ \\result{full/scor}",
        "fixed_random.md": "# Title\n\n- a\n\nso $\\foo + 1$ and\n\n![](plot.svg)",
        "periodic_constant.tex": "only **bold**",
        "periodic_random.tex": b"a\x81o",
    }
    with pytest.raises(UsageError) as error:
        read_answers(reviewed(tmp_path, files)[0], NUMBERS)
    for message in (
        "tex:2: p_2 has _ or ^ outside a formula",
        "tex:2: this & is outside",
        "Did you mean \\alpha?",
        "Did you mean full/score?",
        "md:5: \\foo is not a command",
        "md:7: plot.svg is not a PNG",
        "Rename the file to periodic_constant.md",
        "Save it again as UTF-8",
    ):
        assert message in str(error.value)


@pytest.mark.parametrize(
    ("text", "suffix", "warning"),
    [
        ("El objetivo es\n\n[\n\\max_a r_t\n]", ".md", "md:3: this formula lost the backslashes"),
        ("a\ndonde ( p_1 ) es", ".md", "md:2: this formula lost the backslashes"),
        ("a\n<table><tr>b</table>", ".md", "md:2: the HTML tag </table>"),
        ('reward\n\n[a](https://a.example "expected reward")', ".md", "md:3: “expected reward” was taken"),
        ("$$\nx % half of my answer\n$$", ".md", "md:2: “half of my answer” is in a % comment"),
        ("a\n\\begin{tikzpicture}\\draw (0,0);\\end{tikzpicture}", ".tex", "tex:2: only TeX can typeset"),
        ("a\n\\ref{b}", ".tex", "tex:2: nothing is labelled b"),
        ("a ✅", ".tex", "tex:1: the PDF has no font for ✅"),
        ("word " * 2000, ".tex", "tex: it has 2000 words"),
    ],
    ids=lambda value: value[:20],
)
def test_what_may_be_misprinted_is_warned_of(tmp_path, text, suffix, warning):
    ((must_fix, message),) = told(tmp_path, text, suffix)
    assert not must_fix
    assert message.startswith(warning)


def test_a_line_that_pandoc_would_drop_is_printed_as_typed(tmp_path):
    text = '[a](https://a.example "expected reward")'
    answer = reviewed(tmp_path, {"fixed_constant.md": text})[1]["fixed_constant"]
    assert "expected reward" in answer.latex
    assert "expected reward" in answer.typst


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=9), st.sampled_from([".tex", ".md"]))
def test_whatever_has_no_mistake_is_built_by_typst(tmp_path_factory, pieces, suffix):
    folder = tmp_path_factory.mktemp("mixture")
    course, answers, findings = reviewed(folder, {f"fixed_constant{suffix}": "zzz " + "".join(pieces)})
    if not any(finding.must_fix for finding in findings):
        assert "zzz" in pdf_text(with_typst(course, answers, folder / "built"))


@pytest.mark.parametrize(
    ("name", "text"),
    [("fixed_constant.md", "> " * 500 + "deep"), ("fixed_constant.tex", "{a" * 500 + " deep" + "}" * 500)],
    ids=["md", "tex"],
)
def test_an_answer_that_cannot_be_read_still_reaches_both_engines(tmp_path, name, text):
    _, answers, findings = reviewed(tmp_path, {name: text})
    assert "shown as you typed it" in findings[-1].text
    assert "deep" in answers["fixed_constant"].latex
    assert "deep" in answers["fixed_constant"].typst


def test_only_what_typst_cannot_set_needs_tex(tmp_path):
    files = {"fixed_constant.tex": r"\tikz\draw (0,0) -- (1,1);", "fixed_random.tex": r"$\cancel{x}$"}
    assert [answer.needs_tex for answer in reviewed(tmp_path, files)[1].values()] == [True, False]


def test_the_blackboard_one_is_not_printed_as_another_sign(tmp_path):
    answer = reviewed(tmp_path, {"fixed_constant.tex": r"$\mathbb{1} \mathbb{E}$"})[1]["fixed_constant"]
    assert answer.latex == r"$\mathbf{1} \mathbb{E}$"


def test_a_command_of_the_courses_own_template_is_no_mistake(tmp_path):
    (tmp_path / "report_template").mkdir()
    (tmp_path / "report_template/report.tex.j2").write_text(r"\newcommand{\ours}{x}\usepackage{physics}")
    assert not any(must_fix for must_fix, _ in told(tmp_path, r"\ours $\norm{x}$"))


@pytest.mark.slow
def test_an_answer_that_stalls_pandoc_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(capped, "MOST_SECONDS", 0.5)
    ((must_fix, message),) = told(tmp_path, r"\begin{itemize}\item a " * 40)
    assert must_fix
    assert message.startswith("tex: typesetting never ends")
