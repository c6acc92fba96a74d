"""What a text in LaTeX says, once the habits of students and their assistants are allowed for.

These functions keep every line at its number, so that TeX's errors can name it.
"""

import re
from collections.abc import Mapping
from functools import reduce
from typing import Any

TEMPLATE_LINE = re.compile(r"^%%(?!%.*\w).*", re.M)  # words after %%% are a student's own heading
CITATION = re.compile(r"\\result\s*\{([^{}]*)\}")
COLOUR = re.compile(r"\\(?:textcolor|color|colorbox|cellcolor|rowcolor)\b(?:\{[^{}]*\})?")
# What a pair of braces holds, down to this many more pairs.
INSIDE = reduce(lambda inner, _: rf"(?:[^{{}}\\]|\\.|\{{{inner}\}})*+", range(7), r"(?:[^{}\\]|\\.)*+")
OPTION = rf"\[(?:[^\[\]{{}}]|\{{{INSIDE}\}}|\[[^\[\]]*\])*+\]"
DISPLAYS = r"(?:align|alignat|flalign|equation|eqnarray|gather|multline|displaymath)\*?"
FORMULA = (
    r"\$\$(?P<dollars>(?:\\.|[^$\\]|\$(?!\$))++)\$\$"
    r"|\\\[(?P<brackets>(?:\\[^\[\]]|[^\\])++)\\\]"
    rf"|(?P<environment>\\begin\{{(?P<display>{DISPLAYS}|aligned|cases|array|\w?matrix)\}}"
    r"(?:(?!\\(?:begin|end)\{(?P=display)\}).)*+\\end\{(?P=display)\})"
    r"|\\\((?P<parentheses>(?:\\[^()]|[^\\])++)\\\)"
    # Two amounts of money, as in "$1 and $2" and "1$ and 2$"; or one, as in "US$ 5" and "$5 for $x$".
    r"|(?P<prices>\$[0-9][^$\\^_=\n]*[\s(/–-]\$(?=[0-9])|(?<=[0-9])\$\s[^$\\^_=\n]*\s[0-9.,]+\$"
    r"|(?<=US|MX)\$(?= ?[0-9])|\$(?=[0-9][^$\\^_=]*[a-z]{2}[^$\\^_=]*\s\$[\w\\]))"
    r"|\$(?P<dollar>(?:\\(?:text[a-z]*|[mhf]box|raisebox\{[^{}]*\})\{[^{}]*\}|\\.|[^$\\\n]|\n(?!\s*\n))++)\$"
)
VERBATIM = (
    r"\\begin\{(?P<kept>verbatim\*?|Verbatim|lstlisting|minted|tikzpicture|tikzcd|picture|forest)\}"
    r".*?(?:\\end\{(?P=kept)\}|\Z)"
    r"|\\(?:verb\*?|lstinline)(?P<bar>[^a-zA-Z\s{\[])[^\n]*?(?:(?P=bar)|$)|\\(?:url|href)\{[^{}\\\n]*\}"
)
DEFINITION = (
    r"\\(?P<definer>(?:re)?new(?:command|environment|theorem)|providecommand|Declare(?:MathOperator|PairedDelimiter)"
    r"|def|let)\*?\s*\{?(?P<defined>\\[a-zA-Z]+|(?<=\{)[a-zA-Z*]+(?=\}))\}?"
    rf"(?:=?\\[a-zA-Z]+|(?:(?:\s*{OPTION}|#[1-9])*(?:\s|%[^\n]*)*\{{(?P<meaning>{INSIDE})\}})"
    rf"(?:\s*\{{{INSIDE}\}}(?<!\n)|\[\w+\])?)"
)
# The report has a page style and packages of its own.
SETUP = (
    r"\\(?:usepackage|usetikzlibrary|documentclass|require|(?:new)?geometry|(?:this)?pagestyle|theoremstyle"
    r"|[lcr](?:head|foot)|fancy(?:hf|head|foot)|selectlanguage|graphicspath|pagenumbering)"
    rf"(?:{OPTION})?\s*\{{{INSIDE}\}}"
)
# After an amount, % is a sign. At the end of a line, }% is more often TeX's way to join two lines.
PERCENT = (
    r"\\(?:text|math|emph)[a-z]*\{[0-9., ±]+\}+%"
    r"|(?:(?<=[0-9)$])(?<!\$\$)|(?<=[0-9][ ~\u00a0\u202f])|(?<=[0-9]\\[,; ])|(?<=[0-9]\$ )"
    r"|(?<=[0-9]\})(?<!#[0-9]\})(?!% *$)|(?<=\w )(?=% [0-9]))%"
)
PIECE = re.compile(
    rf"(?P<verbatim>{VERBATIM})|(?P<definition>{DEFINITION})|(?P<setup>{SETUP})|{FORMULA}"
    rf"|(?P<percent>{PERCENT})|(?P<comment>%[^\n]*)|(?P<about>(?<![^\s(\[{{])~(?=\$?[0-9]))"
    # Braces that follow no command are meant to be seen in {0, 1} and in V_{t+1}.
    r"|(?P<set>\{[^{}\\$%,]+,[^{}\\$%]+\}|(?<=[_^])\{[^{}\\$%]+\})"
    r"|(?P<interval>\\\\(?=\s*\[(?!\s*-?[0-9.]*\s*(?:pt|mm|cm|em|ex|in|\\[a-z]+)\s*\])))"  # not a length
    r"|\\begin\{enumerate\}\[(?P<label>[\w ({]*?\b[aAiI1]\b[.:)}]*)\]"
    rf"|\\(?:tikzset|lstset|lstdefinestyle\{{\w+\}})\{{{INSIDE}\}}"
    r"|(?:\\[a-zA-Z]+\*?|[}\]])\s*\{|\\.",
    re.S | re.M,
)
# In a formula, `x = 1 % words` is a remark, if no more of the formula follows on its line.
IN_FORMULA = re.compile(
    r"(?P<remark>(?<= )% *[^\W\d_](?![^\n]*\\\\)[^\n]*(?=\n))"
    rf"|(?P<percent>{PERCENT})|(?P<comment>%[^\n]*)|\\.",
    re.S,
)
PREAMBLE = re.compile(
    r"(?:\\documentclass\b|\A(?!.*?\\documentclass\b)).*?^[^%\n]*?\\begin\s*\{document\}", re.S | re.M
)
OF_THE_PREAMBLE = re.compile(
    rf"(?P<kept_whole>{DEFINITION}|\\(?:definecolor|newcounter|newlength|newcolumntype|tikzset|lstdefinestyle)"
    rf"(?:\[\d\]|\{{{INSIDE}\}})+)|(?P<title>\\(?:title|author)\s*\{{{INSIDE}\}})|%[^\n]*|\\.|[^\n\\%]+",
    re.S,
)
# What MathJax forgives and TeX does not.
FORMULA_REPAIRS = {
    r"\\(?:text(?:rm|bf|it|tt|sf)?|mbox)\{[^{}$\\]*\}": lambda words: words[0].translate(
        {ord(sign): f"\\{sign}" for sign in "_&#"}
    ),
    r"(?<=[_^])\\(?:max|min|sup|inf)(?![a-zA-Z])": r"{\g<0>}",
    r"(?<!\\)\\\\\\\\(?!\\)": r"\\\\",  # this and the next two were escaped for Markdown's sake
    r"\\\\\{(.*?)\\\\\}": r"\\{\1\\}",
    r"(?<=[\^{])\\\*": "*",
    r"(\\(?:begin|end))\{split\}": r"\1{aligned}",  # which takes any number of columns
    r"(?<=\n)[ \t]*(?=\n)": "%",
    r"(\\left|\\right|\\[bB]igg?[lr]?)([{}])": r"\1\\\2",  # a chat's window drops these backslashes too
    # TeX's blackboard font has only capitals: it prints \mathbb{1} as ⊮.
    r"\\math(?:bbm?|ds)(?:[ \t]*\{ *([0-9a-z]+) *\}|[ \t]*([0-9]))": r"\\mathbf{\1\2}",
}
WHOLE_DISPLAY = re.compile(rf"\s*\\begin\{{({DISPLAYS})\}}((?:(?!\\end\{{\1\}}).)*)\\end\{{\1\}}\s*", re.S)
ONLY_DEFINITIONS = re.compile(rf"(?:[\s%]*{DEFINITION})++[\s%]*", re.S)
COUNTERS = {"a": r"\alph*", "A": r"\Alph*", "i": r"\roman*", "I": r"\Roman*", "1": r"\arabic*"}


