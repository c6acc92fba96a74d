import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.engine.intake.answers import latex, markdown

PIECES = [
    "%",
    "5",
    " ",
    "\n",
    "\\",
    "{",
    "}",
    "$",
    "word ",
    r"\begin{document}",
    r"\end{document}",
    r"\verb|",
]
texts = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("5% de probabilidad", r"5\% de probabilidad"),
        ("5 % y $6$% y 7\\,%", r"5 \% y \(6\)\% y 7\,\%"),
        (r"\textbf{95}% G", r"\textbf{95}\% G"),
        (r"(1-ε)% de $x$% y", r"(1-ε)\% de \(x\)\% y"),
        ("\\def\\a#1{#1}% x\n\\frac{1}{2}%\n", "\\def\\a#1{#1}%\n\\frac{1}{2}%\n"),
        (
            "\\begin{align}x &= 1 % una\n\\end{align} 5 % de",
            "\\begin{align}x &= 1 %\n\\end{align} 5 \\% de",
        ),
        (r"$$ p = 5 % de x $$", r"\[ p = 5 \% de x \]"),
        (r"5\% ya", r"5\% ya"),
        ("x % a comment on 5% more", "x %"),
        (r"\verb|t5%2| \url{http://a/1%20}", r"\verb|t5%2| \url{http://a/1%20}"),
    ],
)
def test_a_percent_sign_after_a_number_is_one(text, meant):
    assert latex.repaired(text, []) == meant


def test_a_tilde_before_a_number_is_shown_and_a_tie_is_not():
    assert latex.repaired(r"~50 Fig.~1 \verb| ~5|", []) == r"\ensuremath{\sim}50 Fig.~1 \verb| ~5|"


def test_a_whole_document_keeps_its_body_its_macros_and_what_follows_it():
    text = "\\documentclass{a}\n\\newcommand{\\E}{\nE}\n\\title{x}\n\\begin{document}\nA\n\\end{document}\nB"
    assert latex.repaired(text, []).split() == ["\\newcommand{\\E}{", "E}", "A", "B"]


@pytest.mark.parametrize(
    ("text", "is_latex"),
    [
        ("\\emph{a}\n## Title", False),
        (r"\emph{a} **bold** b", False),
        (r"\emph{a} $V^{**} = a**b**c$", True),
        (r"\emph{a} x**2 + y**2", True),
        ("% # a", True),
        ("plain prose with r_t & $x$", False),
    ],
)
def test_what_is_in_a_tex_file_decides_how_it_is_read(text, is_latex):
    assert markdown.is_latex(text, is_tex_file=True) == is_latex


def test_only_the_question_is_no_answer_and_a_comment_is_one():
    assert latex.is_unanswered("%% Why?\n\n%\n")
    assert not latex.is_unanswered("%% Why?\n% because")


@given(texts)
def test_repairs_drop_no_word_outside_a_preamble(text):
    comments = []
    body = latex.repaired(text.replace(r"\begin{document}", ""), comments)
    assert " ".join([body, *comments]).count("word") == text.count("word")
