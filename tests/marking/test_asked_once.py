"""Suggested IDs, and grades that changed since they were sent, are each one question for the class."""

import re
import tomllib

import pytest

from grader.core.records.entries import Topic
from grader.core.records.posts import Delivery
from grader.core.settings import load_settings
from grader.course.folder import Course
from grader.course.posts import record
from grader.engine.reporting.next_steps import class_steps, next_steps
from grader.marking.snapshot import address_of
from tests.marking_support import SETTINGS, submission

pytestmark = pytest.mark.slow

ROSTER = "student_id,name\n000001,Sample A\n000006,Sample <b>F\n000007,Sample G\n000008,Sample H\n"
ROSTER += "".join(f"00000{n},Sample {n}\n" for n in range(2, 6))
SUGGESTED = {
    "six": "000006",
    "stranger": "777777",
    "taken": "000001",
    "twin_a": "000007",
    "twin_b": "000007",
    "either": "000008 888888",
    "rival": "888888",
}
ON_THEIR_OWN = {"taken", "twin_a", "twin_b", "either", "rival"}
LATE = "student_id,one,days_late\n000001,8,1\n000002,8,2\n000003,8,0\n"


def asked_about(group, kind):
    group.grade()
    students = group.regrader.results.students
    return {s.submission for s in students if any(note.kind == kind for _, note in s.open_notes())}


def ids(group):
    return {s.submission: s.student_id for s in group.regrader.results.students if s.submission in SUGGESTED}


@pytest.fixture
def suggested(group):
    files = {"roster.csv": ROSTER}
    for name, numbers in SUGGESTED.items():
        files |= submission(None, f"By {name}.", name) | {f"submissions/{name}/notes {numbers}.txt": "Notes"}
    group.grade(files)
    assert asked_about(group, "weak_id") == set(SUGGESTED)
    return group


def test_one_block_confirms_the_ids_that_nothing_contests(suggested):
    (step,) = class_steps(suggested.regrader.results)
    assert step.lines == (
        "# 000006 Sample <b>F",
        '"six".id = "000006"  # in place of any earlier one',
        "# 777777 (not on the roster)",
        '"stranger".id = "777777"  # in place of any earlier one',
    )
    assert {name for name, own in next_steps(suggested.regrader.results).items() if own} == ON_THEIR_OWN
    suggested.grade({"overrides.toml": "\n".join(step.lines)})
    assert ids(suggested) == dict.fromkeys(ON_THEIR_OWN) | {"six": "000006", "stranger": "777777"}
    assert asked_about(suggested, "not_enrolled") == {"stranger"}


def test_one_button_confirms_the_same_ids(suggested):
    ana = suggested.marker("Ana").find("Suggested IDs")
    assert (ana.text.count("Suggested IDs (2)"), "six 000006 Sample <b>F" in ana.text) == (1, True)
    assert "<b>F" not in ana.html
    ana.choose("Confirm the ticked IDs")
    assert asked_about(suggested, "weak_id") == ON_THEIR_OWN
    assert ids(suggested) == dict.fromkeys(ON_THEIR_OWN) | {"six": "000006", "stranger": "777777"}


def test_an_id_that_is_unticked_is_still_asked_about(suggested):
    ana = suggested.marker("Ana").find("Suggested IDs")
    six, _ = next(form for form in ana.page.forms if form["action"] == "decide")["fields"].getlist("offer")
    assert "Saved: Confirm the ticked IDs (1)" in ana.choose("Confirm the ticked IDs", offer=six).text
    assert asked_about(suggested, "weak_id") == ON_THEIR_OWN | {"stranger"}
    assert "nothing is ticked" in ana.find("Suggested IDs").choose("Confirm the ticked IDs", offer=[]).text


