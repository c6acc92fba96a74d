"""Plays a deal's games through the tape.

Each stretch starts and ends like a round trip: the referee sends one message, and reads one action or report.
In between, the worker answers as many turns as it can on the tape. It may get some games ahead, and the
referee then catches up one game at a time, so that each fault falls to the game in which it happened.
"""

import os
import select
from collections.abc import Callable

import numpy as np

from grader.assignment import Messages
from grader.engine.arena.connection import Connection, WorkerLostError
from grader.engine.arena.protocol import TOKEN_BYTES, slot_type
from grader.engine.arena.tape import STRETCH, Proof, Tape

LOOK_MILLISECONDS = 20  # how far behind a slow worker the referee may fall


class Playback:
    """The first `games` of a deal. Turns are numbered through all of them."""

    def __init__(self, messages: Messages, games: int) -> None:
        self.starts: list[int] = [0, *np.cumsum(messages.turns[:games]).tolist()]
        self.turns, size = self.starts[-1], messages.versions.shape[2]
        # Blanks follow the last game, so that every stretch is equally long and none shows where a game ends.
        self.pairs = np.zeros((self.turns + STRETCH, 2), slot_type(size))
        self.pairs["is_message"][: self.turns] = True
        self.messages = self.pairs["message"]
        self.messages[: self.turns] = messages.versions[: self.turns].view(f"V{size}")[..., 0]
        self.messages[self.starts[:-1], 1] = self.messages[self.starts[:-1], 0]

        self.actions = bytearray(self.turns + STRETCH + 1)
        self.turn = 0  # the first that has no action yet
        self._first = 0  # the turn that began this stretch
        self._is_out = False  # the worker has the stretch
        self._token: bytes | None = None  # what it sent at the end of the stretch, until that is heard
        self._is_honest = True
        self._spoiled_until = 0  # a turn

    def is_spoiled(self, game: int) -> bool:
        """Whether a worker that cheated in an earlier game read on into this one. Nobody may play it then."""
        return self._is_honest and self.starts[game] < self._spoiled_until

    def is_past(self, game: int, tape: Tape) -> bool:
        """Whether the worker has gone on to a later game. Any thread may ask."""
        return self.starts[game + 1] <= min(self._first + tape.taken() // 2, self.turns - 1)

    def play(
        self, game: int, actions: list[int], worker: Connection, tape: Tape, hear: Callable[[bytes], int]
    ) -> None:
        """Adds a game's actions to `actions`. `hear` turns what the worker sent into an action, or raises."""
        start, end = self.starts[game : game + 2]
        self.turn = max(self.turn, start)  # what is left of a forfeited game is never offered again
        try:
            while self.turn < end or (end == self.turns and self._has_unfinished_stretch()):
                if self._is_out:
                    self._wait(worker, tape)
                elif self._token is None:
                    self._send(worker, tape)
                else:
                    self._end_stretch(hear)
        finally:
            actions += self.actions[start : min(self.turn, end)]

    def _has_unfinished_stretch(self) -> bool:
        return self._is_out or self._token is not None

    def _send(self, worker: Connection, tape: Tape) -> None:
        turn = self.turn
        tape.offer(self.pairs[turn + 1 : turn + 1 + STRETCH].tobytes())
        self._first, self._is_out = turn, True
        try:
            os.write(worker.to_worker, self.messages[turn, self.actions[turn - 1]].tobytes())
        except OSError:
            self._take_back(tape, b"")

    def _wait(self, worker: Connection, tape: Tape) -> None:
        channel = select.poll()
        channel.register(worker.from_worker, select.POLLIN)
        if channel.poll(LOOK_MILLISECONDS):
            self._take_back(tape, os.read(worker.from_worker, TOKEN_BYTES))
        elif (proof := tape.look()).is_honest:
            self._accept(proof)
        else:
            self._take_back(tape, b"")

    def _take_back(self, tape: Tape, token: bytes) -> None:
        proof = tape.take_back()
        self._accept(proof)
        self._is_out, self._token, self._is_honest = False, token, proof.is_honest
        if not proof.is_honest:
            self._spoiled_until = self._first + proof.opened + 1

    def _accept(self, proof: Proof) -> None:
        self.turn = self._first + len(proof.actions)
        self.actions[self._first : self.turn] = proof.actions

    def _end_stretch(self, hear: Callable[[bytes], int]) -> None:
        token, self._token = self._token or b"", None
        if not self._is_honest:
            self._is_honest = True  # of the next worker
            raise WorkerLostError("junk")
        self.actions[self.turn] = hear(token)
        self.turn += 1
