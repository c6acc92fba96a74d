"""`grader send` against the stand-in: only final grades, each to its own student, once."""

import os
import subprocess
import sys
import threading
import tomllib
from datetime import timedelta

import pytest

from grader.cli.grade import grade_and_show
from grader.core.errors import UsageError
from grader.engine.pipeline.request import Request
from tests.connectors.stand_in import PRIVATE_THREAD, PUBLIC_THREAD, TOKEN, error
from tests.connectors.support import DEADLINE, LATE, SETTINGS, report, sheet, students
from tests.support import HAS_SANDBOX, grader_command
from tests.term_support import code

slow = pytest.mark.slow
IDS = {"ana": "000001", "bea": "000002", "cy": "000003"}


@pytest.fixture
def unconfirmed(term, discord):
    for name, student_id in IDS.items():
        discord.post(name, report(student_id))
    term.collect()
    term.write({"marks.csv": sheet(*IDS.values())})
    return term


@pytest.fixture
def marked(unconfirmed):
    unconfirmed.write({"discord.toml": students(**IDS)})
    return unconfirmed


def counts(discord):
    return [len(discord.inbox(name)) for name in IDS]


@slow
def test_each_student_gets_their_own_feedback_once_and_then_only_corrections(marked, discord):
    discord.closed = {"bea": 403, "cy": 400}
    assert "000002 -> @bea\n  000003 -> @cy" in marked.send().partition("Cannot be messaged")[2]
    discord.closed = {}
    marked.write({"marks.csv": sheet(*IDS.values(), days_late=1)})
    marked.send()
    assert counts(discord) == [2, 1, 1]
    assert "now **7.00** out of 10 (before: 8.00)" in discord.inbox("ana")[1][0]
    for name, student_id in IDS.items():
        assert (
            discord.inbox(name)[-1][1] == (marked.course / f"results/feedback/{student_id}.txt").read_text()
        )
    assert "nothing to send" in marked.send(again=True)


@slow
def test_an_exam_that_changes_no_total_is_not_called_a_new_grade(marked, discord):
    marked.send()
    marked.write({"marks.csv": sheet(*IDS.values(), exam=10)})
    marked.send()
    message, feedback = discord.inbox("ana")[1]
    assert "still **8.00**" in message
    assert "Exam: 10" in feedback


@slow
def test_collect_says_when_a_late_post_replaces_one_that_was_on_time(marked, discord):
    discord.post("ana", report("000001", extra="1"), at=LATE)
    discord.post("dan", report("000004"), at=LATE)
    late = marked.collect().partition("Posted after the deadline\n")[2].splitlines()[:2]
    assert ["on time" in line for line in late] == [True, False]


@slow
def test_new_wording_is_sent_only_when_asked_and_a_grade_may_go_back(marked, discord):
    marked.send()
    marked.write({"assignment.toml": f'language = "es"\n{SETTINGS}'})
    assert "add --again" in marked.send()
    marked.send(only="1", again=True)
    assert counts(discord) == [2, 1, 1]
    assert "sigue siendo **8.00**" in discord.inbox("ana")[1][0]
    for adjustment in (1, 0):
        marked.write({"marks.csv": sheet(*IDS.values(), adjustment=adjustment)})
        marked.send(only="000001")
    assert counts(discord) == [4, 1, 1]
    with pytest.raises(UsageError, match="no student has the ID"):
        marked.send(only="000009")


@slow
def test_nothing_goes_without_a_yes_to_the_list_as_it_stands(marked, discord, monkeypatch):
    with pytest.raises(UsageError, match="add --yes"):
        marked.send(yes=False)
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda question: False)
    assert "000001 -> @ana: 8.00" in marked.send(yes=False)
    changed = {"marks.csv": sheet(*IDS.values(), adjustment=1)}
    monkeypatch.setattr("typer.confirm", lambda question: marked.write(changed) or True)
    with pytest.raises(UsageError, match="changed since that list"):
        marked.send(yes=False)
    assert discord.private == {}
    marked.send(yes=False)
    assert counts(discord) == [1, 1, 1]


