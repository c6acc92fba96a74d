"""Which version counts, and how late it is."""

from datetime import date, datetime, timedelta

import pytest

from grader.connectors.discord.versions import History
from grader.core.errors import UsageError
from grader.core.settings import Settings
from grader.course.posts import Post, PostedFile
from grader.engine.intake.answers.finding import find_answers
from grader.engine.intake.downloads.download import FirstReading
from grader.engine.intake.downloads.identity import Identity
from grader.engine.scoring.lateness import Clock
from tests.connectors.stand_in import ON_TIME
from tests.connectors.support import DEADLINE, LATE, SETTINGS, ZONE, report, sheet
from tests.marking_support import Class
from tests.support import ROOT
from tests.term_support import code

slow = pytest.mark.slow
MINUTE = timedelta(minutes=1)


def history(*posts):
    """A post is a link, a long text, or files as "name:contents". A, B are agents; q, r answers; # the ID."""

    def read(file):
        held = set(file.stored.partition(":")[2])
        identity = Identity(("000001",) if "#" in held else ())
        return FirstReading(identity, frozenset(held & set("AB")), frozenset(held & set("qr")))

    made = []
    for number, post in enumerate(posts):
        time, specs = ON_TIME + number * MINUTE, [] if "://" in post or len(post) > 100 else post.split()
        files = [PostedFile(s.partition(":")[0], s, time, s.rstrip("-"), s.endswith("-")) for s in specs]
        made.append(Post(1, 1, time, "" if files else post, tuple(files)))
    return History(made, read, lambda text, time: PostedFile("text", "", time, text), {}).versions


@pytest.mark.parametrize(
    ("posts", "files", "doubts"),
    [
        (["a.py:AB", "q.md:q"], "a.py:AB q.md:q", ""),
        (["a.py:A b.py:B q.md:q", "b.py:B2"], "a.py:A q.md:q b.py:B2", ""),
        (["a.py:AB q.md:q", "q_1.md:q2"], "a.py:AB q_1.md:q2", ""),
        (["a.py:AB util.py: q.md:q", "r.pdf:ABq#"], "r.pdf:ABq#", ""),
        (["r.pdf:ABq#", "final.pdf:ABqr#"], "final.pdf:ABqr#", ""),
        (["r.pdf:ABq#", "shot.png:"], "r.pdf:ABq# shot.png:", ""),
        (["a.py:AB-", "b.py:AB2"], "b.py:AB2", ""),  # a dash: deleted
        (["a.py:AB-", "a.py:AB"], "a.py:AB-", ""),
        (["r.pdf:ABq#", "https://tenor.com/thanks"], "r.pdf:ABq#", ""),
        (["r.pdf:ABq#", "b.py:B2", "r.pdf:ABq#2"], "r.pdf:ABq#2", ""),
        (["r.pdf:ABq#", "kit.zip:ABqr"], "kit.zip:ABqr", "replaces"),
        (["a.py:AB", "why.py:AB2"], "why.py:AB2", "replaces"),
        (["r.pdf:ABq#", "b.py:B2"], "r.pdf:ABq# b.py:B2", "overlaps"),
        (["a.py:AB util.py:", "util_1.py:2"], "a.py:AB util.py: util_1.py:2", "overlaps"),
        (["a.py:AB image.png:1", "image.png:2"], "a.py:AB image.png:2", "lacks"),
        (["r.pdf:ABq# image.png:1", "image.png:2"], "r.pdf:ABq# image.png:2", ""),
        (["r.pdf:ABq#", "r.pdf:qr"], "r.pdf:qr", "lacks"),
        (["r.pdf:ABq#-"], "r.pdf:ABq#-", "deleted"),
        (["r.pdf:ABq#", "https://files.example/new"], "r.pdf:ABq#", "link"),
    ],
)
def test_the_latest_version_is_known_or_else_in_doubt(posts, files, doubts):
    latest = history(*posts)[-1]
    assert " ".join(file.stored for file in latest.files).strip() == files
    assert " ".join(doubt for doubt, _ in latest.doubts) == doubts


def test_a_long_message_joins_only_files_that_have_no_answers():
    typed = "Explore first. " * 20
    assert [file.sha256 for file in history("a.py:AB", typed)[-1].files] == ["a.py:AB", typed]
    assert [len(version.files) for version in history("r.pdf:ABq#", typed)] == [1]
    assert history(typed) == []


def test_the_same_file_again_is_no_new_version_but_going_back_to_it_is():
    assert len(history("a.py:A", "a.py:A")) == 1
    assert len(history("a.py:A", "a.py:A2", "a.py:A")) == 3


