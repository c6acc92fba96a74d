"""Students' replies to their grades, and the instructor's answers to those."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from hikari import Message

from grader.connectors.discord.client import NOT_ALLOWED, Discord, DiscordError, files_in, text_in
from grader.connectors.discord.sending import own_thread
from grader.connectors.discord.versions import is_picture
from grader.core.records.entries import Topic
from grader.core.records.posts import Regrade
from grader.core.text import digest
from grader.course.folder import Course
from grader.course.posts import load_posts, record, recorded
from grader.messages import say


def collect_regrades(courses: Sequence[Course], discord: Discord) -> list[str]:
    """Records each new reply to these homeworks' messages. Gives a line for each that it may not read."""
    unread = []

    @cache
    def conversation(student_id: str, channel: int) -> Sequence[Message]:
        try:
            return discord.conversation(channel)
        except DiscordError as error:
            if error.code not in NOT_ALLOWED:
                raise
            unread.append(f"{student_id}: {error}")
        return []

    for course in courses:
        sent, known = recorded(course, Topic.SENT), recorded(course, Topic.REGRADE)
        talk = [*sent.items(), *known.items()]
        references, new = {each.reference for _, each in talk if each.reference}, {}
        threads = {
            post.place for each in load_posts(course).accounts.values() for post in each.posts.values()
        }
        for student_id, account, channel in sorted({(who, e.account, e.channel) for (who, _), e in talk}):
            for message in _replies(conversation(student_id, channel), references, channel in threads):
                text, files = text_in(message), tuple(file.filename for file in files_in(message))
                name = digest(int(message.id), text, files)[:12]  # so an edit is read too
                if message.author.id == account and (text or files) and (student_id, name) not in known:
                    time = message.edited_timestamp or message.timestamp
                    regrade = Regrade(account, channel, int(message.id), time, text, files)
                    new[Topic.REGRADE, student_id, name] = regrade
        record(course, new)
    return unread


def unanswered(course: Course) -> list[str]:
    """The IDs of those who have asked for a regrade, and to whom nobody has written an answer."""
    return sorted({who for (who, _), each in recorded(course, Topic.REGRADE).items() if each.answer is None})


def _replies(conversation: Sequence[Message], references: set[str], is_thread: bool) -> Iterator[Message]:
    """A term's homeworks share a conversation. A message is about what it replies to, or the bot's last."""
    ours: dict[int, bool] = {}
    follows_ours = False
    for message in reversed(conversation):
        if message.author.is_bot:
            follows_ours = ours[message.id] = any(each in (message.content or "") for each in references)
            continue
        replied_to = message.referenced_message.id if message.referenced_message else 0
        is_hand_in = is_thread and any(not is_picture(file.filename) for file in files_in(message))
        ours[message.id] = ours.get(replied_to, follows_ours and not is_hand_in)
        if ours[message.id]:
            yield message


@dataclass(frozen=True)
class Answer:
    """What the instructor wrote to some of a student's messages, which are given by their names."""

    student_id: str
    text: str
    regrades: dict[str, Regrade]


def answers_due(course: Course) -> list[Answer]:
    """Those that have not been sent."""
    found: dict[tuple[str, int, str], Answer] = {}
    for (student_id, name), each in recorded(course, Topic.REGRADE).items():
        if each.answer and not each.reference:
            answer = found.setdefault(
                (student_id, each.account, each.answer), Answer(student_id, each.answer, {})
            )
            answer.regrades[name] = each
    return list(found.values())


def send_answer(course: Course, discord: Discord, answer: Answer, title: str, staff: set[int]) -> None:
    """Sends it once, where it was asked for if that is still private. Raises DiscordError."""
    asked = max(answer.regrades.values(), key=lambda each: each.message)
    reference, language = digest(sorted(answer.regrades))[:12], course.settings.language
    thread = own_thread(discord, asked.account, [asked.channel], staff)
    channel = thread or discord.private_channel(asked.account)
    if not any(reference in text for text in discord.sent_in(channel)):
        # As code, so that Discord makes nothing of its stars and underscores.
        text = say("discord.answer", language, title=title, text=answer.text.replace("```", "'''"))
        discord.send(channel, f"{text}\n{say('discord.closing', language, reference=reference)}", reference)
    done = {
        name: replace(each, reference=reference, channel=channel) for name, each in answer.regrades.items()
    }
    record(course, {(Topic.REGRADE, answer.student_id, name): each for name, each in done.items()})
