"""What was collected and sent survives a rename, a restored copy and an upgrade, or else the run stops."""

import shutil
import sys
from dataclasses import replace

import pytest

from grader.core.errors import UsageError
from grader.core.records.entries import Topic
from grader.course.folder import Course
from grader.course.old_posts import migrate_posts
from grader.course.posts import as_values, load_posts, record, recorded
from tests.connectors.stand_in import CHANNEL
from tests.connectors.support import LATE, report, sheet, students
from tests.released.test_format_2 import ACCOUNTS, unpack
from tests.support import run_grader

slow = pytest.mark.slow
DISAGREE = "disagree on what was collected"
SENT = ["9.25", "4.05", "7.97", "5.50", "8.15"]  # in the course of format 2


@pytest.fixture
def late(term, discord):
    """Ana posted on time, and again two days late. older.sqlite is from between the two."""
    discord.post("ana", report("000001"))
    term.write({"discord.toml": students(ana="000001")})
    term.collect()
    shutil.copy(term.course / "marking.sqlite", term.course / "older.sqlite")
    discord.post("ana", report("000001", extra="1"), at=LATE)
    term.collect()
    term.write({"marks.csv": sheet("000001")})
    return term


def totals(term, **more):
    assert term.grade(**more) == {}
    return term.totals()


def restore(term):
    shutil.copy(term.course / "older.sqlite", term.course / "marking.sqlite")


@slow
def test_a_renamed_folder_stops_the_run_also_once_it_has_been_brought_back(late):
    renamed = (late.course / "submissions/discord-ana").rename(late.course / "submissions/ana")
    with pytest.raises(UsageError, match=f"{DISAGREE}.*: ana, discord-ana"):
        late.grade()
    late.write({"submissions/ana/note.txt": "Mended"})
    late.collect()
    with pytest.raises(UsageError, match=rf"{DISAGREE}.*: ana\."):
        late.grade()
    shutil.rmtree(renamed)
    assert totals(late) == {"ana": 6}


@slow
def test_days_late_are_kept_without_the_files_and_in_a_copy_of_submissions(late):
    shutil.rmtree(late.course / "discord")
    assert totals(late) == {"ana": 6}
    copy = (late.course / "submissions").rename(late.course / "elsewhere")
    assert totals(late, source=copy) == {"ana": 6}


@slow
def test_a_chosen_version_whose_file_is_gone_needs_a_look_until_it_is_collected_again(late):
    assert totals(late, overrides='"discord-ana".version = "1 of 2"') == {"ana": 8}
    shutil.rmtree(late.course / "discord")
    done = run_grader(late.course, "grade")
    assert "handin.zip is missing. Restore it" in " ".join(done.stdout.split())
    assert "which_version" in late.looks()["discord-ana"]
    assert late.totals() == {"ana": None}
    late.collect()
    assert totals(late) == {"ana": 8}


@slow
def test_the_last_copy_of_a_deleted_post_is_not_lost_to_a_new_version(late, discord):
    shutil.rmtree(late.course / "discord")
    discord.delete(discord.messages[CHANNEL][-1])
    discord.post("ana", report("000001", extra="2"))
    late.collect()
    kept = {path.read_bytes() for path in (late.course / "discord/files/discord-ana").iterdir()}
    assert report("000001", extra="1")["handin.zip"] in kept


@slow
@pytest.mark.parametrize("is_lost", [False, True])
def test_an_older_or_lost_record_stops_the_run_until_the_channel_is_collected_again(late, is_lost):
    restore(late)
    if is_lost:
        (late.course / "marking.sqlite").unlink()
        for command in (late.grade, late.collect):
            with pytest.raises(UsageError, match=r"marking\.sqlite is missing"):
                command()
        late.write({"marking.sqlite": ""})
    with pytest.raises(UsageError, match=DISAGREE):
        late.grade()
    late.write({"submissions/discord-ana/note.txt": "Mended"})
    late.collect()
    assert totals(late) == {"ana": 6}
    assert late.submissions() == {"ana": ["handin.zip", "note.txt"]}


