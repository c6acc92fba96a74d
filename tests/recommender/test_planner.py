import shutil

import numpy as np
import pytest
from scipy.stats import sem

from benchmarks.recommender_planning import losses
from grader.core.settings import Settings, load_settings
from grader.engine.intake.downloads.receipt import rules_fingerprint
from grader.engine.playing.calibration import is_shipped, load_shipped
from grader.presentation import presentation_of
from grader.recommender.assignment import Recommender
from grader.recommender.references import ParticleFilter, Planner
from grader.recommender.rules import Rules
from grader.seeds import derive
from tests.support import ROOT

NEW = load_settings(Recommender.folder)


@pytest.fixture(params=["first", "with_teams"])
def earlier(request, tmp_path):
    """The settings of a course that was made before the reference could plan."""
    shutil.copy(ROOT / f"tests/released/recommender_{request.param}.toml", tmp_path / "assignment.toml")
    return load_settings(tmp_path)


def reference_losses(assignment, games):
    seeds = [derive(b"test", number) for number in range(2 * games)]
    deal = assignment.deal(assignment.levels()[0], ["continuous", "binary"] * games, seeds)
    return deal.measure_baseline("reference")["loss"].values


def rungs(settings):
    return {name: rung.loss for name, rung in load_shipped(settings).problems["recommender"].items()}


def test_an_earlier_course_keeps_its_ladder_its_reference_and_its_receipts(earlier):
    # These figures are from the code as it was before the planner.
    assert is_shipped(earlier)
    assert list(rungs(earlier).values()) == [10.001917, 8.209259, 5.370758, 3.152521]
    assert rules_fingerprint(earlier) == "3a60fd952680b206"
    found = reference_losses(earlier.load_assignment(), 2)
    assert found == pytest.approx([1.2148, 2.671706, 1.012309, 7.918427], abs=1e-6)


def test_a_new_course_differs_only_in_a_better_reference(earlier):
    assert NEW.model_copy(update={"games": Rules()}) == Settings(assignment="recommender")
    assert is_shipped(NEW)
    assert rules_fingerprint(NEW) != rules_fingerprint(earlier)
    assert rungs(NEW)["reference"] < rungs(earlier)["reference"]
    assert rungs(NEW) | {"reference": 0} == rungs(earlier) | {"reference": 0}
    assert (
        reference_losses(NEW.load_assignment(), 2) != reference_losses(earlier.load_assignment(), 2)
    ).any()


def test_the_handout_says_that_the_reference_plans_only_where_it_does(earlier):
    def titles(settings):
        return [topic.title for topic in presentation_of(settings).topics("hints")]

    assert titles(NEW) == [*titles(earlier), "Looking ahead"]


@pytest.mark.parametrize("seed", range(3))
def test_the_planners_shortcut_gives_what_moving_every_particle_gives(seed):
    rng, rules = np.random.default_rng(seed), Rules()
    planner, user = Planner(rules, np.array([True]), rng), rules.user("binary")
    planner.choose(0, rng.uniform(-1, 1, (1, rules.features)), np.zeros(1))
    (states,), weights, item = planner.states, rng.dirichlet(np.ones(planner.PARTICLES)), planner.items[seed]
    moved, liked = user.preference_dynamics(states, item), user.mean_reward(states @ item)
    expected = sum((planner.items @ (weights * chance @ moved)).max() for chance in (liked, 1 - liked))
    found = planner.later(slice(1), weights[None], np.array([[seed]]), left=1)
    assert found.item() == pytest.approx(expected, abs=1e-5)


def test_the_planner_plays_with_fewer_items_than_it_would_consider():
    rules = Rules(items=2, features=2, turns=2, reward_std=0.1, reference_plans=True)
    found = reference_losses(NEW.model_copy(update={"games": rules}).load_assignment(), 20)
    assert 0 < found.mean() < rules.turns  # a random item loses 1 a turn


@pytest.mark.slow
def test_the_planner_loses_less_than_the_filter_on_the_same_games():
    saved = losses(ParticleFilter, "binary", 4000) - losses(Planner, "binary", 4000)
    assert saved.mean() > 3 * sem(saved)
