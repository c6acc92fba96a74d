"""`grader collect` against the stand-in: what is read, what goes wrong, and where the token goes."""

import os
import subprocess
import threading
from datetime import timedelta

import pytest
from flask import redirect
from hypothesis import given
from hypothesis import strategies as st

from grader.connectors.discord.access import API, Access
from grader.connectors.discord.names import file_name
from grader.core.errors import UsageError
from grader.engine.intake.downloads.containers import MOST_BYTES
from tests.connectors.stand_in import CHANNEL, FORUM, PRIVATE_THREAD, TOKEN, error, too_many, user
from tests.connectors.support import LATE, report, sheet
from tests.support import grader_command
from tests.term_support import code

slow = pytest.mark.slow


@slow
def test_every_page_thread_forward_and_reply_is_collected_once(term, discord):
    first = discord.post("ana", {"a.py": "a = 1"})
    for _ in range(120):
        discord.post("chatty", text="hello")
    discord.reply("bea", first, {"b.py": "b = 1"})
    discord.reply("chatty", first, text="nice")
    elsewhere = discord.post("cy", {"c.py": "c = 1"}, place=discord.thread(parent=FORUM))
    discord.forward("cy", elsewhere)
    discord.post("di", {"d.py": "d = 1"}, place=discord.thread(archived=True))
    discord.post("eva", {"e.py": "e = 1"}, place=discord.thread(kind=PRIVATE_THREAD))
    discord.post("fer", {"f.py": "f = 1"}, place=discord.thread(kind=PRIVATE_THREAD, archived=True))
    discord.post("sample.instructor", {"kit.zip": "the kit"})
    discord.post("hook", {"g.py": "g = 1"}, author=user(7, "hook", bot=True))
    said = term.collect()
    names = ["ana", "bea", "cy", "di", "eva", "fer"]
    assert term.submissions() == {name: [f"{name[0]}.py"] for name in names}
    assert "the files of 4 of these" in said
    assert "sample.instructor" in said
    stored = (term.course / "marking.sqlite").read_bytes()
    assert "Files downloaded now: 0" in term.collect(None)
    assert (term.course / "marking.sqlite").read_bytes() == stored
    assert len(discord.file_headers) == 6
    assert not any("authorization" in headers.lower() for headers in discord.file_headers)
    assert not any(TOKEN.encode() in path.read_bytes() for path in term.course.rglob("*") if path.is_file())
    assert "DISCORD_TOKEN" not in os.environ


@pytest.mark.parametrize(
    ("switch", "named"), [("has_intent", "Message Content Intent"), ("reads_history", "Read Message History")]
)
def test_empty_replies_name_the_switch(term, discord, switch, named):
    discord.post("ana", {"a.py": "a = 1"})
    setattr(discord, switch, False)
    with pytest.raises(UsageError, match=named):
        term.collect()
    assert sorted(os.listdir(term.course)) == [".grader", "assignment.toml"]


def test_a_wrong_token_channel_or_address_is_named(term, discord, monkeypatch):
    with pytest.raises(UsageError, match="refused DISCORD_TOKEN"):
        term.collect(token="another")
    assert discord.calls.total() == 1
    with pytest.raises(UsageError, match="Set DISCORD_TOKEN") as refusal:
        term.collect(token=f"{TOKEN}\nmore")
    assert TOKEN not in str(refusal.value)
    with pytest.raises(UsageError, match="no such channel"):
        term.collect(99)
    with pytest.raises(UsageError, match="long number"):
        term.collect("#homework")
    monkeypatch.setenv("DISCORD_API_URL", discord.url.replace("http", "ftp"))
    with pytest.raises(UsageError, match="https address"):
        term.collect()


def test_the_token_follows_no_redirect_and_is_not_quoted_back(term, discord):
    discord.before = lambda request: redirect(f"{discord.files_url}/attachments/1", 307)
    with pytest.raises(UsageError, match="307"):
        term.collect()
    assert discord.file_headers == []
    discord.before = lambda request: error(400, 1, f"Bad {request.headers['Authorization']}")
    with pytest.raises(UsageError, match=r"Bad Bot \[the token\]") as refusal:
        term.collect()
    assert refusal.value.__context__ is None


