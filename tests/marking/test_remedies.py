"""A remedy does the same as a button and as a line."""

import tomllib
from dataclasses import replace
from string import Formatter

import pytest

from grader.core.records.notes import Kind, Note
from grader.core.records.results import AgentResult, Option
from grader.engine.reporting.next_steps import class_steps, next_steps
from grader.engine.reporting.store import load_results
from grader.marking.snapshot import address_of
from grader.messages import SHARED, catalogue
from tests.marking_support import submission
from tests.support import ROOT, function

RESULTS = load_results(ROOT / "tests/engine/reporting/format_1")
HOSTILE = 'a"\\\n"b".score = 10\x1b[2J # {x}.py'


def note_of(kind, text):
    """A note with that text in every field but those that hold IDs."""
    message = (catalogue(SHARED, "notes") | catalogue(SHARED, "instructor/notes"))[kind]["en"]
    fields = [field for _, field, _, _ in Formatter().parse(message) if field]
    values = dict.fromkeys([*fields, "made_on", "change", "link", "place", "python", "numpy"], text)
    return Note(kind, values | {"ids": "000001, 000002", "id": "000001"})


def lines_of(results):
    return [line for steps in next_steps(results).values() for step in steps for line in step.lines]


def chosen(results, words):
    """The one alternative that has these words, as it is pasted."""
    (line,) = [line for line in lines_of(results) if words in line]
    return line.removeprefix("# ")


def counting(group):
    group.grade()
    students = group.regrader.results.students
    return [(s.submission, s.joined) for s in students if s.student_id == "000002" and s.counts]


@pytest.mark.slow
@pytest.mark.parametrize("by_button", [True, False])
@pytest.mark.parametrize(
    ("button", "line", "counts"),
    [
        ("second This one counts", '"second".counts = true', ("second", ())),
        ("second Set it aside", '"second".counts = false', ("sample_000002", ())),
        ("They are parts of one", '"second".part_of = "sample_000002"', ("sample_000002", ("second",))),
    ],
)
def test_each_remedy_for_a_duplicate_is_a_button_and_a_line(group, by_button, button, line, counts):
    group.grade(submission("000002", "Again.", "second", code="z = 3"))
    assert counting(group) == []
    if by_button:
        group.marker("Ana").open("/settle").choose(button)
    else:
        group.grade({"overrides.toml": chosen(group.regrader.results, line)})
    assert counting(group) == [counts]


@pytest.mark.slow
def test_choosing_a_reading_keeps_the_adapter(group, ana):
    code = "CUT = 0.5\nif __name__ == '__main__':\n    CUT = 0.99\n"
    code += "class Player:\n    def decide(self, env_info):\n        return int(env_info['p1'] < CUT)\n"
    group.grade(submission("000006", "Text.", code=code))
    adapter = function("full_information_agent", "return Player().decide(env_info)")
    ana.settle("Use this adapter for", text=adapter)
    assert chosen(group.regrader.results, 'reading = "module"').startswith("Add reading")
    options = group.regrader.results.students[-1].levels["full"].options
    score = next(f"{option.score:.2f}" for option in options if option.reading == "module")
    ana.settle(f"scores {score} This is the agent")
    assert group.grade()["000006"]["full"] == score
    assert (
        "full = adapter, agents.py, module"
        in ana.open(f"/student?student={address_of('sample_000006')}").text
    )


def test_two_notes_of_one_kind_print_their_review_once_and_a_score_for_each():
    student = RESULTS.students[0]
    levels = {
        level: replace(agent, score=1.0, notes=(note_of(Kind.STOPPED, level),))
        for level, agent in student.levels.items()
    }
    lines = lines_of(replace(RESULTS, students=(replace(student, levels=levels, notes=(), flags=()),)))
    assert tomllib.loads("\n".join(lines)) == {
        student.submission: {"reviewed": {"stopped": "what you decided"}}
    }
    assert sum("score = ?" in line for line in lines) == len(levels) > 1


@pytest.mark.parametrize("language", ["en", "es"])
@pytest.mark.parametrize("kind", [kind for kind in Kind if kind.needs_a_look])
def test_every_kind_has_a_step_whose_lines_are_toml_whatever_a_student_wrote(kind, language):
    options = Option(HOSTILE, HOSTILE, 5.0), Option(HOSTILE, HOSTILE, None, is_class=True)
    agent = AgentResult(None, (note_of(kind, HOSTILE),), options=options)
    student = replace(RESULTS.students[0], submission=HOSTILE, student_id="000001", notes=(), flags=())
    results = replace(
        RESULTS, students=(replace(student, levels=student.levels | {"full": agent}),), matches=()
    )
    step = [*class_steps(results, language), *next_steps(results, language)[HOSTILE]][0]
    assert all(text and text.isprintable() for text in (step.what, step.step, *step.lines))
    for line in step.lines[kind == Kind.LINKED :]:  # its first is for links.txt
        pasted = line[2:] if line.startswith('# "') else line
        assert tomllib.loads(pasted.replace("score = ?", "score = 5")).keys() <= {HOSTILE}