def test_one_of_them_is_given_another_id_and_an_older_card_does_not_undo_that(suggested):
    ana = suggested.marker("Ana").find("Suggested IDs")
    own_page = f"student?student={address_of('stranger')}"
    assert own_page in ana.html
    suggested.marker("Beto").open(own_page).choose("Set the ID", text="000009")
    assert ana.choose("Confirm the ticked IDs").status in (400, 409)
    ana.find("Suggested IDs (1)").choose("Confirm the ticked IDs")
    suggested.grade()
    assert (ids(suggested)["six"], ids(suggested)["stranger"]) == ("000006", "000009")


def send(group, reference):
    totals = {whose: total for whose, total in group.totals().items() if total}
    sent = {(Topic.SENT, i, reference): Delivery(1, 1, reference, totals[i], (), "", True) for i in totals}
    record(Course(group.folder, load_settings(group.folder)), sent)


def with_penalty(points):
    return {"assignment.toml": f"{SETTINGS}[late]\npoints_per_day = {points}\n"}


@pytest.fixture
def changed(group):
    group.grade({"marks.csv": LATE})
    send(group, "first")
    group.grade(with_penalty(2))
    assert asked_about(group, "sent") == {"sample_000001", "sample_000002"}
    return group


def test_one_block_accepts_the_new_totals_and_a_later_change_is_asked_again(changed):
    (step,) = class_steps(changed.regrader.results)
    assert tuple(re.sub(r" \(\w{6}\)", "", line) for line in step.lines) == (
        "# 000001 was sent 7.00, and would now get 6.00. Changed since: the course's rules.",
        '"sample_000001".reviewed.sent = "From 7.00 to 6.00."  # in place of any earlier one',
        "# 000002 was sent 6.00, and would now get 4.00. Changed since: the course's rules.",
        '"sample_000002".reviewed.sent = "From 6.00 to 4.00."  # in place of any earlier one',
    )
    assert list(next_steps(changed.regrader.results).values()) == [[], []]
    changed.grade({"overrides.toml": "\n".join(step.lines[:2])})
    assert asked_about(changed, "sent") == {"sample_000002"}

    changed.grade(with_penalty(3))
    assert asked_about(changed, "sent") == {"sample_000001", "sample_000002"}
    (step,) = class_steps(changed.regrader.results)
    assert re.search(r'"From 7.00 to 5.00 \(\w{6}\)."  # in place of any earlier one$', step.lines[1])
    rows = changed.grade({"overrides.toml": "\n".join(step.lines)})
    assert [(rows[i]["total"], rows[i]["status"]) for i in ("000001", "000002")] == [
        ("5.00", "ok"),
        ("2.00", "ok"),
    ]


def test_one_button_accepts_only_the_new_totals_that_it_showed(changed):
    ana = changed.marker("Ana").open("/settle")
    assert ana.text.count("Changed since sent (2)") == 1
    assert "000002 was sent 6.00, and would now get 4.00. Changed since: the course's rules." in ana.text
    changed.grade(with_penalty(3))
    assert ana.choose("the new totals stand").status == 400
    assert "No submission needs a look" in ana.open("/settle").choose("the new totals stand").text
    assert asked_about(changed, "sent") == set()


def test_a_team_has_a_line_for_each_member_and_one_answer(group):
    teams = "[course]\nteam_size = 2\n"
    pair = submission(None, "Ours.", "pair") | {"submissions/pair/student.toml": 'id = ["000006", "000007"]'}
    marks = "student_id,one,days_late\n000006,8,1\n000007,8,1\n"
    group.grade(pair | {"roster.csv": ROSTER, "assignment.toml": SETTINGS + teams})
    group.grade({"marks.csv": marks})
    send(group, "first")
    group.grade({"assignment.toml": with_penalty(2)["assignment.toml"] + teams})
    (step,) = class_steps(group.regrader.results)
    assert [line[:17] for line in step.lines[:2]] == ["# 000006 was sent", "# 000007 was sent"]
    lines = re.sub(r" \(\w{6}\)", "", "\n".join(step.lines))
    assert tomllib.loads(lines) == {"pair": {"reviewed": {"sent": "From 7.00 to 6.00."}}}
    group.marker("Ana").open("/settle").choose("the new totals stand")
    assert asked_about(group, "sent") == set()
