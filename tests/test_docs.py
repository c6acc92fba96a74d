"""The manual's links, paths and statuses match the repository."""

import re
import tomllib

import pytest

from grader.core.settings import Settings
from grader.engine.reporting.gradebook import write_gradebooks
from grader.engine.reporting.store import load_results
from grader.presentation import presentation_of
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE_BLOCK = re.compile(r"^ *```.*?^ *```", re.S | re.M)
CODE_SPAN = re.compile(r"`[^`\n]*`")
LINK = re.compile(r"\]\(([^)\s]+)\)")
PATH = re.compile(r"(?<![\w./:-])(?:grader|tests)/[\w./-]*")
GYMNASIUM_ID = re.compile(r"grader/\w+-v[0-9]+")
MADE_BY_THE_READER = "grader/guessing"  # the assignment that extending.md adds

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return CODE_BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@every_page
def test_every_relative_link_and_image_resolves(page):
    links = [link for link in LINK.findall(CODE_SPAN.sub("", prose(page))) if "://" not in link]
    assert [link for link in links if not resolves(link, page)] == []


@every_page
def test_every_cited_path_exists(page):
    paths = {path.rstrip(".") for path in PATH.findall(GYMNASIUM_ID.sub("", page.read_text("utf-8")))}
    if page.name == "extending.md":
        paths = {path for path in paths if not path.startswith(MADE_BY_THE_READER)}
    assert sorted(path for path in paths if not (ROOT / path).exists()) == []


def test_the_manual_and_the_handout_explain_each_baseline():
    presentation = presentation_of(Settings())
    assignment = presentation.assignment
    names = {name for level in assignment.levels() for name in assignment.baselines(level)}
    labels = {presentation.label("baseline", name).lower() for name in names}
    rows = re.findall(r"^\| ([^|]+) \|", prose(ROOT / "docs/scoring.md").lower(), re.M)
    assert labels - set(rows) == set()
    lesson = presentation.say("handout.lesson.strategies.text", **assignment.rules.model_dump())
    assert labels - set(re.findall(r"\*\*(.+?)\*\*", lesson.lower())) == {"coin flip", "reference"}


def test_the_manual_names_each_column_of_the_gradebook(tmp_path):
    results = load_results(ROOT / "tests/engine/reporting/format_1")
    write_gradebooks(results, tmp_path)
    columns = (tmp_path / "grades.csv").read_text("utf-8").splitlines()[0].split(",")
    section = prose(ROOT / "docs/marks.md").split("\n## Gradebooks\n")[1]
    assert [column for column in columns if f"`{column}`" not in section] == list(results.ladders)


def test_the_page_of_statuses_has_a_row_for_each_status_and_no_other():
    statuses = set()
    for file in (ROOT / "grader/messages").rglob("notes.toml"):
        notes = tomllib.loads(file.read_text("utf-8")).values()
        statuses |= {note["status"]["en"] for note in notes if "status" in note}
    section = prose(ROOT / "docs/overrides.md").split("\n## Every status\n")[1].split("\n## ")[0]
    assert set(re.findall(r"^\| `([^`]+)` \|", section, re.M)) == statuses