@slow
def test_a_folder_that_was_left_half_done_is_not_graded(late, monkeypatch):
    late.write({"discord.toml": 'staff = ["ana"]'})
    late.collect()
    late.write({"discord.toml": ""})
    with monkeypatch.context() as patch:
        patch.setattr("grader.course.posts.Account.stamp", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            late.collect()
    with pytest.raises(UsageError, match=DISAGREE):
        late.grade()
    late.collect()
    assert totals(late) == {"ana": 6}


@slow
def test_a_message_that_an_older_record_lacks_is_not_sent_twice(late, discord):
    shutil.copy(late.course / "marking.sqlite", late.course / "older.sqlite")
    for adjustment in (0, 1):
        late.write({"marks.csv": sheet("000001", adjustment=adjustment)})
        late.send()
    discord.nonces.clear()
    restore(late)
    assert "Discord shows that they have it\n  000001 -> @ana" in late.send()
    assert "nothing to send" in late.send()
    assert len(discord.inbox("ana")) == 2

    restore(late)
    late.write({"marks.csv": sheet("000001")})
    assert "sent another total" in late.send()
    assert len(discord.inbox("ana")) == 2
    late.send(again=True)  # they had this one too, but not last
    assert ["**6.00**" in text for text, _ in discord.inbox("ana")] == [True, False, True]


@slow
def test_another_homeworks_message_does_not_hide_one_that_was_sent(late, discord):
    shutil.copy(late.course / "marking.sqlite", late.course / "older.sqlite")
    late.send()
    (conversation,) = (discord.messages[number] for number in discord.private.values())
    conversation.append(conversation[0] | {"id": str(int(conversation[0]["id"]) + 1), "content": "**Next**"})
    restore(late)
    assert "Sent: 0 of 1." in late.send()


@pytest.fixture
def old(tmp_path, monkeypatch):
    monkeypatch.chdir(unpack(tmp_path))
    return Course.here()


def test_the_old_files_are_taken_in_once_even_if_that_is_cut_short(old, monkeypatch):
    before = {path.name: path.read_bytes() for path in old.folder.glob("discord/*.json")}
    with monkeypatch.context() as patch:
        patch.setattr("shutil.move", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            migrate_posts(old)
    migrate_posts(old)
    assert {a.username: number for number, a in load_posts(old).accounts.items()} == ACCOUNTS
    assert [each.total for each in recorded(old, Topic.SENT).values()] == SENT
    assert {path.name: path.read_bytes() for path in old.private.glob("before_format_3/*.json")} == before
    assert [path.name for path in old.folder.glob("discord/*")] == ["files"]


def test_old_files_that_come_back_undo_nothing(old):
    migrate_posts(old)
    posts, (key, delivery) = load_posts(old), recorded(old, Topic.SENT).popitem()
    posts.accounts[1001].username = "renamed"
    posts.channels.append(21)
    record(old, as_values(posts) | {(Topic.SENT, *key): replace(delivery, total="1.00")})
    stored = (old.folder / "marking.sqlite").read_bytes()
    shutil.copytree(old.private / "before_format_3", old.folder / "discord", dirs_exist_ok=True)
    migrate_posts(old)
    assert (old.folder / "marking.sqlite").read_bytes() == stored
    assert not [*old.folder.glob("discord/*.json")]


@pytest.mark.parametrize("name", ["posts.json", "sent.json"])
@pytest.mark.parametrize("content", ["{", "[]"])
def test_a_damaged_old_file_is_refused_and_left_there(old, name, content):
    path = old.folder / "discord" / name
    path.write_text(content)
    with pytest.raises(UsageError, match=f"{name} is damaged"):
        migrate_posts(old)
    assert path.read_text() == content


@slow
def test_an_old_course_without_its_posts_is_not_graded(old):
    shutil.rmtree(old.folder / "discord")
    done = run_grader(old.folder, "grade")
    assert (done.returncode, DISAGREE in done.stderr) == (2, True)
