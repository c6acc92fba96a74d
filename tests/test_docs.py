"""The manual's links, paths and statuses match the repository."""

import re
import tomllib

import pytest

from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE_BLOCK = re.compile(r"^ *```.*?^ *```", re.S | re.M)
CODE_SPAN = re.compile(r"`[^`\n]*`")
LINK = re.compile(r"\]\(([^)\s]+)\)")
PATH = re.compile(r"(?<![\w./:-])(?:grader|tests)/[\w./-]*")
GYMNASIUM_ID = re.compile(r"grader/\w+-v[0-9]+")
MADE_BY_THE_READER = "grader/guessing/"  # the assignment that extending.md adds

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


def test_the_page_of_statuses_has_a_row_for_each_status_and_no_other():
    statuses = set()
    for file in (ROOT / "grader/messages").rglob("notes.toml"):
        notes = tomllib.loads(file.read_text("utf-8")).values()
        statuses |= {note["status"]["en"] for note in notes if "status" in note}
    section = prose(ROOT / "docs/overrides.md").split("\n## Every status\n")[1].split("\n## ")[0]
    assert set(re.findall(r"^\| `([^`]+)` \|", section, re.M)) == statuses
