"""`grader collect`: downloads a Discord channel's hand-ins, and prints what it found."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from grader.cli.grade import WAITING
from grader.connectors.discord.access import take_access
from grader.core.errors import UsageError
from grader.core.settings import Settings
from grader.core.text import some
from grader.course.folder import Course
from grader.course.posts import FILES_FOLDER, Account
from grader.engine.reporting import terminal
from grader.engine.scoring.lateness import Clock

if TYPE_CHECKING:
    from grader.connectors.discord.collecting import Collection

CHANNEL = re.compile(r"(?:https://[\w.]*discord(?:app)?\.com/channels/[0-9]+/|<#)?([1-9][0-9]{0,18})[/>]?")


def collect_and_show(channel: str | None) -> None:
    """Collects into the course in the current directory. Raises afterwards if a download failed."""
    course, named = Course.here(), CHANNEL.fullmatch((channel or "").strip())
    if channel and not named:
        raise UsageError("A channel's ID is a long number. Right-click the channel, and choose Copy Link.")
    access = take_access()
    # These need the extra, which `take_access` has checked for.
    from grader.connectors.discord.client import connected
    from grader.connectors.discord.collecting import collect

    with connected(access) as discord, terminal.progress_bar() as progress:
        number = int(named[1]) if named else None
        found = collect(course, discord, number, progress, partial(print, WAITING, flush=True))
    _show(found, course.settings)
    if found.failed:
        failed = "\n".join(f"  {line}" for line in found.failed)
        raise UsageError(f"Not downloaded:\n{failed}\nEverything else was saved. Run this again.")
    print("Next: grader mark, or grader grade")


def _show(found: "Collection", settings: Settings) -> None:
    clock, accounts = Clock(settings), [a for a in found.posts.accounts.values() if a.versions]
    channels = ", ".join(f"#{channel.name}" for channel in found.channels)
    print(f"Hand-ins in {channels}: {len(accounts)}. Files downloaded now: {found.fetched}.")
    for heading, names in (("New", found.new), ("Changed", found.changed)):
        terminal.show_list(f"{heading} in submissions/ ({len(names)})", [some(names)] if names else [])
    terminal.show_list("Posted after the deadline", _late(accounts, clock))
    terminal.show_list("Not downloaded, being too large or past an account's limit of files", found.too_large)
    terminal.show_list(
        f"Changed by hand, so left alone. The new files are in {FILES_FOLDER}/", found.left_alone
    )
    others = (f"{name}: {some(sorted(set(who)))}" for name, who in found.for_others.items())
    terminal.show_list("Left to other homeworks of the term, by their reports or dates", others)
    waiting = (f"{name}: {some(ids)}" for name, ids in found.regrades.items() if ids)
    terminal.show_list("Ask for a regrade. Answer them in that homework's Settle", waiting)
    terminal.show_list("Their replies could not be read", found.unread)
    terminal.show_list("Staff, whose files were passed over", found.staff)
    terminal.show_list("Please note", _cautions(found, settings, clock))


def _late(accounts: Sequence[Account], clock: Clock) -> Iterator[str]:
    for account in accounts:
        first, last = account.versions[0].time, account.versions[-1].time
        if clock.days_late(last):
            choice = ". An earlier version was on time: to grade that, choose it in `grader mark`"
            yield f"{account.folder}: {clock.shown(last)}{choice if clock.days_late(first) == 0 else ''}"


def _cautions(found: "Collection", settings: Settings, clock: Clock) -> Iterator[str]:
    if not settings.course.deadline:
        yield "No deadline is set under [course] in assignment.toml, so nobody is late."
    elif not clock.zone:
        yield (
            "No time zone is set, so posts near or after the deadline get no total. Under [course] in "
            'assignment.toml, add a line such as timezone = "America/Mexico_City".'
        )
    if found.in_the_open:
        yield (
            f"Everyone in the channel can download the files of {len(found.in_the_open)} of these hand-ins, "
            "with their code and answers. A private thread for each student avoids that."
        )
    for channel in found.channels:
        if channel.may_hide_threads:
            yield (
                f"Hand-ins in private threads of #{channel.name} may be missing. "
                "Give the bot Manage Threads there: Edit Channel, Permissions. If the server requires "
                "two-factor sign-in of its moderators, the bot's owner must have that on."
            )
