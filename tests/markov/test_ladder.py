"""The ladder rewards a model of the chains, and the bound is one."""

import re

import numpy as np
import pytest

from grader.bandits.baselines import BASELINES
from grader.bandits.references import FilterReference
from grader.engine.intake.code.agents import find_agents
from grader.engine.playing.job import Job
from grader.engine.playing.readings import play_jobs
from grader.markov.assignment import MarkovDeal
from grader.markov.optima import least_regrets
from grader.markov.references import spread_of_chains
from grader.presentation import presentation_of
from tests.markov.playing import (
    HOMEWORK,
    LEVELS,
    SETTINGS,
    agent_in,
    as_record,
    batch,
    record_of,
    sample,
    score,
)
from tests.support import setup, shipped_ladders

GAMES = {"problem1": 15, "problem2": 30, "problem3": 15, "problem4": 60}  # a cell, for about half a point
FIRST_HOMEWORK = {name: policy for name, policy in BASELINES.items() if name != "threshold"}  # that needs p1
FIRST_HOMEWORK["reference"] = FilterReference


def sample_score(kind, level):
    played = batch(level, GAMES[level])
    return score(played, record_of(played.deal, agent_in(sample(kind), level)))


@pytest.mark.parametrize(
    "level",
    [
        "problem1",
        "problem3",
        pytest.param("problem2", marks=pytest.mark.slow),
        pytest.param("problem4", marks=pytest.mark.slow),
    ],
)
def test_the_first_homeworks_algorithms_score_at_most_5(level):
    played = batch(level, GAMES[level])
    for name, policy in FIRST_HOMEWORK.items():
        assert score(played, as_record(played.deal, played.deal.play_policy(policy, "agent"))) <= 5, name


@pytest.mark.parametrize("level", ["problem1", "problem3"])
def test_a_plain_forward_filter_scores_at_least_9_where_the_chains_are_known(level):
    assert sample_score("filter", level) >= 9


@pytest.mark.slow
@pytest.mark.parametrize("level", ["problem2", "problem4"])
def test_where_the_chains_are_unknown_only_learning_them_earns_top_marks(level):
    assert sample_score("strong", level) >= 9
    assert sample_score("filter", level) <= {"problem2": 3, "problem4": 7}[level]


@pytest.mark.slow
@pytest.mark.parametrize("level", LEVELS)
def test_the_shipped_ladder_is_what_the_baselines_do(level):
    ladder, deal = shipped_ladders("markov")[level], batch(level, 150).deal
    assert [rung.score for rung in ladder.rungs] == [0, 2, 10]
    for name, baseline in ladder.baselines.items():
        loss = deal.measure_baseline(name)["loss"]
        usual = [baseline.cells[game.cell]["loss"] for game in batch(level, 150).games]
        excess = loss.weights * (loss.values - usual)
        assert abs(excess.mean()) < 3.5 * excess.std() / len(excess) ** 0.5, name


def test_with_known_chains_the_reference_is_within_a_tenth_of_the_bound():
    for level in ("problem1", "problem3"):
        ladder = shipped_ladders("markov")[level]
        assert -2 * ladder.reference.error < ladder.reference.loss - ladder.limit.loss < 0.1


@pytest.mark.parametrize("kind", ["independent", "joint"])
def test_the_bound_is_just_below_the_optimum_of_a_full_search(kind):
    def least(weights, matrix, p, turns):
        if not turns:
            return 0
        return min(
            weights @ (p.max(axis=1) - pays)
            + sum(least(weights * seen @ matrix, matrix, p, turns - 1) for seen in (pays, 1 - pays))
            for pays in p.T
        )

    chains = spread_of_chains(SETTINGS.games, kind, 16)
    optima = np.array(
        [least(np.full(4, 1 / 4), *chain, 5) for chain in zip(chains.matrix, chains.p, strict=True)]
    )
    shortfall = optima - least_regrets(chains, 5)[-1]
    assert shortfall.min() > -1e-12
    assert shortfall.max() < 0.01


def test_the_handouts_example_is_what_a_filter_believes():
    names = {}
    exec(sample("filter"), names)
    matrices = [np.array([[0.9, 0.1], [0.2, 0.8]]), np.array([[0.1, 0.9], [0.85, 0.15]])]
    believed = []
    for turn in range(3):
        history = {"actions": [1, 0][:turn], "rewards": [1.0, 0.0][:turn]}
        names["forward_filter"](
            {
                "current_turn": turn,
                "history": history,
                "state_rewards": [0.1, 0.9],
                "transition_matrices": matrices,
            }
        )
        belief = names["game"]["belief"]
        believed.append((f"{belief[2] + belief[3]:.3f}", f"{belief[1] + belief[3]:.3f}"))
    lesson = " ".join(topic.text for topic in presentation_of(SETTINGS).topics("lesson"))
    assert re.findall(r"\| (0\.\d+) \| (0\.\d+) \|", lesson)[::2] == believed


@pytest.mark.slow
@pytest.mark.parametrize("level", LEVELS)
def test_the_tape_gives_the_round_trips_grade(monkeypatch, level):
    files = {"agents.py": sample("strong").encode()}
    program = find_agents(files, HOMEWORK)[level].program
    job = Job(setup(3, assignment="markov"), LEVELS[level], program, files)
    (on_tape,) = play_jobs([job])
    monkeypatch.setattr(MarkovDeal, "messages", lambda self: None)
    assert [on_tape] == play_jobs([job])
    assert on_tape.record == record_of(batch(level, 3).deal, agent_in(sample("strong"), level))
