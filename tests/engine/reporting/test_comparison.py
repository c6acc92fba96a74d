"""No figure may say that an agent beats a baseline that it loses to."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest

from grader.assignment import GameId
from grader.bandits import metrics
from grader.core.records.results import AgentResult, SubmissionResult
from grader.engine.playing.batches import Tally, level_batches
from grader.engine.playing.schedule import deal_games
from grader.engine.reporting.citations import citable
from grader.engine.reporting.comparison import Figure, compare
from grader.presentation import presentation_of
from grader.seeds import PRACTICE_SEED
from grader.student.practice import figures
from tests.support import setup

SETUP = setup(None, PRACTICE_SEED)
PRESENTATION = presentation_of(SETUP.settings)
LEVELS = {level.key: level for level in PRESENTATION.assignment.levels()}
BETTER = {"loss": -1, "regret": -1, "reward": 1, "optimal": 1}
LONG_RUN = 1500  # games a cell
# Chance of exploring, memory, and optimism. The second and third now and then stay on the wrong arm for a
# whole game, but by luck not in the practice games.
LEARNERS = [(0, 1, 0), (0, 1, 0.2), (0, 0.97, 0.1), (0.02, 1, 0), (0.1, 0.95, 0), (0, 0.9, 0.2), (1, 1, 0)]


def learner(deal, explore, memory, optimism, seed=1):
    games, random = deal.games, np.random.default_rng(seed)
    everyone = np.arange(len(games.turns))
    wins, pulls = np.zeros((2, len(everyone), 2))
    arms = np.zeros(games.live.shape, np.int8)
    for turn in range(arms.shape[1]):
        values = (wins + 1) / (pulls + 2) + optimism / np.sqrt(pulls + 1) + random.random(wins.shape) / 1e6
        if deal.seen.p1 is not None:
            values[:, 0] = deal.seen.p1[:, turn]
        explores = random.random(len(everyone)) < explore
        arms[:, turn] = arm = np.where(explores, random.integers(0, 2, len(everyone)), values.argmax(axis=1))
        wins, pulls = wins * memory, pulls * memory
        wins[everyone, arm] += games.pays[everyone, turn, arm]
        pulls[everyone, arm] += 1
    return np.where(games.live, arms, metrics.NOT_PLAYED)


def practised(level, play):
    """The practice batch, the record of `play` in it, and their comparison."""
    batch = next(level_batches(SETUP.settings, LEVELS[level], PRACTICE_SEED, None))
    record = [
        arms[:turns].tolist() for arms, turns in zip(play(batch.deal), batch.deal.games.turns, strict=True)
    ]
    return batch, record, compare(SETUP, PRESENTATION, LEVELS[level], record)


def false_claims(comparison, truth):
    """Where a figure is better than a baseline's by more than its margin, though in truth it is not."""
    return [
        (cell, metric, name)
        for (cell, own), (metric, sign), name in product(
            comparison.own.items(), BETTER.items(), comparison.baselines
        )
        if sign * (own[metric].value - comparison.baselines[name][cell][metric]) > own[metric].margin + 1e-9
        and sign * (truth[cell][metric] - comparison.baselines[name][cell][metric]) <= 0
    ]


@cache
def long_run_deal(level, cell):
    games = [GameId(cell, number) for number in range(LONG_RUN)]
    return deal_games(PRESENTATION.assignment, LEVELS[level], games, b"other games")


@pytest.mark.parametrize("level", ["full", "minimal"])
@pytest.mark.parametrize("name", ["coin_flip", "greedy", "thompson", "discounted_greedy", "reference"])
def test_a_baseline_handed_in_beats_neither_itself_nor_a_better_one(level, name):
    comparison = practised(level, lambda deal: deal.play_baseline(name))[2]
    assert false_claims(comparison, comparison.baselines[name]) == []


@pytest.mark.slow
@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("habits", LEARNERS)
def test_a_learner_beats_no_baseline_that_it_loses_to_in_the_long_run(level, habits):
    comparison, truth = practised(level, lambda deal: learner(deal, *habits))[2], {}
    for cell in comparison.own:
        deal = long_run_deal(level, cell)
        measured = metrics.measure(deal.games, learner(deal, *habits))
        truth[cell] = {name: np.average(m.values, weights=m.weights) for name, m in measured.items()}
    assert false_claims(comparison, truth) == []
    ladder, true_loss = SETUP.ladders[level], np.mean([figures["loss"] for figures in truth.values()])
    for name, verdict in ladder.compare(comparison.loss.value, comparison.loss.margin).items():
        assert verdict != "beats" or true_loss < ladder.baselines[name].loss
    assert ladder.score(comparison.loss.value) - ladder.margin(
        comparison.loss.value, comparison.loss.margin
    ) <= ladder.score(true_loss)


