"""One channel serves a term: a post goes to one homework, by its report or its dates, or is asked about."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest

from grader.connectors.discord.homeworks import Homework, with_homeworks
from grader.core.settings import Settings, load_settings
from grader.course.posts import Post, PostedFile
from grader.engine.intake.downloads.receipt import RECEIPT_FILE, rules_fingerprint
from grader.engine.scoring.lateness import Clock
from tests.connectors.stand_in import CHANNEL, FORUM
from tests.connectors.support import DEADLINE, SETTINGS, report, sheet, students
from tests.marking_support import Class
from tests.messy_class import report_pdf
from tests.support import write_files
from tests.term_support import code

SECOND = SETTINGS.replace("03-15", "03-25")


def day(number):
    return DEADLINE + timedelta(days=number)


def homework(name, due, since=None, channels=(CHANNEL,)):
    clock = Clock(Settings(course={"deadline": None if due is None else day(due)}))
    return Homework(name, clock, since and day(since).date(), channels)


A, B, C = homework("a", 0), homework("b", 10), homework("c", 20)


@pytest.mark.parametrize(
    ("term", "posts", "expected"),
    [
        ([A], {-9: "x.py", 90: "b.pdf"}, ["a", "a"]),
        ([A, B, C], {-1: "x.py", 9: "x.py", 19: "x.py", 25: "x.py"}, ["a", "b", "c", "c"]),
        ([A, B, C], {-1: "b.pdf", 19: "a.pdf"}, ["b", "a"]),
        ([A, B], {-1: "a.pdf", 9: "a.zip"}, ["a", "b"]),  # a repository, with the earlier report in it
        ([A, B], {-1: "x.py", 2: "x.py"}, ["a", "ab"]),
        ([A, B, C], {9: "x.py", 19: "x.py"}, ["ab", "c"]),
        ([A, B], {-1: "x.png", 12: "x.py"}, ["a", "ab"]),
        ([A, homework("b", 0)], {-1: "x.py"}, ["ab"]),
        ([A, B], {-1: "x.pdf", 2: "x.pdf", 9: "x.pdf"}, ["a", "ab", "b"]),  # reports that name no kit
        ([A, B], {-5: "x.py", -4.9: "x.md", -2: "x.png", -1: "x.zip"}, ["a", "a", "a", "ab"]),
        ([A, homework("b", 10, since=9)], {-1: "x.py", 8: "x.py"}, ["a", "a"]),
        ([A, homework("b", 10, channels=[FORUM])], {-1: "x.py", 9: "b.pdf"}, ["a", "a"]),
        ([A, homework("b", None, channels=[])], {-1: "x.py", 9: "x.py"}, ["a", "ab"]),
        ([homework("a", None), B], {-1: "x.py", 9: "b.pdf"}, ["ab", "b"]),
    ],
)
def test_a_post_is_for_the_homework_of_its_report_or_its_dates(term, posts, expected):
    made = [Post(CHANNEL, CHANNEL, day(n), "", (PostedFile(f, f, day(n), "hash"),)) for n, f in posts.items()]
    found = with_homeworks(made, term, lambda file: file.name[0])
    assert ["".join(names) for _, names in found] == expected


def test_work_in_a_reply_to_a_grade_may_be_for_the_homework_before():
    files = (PostedFile("x.zip", "x.zip", day(9), "hash"),)
    posts = [Post(CHANNEL, CHANNEL, day(-1), "", (replace(files[0], time=day(-1)),))]
    posts.append(Post(CHANNEL, CHANNEL, day(9), "Corrected", files, is_reply=True))
    assert [names for _, names in with_homeworks(posts, [A, B], lambda file: "")] == [["a"], ["a", "b"]]


def pdf_for(folder, student_id):
    rules = rules_fingerprint(load_settings(folder))
    receipt = json.dumps({"python": "3", "numpy": "2", "rules": rules, "scores": {}, "homework": folder.name})
    files = {"student.toml": f"id = {student_id!r}", "agents.py": code(), RECEIPT_FILE: receipt}
    return {"report.pdf": report_pdf(files)}


@pytest.mark.slow
def test_the_next_homework_changes_no_grade_of_the_first(term, discord, monkeypatch):
    first, second = term.course, term.course.parent / "second"
    accounts = students(ana="000001", bea="000002", cy="000003")
    write_files(first.parent, {"term.toml": "", "discord.toml": accounts, "second/assignment.toml": SECOND})
    discord.post("ana", report("000001"))
    discord.post("bea", report("000002"))
    discord.post("bea", report("000002", "For the second."), at=day(1.5))
    discord.post("ana", report("000001", **{"markov.py": "states = 3"}), at=day(7))
    discord.post("cy", pdf_for(second, "000003"), at=day(7))
    discord.post("cy", pdf_for(first, "000003"), at=day(7.5))
    assert "second: ana, cy" in term.collect()
    assert term.grade() == {"discord-bea": ["which_version"]}
    Class(first).marker("Sample").find("handin.zip (course, second)").choose("Version 1")
    assert term.grade(marks=sheet("000001", "000003")) == {}
    assert term.totals() == {"ana": 8, "bea": None, "cy": 0}
    assert term.rows["discord-bea"].days_late == 0

    monkeypatch.chdir(second)
    term.course = second
    term.collect()
    assert [[v.time for v in term.versions(name)] for name in ("ana", "cy")] == [[day(7)], [day(7)]]
    assert term.grade() == {"discord-bea": ["which_version"]}
    Class(second).marker("Sample").settle("Set it aside")
    assert term.grade() == {}
