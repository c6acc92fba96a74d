"""What holds for every follow-up assignment, checked through the seam alone."""

import io
import re
import subprocess
import sys
import tomllib
from copy import deepcopy
from importlib import import_module
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from grader.assignment import ASSIGNMENTS
from grader.core.errors import UsageError
from grader.core.settings import Settings, load_settings
from grader.course.starting_files import stub_source
from grader.engine.intake.code.agents import find_agents
from grader.engine.playing.job import Job
from grader.engine.playing.readings import play_jobs
from grader.presentation import YOU, presentation_of
from grader.seeds import derive
from tests.support import ROOT, setup, shipped_ladders

FOLLOW_UPS = [name for name in ASSIGNMENTS if name not in ("bandits", "markov")]  # those with one agent


class Homework:
    def __init__(self, name):
        self.name, self.settings = name, Settings(assignment=name)
        self.assignment = self.settings.load_assignment()
        (self.level,) = self.assignment.levels()
        self.cells = [cell.name for cell in self.assignment.cells(self.level)]
        self.observer = self.assignment.observer(self.level)

    def deal(self, games, seed=0):
        cells = self.cells * games
        return self.assignment.deal(self.level, cells, [derive(b"test", seed, n) for n in range(len(cells))])

    def sample(self, kind):
        (path,) = (self.assignment.folder / "samples").glob(f"sample_{kind}_*/agent.py")
        return path.read_bytes()

    def agent(self, kind):
        names = {}
        exec(self.sample(kind), names)
        return names[self.level.functions[0]]

    def record(self, deal, games, agent):
        module, factory = self.observer.factory.split(":")
        observe = getattr(import_module(module), factory)(**self.observer.options)
        record = []

        def ask(message):
            assert len(message) == self.observer.message_size
            record[-1].append(int(agent(observe(message))))
            return record[-1][-1]

        for game in games:
            record.append([])
            deal.play(game, ask)
        return record


@pytest.fixture(scope="module", params=FOLLOW_UPS)
def homework(request):
    return Homework(request.param)


def test_the_settings_file_states_the_defaults_and_every_rule(homework):
    folder = homework.assignment.folder
    if homework.name == "coverage":  # the others depart from the defaults: see test_rooms and test_planner
        assert load_settings(folder) == homework.settings
    table = tomllib.loads((folder / "assignment.toml").read_text("utf-8"))
    assert table["games"] == load_settings(folder).games.model_dump(mode="json")


def test_the_shipped_ladder_has_three_rungs_and_is_what_the_baselines_do(homework):
    ladder = shipped_ladders(homework.name)[homework.level.key]
    assert [rung.score for rung in ladder.rungs] == [0, 6, 10]
    deal = homework.deal(15 if homework.name == "coverage" else 150)
    for name, baseline in ladder.baselines.items():
        losses = deal.measure_baseline(name)["loss"].values
        assert losses.mean() == pytest.approx(baseline.loss, abs=3 * losses.std() / len(losses) ** 0.5)


def test_a_game_depends_on_its_cell_and_seed_alone(homework):
    together = homework.deal(2).transcript(3, [0])
    alone = homework.assignment.deal(homework.level, [(homework.cells * 2)[3]], [derive(b"test", 0, 3)])
    assert alone.transcript(0, [0]) == together != homework.deal(2, seed=1).transcript(3, [0])


@settings(max_examples=10)
@given(seed=st.integers(0, 1000), share=st.floats(0, 1, exclude_max=True), skill=st.booleans())
def test_stopping_early_never_beats_playing_on(homework, seed, share, skill):
    deal, rng = homework.deal(1, seed), Random(seed)
    agent = homework.agent("strong") if skill else lambda env_info: rng.randrange(homework.observer.actions)
    record = homework.record(deal, range(len(homework.cells)), agent)
    stopped = deal.measure([actions[: int(share * len(actions))] for actions in record])["loss"]
    assert (stopped.values >= deal.measure(record)["loss"].values).all()


def test_a_game_that_is_not_played_scores_nothing(homework):
    losses = homework.deal(1).measure([[] for _ in homework.cells])["loss"].values
    assert shipped_ladders(homework.name)[homework.level.key].score(losses.min()) == 0


def test_env_info_is_as_the_stub_shows_it_and_changing_it_changes_nothing(homework):
    def shown_to(vandal):
        shown = []

        def agent(env_info):
            shown.append(deepcopy(env_info))
            for value in [*env_info.values(), *env_info["history"].values()]:
                if vandal and isinstance(value, list):
                    value.clear()
            return env_info["current_turn"] % 4

        homework.record(homework.deal(1), range(2), agent)
        return shown

    shown, stub = shown_to(vandal=False), stub_source(homework.settings, homework.level)
    assert shown == shown_to(vandal=True)
    documented = eval(stub[stub.index("env_info = ") + len("env_info = ") : stub.rindex('"""')].strip())
    for env_info in shown:
        assert list(env_info) == list(documented)
        assert list(env_info["history"]) == list(documented["history"])
        assert {len(past) for past in env_info["history"].values()} == {env_info["current_turn"]}


