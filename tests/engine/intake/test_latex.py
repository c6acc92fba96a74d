import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.engine.intake.answers import latex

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
        ("5 % y $6$% y 7\\,%", r"5 \% y $6$\% y 7\,\%"),
        (r"\result{a/b}% of \textbf{95}% G", r"\result{a/b}\% of \textbf{95}\% G"),
        (r"(1-ε)% de $x$% y \textbf{\result{a}}%", r"(1-ε)\% de $x$\% y \textbf{\result{a}}\%"),
        ("\\def\\a#1{#1}% x\n\\frac{1}{2}%\n", "\\def\\a#1{#1}% x\n\\frac{1}{2}%\n"),
        (
            "\\begin{align}x &= 1 % una\n\\end{align} 5 % de",
            "\\begin{align}x &= 1 % una\n\\end{align} 5 \\% de",
        ),
        (r"$$ p = 5 % de x $$", r"$$ p = 5 \% de x $$"),
        (r"5\% ya", r"5\% ya"),
        ("x % a comment on 5% more", "x % a comment on 5% more"),
        (r"\verb|t5%2| \url{http://a/1%20}", r"\verb|t5%2| \url{http://a/1%20}"),
    ],
)
def test_a_percent_sign_after_a_number_is_one(text, meant):
    assert latex.with_percent_signs(text) == meant


def test_a_tilde_before_a_number_is_shown_and_a_tie_is_not():
    assert latex.with_about_signs(r"~50 Fig.~1 \verb| ~5|") == r"\ensuremath{\sim}50 Fig.~1 \verb| ~5|"


def test_a_whole_document_keeps_its_body_its_macros_and_what_follows_it():
    text = "\\documentclass{a}\n\\newcommand{\\E}{\nE}\n\\title{x}\n\\begin{document}\nA\n\\end{document}\nB"
    assert latex.document_body(text).split() == ["\\newcommand{\\E}{", "E}", "A", "B"]


def test_prose_in_comments_is_found_but_not_labels_percentages_or_the_question():
    text = "%% State the decision problem\n% TODO\n5% of all the turns\nx % la mitad de mi respuesta"
    assert [(line, words) for line, words in latex.comments(text) if latex.is_prose(words)] == [
        (4, "la mitad de mi respuesta")
    ]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("a\n## Title", 2),
        ("a **bold** b", 1),
        ("$V^{**} = a**b**c$", None),
        ("x**2 + y**2", None),
        ("% # a", None),
    ],
)
def test_markdown_is_told_from_latex(text, line):
    assert latex.markdown_line(text) == line


def test_only_the_question_is_no_answer_and_a_comment_is_one():
    assert latex.is_unanswered("%% Why?\n\n%\n")
    assert not latex.is_unanswered("%% Why?\n% because")


@given(texts)
def test_every_line_keeps_its_number(text):
    for change in (
        latex.document_body,
        latex.with_percent_signs,
        latex.commands_only,
        latex.without_template,
    ):
        assert change(text).count("\n") == text.count("\n")
