import io
import re
import subprocess
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from grader.core import capped
from grader.core.text import normalised
from grader.engine.intake.answers.latex import with_numbers
from grader.engine.intake.answers.pandoc import Pandoc
from grader.student.pdf.characters import unprintable
from tests.reading_support import KEYS, NUMBERS, html_of, plain, printed, reviewed, text_of
from tests.student.pdf.answer_forms import LATEX, MARKDOWN, PASTED_PRINTS, PRINTS, REARRANGED, WRONG
from tests.student_support import ENGINES, needs_tex

PASTED = {path.name: path.read_text("utf-8") for path in sorted(Path(__file__).with_name("pasted").iterdir())}
OUTPUTS = ["page", *ENGINES]
PIECES = [
    *'$[]()*_#@<>=+-/;.`"\n{}%\\',
    "\n\n",
    "$x$",
    "$$a,b$$",
    r"\textbf{b}",
    r"\verb|a|",
    "//",
    "- ",
    "é",
]
# What is typed to arrange an answer, and is not meant to be read.
MARKUP = re.compile(
    r"\\documentclass.*?(?=\\title|\\begin\{document\})"
    r"|\]\(\w+\.png\)|(?m:^%% [^\n]*|^[ >]*(?:[-*]|[0-9]\.) |^[ >]*>|^[-=|]+$|^[][]$)"
    r"|\\(?:(?:re)?newcommand|DeclarePairedDelimiter)\{\\\w+\}(?:\[1\]|\{p\})?|#1|(?<= )\((?= )|(?<= )\)"
    r"|\\begin\{(?:tabular|minipage|thebibliography|multicols)\}\{(?:[^{}]|\{\w+\})*\}"
    r"|\\begin\{(?!theorem|tcolorbox)[^}]*\}\[[^]]*\]|\[title=|(?<=UNO)\]|(?<=theorem\})\[|\\item\[|(?<=PASO)\]|\[2mm\]"
    r"|\\(?:begin|end|label|(?:eq)?ref|usepackage|[a-z]*color|[a-z]*box(?=\{[0-9])|vspace|cline|vphantom|href"
    r"|includegraphics|multi[a-z]+\{2\}|new(?:theorem|environment))(?:\[[^]]*\])?\{[^}]*\}(?:\{!\})?|\\hyperref\[[^]]*\]"
    r"|\\(?:left|right|Big)\\?[^a-z]|\\sqrt\[3\]|\\[a-zA-Z]+|\\[][()!,;\\]|```[a-z]*|</?(?:center|img|sub|b|u|br)\b[^<>]*>|!?\[(?=[^][]*\]\()"
    r"|\]\([^)]*\)|(?<=1 )%(?= a)|\[\^1\]:?|(?<=_a)\^.|(?<=\})\^\{[^}]*\}",
    re.S,
)


def picture():
    content = io.BytesIO()
    Image.new("RGB", (8, 4)).save(content, "PNG")
    return content.getvalue()


def shown_in(output, folder, sources):
    """The text of each answer, pasted into the kit's .tex files, on the page or in that engine's PDF."""
    if output == "page":
        with Pandoc() as pandoc:
            filled = (with_numbers(text, NUMBERS) for text in sources)
            return [text_of(html_of(pandoc, text, True, lambda name: "files/a.png")) for text in filled]
    texts = []
    for start in range(0, len(sources), len(KEYS)):
        files = {f"{key}.tex": text for key, text in zip(KEYS, sources[start:], strict=False)}
        texts += printed(folder, files | {"mi_plot.png": picture()}, output).texts
    return texts


def first_lost(source, shown):
    """The first word, digit or sign of the source that does not follow the one before it in `shown`."""
    rest = plain(re.sub(r"(?<=\w)- (?=\w)", "", shown))
    is_rearranged = source in REARRANGED or re.search(r"\\sum|\{cases\}", source)
    for piece in MARKUP.sub(" ", with_numbers(source, NUMBERS)).split():
        for token in re.findall(r"[^\W\d_]+|[0-9+=<>%/()\[\],.;:?!¿¡@≥≈∈→]", plain(piece)):
            before, found, after = rest.partition(token)
            if not found:
                return f"{token} of {piece}, in: {shown!r}"
            rest = before + after if is_rearranged else after
    return None


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.slow
def test_every_word_digit_and_sign_reaches_the_page_and_both_pdfs_in_order(tmp_path, output):
    sources = [*LATEX, *MARKDOWN, *PASTED.values(), *REARRANGED]
    lost = list(filter(None, map(first_lost, sources, shown_in(output, tmp_path, sources))))
    assert not lost, "\n".join(lost)


@pytest.mark.parametrize("output", OUTPUTS)
def test_nothing_is_added_or_changed(tmp_path, output):
    meant = PRINTS | {PASTED[name]: text for name, text in PASTED_PRINTS.items()}
    shown = shown_in(output, tmp_path, list(meant))
    assert [text for text, own in zip(shown, meant.values(), strict=True) if plain(text) != plain(own)] == []


