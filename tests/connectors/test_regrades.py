"""A student replies to their grade, the instructor answers in Settle, and the answer goes out once."""

import pytest

from grader.core.errors import UsageError
from tests.connectors.stand_in import PRIVATE_THREAD, error
from tests.connectors.support import LATE, report, sheet, students
from tests.marking_support import Class
from tests.support import write_files

slow = pytest.mark.slow
IDS = {"ana": "000001", "bea": "000002"}
ASKS = "Look at <b>question</b> 2 {{ 7 * 7 }} @everyone"


@pytest.fixture
def sent(term, discord):
    """Ana has her grade in a private message, and Bea in her thread."""
    discord.lists_members, term.thread = True, discord.thread(kind=PRIVATE_THREAD)
    discord.post("ana", report(IDS["ana"]))
    discord.post("bea", report(IDS["bea"]), place=term.thread)
    term.collect()
    term.write({"marks.csv": sheet(*IDS.values()), "discord.toml": students(**IDS)})
    term.send()
    discord.now = LATE
    return term


def settle(term):
    return Class(term.course).marker("Sample").open("/settle")


def test_a_reply_is_shown_as_text_and_answered_once_after_the_correction(sent, discord):
    (grade,) = discord.from_bot("ana")
    discord.reply("ana", grade, text=ASKS)
    discord.post("ana", text="Thank you.", place=int(grade["channel_id"]))
    assert "Settle\n  course: 000001" in sent.collect()
    marker = settle(sent)
    assert f"000001 was sent 8.00, and replied: {ASKS}" in marker.look
    assert "Thank you." in marker.look
    assert "<b>question" not in marker.html

    marker.enter(IDS["ana"], "adjustment", "1")
    assert "Saved:" in marker.choose("Save the answer", text="Right: p*q*r ```").text
    assert "Answers sent: 1 of 1" in sent.send()
    _, (correction, _), (answer, attached) = discord.inbox("ana")
    assert "now **9.00**" in correction
    assert ("```\nRight: p*q*r '''\n```" in answer, attached) == (True, "")
    assert "regrade" not in sent.collect()
    assert "nothing to send" in sent.send()
    assert marker.open("/settle").undo().status == 409


@slow
def test_an_answer_whose_reply_was_lost_is_not_sent_again(sent, discord):
    discord.reply("ana", discord.from_bot("ana")[0], text="Why?")
    sent.collect()
    settle(sent).choose("Save the answer", text="Because.")
    discord.after = lambda request: request.endpoint == "send" and error(400, 0)
    with pytest.raises(UsageError, match="Run this again"):
        sent.send()
    discord.after, discord.nonces = lambda request: None, {}
    sent.send()
    assert len(discord.inbox("ana")) == 2


@slow
def test_a_reply_to_the_answer_and_an_edit_are_asked_again(sent, discord):
    first = discord.reply("ana", discord.from_bot("ana")[0], text="Thanks")
    sent.collect()
    settle(sent).choose("It needs no answer")
    assert "nothing to send" in sent.send()
    discord.edit(first, LATE, content="Thanks, but why?")
    sent.collect()
    settle(sent).choose("Save the answer", text="Because.")
    sent.send()
    discord.reply("ana", discord.from_bot("ana")[1], text="I disagree")
    sent.collect()
    look = settle(sent).look
    assert look.index("but why?") < look.index("Your answer: Because.") < look.index("I disagree")


@slow
def test_a_request_in_a_thread_is_no_hand_in_and_its_answer_stays_private(sent, discord):
    discord.post("bea", {"screen.png": "a picture"}, "See the picture. " * 50, place=sent.thread)
    sent.collect()
    assert len(sent.versions("bea")) == 1
    marker = settle(sent)
    assert "not shown here: screen.png" in marker.look
    marker.choose("Save the answer", text="It stays.")
    discord.members[sent.thread] = ["ana"]
    sent.send()
    assert len(discord.inbox("bea", sent.thread)) == 1
    assert "It stays." in discord.inbox("bea")[0][0]


@slow
def test_only_the_students_own_messages_about_this_homework_are_requests(sent, discord):
    (grade,) = discord.from_bot("bea", sent.thread)
    discord.reply("sample.instructor", grade, text="Well done")
    discord.post("bea", {"next.py": "turns = 1"}, "The next homework", place=sent.thread)
    other = discord.post("grader", text="Another homework. Reference 0123456789ab", place=sent.thread)
    other["author"] = grade["author"]
    discord.post("bea", text="About the other one", place=sent.thread)
    assert "regrade" not in sent.collect()
    discord.reply("bea", grade, text="About the first one")
    assert "Settle\n  course: 000002" in sent.collect()


@slow
def test_an_answer_waits_for_a_grade_that_is_in_question_or_did_not_arrive(sent, discord):
    discord.reply("ana", discord.from_bot("ana")[0], text="Why?")
    sent.collect()
    settle(sent).choose("Save the answer", text="You get a point.")
    sent.write({"marks.csv": sheet(*IDS.values(), adjustment="much")})
    assert "wait for their student's grade (1)" in sent.send()
    sent.write({"marks.csv": sheet(*IDS.values(), adjustment=1)})
    discord.closed = {"ana": 403}
    assert "Answers sent: 0 of 1" in sent.send()
    discord.closed = {}
    assert "Answers sent: 1 of 1" in sent.send()


@slow
def test_collecting_for_a_later_homework_brings_the_requests_about_an_earlier_one(sent, discord, monkeypatch):
    write_files(sent.course.parent, {"term.toml": "", "later/assignment.toml": ""})
    discord.reply("ana", discord.from_bot("ana")[0], text="Why?")
    monkeypatch.chdir(sent.course.parent / "later")
    assert "Settle\n  course: 000001" in sent.collect()
    assert "Why?" in settle(sent).look