def test_the_observer_brings_no_rules_or_games_into_the_worker(homework):
    module = homework.observer.factory.split(":")[0]
    code = f"import sys, {module}; print(*(m for m in sys.modules if m.startswith('grader')))"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert set(loaded) == {"grader", module.rpartition(".")[0], module}


@pytest.mark.parametrize("language", ["en", "es"])
def test_everything_has_a_name_and_the_stub_counts_as_untouched(homework, language):
    assignment, level, deal = homework.assignment, homework.level, homework.deal(1)
    keys = {
        "level": [level.key],
        "cell": homework.cells,
        "baseline": assignment.baselines(level),
        "metric": deal.measure_baseline("random"),
        "column": deal.transcript(0, [0])[0],
    }
    for kind, names in keys.items():
        assert len({assignment.label(kind, key, language) for key in names}) == len(names)
    assert len(assignment.questions(language)) == 3
    stub = stub_source(Settings(assignment=homework.name, language=language), level)
    assert [note.kind for note in find_agents({"a.py": stub.encode()}, assignment)[level.key].notes] == [
        "stub"
    ]


def test_a_strong_sample_scores_well_in_the_arena(homework):
    files = {"agent.py": homework.sample("strong")}
    program = find_agents(files, homework.assignment)[homework.level.key].program
    games = {"recommender": 200, "gridworld": 30, "coverage": 10}[homework.name]
    play = play_jobs([Job(setup(games, assignment=homework.name), homework.level, program, files)])[0].play
    assert play.forfeits == ()
    assert play.score > 8.5


def test_the_recommenders_luck_averages_zero_even_for_an_agent_that_stops_when_it_is_unlucky():
    homework = Homework("recommender")
    deal, games = homework.deal(400), 800
    record = homework.record(deal, range(games), homework.agent("loyal"))
    unlucky = [deal.transcript(game, actions)[2]["affinity"] < 0 for game, actions in enumerate(record)]
    luck = deal.luck(
        [actions[:3] if stop else actions for actions, stop in zip(record, unlucky, strict=True)]
    )
    assert (np.abs(luck.mean(axis=0)) < 3 * luck.std(axis=0) / games**0.5).all()


@pytest.mark.parametrize(
    ("name", "line", "message"),
    [
        ("gridworld", "maps = [[5, 24]]", "size 5 has room for 0 to 23 obstacles"),
        ("coverage", "maps = [[5, 3], [5, 3]]", "each only once"),
        ("coverage", "maps = [[50, 3]]", "less than or equal to 20"),
        ("coverage", "map = [[5, 3]]", "Did you mean games.maps"),
        ("recommender", "rewards = []", "at least one"),
    ],
)
def test_an_impossible_rule_is_named(tmp_path, name, line, message):
    (tmp_path / "assignment.toml").write_text(f'assignment = "{name}"\n[games]\n{line}\n')
    with pytest.raises(UsageError, match=message):
        load_settings(tmp_path)


@pytest.mark.parametrize("language", ["en", "es"])
def test_the_handout_states_the_rules_in_force(language):
    def lesson(name, **games):
        topics = presentation_of(Settings(assignment=name, language=language, games=games)).topics("lesson")
        return " ".join(topic.text for topic in topics)

    assert " 37 " in lesson("recommender", items=37)
    assert re.search(r"12 × 12, 7 .* 144 ", lesson("gridworld", maps=[[12, 7]]))
    assert re.search(r"12 × 12, 7 .* 288 ", lesson("coverage", maps=[[12, 7]]))


@pytest.mark.parametrize("name", ["gridworld", "coverage"])
def test_a_grid_game_is_drawn_as_a_gif_with_a_frame_for_each_turn(name):
    homework = Homework(name)
    deal = homework.deal(1)
    (actions,) = homework.record(deal, [0], homework.agent("strong"))
    picture = presentation_of(homework.settings).draw_game(deal, 0, actions)
    assert (picture.suffix, Image.open(io.BytesIO(picture.content)).n_frames) == (".gif", len(actions) + 1)


def test_no_shared_stage_imports_an_assignment():
    own = {*ASSIGNMENTS, "grids"}
    front_doors = {"envs.py", "cli/rl.py"}  # to Gymnasium and PPO
    paths = {path.relative_to(ROOT / "grader"): path for path in (ROOT / "grader").rglob("*.py")}
    importers = {
        name.as_posix()
        for name, path in paths.items()
        if name.parts[0] not in own
        and re.search(rf"(from|import) grader\.({'|'.join(own)})\b", path.read_text("utf-8"))
    }
    assert importers == front_doors


def test_the_curve_over_time_ends_at_what_a_game_earned(homework):
    deal = homework.deal(2)
    record = homework.record(deal, range(2 * len(homework.cells)), homework.agent("strong"))
    record[0] = record[0][:-1]
    totals = presentation_of(homework.settings).by_turn(deal, record)[YOU].sum(axis=1)
    metrics = deal.measure(record)
    earned = 10 - metrics["loss"].values if homework.name == "recommender" else metrics["reward"].values
    assert totals == pytest.approx(earned)
