"""The referee holds the games and plays them against one agent, which runs in a worker process."""

import os
from collections import Counter
from functools import partial
from typing import Self

from grader.assignment import Ask, Deal
from grader.core.errors import GraderError
from grader.core.records.faults import Fault
from grader.core.records.program import Program
from grader.engine.arena.connection import Connection, Output
from grader.engine.arena.host import ForfeitError, Host, Order
from grader.engine.arena.playback import Playback
from grader.engine.arena.protocol import TOKEN_BYTES, action_tokens
from grader.engine.arena.reports import FaultReader, Noticed, WorkerLostError
from grader.seeds import derive

# A restart is charged this much, and this share of loading again: one hang must not cost a long notebook all.
RESTART_SECONDS, RELOAD_SHARE = 0.1, 0.1


class Referee:
    """Plays games against one of a host's agents, within a `with` block. `seed` is the agent's own."""

    def __init__(
        self, host: Host, program: Program, level: str, seed: bytes, after_other_games: bool = False
    ) -> None:
        self.after_other_games = after_other_games
        self.host, self.program, self.level, self.seed = host, program, level, seed
        self.limits, self.observer = host.setup.limits, host.setup.observers[level]
        self.reader = FaultReader(program, host.setup.practice)
        self.output = Output(self.limits.output_kb << 10)
        self.actions = {token: action for action, token in enumerate(action_tokens(self.observer.actions))}
        self.worker: Connection | None = None
        self.forfeits: Counter[Fault] = Counter()
        self.noticed: dict[Noticed, None] = {}  # in its games, in order
        self.halt: Fault | None = None  # once set, it is the fate of every further game
        self.games = self.turns = 0
        self.peak_share = 0.0  # of the limit on one game
        self._playback: Playback | None = None  # of the deal in play, if the tape can hold it
        self._was_lost = False  # its last worker
        self._charged = 0.0  # to workers that have ended, less what the present one had when it began

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *details: object) -> None:
        self._settle_up()
        if error is None:
            self.host.finish()

    @property
    def seconds(self) -> float:
        """The time that the agent has been charged so far."""
        return self._charged + (self.worker.watchdog.charged if self.worker else 0)

    @property
    def allowance(self) -> float:
        """The time that it may have used by now, which grows with each turn."""
        return self.limits.total_seconds + self.turns * self.limits.turn_milliseconds / 1000

    def play(self, deal: Deal, games: int) -> list[list[int]]:
        """Plays the first `games` of a deal. Gives each one's actions, up to any turn that was forfeited."""
        record: list[list[int]] = [[] for _ in range(games)]
        messages = deal.messages() if self.host.setup.sandbox else None
        self._playback = Playback(messages, games) if messages else None
        for game, actions in enumerate(record):
            try:
                self._play_game(deal, game, actions)
            except ForfeitError as forfeit:
                self.forfeits[forfeit.fault] += 1
            self.games += 1
            self.turns += len(actions)
        if self.worker:
            self.worker.watchdog.allow(None)
        return record

    def _play_game(self, deal: Deal, game: int, actions: list[int]) -> None:
        self._require_time()
        if self._playback and self._playback.is_spoiled(game):
            raise ForfeitError(Fault("junk"))
        try:
            worker = self.worker or self._start()
            if self._playback and (tape := worker.tape):
                worker.watchdog.allow(self.limits.game_seconds, partial(self._playback.is_past, game, tape))
                self._playback.play(game, actions, worker, tape, partial(self._hear, worker))
            else:
                worker.watchdog.allow(self.limits.game_seconds)
                deal.play(game, self._round_trip(worker, actions))
        except WorkerLostError as lost:
            self._dismiss()
            raise ForfeitError(Fault(lost.args[0])) from None

    def _require_time(self) -> None:
        if not self.halt and self.seconds > self.allowance:
            self.halt = Fault("stopped")
            self._dismiss()
        if self.halt:
            raise ForfeitError(self.halt)

    def _round_trip(self, worker: Connection, actions: list[int]) -> Ask:
        write, read, to_worker, from_worker = os.write, os.read, worker.to_worker, worker.from_worker
        action_of, note, size = self.actions.get, actions.append, self.observer.message_size

        def ask(message: bytes) -> int:
            if len(message) != size:  # the agent would be shown nonsense from here on
                raise GraderError(f"the assignment sent a message of {len(message)} bytes, and not {size}")
            try:
                write(to_worker, message)
                token = read(from_worker, TOKEN_BYTES)
            except OSError:
                raise worker.ended() from None
            if (action := action_of(token)) is None:
                action = self._hear(worker, token)
            note(action)
            return action

        return ask

    def _hear(self, worker: Connection, token: bytes) -> int:
        """The action that `token` stands for. If it starts a report instead, a notice may precede one."""
        while token not in self.actions:
            if (report := worker.next_report(token)).event != "noticed":
                fault = self.reader.reported(report)
                if fault.kind == "memory":  # it may still be holding it all
                    self._dismiss()
                raise ForfeitError(fault)
            self.reader.note(report, self.noticed)
            token = worker.read(TOKEN_BYTES)
        return self.actions[token]

    def _start(self) -> Connection:
        try:
            order = Order(self.program.function, self.level, *self._seeds(), self.after_other_games)
            worker = self.host.start(order, self.output, on_tape=bool(self._playback))
        except ForfeitError as forfeit:
            self.halt = forfeit.fault
            raise
        if self._was_lost:  # the first load has a limit of its own; later ones come out of the total
            self._charged += RESTART_SECONDS + RELOAD_SHARE * self.host.load_seconds
        self._was_lost = False
        self.worker, self._charged = worker, self._charged - worker.watchdog.charged
        while (report := worker.next_report()).event == "noticed":
            self.reader.note(report, self.noticed)
        if report.event != "playing":
            self.halt = self.reader.reported(report, loading=True)
            raise ForfeitError(self.halt)
        worker.watchdog.peak_share = 0.0
        if worker.tape:
            worker.signal_use_of_pipes()
        return worker

    def _seeds(self) -> tuple[str, str]:
        return derive(self.seed, "play", self.games).hex(), derive(self.seed, "load").hex()

    def _dismiss(self) -> None:
        self._was_lost = True
        self.host.dismiss()
        self._settle_up()

    def _settle_up(self) -> None:
        if worker := self.worker:
            self.worker = None
            self._charged += worker.watchdog.charged
            self.peak_share = max(self.peak_share, worker.watchdog.peak_share)
