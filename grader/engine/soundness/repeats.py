"""Whether a game depends on its cell and seed alone, so that all students play the same ones."""

import multiprocessing
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from grader.assignment import Deal
from grader.core.settings import Settings
from grader.engine.soundness.trial import Trial

FEW = 4  # games a cell
DRAW_FROM_SEEDS = "Draw all randomness from the seeds, with grader.seeds."

Games = list[tuple[list[bytes], float]]  # each one's messages and loss
Results = dict[str, object]  # of a level's games, and of each baseline on them


def from_their_seeds(trial: Trial) -> Iterator[str]:
    """A game is the same when played or drawn again, alone or among others. Other seeds give other games."""
    few = trial.games[: FEW * len(trial.cells)]
    deal = trial.draw(few)
    first = _play(trial, deal, len(few))
    if _play(trial, deal, len(few)) != first:
        yield (
            "Playing a game again gave another game. All students share one deal, so `play` and `measure` "
            "must not change it or draw anything."
        )
    elif _play(trial, trial.draw(few), len(few)) != first:
        yield f"The same seeds gave other games. {DRAW_FROM_SEEDS}"
    elif not _are_alike([_play(trial, trial.draw([game]), 1)[0] for game in few], first):
        yield "A game changes with the others that it is dealt with. Draw each from its own seed."
    everything = _play(trial, trial.deal, len(trial.games))
    if all(game == everything[index % len(trial.cells)] for index, game in enumerate(everything)):
        yield f"Every seed gives the same game, so the hidden games are the public ones. {DRAW_FROM_SEEDS}"


def observer_starts_afresh(trial: Trial) -> Iterator[str]:
    """What an agent is shown of a game does not depend on the game before, whole or forfeited."""
    earlier, later = (game.messages for game in trial.played[:2])
    for before in (earlier, earlier[: len(earlier) // 2]):
        if trial.shown(later, after=before) != trial.shown(later):
            yield "The observer carries one game into the next. Have it start afresh on a game's first turn."
            return


def in_another_process(trials: Sequence[Trial]) -> Iterator[str]:
    """Games and baselines are the same in a new process, where `hash` and the order of a set differ."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        elsewhere = pool.submit(_of_every_level, trials[0].settings)
        here = [_results(trial) for trial in trials]
    for ours, theirs in zip(here, elsewhere.result(), strict=True):
        for what in ours:
            if ours[what] != theirs[what]:
                yield f"Another run gave other {what}. {DRAW_FROM_SEEDS}"
                break


def _of_every_level(settings: Settings) -> list[Results]:
    return [_results(Trial(settings, level)) for level in settings.load_assignment().levels()]


def _results(trial: Trial) -> Results:
    few = trial.games[: FEW * len(trial.cells)]
    results: Results = {"games": _play(trial, trial.draw(few), len(few))}
    for name in trial.baselines:
        results[f"losses for {name}"] = trial.draw(few).measure_baseline(name)["loss"].values.tolist()
    return results


def _play(trial: Trial, deal: Deal, games: int) -> Games:
    played = [trial.play(deal, game, "one player") for game in range(games)]
    losses = deal.measure([game.actions for game in played])["loss"].values.tolist()
    return [(game.messages, loss) for game, loss in zip(played, losses, strict=True)]


def _are_alike(some: Games, others: Games) -> bool:
    """A loss may differ in its last digit, since sums over arrays of other lengths round otherwise."""
    return all(
        messages == other_messages and np.isclose(loss, other_loss)
        for (messages, loss), (other_messages, other_loss) in zip(some, others, strict=True)
    )
