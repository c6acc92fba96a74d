"""Formulas as each browser draws them. Each has a row of its own in one picture, and its ink is measured."""

import os
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from grader.engine.intake.answers.pandoc import Pandoc
from grader.engine.reporting.markup import ANSWER_STYLE
from grader.engine.reporting.templates import STYLE
from tests.reading_support import html_of

pytestmark = pytest.mark.slow

ROW, WIDTH = 150, 600  # pixels
CHANGES = [
    (r"p \not= q", "p = q"),
    (r"p \not\perp q", r"p \perp q"),
    (r"\cancel{xy}", "xy"),
    (r"\mathbb{E}", "E"),
    (r"\mathbf{x}", "x"),
    (r"\mathscr{H}", "H"),
]
OTHERS = [
    r"\overline{x+y}",
    r"\boxed{xy}",
    r"\frac{x}{y}",
    r"\begin{aligned} x &= x \\ xxxxxx &= x \end{aligned}",
    r"\begin{cases} x \\ xxxxxx \end{cases}",
    r"\textstyle \bar{r}_a",
    r"\textstyle \dot{x}",
]
FORMULAS = list(dict.fromkeys([*(formula for pair in CHANGES for formula in pair), *OTHERS]))
OPTIONS = {
    "firefox-esr": ["--no-remote", "--profile", "{folder}", "--screenshot", "{picture}"],
    "chromium": ["--disable-background-networking", "--user-data-dir={folder}", "--screenshot={picture}"],
}


@pytest.fixture(scope="module", params=OPTIONS)
def browser(request):
    if not (shutil.which(request.param) or os.environ.get("CI")):
        pytest.skip(f"needs {request.param}")
    return request.param


def drawn(browser, folder, style, texts):
    """For each text, how light each pixel of its row is."""
    with Pandoc() as pandoc:
        rows = "".join(f'<div class="answer">{html_of(pandoc, text, latex=True)}</div>' for text in texts)
    style += f"body {{ margin: 0 }} p {{ margin: 0 }} div {{ height: {ROW}px }}"
    page, picture = folder / "page.html", folder / "page.png"
    page.write_text(f"<!doctype html><meta charset=utf-8><style>{style}</style>{rows}", "utf-8")
    options = [option.format(folder=folder, picture=picture) for option in OPTIONS[browser]]
    options += ["--no-sandbox"] if browser == "chromium" and os.geteuid() == 0 else []
    size = f"--window-size={WIDTH},{ROW * (len(texts) + 2)}"
    subprocess.run([browser, "--headless", size, *options, page.as_uri()], capture_output=True, timeout=120)
    light = np.asarray(Image.open(picture).convert("L"))
    return [light[n * ROW : (n + 1) * ROW] for n in range(len(texts))]


@pytest.fixture(scope="module")
def ink(browser, tmp_path_factory):
    """For each formula, which of the pixels that it spans are dark."""
    style = ANSWER_STYLE.read_text() + "body { font-size: 32px } div { overflow: hidden }"
    rows = drawn(browser, tmp_path_factory.mktemp("drawn"), style, [f"$${each}$$" for each in FORMULAS])
    return {formula: trimmed(row < 160) for formula, row in zip(FORMULAS, rows, strict=True)}


def trimmed(dark):
    down, across = np.nonzero(dark)
    return dark[down.min() : down.max() + 1, across.min() : across.max() + 1]


@pytest.mark.parametrize(("changed", "plain"), CHANGES)
def test_a_stroke_or_an_alphabet_shows(ink, changed, plain):
    assert abs(ink[changed].sum() - ink[plain].sum()) > 0.04 * ink[plain].sum()


def test_an_overline_spans_its_formula_and_a_box_has_four_sides(ink):
    line, box = ink[OTHERS[0]], ink[OTHERS[1]]
    assert line[0].all()
    assert all(side.all() for side in (box[0], box[-1], box[:, 0], box[:, -1]))


@pytest.mark.parametrize("formula", OTHERS[5:])
def test_an_accent_stands_clear_of_its_letter(ink, formula):
    assert not ink[formula].any(axis=1).all()


def test_a_formula_that_is_cut_off_starts_at_its_start_and_has_a_striped_edge(browser, tmp_path):
    gap = r"\qquad" * 40  # so that the only ink at the edge is the stripes'
    texts = ["$$x$$", "$x$", f"$$x {gap} x$$", f"$x {gap} x$"]
    beside_it = slice(8, 24)
    rows = [row[beside_it] < 160 for row in drawn(browser, tmp_path, STYLE + "div { width: 400px }", texts)]
    assert [row[:, 388:400].any() for row in rows] == [False, False, True, True]
    assert rows[2][:, :20].any()


def test_a_fraction_has_a_bar_between_its_parts(ink):
    fraction = ink[OTHERS[2]]
    (bar,) = np.nonzero(fraction.all(axis=1))
    assert 0.2 < bar[0] / len(fraction) < 0.8


def test_aligned_rows_end_together_and_cases_start_together(ink):
    def edges(row):
        return np.nonzero(row.any(axis=0))[0][[0, -1]]

    top, bottom = map(edges, np.array_split(ink[OTHERS[3]], 2))
    assert abs(top[1] - bottom[1]) <= 2 < top[0] - bottom[0]
    cases = ink[OTHERS[4]]
    after_the_brace = cases[:, np.argmin(cases.any(axis=0)) :]
    top, bottom = map(edges, np.array_split(after_the_brace, 2))
    assert abs(top[0] - bottom[0]) <= 2 < bottom[1] - top[1]
