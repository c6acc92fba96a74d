"""Is the estimated loss unbiased, and does its 95% interval cover the long-run loss 95% of the time?

Each agent is graded under many secrets, with the default settings and stopping rule. Its long-run loss is its
plain regret on many other games, so the check does not rest on the estimator.
"""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from benchmarks.unseen_agents import POLICIES, NeverResets
from grader.assignment import Floats, Level, Record
from grader.bandits.assignment import BanditDeal
from grader.bandits.baselines import Greedy, Threshold, play_policy
from grader.core.records.ladder import Ladder
from grader.core.settings import Settings
from grader.engine.playing.batches import Tally, level_batches
from grader.engine.playing.calibration import ladders_of, load_shipped
from grader.engine.playing.pool import available_cores, local_pool
from grader.engine.playing.schedule import batches, deal_games, is_precise
from grader.seeds import derive, generator

SECRETS = 500
LONG_RUN_CHUNKS, CHUNK_GAMES = 160, 250  # 40,000 games a cell
MOST_BIAS, LEAST_COVERAGE = 0.02, 0.93

SETTINGS = Settings()
HOMEWORK = SETTINGS.load_assignment()
LADDERS = ladders_of(load_shipped(SETTINGS), SETTINGS)


class Player:
    def __init__(self, kind: type, seed: bytes) -> None:
        self.kind, self.rng, self.stateful = kind, generator(seed, kind.__name__), NeverResets()

    def play(self, deal: BanditDeal) -> Record:
        games, p1 = deal.games, deal.seen.p1
        if self.kind is NeverResets:
            return [
                self.stateful.play(
                    games.pays[game, :turns].tolist(), None if p1 is None else p1[game].tolist()
                )
                for game, turns in enumerate(games.turns)
            ]
        arms = play_policy(self.kind(deal.rules, deal.seen, len(games.turns), self.rng), games)
        crashes = self.rng.random(len(arms)) < getattr(self.kind, "CRASHES", 0)
        played = np.where(crashes, self.rng.integers(games.turns), games.turns)
        return [row[:turns] for row, turns in zip(arms, played, strict=True)]


def kinds(level: Level) -> tuple[type, ...]:
    """The last is identical to a baseline."""
    return (*POLICIES, NeverResets, Greedy if level.key == "minimal" else Threshold)


def play_to_the_margin(
    settings: Settings, level: Level, ladder: Ladder, secret: bytes, play: Callable
) -> tuple[float, ...]:
    """One agent's loss, half-width, margin and games a cell, under the grader's own stopping rule."""
    cells = settings.load_assignment().cells(level)
    tally = Tally(cells, ladder)
    for batch in level_batches(settings, level, secret, None):
        tally.add(batch, play(batch.deal))
        loss = tally.estimate()
        if is_precise(settings, level, ladder, loss):
            break
    return loss.loss, loss.half_width, ladder.margin(loss.loss, loss.half_width), len(tally.cell) / len(cells)


def grade(level: Level, secret: bytes) -> dict[type, tuple[float, ...]]:
    """Each agent's loss, half-width, margin and games a cell."""
    ladder = LADDERS[level.key]
    return {
        kind: play_to_the_margin(SETTINGS, level, ladder, secret, Player(kind, secret).play)
        for kind in kinds(level)
    }


def plain_losses(level: Level, seed: bytes) -> dict[type, float]:
    cells = HOMEWORK.cells(level)
    (games,) = batches(cells, [CHUNK_GAMES], seed)
    deal, names = deal_games(HOMEWORK, level, games, seed), np.array([game.cell for game in games])
    losses = {}
    for kind in kinds(level):
        loss = deal.measure(Player(kind, seed).play(deal))["loss"]
        by_cell = [
            c.exact_loss or np.average(loss.values, weights=loss.weights * (names == c.name)) for c in cells
        ]
        losses[kind] = np.mean(by_cell)
    return losses


def main() -> None:
    print(f"{SECRETS} secrets; the long-run loss is from {LONG_RUN_CHUNKS * CHUNK_GAMES} other games a cell")
    print(
        f"  {'':27} {'long-run loss':>14} {'bias':>14} {'covers':>7} {'width':>6} "
        f"{'margin':>7} {'games':>6} {'score':>6}"
    )
    covered, errors = defaultdict(list), {}
    for level in HOMEWORK.levels()[1:]:  # the full agent faces the partial agent's problem
        ladder = LADDERS[level.key]
        with local_pool(available_cores()) as pool:
            secrets = [derive(b"honesty", number) for number in range(SECRETS + LONG_RUN_CHUNKS)]
            graded = list(pool.map(grade, [level] * SECRETS, secrets[:SECRETS]))
            long_run = list(pool.map(plain_losses, [level] * LONG_RUN_CHUNKS, secrets[SECRETS:]))
        for kind in kinds(level):
            loss, half_width, margin, games = np.array([results[kind] for results in graded]).T
            chunks = np.array([losses[kind] for losses in long_run])
            truth, truth_error = chunks.mean(), chunks.std() / len(chunks) ** 0.5
            bias, bias_error = loss.mean() - truth, np.hypot(truth_error, loss.std() / SECRETS**0.5)
            covers = np.mean(np.abs(loss - truth) <= half_width)
            covered[level.key].append(covers)
            errors[level.key, kind] = np.array([ladder.score(x) - ladder.score(truth) for x in loss]), margin
            width = half_width.mean() / (1.96 * loss.std())  # above 1, the interval is padded
            missed = "  MISSED" if abs(bias) >= MOST_BIAS or covers < LEAST_COVERAGE else ""
            print(
                f"  {level.key:8} {kind.__name__:18} {truth:7.3f} ±{truth_error:.3f} "
                f"{bias:+7.3f} ±{bias_error:.3f} "
                f"{covers:7.1%} {width:6.2f} {margin.mean():7.3f} {games.mean():6.0f} "
                f"{ladder.score(truth):6.1f}{missed}",
                flush=True,
            )
    print("  Coverage over all agents: " + ", ".join(f"{key} {np.mean(c):.1%}" for key, c in covered.items()))
    show_submissions(errors)


def show_submissions(errors: dict[tuple[str, type], tuple[Floats, Floats]]) -> None:
    """Three agents of one kind make a submission. The full one is the partial one under another secret."""
    print("  Submissions: how often `agents` is within its own margin, and within the promised one")
    partial, minimal = HOMEWORK.levels()[1:]
    for sighted, blind in zip(kinds(partial), kinds(minimal), strict=True):
        with_p1 = np.array(errors[partial.key, sighted])
        agents = np.array([np.roll(with_p1, 1, axis=1), with_p1, errors[minimal.key, blind]])
        error, margin = np.abs(agents[:, 0].mean(axis=0)), np.linalg.norm(agents[:, 1], axis=0) / len(agents)
        promised = SETTINGS.scoring.margin
        print(f"  {blind.__name__:27} {np.mean(error <= margin):7.1%} {np.mean(error <= promised):7.1%}")