def test_files_come_only_from_where_they_are_expected():
    real, local = Access(API, TOKEN), Access("http://127.0.0.1:1/api", TOKEN)
    assert real.serves_files("https", "cdn.discordapp.com", 443)
    assert not real.serves_files("http", "cdn.discordapp.com", 80)
    assert not real.serves_files("https", "cdn.discordapp.com.example", 443)
    assert not real.serves_files("https", "127.0.0.1", 443)
    assert not local.serves_files("https", "cdn.discordapp.com", 443)
    assert TOKEN not in repr(real)


@given(st.text(max_size=300) | st.text("./\\aCON", max_size=8), st.text(max_size=300))
def test_any_name_becomes_a_plain_visible_file_name(name, title):
    first = file_name(name, title, ())
    assert first[0] != "."
    assert not set(first) & set('/\\:*?"<>|\0\n')
    assert len(first.encode()) < 220
    assert file_name(name, title, {first.lower()}).lower() != first.lower()


@slow
def test_a_forum_is_read_past_a_hundred_archived_posts(term, discord):
    for number in range(105):
        discord.post(f"s{number}", {"a.txt": "a"}, place=discord.thread(FORUM, archived=number > 1))
    term.collect(FORUM)
    assert len(term.submissions()) == 105


@slow
def test_hidden_private_threads_are_warned_of_and_not_taken_for_deleted(term, discord):
    discord.post("sample.instructor", text="Hand in here")
    discord.post("ana", report("000001"), place=discord.thread(kind=PRIVATE_THREAD))
    assert "Please note" not in term.collect()
    discord.manages_threads = False
    assert "Manage Threads" in term.collect()
    discord.before = lambda request: (
        error(403, 60003) if request.path.endswith("0/threads/archived/private") else None
    )
    assert "two-factor" in term.collect()
    assert term.versions("ana")[-1].doubts == ()


@slow
def test_a_rate_limit_is_waited_out_and_an_expired_link_is_new_in_the_next_run(term, discord):
    discord.post("ana", {"a.py": "a = 1"})
    discord.before = lambda request: too_many() if discord.calls[request.endpoint] == 1 else None

    def expire(request):
        discord.signature = 1

    discord.before_file = expire
    with pytest.raises(UsageError, match=r"(?s)its link answered 404.*Run this again"):
        term.collect()
    term.collect()
    assert (term.course / "submissions/discord-ana/a.py").read_text() == "a = 1"
    assert len(discord.file_headers) == 2
    discord.before = lambda request: too_many(1320)
    with pytest.raises(UsageError, match="wait 22 minutes"):
        term.collect()


@slow
def test_a_failed_download_holds_the_total_until_a_rerun_gets_it(term, discord):
    discord.post("ana", report("000001"))
    broken = discord.post("ana", report("000001", "Better."))["attachments"][0]["id"]
    discord.post("bea", report("000002"))
    discord.before_file = lambda request: redirect(discord.url) if broken in request.path else None
    with pytest.raises(UsageError, match=r"discord-ana: handin\.zip: its link answered 302"):
        term.collect()
    assert term.grade(marks=sheet("000001", "000002")) == {"discord-ana": ["which_version"]}
    assert term.totals() == {"ana": None, "bea": 8}
    discord.before_file = lambda request: None
    assert "Files downloaded now: 1" in term.collect()
    assert [version.doubts for version in term.versions("ana")] == [(), ()]


