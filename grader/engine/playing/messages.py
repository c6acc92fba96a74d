"""The messages that a game sends for some actions. No agent is involved."""

from collections.abc import Iterable
from contextlib import suppress

from grader.assignment import Deal, Observer, Record
from grader.core.errors import GraderError
from grader.core.own_assignment import authors_traceback


class _OutOfActionsError(Exception):
    pass


def messages_for(deal: Deal, game: int, actions: Iterable[int]) -> list[bytes]:
    """One for each turn. If the actions run out first, the last is the one that got no answer."""
    messages, remaining = [], iter(actions)

    def ask(message: bytes) -> int:
        messages.append(message)
        if (action := next(remaining, None)) is None:
            raise _OutOfActionsError
        return action

    with suppress(_OutOfActionsError):
        deal.play(game, ask)
    return messages


def require_readable(observer: Observer, deal: Deal, record: Record) -> None:
    """Raises GraderError if the observer cannot read a message of these games.

    In a worker, that would look like a crash of the agent.
    """
    observe = observer.start()
    for game, actions in enumerate(record):
        for message in messages_for(deal, game, actions):
            if not isinstance(message, bytes):  # one that can change would spoil the games that are recorded
                raise GraderError(f"the assignment sent a {type(message).__name__}. Give `ask` bytes")
            if len(message) != observer.message_size:
                raise GraderError(
                    f"the assignment sent a message of {len(message)} bytes, "
                    f"and its observer's message_size is {observer.message_size}"
                )
            try:
                observe(message)
            except Exception as error:
                raise GraderError(f"the assignment's observer failed:\n{authors_traceback(error)}") from None
