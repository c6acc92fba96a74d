"""Rewrites what Jupyter or a chat assistant shows, but TeX refuses or misprints, for every engine.

Each line stays at its number.
"""

import re
from collections.abc import Collection

from grader.engine.intake.answers import latex

DISPLAYS = "align|alignat|flalign|equation|eqnarray|gather|multline|displaymath"
FORMULA = re.compile(
    r"(?P<escaped>\\[\\$])"
    r"|\$\$(?P<dollars>(?:\\.|[^$\\]|\$(?!\$))++)\$\$"
    r"|\\\[(?P<brackets>(?:\\[^\[\]]|[^\\])++)\\\]"
    rf"|(?P<environment>\\begin\{{(?P<name>(?:{DISPLAYS})\*?)\}}"
    r"(?:(?!\\(?:begin|end)\{(?P=name)\}).)*+\\end\{(?P=name)\})"
    r"|\\\((?P<parentheses>(?:\\[^()]|[^\\])++)\\\)"
    # Two amounts of money, as in "$1 and $2", "$1-$2" and "1$ and 2$"; or one, as in "US$ 5".
    r"|(?P<prices>\$[0-9][^$\\^_=\n]*[\s(/–-]\$(?=[0-9])|(?<=[0-9])\$\s[^$\\^_=\n]*\s[0-9.,]+\$"
    r"|(?<=US|MX)\$(?= ?[0-9]))"
    r"|\$(?P<dollar>(?:\\text\{[^{}]*\}|\\.|[^$\\\n]|\n(?!\s*\n))++)\$",
    re.S,
)
COMMAND = re.compile(r"\\(?:[a-zA-Z]+|.)", re.S)
# Commands of MathJax, of KaTeX and of packages that a TeX may lack, unless the answer defines them.
ALIASES = {
    r"\gt": ">",
    r"\lt": "<",
    r"\infin": r"\infty",
    r"\empty": r"\emptyset",
    r"\isin": r"\in",
    r"\plusmn": r"\pm",
    r"\rarr": r"\rightarrow",
    r"\larr": r"\leftarrow",
    r"\rArr": r"\Rightarrow",
    r"\lang": r"\langle",
    r"\rang": r"\rangle",
    r"\llbracket": r"[\![",
    r"\rrbracket": r"]\!]",
    r"\bold": r"\mathbf",
    r"\Bbb": r"\mathbb",
    r"\mathbbm": r"\mathbb",
    r"\mathds": r"\mathbb",
    r"\sen": r"\operatorname{sen}",
    r"\hl": r"\uline",  # on the class page, a highlight means a copied passage
    **{rf"\{letter}": rf"{{\mathbb{{{letter}}}}}" for letter in "NRZ"},
}
# TeX's blackboard font has only capitals: it prints \mathbb{1} as ⊮.
BLACKBOARD = re.compile(r"\\mathbb(?:[ \t]*\{ *([0-9a-z]+) *\}|[ \t]*([0-9]))")
WORDS_IN_MATHS = re.compile(r"\\(?:text(?:rm|bf|it|tt|sf)?|mbox)\{[^{}$\\]*\}")
WHOLE_DISPLAY = re.compile(
    rf"\s*\\begin\{{((?:{DISPLAYS})\*?)\}}(?:(?!\\end\{{\1\}}).)*\\end\{{\1\}}\s*", re.S
)
INNER_FORMS = {"align": "aligned", "gather": "gathered", "equation": "gathered"}
INNER_DISPLAY = re.compile(rf"(\\(?:begin|end))\{{({'|'.join(INNER_FORMS)})\*?\}}")
NESTING = re.compile(r"\\(?:begin|end)\b|\\\\(?:\[[^\[\]]*\])?|\\.|[{}]", re.S)
# The report has a page style and packages of its own.
SETUP = re.compile(
    r"\\(?:usepackage|usetikzlibrary|documentclass|require|geometry|(?:this)?pagestyle|theoremstyle"
    r"|[lcr](?:head|foot)|fancy(?:hf|head|foot)|selectlanguage|graphicspath)(?![a-zA-Z])"
)
SHORT_LABEL = re.compile(r"(?<=\\begin\{enumerate\})\[([\w (]*?)\b([aAiI1])\b([.:)]*)\]")
COUNTERS = {"a": "alph", "A": "Alph", "i": "roman", "I": "Roman", "1": "arabic"}
LABELLED_HEADING = re.compile(
    r"\\(?:(?:sub)*section|paragraph)\*?\{((?:[^{}]|\{[^{}]{0,100}\}){1,100})\}\s*\\label\{([^{}]*)\}"
)
REFERENCE = re.compile(r"\\(?:auto|name|[cC])?ref\{([^{}]*)\}")
# After \\, TeX takes [0, 1] for a length.
NOT_A_LENGTH = re.compile(r"(?<!\\)\\\\(?=\s*\[(?!\s*-?[0-9.]*\s*(?:pt|mm|cm|em|ex|in|\\[a-z]+)\s*\]))")


