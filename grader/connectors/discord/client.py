"""The few calls to Discord that the grader makes."""

import asyncio
import logging
from collections.abc import Awaitable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import aiohttp
import hikari
from yarl import URL

from grader.connectors.discord.access import Access
from grader.core.errors import UsageError
from grader.core.text import printable

Reply = TypeVar("Reply")

PLAIN_TEXT = "text/plain; charset=utf-8"
MOST_WAIT = 120  # seconds, for one rate limit
CANNOT_BE_MESSAGED = (10013, 50007, 50033, 50278)  # Discord's codes
READING = "Give the bot View Channel and Read Message History there: Edit Channel, Permissions."
NOT_ALLOWED = (10003, 50001, 50013, 60003, 160005)  # gone, no access or permission, no two-factor, locked
USE_THREADS = (
    "A grade that goes to the student's own private thread needs no private message. Have the rest each post "
    "in one, collect, and send again. The bot then needs Server Members Intent, Send Messages in Threads and "
    "Attach Files. Or give out the files in results/feedback/ another way."
)
CAUSES = {
    10003: "Discord knows no such channel. Right-click the channel, and choose Copy Channel ID.",
    20026: f"Discord has barred the bot from new private messages, until an appeal succeeds. {USE_THREADS}",
    40003: f"The bot opens private messages too fast, and Discord may bar it if it goes on. {USE_THREADS}",
    40004: "Discord has suspended the bot's messages for now. See your Developer Portal.",
    50001: f"The bot cannot see that channel. Add it to the server. {READING}",
    50013: f"The bot lacks a permission in that channel. {READING}",
}
NO_INTENT = (
    "Discord hides the files and text of posts from this bot. In the Developer Portal, open your "
    "application, then Bot, and switch on Message Content Intent."
)
INTENT = (
    hikari.ApplicationFlags.MESSAGE_CONTENT_INTENT | hikari.ApplicationFlags.MESSAGE_CONTENT_INTENT_LIMITED
)
WITH_THREADS = (
    hikari.GuildTextChannel | hikari.GuildNewsChannel | hikari.GuildForumChannel | hikari.GuildMediaChannel
)


class DiscordError(UsageError):
    """Discord refused a request, or did not answer. `code` is its own number for the cause, or 0."""

    def __init__(self, message: str, code: int = 0) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Channel:
    """A channel, and the places in it that hold messages."""

    name: str
    places: dict[int, bool]  # whether each is a private thread
    may_hide_threads: bool  # private ones, which the bot has not been added to


@contextmanager
def connected(access: Access) -> Iterator["Discord"]:
    """A client that waits out rate limits, tries again after a failure, and follows no redirect."""
    logging.getLogger("hikari").setLevel(logging.CRITICAL)
    with asyncio.Runner() as runner:

        async def start() -> tuple[hikari.RESTApp, hikari.impl.RESTClientImpl, aiohttp.ClientSession]:
            settings = hikari.impl.HTTPSettings(max_redirects=None)
            app = hikari.RESTApp(url=access.url, http_settings=settings, max_rate_limit=MOST_WAIT)
            await app.start()
            rest = app.acquire(access.token, hikari.TokenType.BOT)
            rest.start()
            # Files come through a session of their own, which has never seen the token.
            return app, rest, aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(600, 30, sock_read=60))

        app, rest, files = runner.run(start())
        try:
            yield Discord(access, runner, rest, files)
        finally:
            for part in (files, rest, app):
                runner.run(part.close())