@slow
def test_a_mistake_that_may_be_anyones_stops_every_message(marked, discord):
    marked.write({"overrides.toml": '"nobody".counts = true'})
    with pytest.raises(UsageError, match=r"(?s)nobody.*Nothing was sent"):
        marked.send()
    assert counts(discord) == [0, 0, 0]


@slow
def test_nothing_is_sent_after_a_collection_that_was_cut_short(marked, discord, monkeypatch):
    discord.post("ana", report("000001", "Better."))
    monkeypatch.setattr("grader.connectors.discord.client.Discord.download", lambda *_: sys.exit())
    with pytest.raises(SystemExit):
        marked.collect()
    with pytest.raises(UsageError, match=r"(?s)did not finish.*Nothing was sent"):
        marked.send()
    assert counts(discord) == [0, 0, 0]


@slow
def test_a_mistake_in_one_students_row_holds_only_that_student(marked, discord):
    marked.write({"marks.csv": sheet(*IDS.values()).replace("000002,,8", "000002,,eight")})
    assert "000002: needs a look" in marked.send()
    assert counts(discord) == [1, 0, 1]


@slow
def test_the_next_homework_in_the_same_channel_is_not_sent_as_a_correction(marked, discord):
    marked.send()
    discord.post("ana", report("000001", **{"markov.py": "states = 3"}), at=DEADLINE + timedelta(days=7))
    marked.collect()
    assert "000001: needs a look" in marked.send()
    assert counts(discord) == [1, 1, 1]


@slow
def test_nothing_provisional_is_sent(marked, discord):
    marked.write({"assignment.toml": SETTINGS.replace("_games = 1", "_games = 2")})
    grade_and_show(Request(games=1, jobs=1, no_sandbox=not HAS_SANDBOX))
    with pytest.raises(UsageError, match="rough look"):
        marked.send()
    marked.write({"assignment.toml": SETTINGS, "marks.csv": sheet("000001", "000002")})
    discord.post("bea", report("000002", "Another answer."))
    marked.collect()
    said = marked.send()
    assert counts(discord) == [1, 0, 0]
    assert "000002: needs a look: changed since marked\n  000003: not fully marked" in said


@slow
def test_the_sample_class_gets_nothing(term, discord):
    with pytest.raises(UsageError, match="sample class"):
        term.send()
    assert discord.calls.total() == 0


@slow
def test_an_account_in_doubt_gets_nothing_until_the_instructor_names_it(unconfirmed, discord):
    discord.post("impostor", report("000001", "Mine."))
    discord.post("di", text="I sent mine by mail")
    unconfirmed.collect()
    unconfirmed.write({"submissions/mail.py": code("000004"), "marks.csv": sheet(*IDS.values(), "000004")})
    assert unconfirmed.grade()["discord-ana"] == ["duplicate"]
    unconfirmed.write({"overrides.toml": '"discord-ana".counts = true'})
    said = unconfirmed.confirm()
    assert "which account is whose (@ana with 000001, @impostor with 000001)" in said
    assert "000004: not handed in on Discord" in said
    assert counts(discord) == [0, 1, 1]
    unconfirmed.write({"discord.toml": '[students]\n000001 = "ana"\n000004 = "di"\n000003 = "someone.else"'})
    assert "000003: needs a look: another's ID" in unconfirmed.send()
    assert [len(discord.inbox(name)) for name in ("ana", "di", "impostor")] == [1, 1, 0]


