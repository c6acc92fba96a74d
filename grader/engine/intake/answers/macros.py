"""Commands that pandoc lacks or misreads, each defined in terms that it knows."""

import re
from collections.abc import Mapping

NAME = re.compile(r"\\begin\{([a-zA-Z*]+)\}|(\\[a-zA-Z]+)")


def _defined(meanings: Mapping[str, str], command: str = "newcommand") -> dict[str, str]:
    """The definition of each name. A key holds names with spaces between them."""
    return {
        f"\\{name}": f"\\{command}{{\\{name}}}{meaning}"
        for names, meaning in meanings.items()
        for name in names.split()
    }


# Those of MathJax, of KaTeX, of packages that a TeX may lack, and of most preambles. TeX is given these too.
ALIASES = _defined(
    {
        "gt": "{>}",
        "lt": "{<}",
        "infin": r"{\infty}",
        "isin": r"{\in}",
        "plusmn": r"{\pm}",
        "rarr": r"{\rightarrow}",
        "larr": r"{\leftarrow}",
        "rArr": r"{\Rightarrow}",
        "lang": r"{\langle}",
        "rang": r"{\rangle}",
        "llbracket": r"{[\![}",
        "rrbracket": r"{]\!]}",
        "bold": r"{\mathbf}",
        "Bbb mathbbm mathds": r"{\mathbb}",
        "sen": r"{\operatorname{sen}}",
        "N": r"{{\mathbb{N}}}",
        "R RR": r"{{\mathbb{R}}}",
        "E": r"{{\mathbb{E}}}",
        "Var": r"{\operatorname{Var}}",
        "Cov": r"{\operatorname{Cov}}",
        "abs": r"[1]{\left|#1\right|}",
        "norm": r"[1]{\left\|#1\right\|}",
        "ket": r"[1]{\left|#1\right\rangle}",
        "bra": r"[1]{\left\langle#1\right|}",
        "Z": r"{{\mathbb{Z}}}",
        "xspace": "{ }",
        "grad": r"{\nabla}",
        "extramarks": "[2]{}",  # for the header of a page
    },
    "providecommand",
)
STAND_INS = ALIASES | _defined(
    {
        # These only arrange things on paper.
        "noindent indent centering raggedright raggedleft newpage clearpage smallskip medskip bigskip vfill "
        "hrule hrulefill dotfill tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge "
        "normalfont rmfamily sffamily upshape mdseries boldmath sloppy protect relax maketitle "
        "tableofcontents appendix qed qedhere qedsymbol allowdisplaybreaks allowbreak strut "
        "arraybackslash tightlist begingroup endgroup leavevmode null nobreak ignorespaces unskip today "
        "smash mathclap mathllap mathrlap FloatBarrier singlespacing onehalfspacing doublespacing": "{}",
        "pagebreak nopagebreak addlinespace": "[1][]{}",
        "vspace phantom hphantom vphantom setlist lstset hypersetup captionsetup linespread cline "
        "cmidrule color rowcolor cellcolor newcounter newlength tikzset markright "
        "bibliographystyle": "[2][]{}",
        "setlength addtolength rule numberwithin fontsize lstdefinestyle markboth": "[3][]{}",
        "stepcounter refstepcounter": r"[1]{\counter{#1}{1}}",
        "addtocounter": r"[2]{\counter{#1}{#2}}",
        "setcounter": r"[2]{\counter{#1}{=#2}}",
        "lstinputlisting verbatiminput": r"[1][]{\input}",  # which is shown as typed, and not dropped
        "inputminted": r"[2][]{\input}",
        "definecolor addcontentsline": "[4][]{}",
        "hfill hfil enspace": r"{\quad }",
        "space medspace thickspace": r"{\ }",
        "thinspace": r"{\,}",
        "hspace": r"[1]{\quad }",
        "linebreak": r"[1][]{\\{}}",
        "textcolor": "[3][]{{#3}}",
        "colorbox": r"[3][]{\textrm{#3}}",
        "mbox hbox fbox text textnormal textup centerline marginpar rlap llap": r"{\textrm}",
        "makebox framebox": r"[1][]{\textrm}",
        "raisebox": r"[1]{\textrm}",
        "parbox scalebox rotatebox": "[2][]{}",
        "resizebox multirow fcolorbox": "[3][]{}",
        "title": r"[1]{\paragraph{#1}}",
        "author date subtitle address dedication": r"[1]{\par #1\par }",
        "and": "{, }",
        "texorpdfstring": "[2]{#1}",
        "hyperref": "[1][]{}",
        "hl": r"{\uline}",  # on the class page, a highlight means a copied passage
        "cite citep citet": "[2][]{[#2 #1]}",
        "bibitem": r"[2][]{\par [#2] }",
        "textendash": "{–}",
        "textemdash": "{—}",
        "textbar": "{|}",
        "textgreater": "{>}",
        "textless": "{<}",
        "textpm": "{±}",
        "dag": "{†}",
        "square Box": "{□}",
        "vdotswithin": r"[1]{\vdots}",
        "footnotetext": r"{\footnote}",
        "cfrac": r"{\dfrac}",
        "bordermatrix kbordermatrix": r"[1]{\begin{matrix}#1\end{matrix}}",
        "cr": r"{\\}",
        "argmax": r"{\operatorname*{arg\,max}}",
        "argmin": r"{\operatorname*{arg\,min}}",
        "intertext shortintertext": r"[1]{\textrm{#1}\\}",
        # Pseudocode, a step a line.
        "State Statex STATE": r"{\par }",
        "Require REQUIRE": r"{\par\textbf{Require:} }",
        "Ensure ENSURE": r"{\par\textbf{Ensure:} }",
        "For FOR": r"[1]{\par\textbf{for} #1 \textbf{do} }",
        "ForAll FORALL": r"[1]{\par\textbf{for all} #1 \textbf{do} }",
        "While WHILE": r"[1]{\par\textbf{while} #1 \textbf{do} }",
        "If IF": r"[1]{\par\textbf{if} #1 \textbf{then} }",
        "ElsIf ELSIF": r"[1]{\par\textbf{else if} #1 \textbf{then} }",
        "Else ELSE": r"{\par\textbf{else} }",
        "EndFor ENDFOR": r"{\par\textbf{end for} }",
        "EndWhile ENDWHILE": r"{\par\textbf{end while} }",
        "EndIf ENDIF": r"{\par\textbf{end if} }",
        "Repeat REPEAT": r"{\par\textbf{repeat} }",
        "Until UNTIL": r"[1]{\par\textbf{until} #1 }",
        "Procedure": r"[2]{\par\textbf{procedure} #1(#2) }",
        "Function": r"[2]{\par\textbf{function} #1(#2) }",
        "EndProcedure": r"{\par\textbf{end procedure} }",
        "EndFunction": r"{\par\textbf{end function} }",
        "Call": "[2]{#1(#2)}",
        "Return RETURN": r"{\textbf{return} }",
        "Comment COMMENT": "[1]{(#1)}",
    }
)


def needed(text: str, definitions: Mapping[str, str]) -> str:
    """Those of the definitions, which are by name, that the text uses, and those that they use in turn."""
    found: dict[str, str] = {}
    waiting = [text]
    while waiting:
        names = (environment or command for environment, command in NAME.findall(waiting.pop()))
        new = {name: definitions[name] for name in names if name in definitions and name not in found}
        found |= new
        waiting += new.values()
    return "".join(reversed(found.values()))
