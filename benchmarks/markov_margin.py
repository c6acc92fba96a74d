"""Is the Markov homework's margin honest, and how many games does it take?

As in honesty.py, each agent is graded under many secrets, and compared with its regret on many other games.
Every grading is compared with that one figure, so its own error would pass for a bias in all of them.
Hence the many games behind it, and a standard error of the bias that includes its error.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.honesty import play_to_the_margin
from grader.assignment import Level, Record
from grader.bandits.baselines import BASELINES
from grader.bandits.metrics import Arms
from grader.core.settings import Settings
from grader.engine.playing.calibration import ladders_of, load_shipped
from grader.engine.playing.pool import available_cores, local_pool
from grader.engine.playing.schedule import batches, deal_games
from grader.markov.assignment import MarkovDeal
from grader.markov.observation import joint_matrix
from grader.seeds import derive, generator

SECRETS = 400
LONG_RUN_CHUNKS, CHUNK_GAMES = 400, 400  # 160,000 games a cell
CHANCE = 100 * (0.85 - 0.15) / 4  # a coin flip's exact loss

SETTINGS = Settings(assignment="markov")
HOMEWORK = SETTINGS.load_assignment()
LADDERS = ladders_of(load_shipped(SETTINGS), SETTINGS)


def filtering(deal: MarkovDeal, sources: list[tuple[int, int]], epsilon: float) -> Arms:
    """A filter with the true chain where it is shown, and else with a typical one of each shape."""
    games, rng = deal.games, generator(deal.baseline_seed, "filter")
    stays = [[[first] * 2, [second] * 2] for first in (0.85, 0.15) for second in (0.85, 0.15)]
    guesses = joint_matrix(np.repeat(sources, 4, axis=0), np.array(stays * len(sources)))
    matrices = np.where(games.known[:, None, None, None], games.chains.matrix[:, None], guesses)
    p = np.where(games.known[:, None, None], games.chains.p, [[0.2, 0.2], [0.2, 0.8], [0.8, 0.2], [0.8, 0.8]])
    matrices = np.ascontiguousarray(matrices[:, : 1 if games.known.all() else None].transpose(1, 2, 3, 0))
    belief, each = np.ones(matrices[:, 0].shape), np.arange(len(p))
    arms = rng.integers(2, size=games.live.shape, dtype=np.int8)
    for turn, explores in enumerate(rng.random(arms.shape[::-1]) < epsilon):
        arm = arms[:, turn] = np.where(explores, arms[:, turn], (belief[:, 1] - belief[:, 2]).sum(axis=0) > 0)
        chance = p[each, :, arm].T
        belief *= np.where(games.pays[each, turn, arm], chance, 1 - chance)
        belief = np.einsum("hig,hijg->hjg", belief / belief.sum(axis=(0, 1)), matrices)
    return arms


AGENTS: dict[str, Callable[[MarkovDeal], Arms]] = {
    "filter": lambda deal: filtering(deal, [(0, 1), (1, 0)] if deal.level == "problem4" else [(0, 1)], 0),
    "filter that explores": lambda deal: filtering(deal, [(0, 1)], 0.3),
    "win-stay, lose-shift": lambda deal: deal.play_policy(BASELINES["win_stay_lose_shift"], "agent"),
    "ε-greedy": lambda deal: deal.play_policy(BASELINES["epsilon_greedy"], "agent"),
}


def play(name: str, deal: MarkovDeal) -> Record:
    return [row[:turns] for row, turns in zip(AGENTS[name](deal), deal.games.turns, strict=True)]


def grade(level: Level, secret: bytes) -> dict[str, tuple[float, ...]]:
    """Each agent's loss, half-width, margin and games a cell."""
    ladder = LADDERS[level.key]
    return {name: play_to_the_margin(SETTINGS, level, ladder, secret, partial(play, name)) for name in AGENTS}


def plain_losses(level: Level, seed: bytes) -> dict[str, float]:
    cells = HOMEWORK.cells(level)
    (games,) = batches(cells, [CHUNK_GAMES], seed)
    deal, names = deal_games(HOMEWORK, level, games, seed), np.array([game.cell for game in games])
    losses = {name: deal.measure(play(name, deal))["loss"] for name in AGENTS}
    losses["no turn"] = deal.measure([[]] * len(games))["loss"]
    return {
        name: np.mean([np.average(loss.values, weights=loss.weights * (names == c.name)) for c in cells])
        for name, loss in losses.items()
    }


def main() -> None:
    print(f"{SECRETS} secrets; the long-run loss is from {LONG_RUN_CHUNKS * CHUNK_GAMES} other games a cell")
    print(
        f"  {'':30} {'long-run loss':>14} {'bias':>14} {'covers':>7} {'width':>6} {'margin':>7} {'games':>6}"
    )
    covered, errors = [], defaultdict(list)
    for level in HOMEWORK.levels():
        ladder = LADDERS[level.key]
        secrets = [derive(b"markov margin", level.key, n) for n in range(SECRETS + LONG_RUN_CHUNKS)]
        with local_pool(available_cores()) as pool:
            graded = list(pool.map(grade, [level] * SECRETS, secrets[:SECRETS]))
            long_run = list(pool.map(plain_losses, [level] * LONG_RUN_CHUNKS, secrets[SECRETS:]))
        for name in AGENTS:
            loss, half_width, margin, games = np.array([results[name] for results in graded]).T
            chunks, chance = np.array([(losses[name], losses["no turn"]) for losses in long_run]).T
            chunks -= np.polyfit(chance, chunks, 1)[0] * (chance - CHANCE)  # takes out some of its luck
            truth, truth_error = chunks.mean(), chunks.std() / len(chunks) ** 0.5
            bias, bias_error = loss.mean() - truth, np.hypot(truth_error, loss.std() / SECRETS**0.5)
            covered.append(np.mean(np.abs(loss - truth) <= half_width))
            errors[name].append([ladder.score(x) - ladder.score(truth) for x in loss])
            print(
                f"  {level.key} {name:21} {truth:7.3f} ±{truth_error:.3f} {bias:+7.3f} ±{bias_error:.3f} "
                f"{covered[-1]:7.1%} {half_width.mean() / (1.96 * loss.std()):6.2f} "
                f"{margin.mean():7.3f} {games.mean():6.0f}",
                flush=True,
            )
    print(f"  Coverage over all agents: {np.mean(covered):.1%}")
    print("  Submissions: the mean error in `agents`, and how often it is within the promised margin")
    for name, by_level in errors.items():
        error = np.mean(by_level, axis=0)
        print(f"  {name:30} {error.mean():+7.3f} {np.mean(np.abs(error) <= SETTINGS.scoring.margin):7.1%}")
