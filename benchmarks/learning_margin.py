"""Is the margin honest where agents train?

Runs are independent, so a stock of real ones can stand for the long run. Each grading draws from that stock
with replacement, for the ladder too, and stops by the grader's own rule. The truth is the stock's mean.
"""

import runpy
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from grader.assignment import Floats, GameId, Metric
from grader.cli.new import EXAMPLES, make_course
from grader.core.records.ladder import Baseline, build_ladder
from grader.core.settings import Settings
from grader.engine.playing.batches import Batch, Tally
from grader.engine.playing.pool import available_cores, local_pool
from grader.engine.playing.schedule import batch_ends, is_precise
from grader.learning.homework import RANDOM, Runs
from grader.learning.run import Account
from grader.learning.stand_in import train_and_play

FAILING = (0.02, 0.1, 0.5)  # shares of the runs, in which the best agent is no better than chance
LEAST_COVERAGE = 0.93


class Drawn(Runs):
    """Runs whose returns are known already. A record is the agent's returns."""

    def __init__(self, returns: dict[str, Floats]) -> None:
        self.returns = returns

    def measure(self, record: Floats) -> dict[str, Metric]:
        return {"loss": Metric(-record, np.ones(len(record)))}

    def measure_baseline(self, name: str) -> dict[str, Metric]:
        return self.measure(self.returns[name])


def balances(env: object) -> Callable:
    """Nearly always gets CartPole's most, so that its runs show no spread."""
    return lambda seen: int(seen @ [0.1, 0.5, 10, 2] > 0)


def one_run(settings: Settings, others: dict[str, str], number: int) -> dict[str, float]:
    """What each rung and each other agent earns under one seed. `others` are paths, by name."""
    homework = settings.load_assignment()
    deal = Runs(homework, list(homework.environments), [b"stock %d" % number])
    earned = {name: float(deal.measure_baseline(name)["reward"].values[0]) for name in homework.rungs()}
    for name, path in others.items():
        run = deal.start(0)
        train_and_play(runpy.run_path(path)["train"] if path else balances, run.opening, run.answer)
        earned[name] = Account.of(run.record()).earned
    return earned


def grade(settings: Settings, stock: dict[str, Floats], own: Floats, seed: int) -> tuple[float, ...]:
    """Whether the interval covers the truth, the error in the score, and the runs played."""
    homework, rng = settings.load_assignment(), np.random.default_rng(seed)
    (level,), (cell,) = homework.levels(), homework.environments
    measured, baselines = rng.integers(len(own), size=settings.scoring.baseline_games), {}
    for name, kind in homework.baselines(level).items():
        losses = -stock[name][measured]
        error = losses.std() / len(losses) ** 0.5
        baselines[name] = Baseline(kind, losses.mean(), error, {cell: {"loss": losses.mean()}})
    ladder = build_ladder(baselines, settings.scoring)
    tally = Tally(homework.cells(level), ladder)
    for end in batch_ends(settings.scoring, None):
        drawn = rng.integers(len(own), size=end - len(tally.cell))
        deal = Drawn({name: returns[drawn] for name, returns in stock.items()})
        tally.add(Batch((GameId(cell, 0),) * len(drawn), deal, homework.yardsticks(level)), own[drawn])
        if is_precise(settings, level, ladder, found := tally.estimate()):
            break
    truth = -own.mean()
    return (
        abs(found.loss - truth) <= found.half_width + 1e-9,
        ladder.score(found.loss) - ladder.score(truth),
        end,
    )


def main(runs: int = 2000, gradings: int = 1000) -> None:
    print(f"A stock of {runs} runs, and {gradings} gradings of each agent")
    print(f"  {'':42} {'covers':>7} {'within':>7} {'bias':>6} {'runs':>5}")
    coverages = []
    for name in (*EXAMPLES, "CartPole-v1"):
        with tempfile.TemporaryDirectory() as folder, local_pool(available_cores()) as pool:
            start = {"example": name} if name in EXAMPLES else {"env": name}
            settings = make_course(Path(folder), None, None, **start).settings
            samples = Path(folder).glob("my_homework/samples/*_00000[23]/agent.py")
            others = (
                {path.parent.name: str(path) for path in sorted(samples)}
                if name in EXAMPLES
                else {"rule": ""}
            )
            played = list(pool.map(partial(one_run, settings, others), range(runs), chunksize=20))
            stock = {agent: np.array([each[agent] for each in played]) for agent in played[0]}
            agents = {agent: stock[agent] for agent in stock if agent.isidentifier() and agent != RANDOM}
            best = max(agents.values(), key=np.mean)
            for share in FAILING:
                fails = np.arange(runs) < share * runs
                agents[f"the best, failing in {share:.0%}"] = np.where(fails, stock[RANDOM], best)
            for agent, own in agents.items():
                graded = pool.map(partial(grade, settings, stock, own), range(gradings), chunksize=50)
                covers, error, games = np.array(list(graded)).T
                coverages.append(covers.mean())
                within = np.mean(np.abs(error) <= settings.scoring.margin)
                print(
                    f"  {name:12} {agent:29} {covers.mean():7.1%} {within:7.1%} {error.mean():+6.2f} "
                    f"{games.mean():5.0f}",
                    flush=True,
                )
    verdict = "" if min(coverages) >= LEAST_COVERAGE else ": MISSED"
    least = f"{min(coverages):.1%} (target {LEAST_COVERAGE:.0%}{verdict})"
    print(f"  Coverage: {np.mean(coverages):.1%}, and at least {least}")
