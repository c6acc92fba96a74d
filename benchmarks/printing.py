"""How other people's answers print: python -m benchmarks.printing FOLDER [FOLDER_FOR_THE_PDFS]

FOLDER holds one answer in each .tex or .md file. Each is pasted into a .tex file of the kit.
"""

import re
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from grader.engine.intake.answers.pandoc import Pandoc
from tests.reading_support import KEYS, html_of, plain, printed, text_of

# What an author does not expect to be printed. It shares no pattern with the reader that it measures.
NOT_PRINTED = re.compile(
    r"\A.*?\\begin\{document\}|(?m:^%%[^\n]*)|!\[[^\]]*\]\([^)]*\)|\]\([^)]*\)"
    r"|</?[a-z]+\b[^<>$\n]*>|&[a-z]+;|``` ?\w*"
    r"|\\(?:begin|end)\{[^}]*\}(?:\[[^\]]*\]|\{[^} ]*\})*"
    r"|\\(?:label|\w*ref|includegraphics|[vh]space|\w*color|\w*pagestyle|set\w+|addto\w+|lstset|inputminted)"
    r"\*?(?:\[[^\]]*\])?\{[^}]*\}"
    r"|\\[a-zA-Z]+",
    re.S,
)


def lost_words(source: str, shown: str) -> list[str]:
    """The words of four letters or more that are shown less often than they were typed."""
    typed = Counter(
        re.findall("[a-z]{4,}", " ".join(map(plain, NOT_PRINTED.sub(" ", source).lower().split())))
    )
    letters = re.sub("[^a-z]", "", plain(shown).lower())
    return [word for word, count in typed.items() if letters.count(word) < count]


def measure(paths: list[Path], folder: Path, pdfs: Path | None) -> dict[str, list[str]]:
    """For each finding, the answers of which it holds."""
    found = defaultdict(list)
    sources = {key: path.read_text("utf-8") for key, path in zip(KEYS, paths, strict=False)}
    with Pandoc() as pandoc:
        pages = [html_of(pandoc, text, True, figure=lambda name: "a.png") for text in sources.values()]
    shown = {"page": list(map(text_of, pages))}
    for path, page in zip(paths, pages, strict=True):
        if typed := re.findall(r'class="as-typed">([^<]{0,60})', page):
            found["page: a part as typed"].append(f"{path.name} {typed[:3]}")
    for engine in ("typst", "tex"):
        result = printed(folder, {f"{key}.tex": text for key, text in sources.items()}, engine)
        shown[engine] = result.texts
        if pdfs:
            (pdfs / f"{paths[0].stem}.{engine}.pdf").write_bytes(result.pdf)
        for key, path in zip(sources, paths, strict=True):
            for warning in result.warnings:
                if f"/{key}.tex" in warning and "stopped here" in warning:
                    way = "all as typed" if "as you typed it" in warning else "printed as on the page"
                    found[f"{engine}: {way}"].append(
                        f"{path.name} {warning.partition('stopped here')[2][:90]}"
                    )
    for output, texts in shown.items():
        for path, source, text in zip(paths, sources.values(), texts, strict=True):
            if lost := lost_words(source, text):
                found[f"{output}: words lost"].append(f"{path.name} {lost[:8]}")
    return found


def main(answers: Path, pdfs: Path | None = None) -> None:
    paths, found = sorted(answers.iterdir()), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for start in range(0, len(paths), len(KEYS)):
            for finding, names in measure(paths[start : start + len(KEYS)], Path(folder), pdfs).items():
                found[finding] += names
    print(f"Both engines printed all {len(paths)} answers.")
    for finding, names in sorted(found.items()):
        print(f"{finding}: {len(names)}", *names, sep="\n    ")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