@slow
def test_answers_that_are_posted_again_under_each_others_names_change_places(term, discord):
    discord.post("ana", {"agents.py": code(), "x.py": "", "fixed_constant.md": "B", "fixed_random.md": "A"})
    discord.post("ana", {"agents_1.py": code(), "x_1.py": ""})
    discord.post("ana", {"helper.py": "", "fixed_constant.md": "A", "fixed_random.md": "B"})
    term.collect()
    assert len(term.versions("ana")) == 2
    assert "helper.py" in term.submissions()["ana"]
    assert (term.course / "submissions/discord-ana/fixed_constant.md").read_text() == "A"


@pytest.mark.parametrize(
    ("course", "rounding", "after", "days"),
    [
        ({"deadline": "2027-03-15"}, "up", timedelta(seconds=-1), 0),
        ({"deadline": "2027-03-15"}, "up", timedelta(0), 1),
        ({"deadline": "2027-03-15T23:59:00"}, "up", timedelta(seconds=-30), 0),
        ({"deadline": "2027-03-15T23:59:00"}, "up", timedelta(hours=30), 2),
        ({"deadline": "2027-03-15T23:59:00"}, "down", timedelta(hours=30), 1),
        ({"deadline": "2027-03-15T23:59:00"}, "exact", timedelta(hours=30), 1.25),
        ({"deadline": "2027-03-15T23:59:00-06:00", "timezone": ""}, "up", MINUTE, 1),
        ({"deadline": "2027-03-13", "timezone": "America/Chicago"}, "up", -30 * MINUTE, 3),  # summer time
        ({"deadline": "2027-03-15", "timezone": ""}, "up", -MINUTE, None),
        ({"deadline": "2027-03-15", "timezone": ""}, "up", timedelta(days=-1), 0),
        ({}, "up", timedelta(days=9), 0),
    ],
)
def test_days_late_follow_from_the_deadline_and_the_zone(course, rounding, after, days):
    settings = Settings(course={"timezone": "America/Mexico_City"} | course, late={"rounding": rounding})
    assert Clock(settings).days_late(DEADLINE + after) == days


@pytest.mark.parametrize(
    "course",
    [
        {"deadline": "2027-03-15", "timezone": "America/Mexico_City"},
        {"deadline": "2027-03-15T23:59:00-06:00"},
    ],
)
def test_another_deadline_is_read_in_the_courses_zone(course):
    deadlines = (None, date(2027, 3, 16), datetime(2027, 3, 17, 6), DEADLINE - timedelta(days=1))
    assert [Clock(Settings(course=course), each).days_late(LATE) for each in deadlines] == [2, 1, 0, 3]


def test_an_unknown_zone_is_refused():
    with pytest.raises(UsageError, match="no such time zone"):
        Clock(Settings(course={"timezone": "CDMX"}))


@slow
def test_lateness_reaches_the_total_and_an_earlier_version_can_count(term, discord):
    ids = [f"00000{number}" for number in range(1, 7)]
    discord.post("repost", report(ids[0]))
    discord.post("shot", report(ids[1]))
    added = discord.post("added", text="soon")
    reworded = discord.post("reworded", report(ids[3]))
    discord.post("part", {"agents.py": code(), "fixed_constant_1.tex": "Explore."})
    discord.post("same", report(ids[5]))
    discord.post("repost", report(ids[0], extra="1"), at=LATE)
    discord.post("shot", {"why.png": "?"})
    discord.post("same", report(ids[5]))
    discord.post("part", {"agents.py": code(threshold=0.4)})
    discord.post("part", text=f"Clave única: {ids[4]}")
    discord.edit(added, LATE, report(ids[2]))
    discord.edit(reworded, LATE, content="Thanks")
    term.collect()
    assert term.grade(marks=sheet(*ids)) == {
        "discord-shot": ["which_version"],
        "discord-part": ["which_version"],
    }
    assert term.totals() == {"repost": 6, "shot": None, "added": 6, "reworded": 8, "part": None, "same": 8}
    feedback = (term.course / "results/feedback/000001.txt").read_text()
    assert "2027-03-17 06:00 CST. This is version 2 of your 2.\n  Days late: 2, which cost 2.00." in feedback

    lines = "".join(f'"discord-{name}".version = "1 of 2"\n' for name in ("repost", "shot", "part"))
    assert term.grade(overrides=lines) == term.grade() == {}
    assert term.totals() == {"repost": 8, "shot": 8, "added": 6, "reworded": 8, "part": 8, "same": 8}

    discord.post("repost", report(ids[0], extra="2"))
    term.collect()
    assert term.grade(marks=sheet(*ids, days_late=0)) == {
        "discord-repost": ["which_version", "stale_marks"],  # the sheet does not say for which version
        "discord-part": ["stale_marks"],
    }
    assert term.totals()["added"] == 8


@slow
def test_a_file_that_was_added_on_time_is_not_made_late_by_a_later_edit(term, discord):
    post = discord.post("ana", text="soon")
    discord.edit(post, DEADLINE - MINUTE, report("000001"))
    discord.edit(post, LATE, content="Here it is")
    term.collect()
    assert term.grade(marks=sheet("000001")) == {}
    assert term.totals() == {"ana": 8}
    assert term.rows["discord-ana"].posted[0].graded.moment == DEADLINE - MINUTE


