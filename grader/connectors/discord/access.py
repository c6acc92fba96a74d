"""The bot's token, and the addresses that it and the downloads may go to."""

import getpass
import os
import re
import sys
from dataclasses import dataclass, field
from importlib.util import find_spec
from urllib.parse import urlsplit

from grader.core.addresses import LOOPBACK, is_safe
from grader.core.errors import UsageError

API = "https://discord.com/api/v10"
FILE_HOSTS = ("cdn.discordapp.com", "media.discordapp.net")


@dataclass(frozen=True)
class Access:
    """Where Discord is, and the token that goes there and nowhere else."""

    url: str
    token: str = field(repr=False)

    def serves_files(self, scheme: str, host: str | None, port: int | None) -> bool:
        """Whether an attachment may be fetched from there."""
        own = urlsplit(self.url).hostname
        if own in LOOPBACK:
            return scheme in ("http", "https") and host in LOOPBACK
        return (scheme, port) == ("https", 443) and host in (*FILE_HOSTS, own)


def take_access() -> Access:
    """Takes DISCORD_TOKEN out of the environment, where child processes would get it, or else asks for it."""
    token = os.environ.pop("DISCORD_TOKEN", "")
    if not find_spec("hikari"):
        raise UsageError(
            "This needs the extra `discord`. Use `make collect` and `make send`, which install it, "
            "or install the grader again as bandit-grader[discord]."
        )
    url = os.environ.get("DISCORD_API_URL", "").strip().rstrip("/") or API
    if not is_safe(url):
        raise UsageError(
            f"DISCORD_API_URL should be an https address, such as {API}, or one on this machine."
        )
    if not token and sys.stdin.isatty():
        token = getpass.getpass("DISCORD_TOKEN is not set. Paste the bot's token, which will not show: ")
    token = token.strip().removeprefix("Bot ")
    if not re.fullmatch(r"[!#-&(-~]+", token):
        raise UsageError(
            "Set DISCORD_TOKEN to the bot's token, with no quotes or spaces in it. "
            "It is in Discord's Developer Portal: your application, Bot, Reset Token."
        )
    return Access(url, token)
