"""What a run prints for overrides.toml must not break the file."""

import textwrap

import pytest

from grader.engine.reporting.next_steps import next_steps
from tests import class_agents as agents
from tests.term_support import code

pytestmark = pytest.mark.slow

DESIGN = textwrap.dedent(agents.DESIGNS[0]).format(a=0.87, b=0.23)
COPIED = agents.HEADER + DESIGN.replace("AGENT", "full_information_agent")


def lines_for(term, key):
    lines = (line for steps in next_steps(term.results).values() for step in steps for line in step.lines)
    return [line for line in lines if line.startswith(f"{key} = ")]


@pytest.mark.parametrize(
    ("files", "changed", "key", "value"),
    [
        ({"a.py": code()}, "a.py", "id", '"000001"'),
        ({"a.py": code("000001"), "b.md": "Text"}, "b.md", "part_of", '"a.py"'),
        ({"a.py": code("000001"), "b.py": code("000001", 0.6)}, "a.py", "counts", "true"),
    ],
)
def test_a_line_for_a_stale_key_says_that_it_replaces_the_old_one(term, files, changed, key, value):
    term.grade(files)
    term.grade({changed: files[changed] + "\n# again"}, f'"{changed}".{key} = {value}')
    (line,) = lines_for(term, f'"{changed}".{key}')
    assert line.endswith("# in place of any earlier one")


def test_a_first_review_is_a_plain_line(term):
    term.grade({"000001.py": COPIED, "000002.py": COPIED})
    (pair,) = term.results.pairs
    assert lines_for(term, pair.line) == [f'compared.{pair.key} = "what you decided"']


def test_an_unclear_list_of_links_is_not_called_a_wrong_link(term):
    term.grade({"links.txt": "Repo: https://git.example.invalid/sample/work.git"})
    step = next_steps(term.results)["links.txt"][0].step
    assert step.startswith("If it is a student's, rename it.")