class Discord:
    """Each call returns once it is done, or raises DiscordError."""

    def __init__(
        self,
        access: Access,
        runner: asyncio.Runner,
        rest: hikari.api.RESTClient,
        files: aiohttp.ClientSession,
    ) -> None:
        self._access, self._runner, self._rest, self._files = access, runner, rest, files

    def owners(self) -> set[int]:
        """The bot and those who own it. Raises DiscordError if it may not read what messages hold."""
        application = self._call(self._rest.fetch_application())
        if not application.flags & INTENT:
            raise DiscordError(NO_INTENT)
        return {application.id, application.owner.id, *(application.team.members if application.team else ())}

    def channel(self, number: int) -> Channel:
        """A channel or forum with all its threads, or else one thread."""
        channel = self._call(self._rest.fetch_channel(number))
        name, places, may_hide = printable(channel.name or ""), {}, False
        if isinstance(channel, hikari.TextableGuildChannel):
            places[number] = isinstance(channel, hikari.GuildPrivateThread)
        if isinstance(channel, hikari.GuildThreadChannel):
            return Channel(name, places, False)
        if not isinstance(channel, WITH_THREADS):
            raise DiscordError(f"{number} is not a text channel, a forum or a thread.")

        threads = [*self._call(self._rest.fetch_active_threads(channel.guild_id))]
        threads += self._call(self._rest.fetch_public_archived_threads(number))
        if isinstance(channel, hikari.GuildTextChannel):
            try:
                threads += self._call(self._rest.fetch_private_archived_threads(number))
            except DiscordError as error:
                if error.code not in NOT_ALLOWED:
                    raise
                threads += self._call(self._rest.fetch_joined_private_archived_threads(number))
                may_hide = True
        # One may have been opened again between the two lists.
        threads += self._call(self._rest.fetch_active_threads(channel.guild_id))
        places |= {
            int(t.id): isinstance(t, hikari.GuildPrivateThread) for t in threads if t.parent_id == number
        }
        return Channel(name, places, may_hide)

    def history(self, place: int) -> list[hikari.Message]:
        """What people have posted in a channel or thread."""
        messages = self._call(self._rest.fetch_messages(place))
        return [message for message in messages if _is_by_a_person(message)]

    def download(self, attachment: hikari.Attachment, most_bytes: int) -> bytes:
        """An attachment's content, unless it is too large."""
        return self._runner.run(self._content(attachment.url, most_bytes))

    def private_channel(self, account: int) -> int:
        """The channel of the bot's private messages with an account."""
        return int(self._call(self._rest.create_dm_channel(account)).id)

    def members(self, place: int) -> set[int]:
        """Who is in a private thread. Empty for any other place, and if the bot may not know."""
        try:
            if isinstance(self._call(self._rest.fetch_channel(place)), hikari.GuildPrivateThread):
                # One page is enough, and hikari can ask for the same one without end.
                return {m.user_id for m in self._call(self._rest.fetch_thread_members(place).limit(100))}
        except DiscordError as error:
            if error.code not in NOT_ALLOWED:
                raise
        return set()

    def send(self, channel: int, text: str, reference: str, files: Mapping[str, str] | None = None) -> None:
        """Sends a message with text files. Discord drops a repeat of the `reference` for some minutes."""
        attached = [hikari.Bytes(each.encode(), name, PLAIN_TEXT) for name, each in (files or {}).items()]
        self._call(self._rest.create_message(channel, text, attachments=attached, nonce=reference))

    def sent_in(self, channel: int) -> list[str]:
        """The text of each message that the bot has sent in a private channel, the latest first."""
        return [message.content or "" for message in self.conversation(channel) if message.author.is_bot]

    def conversation(self, channel: int) -> Sequence[hikari.Message]:
        """All that was said in a private channel or thread, the latest first. A deleted one has nothing."""
        try:
            return self._call(self._rest.fetch_messages(channel))
        except DiscordError as error:
            if error.code != 10003:
                raise
        return []

    async def _content(self, address: str, most_bytes: int) -> bytes:
        content = bytearray()
        try:
            url = URL(address, encoded=address.isascii())
            if not self._access.serves_files(url.scheme, url.host, url.port):
                raise DiscordError("its link does not lead to Discord's own files")
            async with self._files.get(url, allow_redirects=False) as reply:
                if reply.status != 200:
                    raise DiscordError(f"its link answered {reply.status}")
                async for piece in reply.content.iter_chunked(2**16):
                    content += piece
                    if len(content) > most_bytes:
                        raise DiscordError(f"it is larger than {most_bytes >> 20} MB")
        except (aiohttp.ClientError, TimeoutError, ValueError):
            raise DiscordError("the download broke off") from None
        return bytes(content)

    def _call(self, request: Awaitable[Reply]) -> Reply:
        code = 0
        try:
            return self._runner.run(asyncio.wait_for(request, None))  # `run` takes only a coroutine
        except hikari.UnauthorizedError:
            cause = "Discord refused DISCORD_TOKEN. Get a new one in the Developer Portal: Bot, Reset Token."
        except hikari.RateLimitTooLongError as error:
            cause = f"Discord asks the bot to wait {error.retry_after / 60:.0f} minutes. Run this again then."
        except hikari.HTTPResponseError as error:
            code, said = error.code, self._quoted(error.message)
            cause = CAUSES.get(code) or f"Discord answered {int(error.status)} {said}. Run this again."
        except (hikari.HikariError, aiohttp.ClientError, TimeoutError, ValueError) as error:
            cause = f"Discord gave no proper answer: {self._quoted(error)}. Run this again."
        raise DiscordError(cause, code)  # out here, so that it has no earlier error in its traceback

    def _quoted(self, said: object) -> str:
        return printable(str(said).replace(self._access.token, "[the token]"))[:200]


def _is_by_a_person(message: hikari.Message) -> bool:
    is_typed = message.type in (hikari.MessageType.DEFAULT, hikari.MessageType.REPLY)
    return is_typed and not (message.author.is_bot or message.webhook_id)


def files_in(message: hikari.Message) -> list[hikari.Attachment]:
    """Its own files, and those of a message that it forwards."""
    return [*message.attachments, *(file for part in message.message_snapshots for file in part.attachments)]


def text_in(message: hikari.Message) -> str:
    """Its own text, and that of a message that it forwards."""
    return "\n".join(filter(None, [message.content, *(part.content for part in message.message_snapshots)]))