def repaired(text: str) -> str:
    """A LaTeX answer's body, with its signs, its formulas and its habits put right."""
    text = latex.with_about_signs(latex.with_percent_signs(latex.document_body(text)))
    defined = {definition.name for definition in latex.definitions(text)}

    # An answer's headings have no numbers, so a reference to one gives its title.
    headings = LABELLED_HEADING.findall(latex.without_comments(text))
    titles = {label: f"“{' '.join(title.split())}”" for title, label in headings}

    def repair(part: str) -> str:
        part = REFERENCE.sub(lambda reference: titles.get(reference[1], reference[0]), part)
        part = FORMULA.sub(_repaired_in_place, with_known_commands(without_setup(part), defined))
        part = SHORT_LABEL.sub(lambda label: rf"[label={label[1]}\{COUNTERS[label[2]]}*{label[3]}]", part)
        return NOT_A_LENGTH.sub(r"\\\\{}", part)

    return latex.outside_verbatim(latex.without_comments(text), repair)


def with_known_commands(text: str, defined: Collection[str]) -> str:
    """The text with TeX's own commands for those that only other programs know, unless they are `defined`."""
    text = COMMAND.sub(lambda name: name[0] if name[0] in defined else ALIASES.get(name[0], name[0]), text)
    return BLACKBOARD.sub(lambda found: rf"\mathbf{{{found[1] or found[2]}}}", text)


def formula_in(found: re.Match[str]) -> tuple[str, bool]:
    """What a match of FORMULA holds, and whether it is a display. It is empty if the match is no formula."""
    inline = found["dollar"] or found["parentheses"]
    return inline or found["dollars"] or found["brackets"] or found["environment"] or "", not inline


def repaired_formula(body: str, display: bool) -> str:
    """A formula as TeX accepts it, with its delimiters."""
    body = WORDS_IN_MATHS.sub(lambda words: re.sub(r"[_&#]", r"\\\g<0>", words[0]), body)
    body = re.sub(r"(?<=[_^])\\(?:max|min|sup|inf)(?![a-zA-Z])", r"{\g<0>}", body)
    body = body.replace("\\\\\\\\", "\\\\")  # doubled for Markdown's sake
    body = re.sub(r"(?<=\n)[ \t]*(?=\n)", "%", body)  # TeX allows no empty line here
    if display and WHOLE_DISPLAY.fullmatch(body):
        return body
    body = INNER_DISPLAY.sub(lambda found: f"{found[1]}{{{INNER_FORMS[found[2]]}}}", body)
    if display and len(rows(body)) > 1 and r"\tag" not in body:
        name = "aligned" if re.search(r"(?<!\\)&", body) else "gathered"
        body = rf"\begin{{{name}}}{{}}{body}\end{{{name}}}"
    return rf"\[{body}\]" if display else rf"\({body}\)"


def rows(body: str) -> list[str]:
    r"""A formula split at each \\ that is in no group or environment."""
    found, depth, done = [], 0, 0
    for token in NESTING.finditer(body):
        depth += (token[0] in ("{", r"\begin")) - (token[0] in ("}", r"\end"))
        if token[0].startswith("\\\\") and depth == 0:
            found.append(body[done : token.start()])
            done = token.end()
    return [*found, body[done:]]


def _repaired_in_place(found: re.Match[str]) -> str:
    body, display = formula_in(found)
    if found["prices"]:
        return found[0].replace("$", r"\$")
    if not body:
        return found[0]
    formula = repaired_formula(body, display)
    # A stray $ may have been paired with the wrong one, so it stays as typed for the message to name.
    return f"${formula[2:-2]}$" if found["dollar"] else formula


def without_setup(text: str) -> str:
    """The text without the commands that load packages or style pages."""
    pieces, done = [], 0
    while command := SETUP.search(text, done):
        end = latex.arguments(text, command.end(), 1)[1]
        pieces += [text[done : command.start()], "%\n" * text.count("\n", command.start(), end)]
        done = end
    return "".join(pieces) + text[done:]