def test_a_clear_lead_still_shows():
    comparison = practised("full", lambda deal: deal.play_baseline("reference"))[2]
    for (cell, own), (metric, sign) in product(comparison.own.items(), BETTER.items()):
        assert sign * (own[metric].value - comparison.baselines["ucb1"][cell][metric]) > own[metric].margin


def test_the_loss_is_the_one_that_is_scored_and_reward_and_regret_rank_as_it_does():
    batch, record, comparison = practised("partial", lambda deal: learner(deal, 0.1, 0.95, 0))
    tally = Tally(PRESENTATION.assignment.cells(LEVELS["partial"]), SETUP.ladders["partial"])
    tally.add(batch, record)
    assert comparison.loss.value == pytest.approx(tally.estimate().loss)
    for (cell, own), (name, baseline) in product(comparison.own.items(), comparison.baselines.items()):
        ahead = [BETTER[m] * (own[m].value - baseline[cell][m]) > 0 for m in ("loss", "regret", "reward")]
        assert len(set(ahead)) == 1
        measured = SETUP.ladders["partial"].baselines[name].cells[cell]
        assert baseline[cell] == pytest.approx(measured, rel=0.01, abs=0.003)


def test_where_all_agents_are_equal_so_are_their_figures():
    comparison = practised("minimal", lambda deal: learner(deal, 0, 1, 0))[2]
    for metric in BETTER:
        others = {f"{figures['dynamic/random'][metric]:.3f}" for figures in comparison.baselines.values()}
        assert others == {comparison.own_text("dynamic/random", metric, 3)}


def test_an_agent_that_played_no_turn_has_no_figures():
    comparison = compare(SETUP, PRESENTATION, LEVELS["full"], [[]] * 320)
    assert (comparison.loss, comparison.own_text("fixed/constant", "reward", 3)) == (None, "–")


def test_no_margin_reaches_a_negative_regret_or_a_share_above_the_whole():
    comparison = practised("full", lambda deal: deal.play_baseline("reference"))[2]
    regret = comparison.own["fixed/random"]["loss"]
    assert regret.value < regret.margin
    assert regret.text(2) == f"{regret.value:.2f} [0, {round(regret.value + regret.margin, 2)}]"
    share = replace(comparison.own["fixed/random"]["optimal"], value=97, margin=6)
    assert (share.text(1), replace(share, value=50).text(1)) == ("97.0 [91, 100]", "50.0 ± 6.0")
    assert comparison.own["fixed/random"]["reward"].most == 1
    assert Figure(0.45, 2.12).text(2) == "0.45 ± 2.12"  # of a quantity that can be negative


def test_the_reference_is_plotted_on_the_very_games_that_the_agent_played():
    _, record, _ = practised("partial", lambda deal: deal.play_baseline("reference"))
    for axes in figures.draw_figures(SETUP, PRESENTATION, {"partial": record})["over_time"].axes:
        lines = {line.get_label(): line.get_ydata() for line in axes.lines}
        assert lines["reference"] == pytest.approx(lines["agent"], abs=0.001)
        assert lines["reference"][-1] < lines["coin flip"][-1] / 2


@pytest.mark.parametrize("cited", [set(), {"full/margin"}])
def test_a_cited_score_has_its_margin_once_and_does_not_beat_the_baseline_that_it_is(cited):
    batch, record, comparison = practised("full", lambda deal: deal.play_baseline("thompson"))
    tally = Tally(PRESENTATION.assignment.cells(LEVELS["full"]), SETUP.ladders["full"])
    tally.add(batch, record)
    play = comparison.widened(tally.play(tally.estimate(), turns=1), tally.ladder)
    result = SubmissionResult("sample", "", "", {"full": AgentResult(play.score, play=play)})
    numbers = citable(result, SETUP.ladders, {"full": comparison}, cited)
    score, *margins = numbers["full/score"].split(" ± ")
    assert margins == ([] if cited else [numbers["full/margin"]])
    assert abs(float(score) - float(numbers["full/thompson/score"])) < float(numbers["full/margin"])