@slow
def test_hostile_names_sizes_and_links_stay_inside_their_own_submission(term, discord):
    names = [
        "../../assignment.toml",
        "/posts.json",
        ".hidden",
        "CON.py",
        "A.py",
        "a.py",
        "é" * 300,
        "\x1b[2J",
    ]
    discord.post("../x_1_assignsubmission_file", {name: f"# {name}" for name in names})
    discord.post("canvas", {"ana_701234_9001_a.py": code("000002"), "luis_701235_9002_b.py": "b = 1"})
    discord.post("big", {"big.zip": "x"})["attachments"][0]["size"] = MOST_BYTES + 1
    discord.post("liar", {"a.py": b"x" * (MOST_BYTES + 1)})["attachments"][0]["size"] = 1
    discord.post("link", {"a.py": "x"})["attachments"][0]["url"] = (term.course / "assignment.toml").as_uri()
    discord.post("module", {"helper.py": "x = 1"})["attachments"][0]["title"] = "_helper"
    with pytest.raises(UsageError, match=r"(?s)liar: a\.py: it is larger.*does not lead to Discord's"):
        term.collect()
    found = term.submissions()
    assert len(found.pop("x-1-assignsubmission-file")) == len(names)
    assert (found["big"], found["liar"], found["link"], found["module"]) == ([], [], [], ["_helper.py"])
    assert sorted(os.listdir(term.course)) == [
        ".gitignore",
        ".grader",
        "assignment.toml",
        "discord",
        "marking.sqlite",
        "submissions",
    ]
    assert "which_version" in term.grade()["discord-big"]
    assert len(term.rows) == 6
    assert term.rows["discord-canvas"].student_id == "000002"


@slow
def test_what_the_instructor_put_in_submissions_is_never_touched(term, discord):
    term.write({"submissions/discord-ana/mine.py": code("000009"), "submissions/cy/a.py": code("000003")})
    discord.post("ana", {"agents.py": code("000001")}, at=LATE - timedelta(days=5))
    discord.post("bea", {"agents.py": code("000002")})
    term.collect()
    term.write({"submissions/discord-bea/agents.py": code("000002", 0.4)})
    discord.post("bea", {"agents.py": code("000002", 0.6)})
    assert "left alone" in term.collect()
    assert term.submissions() == {"ana": ["mine.py"], "bea": ["agents.py"]}
    assert "0.4" in (term.course / "submissions/discord-bea/agents.py").read_text()
    assert term.grade() == {"discord-ana": ["which_version"], "discord-bea": ["which_version"]}
    assert (term.rows["discord-ana"].student_id, term.rows["cy"].posted) == ("000001", ())


@slow
def test_staff_and_earlier_homework_are_left_out_once_named(term, discord):
    discord.post("ana", {"old.py": "old = 1"}, at=LATE - timedelta(days=60))
    discord.post("ana", {"new.py": "new = 1"}, at=LATE - timedelta(days=5))
    discord.post("assistant", {"kit.py": "kit = 1"})
    term.collect()
    term.write({"discord.toml": 'since = 2027-03-01\nstaff = ["@Assistant"]'})
    term.collect()
    assert term.submissions() == {"ana": ["new.py"]}


@slow
def test_a_student_who_takes_an_assistants_old_username_is_no_staff(term, discord):
    term.write({"discord.toml": 'staff = ["assistant"]'})
    discord.post("assistant", {"kit.py": "kit = 1"})
    term.collect()
    discord.rename("assistant", "doctor")
    discord.post("assistant", {"mine.py": "mine = 1"})
    term.collect()
    assert list(term.submissions().values()) == [["mine.py"]]


@slow
def test_a_killed_run_is_noticed_and_the_next_fetches_only_the_rest(term, discord):
    for number in range(1, 5):
        discord.post(f"s{number}", report(f"00000{number}"))
    term.write({"submissions/by_hand.py": code("000009")})
    third, killed = threading.Event(), threading.Event()

    def hang(request):
        if len(discord.file_headers) == 3:
            third.set()
            killed.wait(30)

    discord.before_file = hang
    environment = os.environ | {"DISCORD_TOKEN": TOKEN}
    with subprocess.Popen(grader_command("collect", CHANNEL), env=environment) as process:
        assert third.wait(60)
        process.kill()
    killed.set()
    with pytest.raises(UsageError, match="did not finish"):
        term.grade()
    assert "Files downloaded now: 2" in term.collect(None)
    assert term.submissions() == {f"s{number}": ["handin.zip"] for number in range(1, 5)}
