"""Finds, with no TeX at hand, everything in an answer's LaTeX that would stop TeX."""

import re
import tomllib
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from grader.engine.intake.answers import commands, latex, repairs
from grader.engine.intake.answers.latex import Definition
from grader.engine.intake.answers.tree import Mistake

COMMANDS_FILE = Path(__file__).with_name("tex_commands.toml")
# The packages that are loaded for an answer that uses one of these commands or environments.
PACKAGES = {
    name: package
    for package, names in {
        "algorithm": "algorithm",
        "algpseudocode": "algorithmic",
        "cancel": "cancel bcancel xcancel cancelto",
        "euscript": "mathscr",
        "listings": "lstlisting lstinline lstset lstdefinestyle",
        "multicol": "multicols",
        "multirow": "multirow",
        "pgfplots": "axis pgfplotsset",
        "siunitx": "SI si num qty unit sisetup",
        "subcaption": "subfigure subcaption",
        "tabularx": "tabularx",
        "tcolorbox": "tcolorbox",
        "tikz": "tikzpicture tikz tikzset tikzstyle",
    }.items()
    for name in names.split()
}
# These come from packages that a TeX may lack, so an answer that uses one is given its definition.
SUPPLIED = {
    "enquote": r"\ProvideDocumentCommand{\enquote}{sm}{``#2''}",
    "sout": r"\providecommand{\sout}[1]{\mbox{\sbox0{#1}\rlap{\rule[0.5ex]{\wd0}{0.4pt}}\usebox0}}",
    "uline": r"\providecommand{\uline}[1]{\underline{\smash{#1}}}",
}
OWN_LANGUAGE = ("tikzpicture", "algorithm", "algorithmic")  # what these hold is left to TeX
LISTS = ("itemize", "enumerate", "description")
INNER_MATHS = re.compile(r"aligned|alignedat|gathered|split|array|subarray|[dr]*cases\*?|\w*matrix\*?")
DISPLAY = re.compile(rf"(?:{repairs.DISPLAYS})\*?")
WITH_COLUMNS = re.compile(
    rf"tabular[x*]?|longtable|(?:align|alignat|flalign|eqnarray)\*?|{INNER_MATHS.pattern}"
)
COLUMNS = {"cases": 2, "dcases": 2, "split": 2, "gathered": 1, "eqnarray": 3, "eqnarray*": 3}
TO_TEXT = re.compile(r"text(?:bf|it|rm|tt|sf|sc|normal|up)?|[mhf]box|emph|sout|uline|(?:short)?intertext")
TO_MATHS = ("ensuremath", "boxed")
ARGUMENTS = {
    **dict.fromkeys(("frac", "dfrac", "tfrac", "binom", "overset", "underset", "stackrel", "textcolor"), 2),
    **dict.fromkeys(("sqrt", "hat", "bar", "tilde", "vec", "overline", "mathbb", "mathbf", "mathcal"), 1),
    **dict.fromkeys(("text", "textbf", "textit", "emph", "operatorname", "boxed", "includegraphics"), 1),
}
COLOURS = re.compile(
    "red|green|blue|cyan|magenta|yellow|black|(?:dark|light)?gray|white|brown|lime|olive|orange|pink|purple"
    "|teal|violet|accent"
)
TOKEN = re.compile(
    rf"\\end\s*\{{(?P<end>[^{{}}]*)\}}|\\[()\[\]]|{commands.COMMAND.pattern}"
    r"|\$\$?|[{}_^&#]|(?P<gap>\n[ \t]*(?=\n))",
    re.S,
)
CLOSERS = {"{": "}", r"\(": r"\)", r"\[": r"\]", "$": "$", "$$": "$$", r"\left": r"\right"}
DELIMITER = re.compile(r"\s*(?:[()\[\]|./<>]|\\[{}|]|\\[a-zA-Z]+|[^\x00-\x7f])")
# After these TeX is between paragraphs.
NO_LINE_YET = re.compile(
    r"(?:\A|\n[ \t]*\n|\\par|\\(?:begin|end)\{(?:center|itemize|enumerate|description|quote|figure|table)\}"
    r"|\\(?:sub)*section\*?\{[^{}]*\})\s*\Z"
)
RULES = ("hline", "cline", "toprule", "midrule", "bottomrule")
START_OF_ROW = re.compile(
    r"(?:\\\\|\\begin\{(?:tabular|array|longtable).*|\\(?:\w*line|\w*rule|addlinespace|noalign|end[a-z]+).*)"
    r"\*?(?:\[[^\]]*\])?[\s~]*\Z"
)
TEXT, MATHS, EITHER = "text", "maths", "either"