def test_no_part_of_a_sound_answer_is_shown_as_typed():
    with Pandoc() as pandoc:
        sources = [
            with_numbers(text, NUMBERS)
            for text in (*LATEX, *MARKDOWN, *REARRANGED, *PRINTS, *PASTED.values())
        ]
        assert [s for s in sources if "as-typed" in html_of(pandoc, s, True, lambda name: "a.png")] == []


@pytest.mark.parametrize("output", OUTPUTS)
def test_the_text_around_a_mistake_is_printed(tmp_path, output):
    sources = [f"\\textbf{{Before}} it.\n\n{text}\n\nAfter." for text in WRONG]
    shown = [text.strip() for text in shown_in(output, tmp_path, sources)]
    # TeX gets all of an answer as typed if it refuses a formula that pandoc accepts.
    start = "(?:.textbf.)?Before.? it" if output == "tex" else "Before it"
    assert [text for text in shown if not re.match(f"{start}.*After", text, re.S)] == []


@settings(max_examples=12)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=9), st.sampled_from([".tex", ".md"]))
def test_any_mixture_is_printed(tmp_path_factory, pieces, suffix):
    files = {f"fixed_constant{suffix}": "zzz " + "".join(pieces)}
    assert "zzz" in printed(tmp_path_factory.mktemp("mixture"), files, "typst").texts[0]


def test_of_a_list_that_is_never_closed_only_its_start_is_shown_as_typed():
    with Pandoc() as pandoc:
        html = html_of(pandoc, "\\textbf{Goal} $x$\n\n\\begin{itemize}\n\\item one $y$\n\\item two", True)
    assert re.findall('as-typed">([^<]*)', html) == [r"\begin{itemize}"]
    assert (html.count("<math"), "<b>Goal</b>" in html) == (2, True)


def test_short_lines_stay_apart_and_items_keep_their_numbers():
    with Pandoc() as pandoc:
        assert "p2<br>" in html_of(pandoc, PASTED["braces_lines_heading.tex"], True)
        items = html_of(pandoc, PASTED["list-in-multicols.tex"], True)
    assert re.findall(r'<ol start="1">|<li>(?:<p>)?(\w+)', items) == ["", "Objective", "Constraint", "Policy"]


@pytest.mark.parametrize("engine", ENGINES)
def test_columns_of_a_formula_have_a_gap(tmp_path, engine):
    pdf = printed(tmp_path, {"fixed_constant.tex": PASTED["aligned-columns.tex"]}, engine).pdf
    boxes = subprocess.run(["pdftotext", "-bbox", "-", "-"], input=pdf, capture_output=True).stdout.decode()
    words = re.findall(r'xMin="([0-9.]+)".*xMax="([0-9.]+)".*>(.*)</word>', boxes)
    (end,) = [float(right) for _, right, word in words if word.endswith("5")]
    (start,) = [float(left) for left, _, word in words if plain(word).startswith("y")]
    assert start - end > 8


@pytest.mark.parametrize("engine", ENGINES)
def test_long_lines_of_code_and_struck_sentences_stay_on_the_paper(tmp_path, engine):
    files = {
        "fixed_constant.md": f"```\n{'acción ' * 40}{'é' * 150}\n```",
        "fixed_random.tex": r"\sout{" + "tachado " * 40 + "}",
    }
    code, struck = map(plain, printed(tmp_path, files, engine).texts)
    assert (code.count("accion"), code.count("e"), struck.count("tachado")) == (40, 150, 40)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_derivation_that_is_longer_than_a_page_stays_on_the_paper(tmp_path, engine):
    steps = r"\\".join([r"&= \frac{a}{b} \text{step}"] * 40)
    files = {
        "fixed_constant.tex": rf"\begin{{align*}}{steps}\end{{align*}}",
        "fixed_random.tex": f"$${steps}$$",
    }
    assert [text.count("step") for text in printed(tmp_path, files, engine).texts] == [40, 40]


