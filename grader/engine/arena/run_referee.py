"""The referee of an agent that trains. Each game is a run, and gets a worker that has seen no other."""

import os
from collections.abc import Callable

from grader.assignment import Deal, Run
from grader.core.errors import GraderError
from grader.core.own_assignment import authors_traceback
from grader.core.records.faults import Fault
from grader.engine.arena.connection import Connection
from grader.engine.arena.host import ForfeitError
from grader.engine.arena.protocol import TOKEN_BYTES
from grader.engine.arena.referee import Referee
from grader.engine.arena.reports import WorkerLostError
from grader.seeds import derive


class RunReferee(Referee):
    """Its host must expect any number of agents."""

    on_game: Callable[[int], None] | None = None  # hears how many runs have been played

    def __exit__(self, *details: object) -> None:
        """Each run has ended its own agent."""

    def play(self, deal: Deal, games: int) -> list[list[int]]:
        """Plays the first `games` of a deal. Gives each one's record, which is empty if it never began."""
        try:
            return [self._play_run(deal, game) for game in range(games)]
        except (GraderError, OSError):
            raise
        except Exception as error:  # an action that is allowed must not cost the student anything
            raise GraderError(f"the environment failed:\n{authors_traceback(error)}") from None

    def _play_run(self, deal: Deal, game: int) -> list[int]:
        run = None
        try:
            self._require_time()
            worker = self._start()
            worker.watchdog.allow(None)
            run = deal.start(game)
            worker.watchdog.allow(self.limits.game_seconds)
            worker.send({"opening": run.opening.decode(), "reply_size": run.reply_size})
            self._answer(worker, run)
        except WorkerLostError as lost:
            self._dismiss()
            self.forfeits[Fault(lost.args[0])] += 1
        except ForfeitError as forfeit:
            self.forfeits[forfeit.fault] += 1
        if self.worker:
            self._settle_up()
            self.host.finish()
        self.games += 1
        self.turns += run.steps if run else 0
        if self.on_game:
            self.on_game(self.games)
        return run.record() if run else []

    def _answer(self, worker: Connection, run: Run) -> None:
        write, read, to_worker, from_worker = os.write, os.read, worker.to_worker, worker.from_worker
        request_of, answer, size, watchdog = self.actions.get, run.answer, run.action_size, worker.watchdog
        while True:
            sent = read(from_worker, TOKEN_BYTES + size)  # one call, where it is a whole request
            request, action = request_of(sent[:TOKEN_BYTES]), sent[TOKEN_BYTES:]
            if request is None or len(action) < size:
                worker.read_ahead = sent
                request, action = self._hear(worker, worker.read(TOKEN_BYTES)), worker.read(size)
                if len(action) < size:
                    raise worker.ended()
            watchdog.is_answering = True
            reply = answer(request, action)
            watchdog.is_answering = False
            if run.is_over:  # a reply that the copy did not live to read would be left in the pipe
                return
            watchdog.answers += 1
            try:
                write(to_worker, reply)
            except OSError:
                raise worker.ended() from None

    def _seeds(self) -> tuple[str, str]:
        """Even a generator that the program made as it loaded gives other numbers in each run."""
        return derive(self.seed, "play", self.games).hex(), derive(self.seed, "load", self.games).hex()
