"""Whether a game depends on its cell and seed alone, so that all students play the same ones."""

import multiprocessing
import os
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from grader.assignment import Deal, GameId
from grader.core.settings import Settings
from grader.engine.soundness.trial import Trial

DRAW_FROM_SEEDS = "Draw all randomness from the seeds, with grader.seeds."

Games = list[tuple[list[bytes], float]]  # each one's messages and loss
Results = dict[str, object]  # of a level's games, and of each baseline on them


def from_their_seeds(trial: Trial) -> Iterator[str]:
    """A game is the same when played or drawn again, alone or among others. Other seeds give other games."""
    few = trial.few
    deal = trial.draw(few)
    first = _play(trial, deal, few)
    for name in trial.baselines:
        deal.measure_baseline(name)
    if _play(trial, deal, few) != first:
        yield (
            "Playing a game again gave another game. All students share one deal, so `play`, `measure` and "
            "`measure_baseline` must not change it, and the first two must not draw anything."
        )
    elif _play(trial, trial.draw(few), few) != first:
        yield f"The same seeds gave other games. {DRAW_FROM_SEEDS}"
    elif not _are_alike([_play(trial, trial.draw([game]), [game])[0] for game in few], first):
        yield "A game changes with the others that it is dealt with. Draw each from its own seed."
    # With many players, since most may lose by an illegal move before the seed has any part.
    on_one_seed = trial.draw([GameId(game.cell, 0) for game in trial.games])
    if _play(trial, on_one_seed, trial.games) == _play(trial, trial.deal, trial.games):
        yield f"Every seed gives the same game, so the hidden games are the public ones. {DRAW_FROM_SEEDS}"


def observer_starts_afresh(trial: Trial) -> Iterator[str]:
    """What an agent is shown of a game does not depend on the game before, whole or forfeited."""
    earlier, later = (game.messages for game in trial.played[:2])
    for before in (earlier, earlier[: len(earlier) // 2]):
        if trial.shown(later, after=before) != trial.shown(later):
            yield "The observer carries one game into the next. Have it start afresh on a game's first turn."
            return


def in_another_process(trials: Sequence[Trial]) -> Iterator[str]:
    """Games and baselines are the same in a new process, where `hash` and the order of a set differ.

    It runs in an empty folder, since a change to a file outside the assignment's would replay nothing.
    """
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as empty, ProcessPoolExecutor(1, spawn, os.chdir, (empty,)) as pool:
        elsewhere = pool.submit(_of_every_level, trials[0].settings)
        here = [_results(trial) for trial in trials]
    if isinstance(error := elsewhere.exception(), FileNotFoundError):
        yield f"{error}. Keep data in the assignment's folder, and read it from Path(__file__).parent."
        return
    for ours, theirs in zip(here, elsewhere.result(), strict=True):
        for what in ours:
            if ours[what] != theirs[what]:
                yield f"Another run gave other {what}. {DRAW_FROM_SEEDS}"
                break


def _of_every_level(settings: Settings) -> list[Results]:
    return [_results(Trial(settings, level)) for level in settings.load_assignment().levels()]


def _results(trial: Trial) -> Results:
    losses = {f"losses for {name}": values for name, values in trial.baseline_losses.items()}
    return {"games": _play(trial, trial.draw(trial.few), trial.few), **losses}


def _play(trial: Trial, deal: Deal, players: Sequence[object]) -> Games:
    played = [trial.play(deal, game, player) for game, player in enumerate(players)]
    losses = deal.measure([game.actions for game in played])["loss"].values.tolist()
    return [(game.messages, loss) for game, loss in zip(played, losses, strict=True)]


def _are_alike(some: Games, others: Games) -> bool:
    """A loss may differ in its last digit, since sums over arrays of other lengths round otherwise."""
    return all(
        messages == other_messages and np.isclose(loss, other_loss)
        for (messages, loss), (other_messages, other_loss) in zip(some, others, strict=True)
    )
