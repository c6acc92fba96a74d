"""What is known of LaTeX's commands: which only arrange things, and which arguments are not printed."""

import re

from grader.engine.intake.answers import latex, repairs
from grader.messages import say


def _each(names: str, count: int) -> dict[str, int]:
    return dict.fromkeys(names.split(), count)


# These only arrange things on paper. Each has this many arguments that are not printed.
LAYOUT = {
    **_each("noindent indent centering raggedright raggedleft newpage clearpage pagebreak nopagebreak", 0),
    **_each("smallskip medskip bigskip hfill vfill quad qquad enspace hrule hrulefill dotfill linebreak", 0),
    **_each("tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge normalfont", 0),
    **_each("rmfamily sffamily ttfamily upshape mdseries rm sf sc boldmath sloppy protect relax", 0),
    **_each("maketitle tableofcontents appendix qed qedhere par allowdisplaybreaks displaystyle", 0),
    **_each("mbox fbox makebox framebox text textnormal centerline hbox marginpar author boxed", 0),
    **_each("hline toprule midrule bottomrule addlinespace arraybackslash tightlist", 0),
    **_each("vspace hspace color phantom hphantom vphantom parbox scalebox raisebox rotatebox date", 1),
    **_each("setlist lstset hypersetup captionsetup pagenumbering linespread", 1),
    **_each("setlength addtolength setcounter resizebox rule multirow fcolorbox", 2),
}
# After the others, [0, 1] is text.
WITH_OPTIONS = {"makebox", "framebox", "parbox", "raisebox", "scalebox", "linebreak", "pagebreak"}
WITH_OPTIONS |= {"toprule", "midrule", "bottomrule", "addlinespace", "multirow"}
FRAMES = {
    **_each("center flushleft flushright samepage small footnotesize tcolorbox", 0),
    **_each("minipage subfigure multicols", 1),
}
# The first argument of these is a name or a setting.
NAMING = _each("label ref eqref autoref pageref cref Cref cite citep citet bibitem includegraphics result", 1)
UNPRINTED = LAYOUT | NAMING | _each("textcolor colorbox cline cmidrule captionof tag input include end", 1)
UNPRINTED |= {"multicolumn": 2}
UNPRINTED_OF_ENVIRONMENT = FRAMES | _each("thebibliography tabular array longtable alignat alignedat", 1)
UNPRINTED_OF_ENVIRONMENT |= _each("tabularx tabular*", 2)
SYMBOLS = {"checkmark": "✓", "textendash": "–", "textemdash": "—", "textbar": "|", "textrightarrow": "→"}
SYMBOLS |= {"textpm": "±", "textminus": "\u2212", "texttimes": "\u00d7", "dag": "†", "ddag": "‡"}
THEOREMS = ("theorem", "lemma", "proposition", "corollary", "definition", "remark", "example")
COMMAND = re.compile(r"\\begin\s*\{(?P<environment>[^{}]*)\}|\\(?P<name>[a-zA-Z]+)\*?|\\.", re.S)
OPTION = re.compile(r"[ \t]*\[([^\[\]]*)\]")
CITATION = re.compile(r"\\result\s*\{([^{}]*)\}")


def theorem_titles(language: str) -> dict[str, str]:
    """The title of each environment, such as theorem, that an answer may use without declaring it."""
    return {name: say(f"answers.word.{name}", language) for name in THEOREMS}


def printed_only(text: str) -> str:
    """LaTeX with only its words left: no formulas, commands, settings or definitions. Lines stay."""
    code = latex.without_definitions(latex.commands_only(text))
    code = repairs.FORMULA.sub(lambda found: found["escaped"] or latex.blank(found[0]), code)
    pieces, done = [], 0
    while command := COMMAND.search(code, done):
        end = end_of_settings(code, command)
        pieces += [code[done : command.start()], latex.blank(code[command.start() : end])]
        done = end
    return "".join(pieces) + code[done:]


def end_of_settings(code: str, command: re.Match[str]) -> int:
    """Where a match of COMMAND ends, with those options and arguments of it that are not printed."""
    if name := command["environment"]:
        count, has_options = UNPRINTED_OF_ENVIRONMENT.get(name, 0), not re.search(repairs.DISPLAYS, name)
    else:
        count = UNPRINTED.get(command["name"], 0)
        has_options = command["name"] in WITH_OPTIONS or command[0] == r"\\"
    end = latex.arguments(code, command.end(), count)[1]
    while has_options and (option := OPTION.match(code, end)):
        end = option.end()
    return end