@dataclass
class _Group:
    """Something that has been opened: a brace, a formula or an environment."""

    opener: str
    start: int
    mode: str
    environment: str = ""
    columns: int = 0  # 0 if they are not counted
    ampersands: int = 0  # in the current row

    @property
    def closer(self) -> str:
        return CLOSERS.get(self.opener) or rf"\end{{{self.environment}}}"


@cache
def known_to_tex() -> dict[str, dict[str, str]]:
    """The tables of COMMANDS_FILE: "commands", and "characters", which gives LaTeX by code point."""
    return tomllib.loads(COMMANDS_FILE.read_text("utf-8"))


@cache
def known_commands() -> dict[str, frozenset[str]]:
    """The names that the report's TeX defines: "maths", which work only in a formula, and "others"."""
    return {key: frozenset(names.split()) for key, names in known_to_tex()["commands"].items()}


def packages_for(text: str) -> list[str]:
    """The packages that the commands and environments of some LaTeX come from, beyond the report's own."""
    names = (found["name"] or found["environment"] for found in commands.COMMAND.finditer(text))
    return list(dict.fromkeys(PACKAGES[name] for name in names if name in PACKAGES))


def tex_mistakes(stretches: Sequence[tuple[int, str]], own: Sequence[Definition]) -> list[Mistake]:
    """The mistakes in stretches of LaTeX, each given after its first line. `own` is what may be used too."""
    by_name = {definition.name.removeprefix("\\"): definition for definition in own}
    return [mistake for line, text in stretches for mistake in _Check(text, line, by_name).run()]


