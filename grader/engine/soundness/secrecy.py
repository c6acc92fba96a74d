"""Whether the messages hold only what an agent may know."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from grader.engine.soundness.trial import FEWEST_A_CELL, Trial

TURNS = 3  # that are looked at whole. After them an agent may rightly have learnt a hidden value
FEW = 6  # games a cell, in which every bit is tried
ALIKE = 0.99  # the correlation of ranks at which one value gives another away
FEWEST_UNUSUAL = 8  # games in which a hidden value is not its commonest. With fewer, a match may be chance
NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")

Numbers = dict[str, float]  # by where they stand, as in history.rewards[0]


def nothing_unshown(trial: Trial) -> Iterator[str]:
    """An agent can read its raw messages, so they must hold nothing that the observer leaves out.

    With the same actions, a bit that differs between two games tells of the game. If flipping it changes
    `env_info` in neither, it is left out. After the first turns, a bit is tried only when it first differs.
    """
    turns = [len(actions) for actions in trial.record]
    player = trial.games[turns.index(max(turns))]  # others may make an illegal move at once
    games = [trial.play(trial.deal, game, player).messages for game in range(FEW * len(trial.cells))]
    tried = set[int]()
    for turn in range(max(map(len, games))):
        lasting = [messages for messages in games if len(messages) > turn]
        bits = _bits(lasting, turn)
        # A bit that repeats the last message's tells nothing more.
        is_new = bits != _bits(lasting, turn - 1) if turn else np.ones_like(bits, bool)
        telling = set(np.flatnonzero(bits.any(axis=0) & ~bits.all(axis=0) & is_new.any(axis=0)).tolist())
        to_try = sorted(telling if turn < TURNS else telling - tried)
        tried |= telling
        if not to_try:
            continue
        starts = [messages[: turn + 1] for messages in lasting]
        as_sent = [trial.shown(start[-1:], after=start[:-1]) for start in starts]
        for bit in to_try:
            unshown = [_shown_if_flipped(trial, start, bit) == as_sent[n] for n, start in enumerate(starts)]
            if set(bits[unshown, bit]) == {0, 1} and is_new[unshown, bit].any():
                yield (
                    f"On turn {turn}, byte {bit // 8} of the message tells of the game, and `env_info` does "
                    "not show it. An agent can read its messages, so leave that value out, or send 0."
                )
                return


def nothing_hidden_is_shown(trial: Trial) -> Iterator[str]:
    """No number in `env_info` rises and falls with a column that the level lists as hidden."""
    for cell in trial.cells if trial.level.hidden else ():
        games = [index for index, game in enumerate(trial.games) if game.cell == cell][:FEWEST_A_CELL]
        rows = {game: trial.deal.transcript(game, trial.record[game][:TURNS]) for game in games}
        for turn in range(TURNS):
            reached = [game for game in games if len(rows[game]) > turn]
            shown = [_shown_on(trial, trial.played[game].messages[: turn + 1]) for game in reached]
            for column in trial.level.hidden:
                hidden = [dict(_numbers(rows[game][turn][column], column)) for game in reached]
                if place := _what_gives_away(hidden, shown):
                    yield (
                        f'On turn {turn} in the cell {cell}, {place} gives away the hidden "{column}". '
                        "If the agent is meant to learn it so soon, take it out of the level's `hidden`."
                    )
                    return


def _bits(games: Sequence[Sequence[bytes]], turn: int) -> NDArray[np.uint8]:
    """[game, bit] of that turn's messages."""
    sent = np.array([np.frombuffer(messages[turn], np.uint8) for messages in games])
    return np.unpackbits(sent, axis=1, bitorder="little")


def _shown_if_flipped(trial: Trial, messages: Sequence[bytes], bit: int) -> list[bytes] | None:
    last = bytearray(messages[-1])
    last[bit // 8] ^= 1 << (bit % 8)
    try:
        return trial.shown([bytes(last)], after=messages[:-1])
    except Exception:  # it has read the bit, and the message no longer makes sense
        return None


def _shown_on(trial: Trial, messages: Sequence[bytes]) -> Numbers:
    *_, env_info = map(trial.observer.start(), messages)
    return dict(_numbers(env_info, "env_info"))


def _numbers(value: Any, place: str) -> Iterator[tuple[str, float]]:
    """Every number within a value, also those written in a text. A text without any counts as one."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, str):
        value = [float(number) for number in NUMBER.findall(value)] or crc32(value.encode())
    if isinstance(value, Mapping | list | tuple):
        for key, inner in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _numbers(inner, f"{place}[{key!r}]")
    elif isinstance(value, int | float):
        yield place, value


def _what_gives_away(hidden: Sequence[Numbers], shown: Sequence[Numbers]) -> str | None:
    shown_ranks = _ranks(shown)
    for secret in _ranks(hidden).values():
        if len(secret) - np.bincount(secret).max() >= FEWEST_UNUSUAL:
            for place, ranks in shown_ranks.items():
                if abs(np.corrcoef(secret, ranks)[0, 1]) > ALIKE:
                    return place
    return None


def _ranks(games: Sequence[Numbers]) -> dict[str, NDArray[np.intp]]:
    """The rank of each game's number, for each place that all games have and in which they differ."""
    places = [place for place in (games[0] if games else ()) if all(place in game for game in games)]
    ranks = {place: np.unique([game[place] for game in games], return_inverse=True)[1] for place in places}
    return {place: values for place, values in ranks.items() if values.any()}