@pytest.mark.slow
@pytest.mark.parametrize("engine", ENGINES)
def test_every_character_that_is_not_warned_of_is_typeset_in_text_and_in_maths(tmp_path, engine):
    characters = [c for c in map(chr, range(0xA1, 0x3000)) if unicodedata.category(c)[0] in "LNPS"]
    text = "\n".join(f"{c} ${c}$" for c in characters if c == normalised(c) and not unprintable(c))
    result = printed(tmp_path, {"my_agents.tex": text}, engine)
    assert len(text) > 3000
    assert result.warnings == []
    assert "U+" not in result.texts[0]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("Objetivo:\n\n[\n\\max_a r_t\n]\n\ndonde ( p_1 ) es", ":3: this formula lost its backslashes"),
        ("$$\n\\max_a r\n$$\n\nand\n\n$$\n\\max_a \\foo r\n$$", ":8: the formula “\\max_a \\foo r”"),
        ("a\n<table><tr>b</table>", ":2: the HTML tag </table>"),
        ("\\emph{a}\n% half of my answer", ":2: “half of my answer” is in a % comment"),
        ("a\n\\begin{tikzpicture}\\draw (0,0);\\end{tikzpicture}", ":2: only TeX can draw"),
        ("a\n\\ref{b}", r":2: \ref{b} names no label"),
        ("a\n\\alpah \\betta", r":2: “\alpah” is not LaTeX that the kit knows"),
        ("a\n\\begin{itemize}\n\\item b", ":2: something is opened and never closed"),
        ("a\n\\result{full/scor}", ":2: there is no result called full/scor. Did you mean full/score?"),
        ("a\n\n![](plot.svg)", ":3: the figure plot.svg is left out"),
        (
            "✅ a\n🎯 b 📌 💡",
            ":2: the PDF has no font for 🎯, and shows it as [direct hit]. This file has 2 more",
        ),
        (PASTED["colour-dropped.tex"], r":1: only TeX shows the colour of \textcolor{red}"),
        (PASTED["chat_lost_backslashes.tex"].partition("\n\n")[2], ":1: this formula lost its backslashes"),
        ("%% I would be greedy throughout\na", ": a line that starts with %% is not part"),
        ("a\n" + " " * 100_000, " is cut after 100000 characters"),
        ("word " * 2000, " has 2000 words"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_what_may_be_misprinted_gets_one_warning_with_its_line(tmp_path, text, warning):
    (message,) = reviewed(tmp_path, {"fixed_constant.tex": text})[2]
    assert message.startswith(f"report_template/answers/fixed_constant.tex{warning}")


def test_sound_answers_get_no_warning(tmp_path):
    names = ["hyperref-label.tex", "link-from-macro.tex", "list-in-multicols.tex", *PASTED_PRINTS]
    assert reviewed(tmp_path, {f"{key}.tex": PASTED[n] for key, n in zip(KEYS, names, strict=True)})[2] == []


@pytest.mark.parametrize("engine", ENGINES)
def test_an_answer_that_cannot_be_read_is_printed_as_typed(tmp_path, engine):
    files = {
        "fixed_constant.md": "> " * 500 + "deep",
        "fixed_random.tex": r"\emph{a" * 500 + " deep" + "}" * 500,
    }
    result = printed(tmp_path, files, engine)
    assert ["deep" in plain(text) for text in result.texts] == [True, True]
    assert ["as you typed it" in warning for warning in result.warnings] == [True, True]


@pytest.mark.slow
@needs_tex
def test_a_tex_that_is_asked_for_names_the_line_that_stopped_it_and_prints_the_rest(tmp_path):
    result = printed(tmp_path, {"fixed_constant.tex": "\\emph{So}\nthe reward r_t is $x$"}, "tex")
    assert plain(result.texts[0]) == "Sotherewardr_tisx"
    assert "fixed_constant.tex:2: TeX stopped here (Missing $ inserted)" in result.warnings[0]


@pytest.mark.parametrize("form", ['<img src="{}">', "![]({})"])
def test_a_figure_is_found_beside_the_answer_whatever_folder_it_was_in(tmp_path, form):
    files = {"fixed_constant.md": form.format(r"C:\Users\ana\mi_plot.png"), "mi_plot.png": picture()}
    result = printed(tmp_path, files, "typst")
    assert (result.warnings, result.texts, b"/Image" in result.pdf) == ([], [""], True)


@pytest.mark.slow
@needs_tex
def test_tex_takes_answers_that_were_documents_from_one_template(tmp_path):
    text = r"\newcounter{p}\stepcounter{p}\extramarks{a}{b} Part \arabic{p} \begin{figure}c\end{figure} \\ d"
    result = printed(tmp_path, {"fixed_constant.tex": text, "fixed_random.tex": text}, "tex")
    assert (result.texts, result.warnings) == (["Part 1 c d", "Part 2 c d"], [])


def test_only_a_picture_needs_tex(tmp_path):
    files = {
        "fixed_constant.tex": r"\begin{tikzpicture}\end{tikzpicture}",
        "fixed_random.tex": r"$\cancel{x}$",
    }
    (remark,) = printed(tmp_path, files, "typst").remarks
    assert "fixed_constant.tex has a picture that only TeX can draw" in remark


@pytest.mark.slow
def test_an_answer_that_stalls_pandoc_is_printed_as_typed(tmp_path, monkeypatch):
    monkeypatch.setattr(capped, "MOST_SECONDS", 0.5)
    doubling = "".join(rf"\def\{'a' * (n + 1)}{{\{'a' * n}\{'a' * n}}}" for n in range(1, 19))
    result = printed(
        tmp_path, {"fixed_constant.tex": rf"\def\a{{{'x ' * 99}}}{doubling} Mine \{'a' * 19}"}, "typst"
    )
    assert "Mine" in result.texts[0]
    assert "as you typed it" in result.warnings[0]