class _Check:
    """One pass over some LaTeX, which keeps track of what is open."""

    def __init__(self, text: str, first_line: int, own: dict[str, Definition]) -> None:
        self.own, self.first_line = own, first_line
        # A comment keeps its sign, so that its line is not taken for an empty one.
        shown = zip(text, latex.without_definitions(latex.commands_only(text)), strict=True)
        self.code = "".join("~" if kept == " " and not typed.isspace() else kept for typed, kept in shown)
        self.newlines = [found.start() for found in re.finditer("\n", self.code)]
        self.open = [_Group("", 0, TEXT)]
        self.modes: dict[int, str] = {}  # of the arguments that start at these positions
        self.mistakes: list[Mistake] = []

    def run(self) -> list[Mistake]:
        at = 0
        while token := TOKEN.search(self.code, at):
            at = self._take(token)
        for group in self.open[1:]:
            self._unclosed(group)
        return self.mistakes

    def _take(self, token: re.Match[str]) -> int:
        """Check one token, and return where to go on."""
        text, at, group = token[0], token.start(), self.open[-1]
        if token["environment"] is not None:
            return self._begin(token["environment"], token)
        if token["end"] is not None or text in ("}", r"\)", r"\]", r"\right"):
            self._close(re.sub(r"\s", "", text), at)
        elif text in ("$", "$$", r"\(", r"\["):
            return self._formula(text, at)
        elif text == "{":
            self.open.append(_Group(text, at, self.modes.get(at, group.mode)))
        elif token["name"]:
            return self._command(token["name"], token)
        elif token["gap"]:
            self._end_paragraph(at)
        elif text in "_^":
            self._script(text, at)
        elif text == "&":
            self._ampersand(at)
        elif text == "#":
            self._add("hash", at)
        elif text == r"\\":
            group.ampersands = 0
            if (
                not group.columns
                and group.mode == TEXT
                and NO_LINE_YET.search(self.code[max(at - 200, 0) : at])
            ):
                self._add("no_line", at)
        elif text in (r"\'", r"\~", r"\"", r"\`") and group.mode == MATHS:
            self._add("accent_in_maths", at, text)
        return token.end()

    def _formula(self, text: str, at: int) -> int:
        group = self.open[-1]
        if text == "$$" and group.opener == "$":  # one formula ends and the next begins
            text = "$"
        if text in ("$", "$$") and group.mode == MATHS:
            self._close(text, at)
        elif group.mode == MATHS:
            self._add("formula_in_formula", at, text)
            self.open.append(_Group(text, at, MATHS))
        else:
            self.open.append(_Group(text, at, MATHS))
        return at + len(text)

    def _close(self, closer: str, at: int) -> None:
        depths = [depth for depth, group in enumerate(self.open) if depth and group.closer == closer]
        if not depths:
            self._add("formula_in_formula" if "$" in closer else "unopened", at, closer)
            return
        for group in self.open[depths[-1] + 1 :]:
            self._unclosed(group)
        del self.open[depths[-1] :]

    def _unclosed(self, group: _Group) -> None:
        kind = "unclosed" if group.opener in ("{", "$") else "unclosed_group"
        self._add(kind, group.start, group.opener, group.closer)

    def _end_paragraph(self, at: int) -> None:
        """No formula outlasts its paragraph, so one mistake does not spoil the rest."""
        depths = [depth for depth, group in enumerate(self.open) if depth and group.mode == MATHS]
        if depths:
            self._unclosed(self.open[depths[0]])
            del self.open[depths[0] :]

    def _begin(self, name: str, token: re.Match[str]) -> int:
        at, mode, end = token.start(), self.open[-1].mode, commands.end_of_settings(self.code, token)
        if name in OWN_LANGUAGE and (last := self.code.find(rf"\end{{{name}}}", at)) >= 0:
            return last + len(rf"\end{{{name}}}")
        if name in self.own:
            mode = EITHER
        elif DISPLAY.fullmatch(name) or name == "math":
            if mode == MATHS:
                self._add("formula_in_formula", at, token[0])
            mode = MATHS
        elif INNER_MATHS.fullmatch(name):
            if mode == TEXT:
                self._add("needs_maths", at, token[0])
            mode = MATHS
        elif not (is_known(name.removesuffix("*")) or name in commands.THEOREMS):
            self._add("unknown_environment", at, name)
            mode = EITHER
        elif name.startswith("tabular"):
            mode = TEXT
        if name in LISTS and not re.match(r"[\s~]*\\(?!text|end)", self.code[end : end + 500] + "\\x"):
            self._add("item", at)
        columns = COLUMNS.get(name, 0)
        if name in ("tabular", "array", "longtable"):
            letters = _column_letters(self.code[token.end() : end])
            columns = 0 if "*" in letters else len(letters)
            for letter in set(letters) - set("lcrpmbwW*") - set(self.own):
                self._add("column", at, letter)
        self.open.append(_Group(rf"\begin{{{name}}}", at, mode, name, columns))
        return end

    def _command(self, name: str, token: re.Match[str]) -> int:
        at, mode = token.start(), self.open[-1].mode
        found, end = latex.arguments(self.code, token.end(), ARGUMENTS.get(name, 1))
        if name in self.own:
            self._own_command(name, token)
            return token.end()
        if name in ("input", "include", "lstinputlisting", "bibliography"):
            self._add("other_file", at, token[0])
        elif not is_known(name):
            self._add("unknown_command", at, f"\\{name}", _nearest(name))
            self._set_modes(token.end(), EITHER, 1)
        elif mode == TEXT and name in known_commands()["maths"] | {"left", "mathscr"}:
            self._add("needs_maths", at, f"\\{name}")
            self._set_modes(token.end(), MATHS, 2)
        elif len(found) < ARGUMENTS.get(name, 0) and not self.code[end:].lstrip().startswith("{"):
            self._add("no_argument", at, f"\\{name}")
        elif name == "item" and not any(
            g.environment.endswith((*LISTS, "list")) or g.mode == EITHER for g in self.open
        ):
            self._add("item", at)
        elif name == "caption" and not any(
            g.environment.rstrip("*").endswith(("figure", "table")) for g in self.open
        ):
            self._add("caption", at)
        elif name in ("color", "textcolor", "colorbox") and found and self.code[token.end()] != "[":
            colour = found[0].partition("!")[0]
            if not (COLOURS.fullmatch(colour) or colour in self.own or "#" in colour):
                self._add("colour", at, colour)
        elif TO_TEXT.fullmatch(name) or name in TO_MATHS:
            self._set_modes(token.end(), MATHS if name in TO_MATHS else TEXT, 1)
        elif name in RULES and not START_OF_ROW.search(self.code[max(at - 300, 0) : at]):
            self._add("rule", at, token[0])
        elif name == "multicolumn" and found and found[0].isdecimal():
            self.open[-1].ampersands += int(found[0][:3]) - 1
        if name == "left":
            self.open.append(_Group(r"\left", at, MATHS))
        if name in ("left", "big", "Big", "bigg", "Bigg") and not DELIMITER.match(self.code, token.end()):
            self._add("no_delimiter", at, f"\\{name}")
        return commands.end_of_settings(self.code, token)

    def _own_command(self, name: str, token: re.Match[str]) -> None:
        """A mistake in a definition matters only where it is used."""
        definition, others = self.own[name], {key: value for key, value in self.own.items() if key != name}
        self._set_modes(token.end(), EITHER, definition.body.count("#"))
        if definition.kind == "DeclareMathOperator":
            if self.open[-1].mode == TEXT:
                self._add("needs_maths", token.start(), token[0])
            return
        for used in commands.COMMAND.finditer(definition.body):
            if used["name"] == name and "command" in definition.kind:
                self._add("endless", token.start(), token[0])
            elif (
                used["name"]
                and used["name"] != name
                and used["name"] not in others
                and not is_known(used["name"])
            ):
                self._add("unknown_command", token.start(), used[0], _nearest(used["name"]))
        if self.open[-1].mode == TEXT and not re.search(r"\$|\\[(\[]|\\ensuremath|\\begin", definition.body):
            names = {used["name"] for used in commands.COMMAND.finditer(definition.body)}
            if names & known_commands()["maths"] or re.search(r"(?<!\\)[_^]", definition.body):
                self._add("needs_maths", token.start(), token[0])

    def _set_modes(self, at: int, mode: str, count: int) -> None:
        for _ in range(count):
            found, end = latex.arguments(self.code, at, 1)
            if found:
                self.modes[end - len(found[0]) - 2], at = mode, end

    def _script(self, sign: str, at: int) -> None:
        if self.open[-1].mode == TEXT:
            before = re.search(r"[^\s${}]*\Z", self.code[max(at - 30, 0) : at])
            after = re.match(r"[\w^]*(?:\{[^{}]*\})?", self.code[at + 1 : at + 30])
            self._add("outside_maths", at, f"{before[0] if before else ''}{sign}{after[0] if after else ''}")
        elif self.open[-1].mode == MATHS:
            found, end = latex.arguments(self.code, at + 1, 1)
            rest = self.code[at + 1 : at + 40].lstrip()
            if rest.startswith((r"\)", r"\]", r"\\", "_", "^", "$", "}", "&", r"\end")):
                self._add("no_argument", at, sign)
            elif found and not rest.startswith("["):
                if self.code[end : end + 1] in "_^".replace(sign, ""):
                    end = latex.arguments(self.code, end + 1, 1)[1]
                if self.code[end : end + 40].lstrip().startswith((sign, "'") if sign == "^" else sign):
                    self._add("double_script", at)

    def _ampersand(self, at: int) -> None:
        group = self.open[-1]
        group.ampersands += 1
        if group.mode != EITHER and not WITH_COLUMNS.fullmatch(group.environment):
            self._add("ampersand", at)
        elif group.columns and group.ampersands >= group.columns:
            self._add("extra_column", at, group.environment, str(group.columns))

    def _add(self, kind: str, at: int, what: str = "", instead: str = "") -> None:
        line = self.first_line and self.first_line + bisect(self.newlines, at - 1)
        self.mistakes.append(Mistake(kind, line, what, instead))


def is_known(name: str) -> bool:
    """Whether an answer may use the command or environment of this name."""
    return any(name in names for names in (*known_commands().values(), PACKAGES, SUPPLIED, ["result"]))


@cache
def _nearest(name: str) -> str:
    """A maths command, or a common one of text, that is spelt nearly alike; or nothing."""
    usual = sorted({*known_commands()["maths"], *ARGUMENTS, "item", "section", "result", "label", "begin"})
    return "".join(f"\\{close}" for close in get_close_matches(name, usual, n=1, cutoff=0.75))


def _column_letters(settings: str) -> list[str]:
    """The letter of each column that a table's `{l|cp{3cm}}` declares, and any * that repeats some."""
    specification = "".join(latex.arguments(settings, 0, 1)[0])
    for _ in range(3):
        specification = re.sub(r"\{[^{}]*\}", "", specification)
    return re.findall("[a-zA-Z*]", specification)
