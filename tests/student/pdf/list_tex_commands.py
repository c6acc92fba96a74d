"""Writes tex_commands.toml by asking TeX. Run it after a change to the packages that the report loads."""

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
HEADER = "# The commands that the report's TeX knows. tests/student/pdf/list_tex_commands.py writes this.\n"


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


def table(key, names):
    return f'\n{key} = """\n{textwrap.fill(" ".join(sorted(names)), 110)}\n"""\n'


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        known = defined(Path(name))
        maths = only_in_maths(Path(name), known)
    COMMANDS_FILE.write_text(HEADER + table("maths", maths) + table("others", set(known) - maths))