@slow
def test_a_first_match_is_confirmed_by_a_person_and_only_once(unconfirmed, discord):
    said = unconfirmed.confirm(answer=False)
    assert said.count("(new account)") == 3
    assert "Is each new account that student's own?" in said
    assert "until you confirm their accounts (3)" in unconfirmed.send()
    assert discord.private == {}

    discord.closed = {"bea": 403}
    unconfirmed.confirm(only="000002")
    discord.closed = {}
    assert "until you confirm their accounts (2)" in unconfirmed.send()
    assert counts(discord) == [0, 1, 0]


@slow
@pytest.mark.parametrize("before", ["", students(ana="000001")])
def test_yes_confirms_no_account_and_prints_the_lines_that_do(unconfirmed, discord, before):
    unconfirmed.write({"discord.toml": before})
    block = unconfirmed.send().partition("discord.toml\n")[2].partition("@cy\n")
    assert counts(discord) == [bool(before), 0, 0]
    pasted = before + block[0] + block[1]
    assert tomllib.loads(pasted)["students"]["000003"] == int(discord.users["cy"]["id"])
    unconfirmed.write({"discord.toml": pasted})
    unconfirmed.send()
    assert counts(discord) == [1, 1, 1]

    unconfirmed.write({"discord.toml": "", "marks.csv": sheet(*IDS.values(), adjustment=1)})
    unconfirmed.send()  # those that were sent to stay confirmed
    assert counts(discord) == [2, 2, 2]


@slow
def test_an_account_that_posts_only_a_classmates_id_does_not_get_their_grade(term, discord):
    discord.post("impostor", report("000001"))
    term.collect()
    term.write({"marks.csv": sheet("000001")})
    assert "000001 -> @impostor" in term.send()
    assert discord.private == {}


@slow
@pytest.mark.parametrize("was_seen", [True, False])
def test_a_listed_username_that_passes_to_another_account_takes_no_grade_along(marked, discord, was_seen):
    if was_seen:
        marked.grade()
    discord.rename("ana", "ana.new")
    discord.post("ana", text="Hello")
    marked.collect()
    said = marked.send()
    assert [len(discord.inbox(name)) for name in ("ana.new", "ana")] == [was_seen, 0]
    assert ("000001 -> @ana.new" if was_seen else "000001: needs a look: another's ID") in said


@slow
def test_a_member_of_a_team_is_messaged_only_through_their_own_account(term, discord):
    team = list(IDS.values())
    term.write({"assignment.toml": SETTINGS.replace("[course]", "[course]\nteam_size = 3")})
    discord.post("bea", report(team))
    discord.post("ana", report(team), at=LATE)  # the same work, so it makes nobody late
    discord.post("cy", text="I am in that team")
    term.collect()
    rows = [
        sheet(student_id, exam=exam).splitlines() for student_id, exam in zip(team, (3, 4, 5), strict=True)
    ]
    term.write({"marks.csv": "\n".join([rows[0][0], *(row[1] for row in rows)])})
    assert term.confirm().count("which account is whose") == 3
    term.write({"discord.toml": '[students]\n000001 = "ana"\n000003 = "cy"'})
    assert "000002: it is not clear which account is whose" in term.confirm()
    assert counts(discord) == [1, 0, 1]
    for name, total in (("ana", "3.00"), ("cy", "5.00")):
        ((text, feedback),) = discord.inbox(name)
        assert f"**{total}**" in text
        assert feedback == (term.course / f"results/feedback/{IDS[name]}.txt").read_text()
        assert "HOMEWORK: 8.00" in feedback


@slow
@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_kill_around_a_message_neither_repeats_nor_skips_it(marked, discord, moment):
    reached, killed = threading.Event(), threading.Event()

    def hang(request):
        if request.endpoint == "send" and discord.calls["send"] == 2:
            reached.set()
            killed.wait(30)
            return error(400, 0)
        return None

    setattr(discord, moment, hang)
    command = grader_command("send", "--yes", "--pause", 0, *([] if HAS_SANDBOX else ["--no-sandbox"]))
    with subprocess.Popen(command, env=os.environ | {"DISCORD_TOKEN": TOKEN}) as process:
        assert reached.wait(60)
        process.kill()
    killed.set()
    assert counts(discord) == [1, moment == "after", 0]
    discord.nonces.clear()  # Discord forgets them after a few minutes
    marked.send()
    assert counts(discord) == [1, 1, 1]


