"""Writes tex_commands.toml by asking TeX. Run it after a change to the packages that the report loads."""

import json
import re
import subprocess
import tempfile
import textwrap
from pathlib import Path

from grader.engine.intake.answers.formulas import mathml
from grader.engine.intake.answers.pandoc import Pandoc
from grader.student.pdf.tex_check import COMMANDS_FILE

PREAMBLE = r"""\documentclass{article}\usepackage[T1]{fontenc}
\usepackage{lmodern,amsmath,amssymb,amsthm,mathtools,bm,array,booktabs,calc,longtable,graphicx,float}
\usepackage{enumitem,fvextra,xcolor,caption,xurl,hyperref}
\DeclareMathOperator*{\argmax}{max}\DeclareMathOperator*{\argmin}{min}
"""
KERNEL = ["latex.ltx", "fontmath.ltx", "ts1enc.def", "plain.tex"]  # the last names TeX's primitives
HEADER = "# What the report's TeX knows. tests/student/pdf/list_tex_commands.py writes this.\n"


def log_of(folder, body):
    (folder / "ask.tex").write_text(f"{PREAMBLE}\\begin{{document}}\n{body}\n\\end{{document}}")
    subprocess.run(
        ["pdflatex", "-recorder", "-interaction=batchmode", "ask"], cwd=folder, capture_output=True
    )
    return (folder / "ask.log").read_text("latin-1")


def defined(folder):
    log_of(folder, "a")
    files = re.findall(r"^INPUT (/.*\.(?:sty|cls|clo|def))$", (folder / "ask.fls").read_text(), re.M)
    files = [file for file in files if not re.search("puenc|pd1enc|l3|kv|xcmds", Path(file).name)]
    files += subprocess.check_output(["kpsewhich", *KERNEL], text=True).split()
    source = "".join(Path(file).read_text("latin-1") for file in files) + PREAMBLE
    names = sorted(set(re.findall(r"[\\{]([a-zA-Z]+)(?![a-zA-Z@_:])", source)))
    questions = (rf"\ifcsname {name}\endcsname\typeout{{KNOWN={name}}}\fi" for name in names)
    return re.findall(r"^KNOWN=(\w+)", log_of(folder, "\n".join(questions)), re.M)


def only_in_maths(folder, names):
    with Pandoc() as pandoc:
        elements = mathml([(rf"\{name}{{a}}{{b}}", False) for name in names], pandoc)
    found = set()
    tried = [name for name, element in zip(names, elements, strict=True) if element is not None]
    for start in range(0, len(tried), 20):  # TeX gives up after a hundred errors
        body = "".join(f"\\typeout{{TRY={n}}}\\{n}{{a}}{{b}}\n\n" for n in tried[start : start + 20])
        for part in log_of(folder, body).split("\nTRY=")[1:]:
            if re.search(r"Missing \$ inserted|only in math mode", part):
                found.add(part.split()[0])
    return found


def characters(maths):
    """The LaTeX for each character: what TeX's own encodings say, or else its maths command."""
    names = sorted(maths, key=lambda name: (-len(name), name))  # so the shortest name wins
    with Pandoc() as pandoc:
        elements = mathml([(f"\\{name}", False) for name in names], pandoc)
    signs = {"".join(e.itertext()): name for name, e in zip(names, elements, strict=True) if e is not None}
    found = {sign: rf"\ensuremath{{\{name}}}" for sign, name in signs.items() if len(sign) == 1}
    for file in subprocess.check_output(["kpsewhich", "ts1enc.dfu", "t1enc.dfu"], text=True).split():
        for number, code in re.findall(
            r"^\\DeclareUnicodeCharacter\{(\w+)\}\{(.*)\}$", Path(file).read_text(), re.M
        ):
            found[chr(int(number, 16))] = code.replace("\\@tabacckludge", "\\a")
    usable = {sign: code for sign, code in found.items() if not sign.isascii() and "@" not in code}
    return "".join(f"{ord(sign):04X} = {json.dumps(code)}\n" for sign, code in sorted(usable.items()))


def table(key, names):
    return f'\n{key} = """\n{textwrap.fill(" ".join(sorted(names)), 110)}\n"""\n'


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        known = defined(Path(name))
        maths = only_in_maths(Path(name), known)
    names = table("maths", maths) + table("others", set(known) - maths)
    COMMANDS_FILE.write_text(f"{HEADER}\n[commands]{names}\n[characters]\n{characters(maths)}")