def without_template(text: str) -> str:
    """The text with the lines that start with %% emptied. They hold the question."""
    return TEMPLATE_LINE.sub("", text)


def says_the_same(one: str, other: str) -> bool:
    """Whether two answers differ only in whitespace and the template's lines."""
    return without_template(one).split() == without_template(other).split()


def is_unanswered(text: str) -> bool:
    """Whether nothing but the template's lines, blanks and percent signs is in it."""
    return not re.search(r"[^\s%\u200b\ufeff]", without_template(text))


def with_numbers(text: str, numbers: Mapping[str, str]) -> str:
    r"""The text with its number in place of each \result that has one."""
    return CITATION.sub(lambda citation: numbers.get(citation[1], citation[0]), text)


def replaced(text: str, rules: Mapping[str, Any]) -> str:
    """The text after each rule in turn. A rule is a pattern, and what `re.sub` puts in its place."""
    for pattern, replacement in rules.items():
        text = re.sub(pattern, replacement, text, flags=re.S)
    return text


def repaired(text: str, comments: list[str]) -> str:
    """The text as TeX should be given it. Of a whole document, that is its body, title and definitions.

    Its comments are taken out, and added to `comments`.
    """

    def of_the_preamble(found: re.Match[str]) -> str:
        is_printed = found["title"] and r"\maketitle" in text
        return found[0] if found["kept_whole"] or is_printed else "\n" * found[0].count("\n")

    def repair(found: re.Match[str]) -> str:
        match found.lastgroup:
            case "percent" | "prices" | "set":
                return found[0].translate(
                    {ord(sign): f"\\{sign}" for sign in ("%" if "%" in found[0] else "${}")}
                )
            case "comment" | "remark":
                comments.append(found[0].strip("% \t"))
                return "%"
            case "setup":
                return "%\n" * found[0].count("\n")
            case "about":
                return r"\ensuremath{\sim}"
            case "interval":
                return r"\\{}"
            case "label":
                label = re.sub(r"\b[aAiI1]\b", lambda counter: COUNTERS[counter[0]], found["label"])
                return rf"\begin{{enumerate}}[label={label}]"
            case "dollar" | "parentheses" | "dollars" | "brackets" | "environment" as kind:
                return _formula(IN_FORMULA.sub(repair, found[kind]), kind not in ("dollar", "parentheses"))
        return found[0]

    body = PREAMBLE.sub(lambda preamble: OF_THE_PREAMBLE.sub(of_the_preamble, preamble[0]), text, count=1)
    return PIECE.sub(repair, body.replace(r"\end{document}", ""))  # what follows it may be more of the answer


