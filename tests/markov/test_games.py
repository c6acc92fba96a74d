"""The games follow the handout, and each agent is shown what it says and nothing more."""

import re
import subprocess
import sys
import tomllib
from copy import deepcopy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import grader.envs  # noqa: F401
from grader.core.errors import UsageError
from grader.core.records.faults import Fault
from grader.core.settings import Settings, load_settings
from grader.course.starting_files import stub_source
from grader.engine.intake.code.agents import find_agents
from grader.markov.games import cell_names, draw_games
from grader.markov.observation import MESSAGE
from grader.presentation import presentation_of
from grader.seeds import derive
from tests.markov.playing import HOMEWORK, LEVELS, SETTINGS, batch, record_of

INDEPENDENT, JOINT = {"state_rewards", "transition_matrices"}, {"state_rewards", "joint_transition_matrix"}
GEOMETRIC = {"random_horizon", "discount_factor"}


def many(level, cell, count=400):
    rng = np.random.default_rng(0)
    return draw_games(SETTINGS.games, level, [cell] * count, lambda _, n: rng.random((count, n)))


def one_game(level, cell, seed=0):
    return HOMEWORK.deal(LEVELS[level], [cell], [derive(b"test", seed)])


def shown(deal, spoil=lambda env_info: None):
    seen = []

    def agent(env_info):
        seen.append(deepcopy(env_info))
        spoil(env_info)
        return env_info["current_turn"] % 4 == 3

    record_of(deal, agent)
    return seen


@pytest.mark.parametrize(
    ("level", "cell", "keys"),
    [
        ("problem1", "mixed/random", {"total_turns", *INDEPENDENT}),
        ("problem2", "mixed/random", {"total_turns"}),
        ("problem3", "leader/constant", {"total_turns", "state_count", *JOINT}),
        ("problem4", "known/independent/constant", {"total_turns", "joint_dynamics", *INDEPENDENT}),
        ("problem4", "known/joint/geometric", {*GEOMETRIC, "joint_dynamics", *JOINT}),
        ("problem4", "unknown/joint/constant", {"total_turns"}),
        ("problem4", "unknown/independent/geometric", GEOMETRIC),
    ],
)
def test_env_info_has_the_courses_keys_with_the_games_own_values(level, cell, keys):
    deal = one_game(level, cell)
    chains, seen = deal.games.chains, shown(deal)
    assert all(env_info.keys() == {"current_turn", "history", *keys} for env_info in seen)
    assert all(f'"{key}":' in stub_source(SETTINGS, LEVELS[level]) for key in keys)
    last = seen[-1]
    if "transition_matrices" in last:
        assert np.kron(*last["transition_matrices"]) == pytest.approx(chains.matrix[0])
    values = {
        "total_turns": len(seen),
        "state_rewards": chains.state_rewards[0].tolist(),
        "joint_transition_matrix": chains.matrix[0],
        "state_count": 2,
        "joint_dynamics": "joint" in cell,
        "random_horizon": True,
        "discount_factor": 0.95,
    }
    assert all(np.array_equal(last[key], values[key]) for key in keys & values.keys())


def test_the_history_holds_plain_rewards_and_the_bonus_beside_them():
    deal = one_game("problem1", "sticky/constant")
    history = shown(deal)[6]["history"]
    assert history["actions"] == [0, 0, 0, 1, 0, 0]
    assert history["rewards"] == deal.games.pays[0, range(6), history["actions"]].tolist()
    assert history["exploration_bonus"] == pytest.approx([0.1, 0.1, 0.1 / 2**0.5, 0.1, 0.1 / 3**0.5, 0.05])


@pytest.mark.parametrize("cell", ["known/independent/constant", "known/joint/constant"])
def test_changing_env_info_changes_nothing(cell):
    def spoil(env_info):
        for matrix in env_info.get("transition_matrices") or [env_info["joint_transition_matrix"]]:
            matrix *= 0
        for value in [*env_info.values(), *env_info["history"].values()]:
            if isinstance(value, list):
                value.clear()

    deal = one_game("problem4", cell)
    np.testing.assert_equal(shown(deal, spoil), shown(deal))


@pytest.mark.parametrize("level", ["problem2", "problem4"])
def test_no_message_holds_unknown_chains_or_a_geometric_length(level):
    played = batch(level, 10)
    messages = played.deal.messages()
    sent = messages.versions.view(MESSAGE)[..., 0]
    cells = np.repeat([game.cell for game in played.games], messages.turns)
    hidden = np.char.startswith(cells, "unknown") | (level == "problem2")
    assert hidden.any()
    assert not any(sent[hidden][name].any() for name in ("sources", "state_rewards", "stays"))
    assert not sent[np.char.endswith(cells, "geometric")]["total_turns"].any()


def test_the_observer_brings_no_rules_or_games_into_the_worker():
    code = "import sys, grader.markov.observation; print(*(m for m in sys.modules if m.startswith('grader')))"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert set(loaded) == {"grader", "grader.markov", "grader.markov.observation"}


def test_a_game_depends_on_its_cell_and_seed_alone():
    cells = cell_names(SETTINGS.games, "problem4")
    together = HOMEWORK.deal(LEVELS["problem4"], cells, [derive(b"test", n) for n in range(len(cells))])
    for game, cell in enumerate(cells):
        actions = [1] * together.games.turns[game]
        assert one_game("problem4", cell, game).transcript(0, actions) == together.transcript(game, actions)