@slow
def test_going_back_late_to_work_that_was_on_time_needs_a_look(term, discord):
    ids = {"back": "000001", "both.late": "000002", "renamed": "000003", "in.time": "000004"}
    for name, student_id in ids.items():
        discord.post(name, report(student_id), at=ON_TIME)
        discord.post(name, report(student_id, "B"), at=LATE if name == "both.late" else None)
        (content,) = report(student_id).values()
        again = {"final.zip": content, "proof.png": "?"} if name == "renamed" else report(student_id)
        discord.post(name, again, at=None if name == "in.time" else LATE + MINUTE)
    term.collect()
    looks = {f"discord-{name}": ["which_version"] for name in ("back", "both-late", "renamed")}
    assert term.grade() == looks
    assert term.grade(overrides='"discord-back".version = "1 of 3"', marks=sheet(*ids.values()))
    assert term.totals() == {"back": 8, "both-late": None, "renamed": None, "in-time": 8}


@slow
def test_a_report_as_the_kit_makes_it_replaces_loose_files_and_stands_alone(term, discord):
    pdf = (ROOT / "docs/sample-report.pdf").read_bytes()
    discord.post("ana", {"agents.py": code()})
    text = "Student ID: 000001\nCode: <https://git.example/ana/bandits.git>"
    discord.post("ana", {"000001.pdf": pdf}, text)
    term.collect()
    assert term.submissions() == {"ana": ["000001.pdf"]}
    assert term.grade() == {}
    assert term.rows["discord-ana"].student_id == "000001"


@slow
def test_without_a_zone_a_post_near_the_deadline_gets_no_total(term, discord):
    term.write({"assignment.toml": SETTINGS.replace(ZONE, "")})
    discord.post("early", report("000001"))
    discord.post("near", report("000002"), at=DEADLINE - MINUTE)
    assert "No time zone is set" in term.collect()
    assert term.grade(marks=sheet("000001", "000002")) == {"discord-near": ["no_timezone"]}
    assert term.totals() == {"early": 8, "near": None}


@slow
def test_posts_in_doubt_are_settled_on_the_marking_pages(term, discord):
    discord.post("ana", report("000001"))
    discord.post("ana", report("000002"))
    discord.post("link", text="Clave única: 000003 https://files.example/homework")
    gone = discord.post("gone", report("000004"), at=LATE)
    term.collect()
    discord.delete(gone)
    term.collect()
    looks = term.grade(marks=sheet("000004"))
    assert "only_a_link" in looks.pop("discord-link")
    assert looks == {"discord-ana": ["other_id"], "discord-gone": ["which_version"]}

    marker = Class(term.course).marker("Sample")
    assert 'placeholder="2"' in marker.open("/grades").html
    marker.settle("Version 1, 2027-03-10")
    marker.settle("Version 1, 2027-03-17")
    marker.find("000002").choose("I have looked")
    assert list(term.grade()) == ["discord-link"]
    assert (term.rows["discord-ana"].student_id, term.totals()["gone"]) == ("000001", 6)
    marker.open("/grades").enter("discord-gone", "days_late", "0")
    term.grade()
    assert term.totals()["gone"] == 8


@slow
def test_names_that_discord_changed_still_give_the_answer_and_the_id(term):
    files = {"ana_012345_2027_agentes.py": code(), "luis_123456_2027_agentes.py": code(threshold=0.4)}
    (term.course / "roster.csv").write_text("student_id\n000001\n012345\n123456\n")
    term.grade(files | {"eva_000001/agents.py": code(), "eva_000001/fixed_constant_1.tex": "Explore first."})
    assert [row.student_id for row in term.rows.values()] == ["012345", "000001", "123456"]
    assert set(files) < set(term.rows)
    assert list(find_answers({"fixed_constant_1.tex": b"Explore."}, ["fixed_constant"])) == ["fixed_constant"]


@slow
def test_each_member_is_as_late_as_their_own_deadline_makes_them(term, discord):
    term.write({"assignment.toml": SETTINGS.replace("03-15", "03-15\nteam_size = 3")})
    discord.post("ana", report(["000001", "000002", "000003"]), at=LATE)
    term.collect()
    head, *rows = sheet("000001", "000002", "000003").splitlines()
    deadlines = ("", "2027-03-16", "2027-03-17 06:00")
    text = "".join(f"{row},{day}\n" for row, day in zip((head, *rows), ("deadline", *deadlines), strict=True))
    assert term.grade(marks=text) == {}
    assert [member.total.total for member in term.results.members] == [6, 7, 8]
    feedback = [(term.course / f"results/feedback/00000{n}.txt").read_text() for n in (1, 2)]
    assert ["Your own deadline: 2027-03-16" in text for text in feedback] == [False, True]