def _formula(body: str, display: bool) -> str:
    body = replaced(body, FORMULA_REPAIRS)
    # In Jupyter, macros are defined in a formula. In TeX, they would end with it.
    if (display and WHOLE_DISPLAY.fullmatch(body)) or ONLY_DEFINITIONS.fullmatch(body):
        return body
    body = re.sub(r"(\\(?:begin|end)\{(?:align|gather))\*?\}", r"\1ed}", body)
    if len(split(body, r"\\")) > 1 and r"\tag" not in body:
        name = "aligned" if len(split(body, "&")) > 1 else "gathered"
        body = rf"\begin{{{name}}}{{}}{body}\end{{{name}}}"
    return rf"\[{body}\]" if display else rf"\({body}\)"


def split(formula: str, separator: str) -> list[str]:
    r"""A formula split at each \\, or each &, that is in no group or environment."""
    parts, depth, done = [], 0, 0
    for token in re.finditer(r"\\(?:begin|end)\b|\\\\(?:\[[^\[\],]*[a-z]\])?|\\.|[{}&]", formula):
        depth += (token[0] in ("{", r"\begin")) - (token[0] in ("}", r"\end"))
        if token[0].startswith(separator) and depth == 0:
            parts.append(formula[done : token.start()])
            done = token.end()
    return [*parts, formula[done:]]