@pytest.mark.parametrize(("kind", "sticky"), [("sticky", 2), ("alternating", 0), ("mixed", 1)])
def test_chances_are_drawn_from_the_stated_ranges(kind, sticky):
    chains = many("problem1", f"{kind}/constant").chains
    is_sticky = (chains.stays > 0.5).all(axis=2)
    assert (is_sticky.sum(axis=1) == sticky).all()
    drawn = np.where(is_sticky[..., None], chains.stays, 1 - chains.stays), *chains.state_rewards.T
    for values, ends in zip(drawn, [(0.8, 0.97), (0.05, 0.25), (0.75, 0.95)], strict=True):
        assert (values.min(), values.max()) == pytest.approx(ends, abs=0.005)


@pytest.mark.parametrize("kind", ["mixed", "leader", "crossed"])
def test_the_states_start_uniformly_and_move_by_the_matrix(kind):
    games = many("problem3", f"{kind}/constant")
    states = (games.p > 0.5) @ (2, 1)
    assert np.bincount(states[:, 0]) == pytest.approx([100] * 4, abs=30)
    chances = games.chains.matrix[np.arange(400)[:, None], states[:, :-1]]
    came = states[:, 1:, None] == np.arange(4)
    for low, high in ((0, 0.05), (0.05, 0.5), (0.5, 1)):
        these = (low < chances) & (chances <= high)
        assert came[these].mean() == pytest.approx(chances[these].mean(), abs=0.01)
    assert games.pays[games.p > 0.5].mean() == pytest.approx(0.85, abs=0.01)


def test_crossed_arms_follow_each_other():
    chains = many("problem3", "crossed/constant").chains
    copying = chains.matrix[(chains.stays > 0.5).all(axis=(1, 2))]
    assert (copying.argmax(axis=2) == [0, 2, 1, 3]).all()


def test_a_geometric_game_ends_after_any_turn_with_the_same_chance():
    games = many("problem4", "known/joint/geometric", 4000)
    assert games.mean_turns == pytest.approx(20)
    assert [(games.turns > turns).mean() for turns in (0, 1, 20)] == pytest.approx([1, 0.95, 0.358], abs=0.02)


def test_either_of_two_equal_arms_is_a_best_one():
    deal = one_game("problem1", "mixed/constant")
    metrics = deal.measure([deal.games.p[0].argmax(axis=1)])
    assert (metrics["optimal"].values[0], metrics["loss"].values[0]) == (100, 0)
    assert deal.measure([[]])["optimal"].values[0] == 0


def test_the_settings_file_states_the_defaults_and_every_rule():
    assert load_settings(HOMEWORK.folder) == Settings(
        assignment="markov", limits={"load_seconds": 300}, scoring={"parts": "better"}
    )
    table = tomllib.loads((HOMEWORK.folder / "assignment.toml").read_text("utf-8"))
    assert table["games"] == SETTINGS.games.model_dump(mode="json")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("stay_range = [0.9, 0.8]", "must be smaller"),
        ("stay_range = [0.8, 1]", "less than 1"),
        ("bad_range = [0.1, 0.6]", "less than 0.5"),
        ('horizons = ["geometric"]', "'constant' or 'random'"),
        ('[limits]\npackages = ["scipy"]', "add numpy to packages"),
    ],
)
def test_an_impossible_rule_is_named(tmp_path, line, message):
    (tmp_path / "assignment.toml").write_text(f'assignment = "markov"\n[games]\n{line}\n')
    with pytest.raises(UsageError, match=message):
        load_settings(tmp_path)


@pytest.mark.parametrize("language", ["en", "es"])
def test_the_handout_states_the_rules_in_force_and_the_stubs_count_as_untouched(language):
    settings = Settings(assignment="markov", language=language, games={"stay_range": (0.7, 0.93)})
    lesson = " ".join(topic.text for topic in presentation_of(settings).topics("lesson"))
    assert re.search(r"0\.7 \w+ 0\.93 .* 0\.07 \w+ 0\.3 ", lesson, re.S)
    stubs = {level.stub: stub_source(settings, level).encode() for level in LEVELS.values()}
    assert [[note.kind for note in found.notes] for found in find_agents(stubs, HOMEWORK).values()] == [
        ["stub"]
    ] * 4


def test_a_missing_key_gets_a_hint_that_lists_the_keys():
    hint = presentation_of(SETTINGS).hint
    assert "learn the chains" in hint(LEVELS["problem2"], Fault("exception", message="'state_rewards'"))
    assert hint(LEVELS["problem2"], Fault("exception", message="division by zero")) is None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("cell", cell_names(SETTINGS.games, "problem4"))
def test_gymnasium_accepts_every_kind_of_game_and_shows_only_what_is_known(cell):
    env = gymnasium.make("grader/MarkovProblem4-v0", cell=cell).unwrapped
    check_env(env)
    assert ("state_rewards" in env.observation_space.keys()) == cell.startswith("known")  # noqa: SIM118
    assert ("total_turns" in env.observation_space.keys()) == cell.endswith("constant")  # noqa: SIM118


def test_a_vector_environment_shows_new_chains_only_for_a_new_game():
    envs = gymnasium.make_vec("grader/MarkovProblem4-v0", 8, cell="known/independent/geometric")
    before, _ = envs.reset(seed=0)
    ended, restarts = np.zeros(8, bool), 0
    for _ in range(30):
        now, _, terminated, _, _ = envs.step(np.ones(8))
        assert now in envs.observation_space
        assert (
            (now["transition_matrices"] != before["transition_matrices"]).any(axis=(1, 2, 3)) == ended
        ).all()
        before, ended, restarts = now, terminated, restarts + ended.sum()
    assert restarts
    with pytest.raises(ValueError, match="Did you mean sticky/constant"):
        gymnasium.make("grader/MarkovProblem1-v0", cell="stiky/constant")