@slow
def test_a_lost_reply_is_no_second_message_and_a_refusal_stops_the_run(marked, discord):
    discord.after = lambda r: error(502, 0) if r.endpoint == "send" and discord.calls["send"] == 1 else None
    discord.before = lambda request: error(400, 40003) if discord.calls["open_private"] == 3 else None
    with pytest.raises(UsageError, match="too fast"):
        marked.send()
    assert counts(discord) == [1, 1, 0]


@slow
def test_a_grade_goes_to_a_private_thread_only_if_no_classmate_is_in_it(marked, discord):
    own, shared, public = (discord.thread(kind=k) for k in (PRIVATE_THREAD, PRIVATE_THREAD, PUBLIC_THREAD))
    for name, place in zip(IDS, (own, shared, public), strict=True):
        discord.post(name, text="Hello", place=place)
    discord.lists_members, discord.members = True, {own: ["sample.instructor"], shared: ["cy"]}
    marked.collect()
    marked.send()
    assert [len(discord.inbox("ana", place)) for place in (own, shared, public)] == [1, 0, 0]
    assert counts(discord) == [0, 1, 1]
    assert "nothing to send" in marked.send()

    discord.members[own].append("bea")
    marked.write({"marks.csv": sheet(*IDS.values(), adjustment=1)})
    marked.send()
    assert (len(discord.inbox("ana", own)), counts(discord)) == (1, [1, 2, 2])


@slow
@pytest.mark.parametrize("refused", ["members", "send"])
def test_a_thread_that_the_bot_cannot_use_gives_way_to_a_private_message(marked, discord, refused):
    own = discord.thread(kind=PRIVATE_THREAD)
    discord.post("ana", text="Hello", place=own)
    marked.collect()
    discord.lists_members = True
    discord.before = lambda r: error(403, 50001) if r.endpoint == refused and str(own) in r.path else None
    marked.send()
    assert (discord.inbox("ana", own), counts(discord)) == ([], [1, 1, 1])


@slow
def test_a_bot_that_is_barred_stops_at_once_having_served_the_threads(marked, discord):
    own = discord.thread(kind=PRIVATE_THREAD)
    discord.post("cy", text="Hello", place=own)
    marked.collect()
    discord.lists_members = True
    discord.before = lambda request: error(403, 20026) if request.endpoint == "open_private" else None
    with pytest.raises(UsageError, match=r"barred.*own private thread"):
        marked.send()
    assert (len(discord.inbox("cy", own)), discord.calls["open_private"]) == (1, 1)


@slow
def test_a_grade_that_is_sent_before_the_exam_says_so(marked, discord):
    marked.write({"assignment.toml": SETTINGS.replace("[course]", "[course]\nexam = 2027-03-20")})
    marked.send()
    marked.write({"marks.csv": sheet(*IDS.values(), exam=5)})
    marked.send()
    said = [["may change this grade" in text for text in message] for message in discord.inbox("ana")]
    assert said == [[True, True], [False, False]]


@slow
def test_four_hundred_students_in_private_threads(term, discord):
    ids = [f"{number:06}" for number in range(100001, 100401)]
    for student_id in ids:
        place = discord.thread(kind=PRIVATE_THREAD, archived=student_id < "100300")
        discord.post(f"s{student_id}", {"agents.py": code(student_id)}, place=place)
    term.collect()
    term.write({"marks.csv": sheet(*ids)})
    assert "Sent: 400 of 400." in term.confirm()
    for student_id in ids:
        ((_, feedback),) = discord.inbox(f"s{student_id}")
        assert student_id in feedback.splitlines()[0]
