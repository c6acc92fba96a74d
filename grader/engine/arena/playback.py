"""Plays a deal's games through the tape.

A stretch has three steps:

1. The referee fills the tape, and sends one message as in a round trip.
2. The worker answers as many turns as it can on the tape, and then sends an action or a report. It may get
   some games ahead. The referee follows in the log, and takes the tape back when something is sent.
3. The referee hears what was sent, but only once it has caught up with that game. So each fault falls to the
   game in which it happened.
"""

import os
import select
from collections.abc import Callable

import numpy as np

from grader.assignment import Messages
from grader.engine.arena.connection import Connection
from grader.engine.arena.protocol import TOKEN_BYTES, slot_type
from grader.engine.arena.reports import WorkerLostError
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
        first_turns = self.starts[:-1]  # these do not depend on the last action, which was another game's
        self.messages[first_turns, 1] = self.messages[first_turns, 0]

        self.actions = bytearray(self.turns + STRETCH + 1)  # a worker may answer the blanks too
        self.turn = 0  # the first that has no action yet
        self._first = 0  # the turn that began this stretch
        self._is_out = False  # the worker has the stretch
        self._ending: tuple[Proof, bytes] | None = None  # the stretch's proof and what was sent, until heard
        self._spoiled_until = 0  # the first turn that no cheat has seen

    def is_spoiled(self, game: int) -> bool:
        """Whether a worker that cheated in an earlier game read on into this one. Nobody may play it then."""
        return self.starts[game] < self._spoiled_until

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
            # The last game also sees its stretch out, so that nothing is left on the tape or goes unchecked.
            while self.turn < end or (end == self.turns and (self._is_out or self._ending)):
                if self._is_out:
                    self._follow(worker, tape)
                elif self._ending:
                    self._end_stretch(*self._ending, hear)
                else:
                    self._start_stretch(worker, tape)
        finally:
            actions += self.actions[start : min(self.turn, end)]

    def _start_stretch(self, worker: Connection, tape: Tape) -> None:
        turn = self.turn
        tape.offer(self.pairs[turn + 1 : turn + 1 + STRETCH].tobytes())
        self._first, self._is_out = turn, True
        try:
            os.write(worker.to_worker, self.messages[turn, self.actions[turn - 1]].tobytes())
        except OSError:  # the worker has gone, which `hear` makes of an empty token
            self._take_back(tape, b"")

    def _follow(self, worker: Connection, tape: Tape) -> None:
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
        self._is_out, self._ending = False, (proof, token)

    def _accept(self, proof: Proof) -> None:
        self.turn = self._first + len(proof.actions)
        self.actions[self._first : self.turn] = proof.actions

    def _end_stretch(self, proof: Proof, token: bytes, hear: Callable[[bytes], int]) -> None:
        self._ending = None
        if not proof.is_honest:
            self._spoiled_until = self._first + 1 + proof.opened
            raise WorkerLostError("junk")
        self.actions[self.turn] = hear(token)
        self.turn += 1
