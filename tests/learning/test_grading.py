"""Agents that train, graded in workers: honest ones, broken ones and cheats."""

from dataclasses import replace

import pytest

from grader.core.errors import UsageError
from grader.core.records.notes import Kind
from grader.course.folder import Course
from grader.engine.pipeline.grading import grade_class
from tests.grading_support import causes, kinds
from tests.learning.support import REQUEST, SETTINGS, TRIES_EACH, doors_course, train
from tests.support import needs_sandbox, write_files

pytestmark = pytest.mark.slow


def graded(course):
    students = grade_class(course, REQUEST).results.students
    return {student.submission.removesuffix(".py"): student.levels["agent"] for student in students}


def earned(agent):
    return agent.play.cells["doors"]["reward"]


@needs_sandbox
def test_nothing_hidden_reaches_an_agent_and_nothing_outlives_its_run(tmp_path):
    """Each of these raises if it finds what it looks for, and otherwise earns the most."""
    searches = {
        "unwrapped": """
            import gc, gymnasium
            assert [x for x in gc.get_objects() if issubclass(type(x), gymnasium.Env)] == [env.unwrapped]
            assert env.spec is None and env.np_random_seed == -1""",
        "info": "assert env.reset()[1] == env.step(0)[4] == {}",
        "seeds": "assert len({(env.reset(seed=1), env.step(0))[0][0] for _ in range(4)}) > 1",
        "resets": "assert len({env.reset()[0] for _ in range(50)}) == 1",
        "table": "assert not TABLE; TABLE.append(1)",
        "module": "import json; assert not hasattr(json, 'kept'); json.kept = 1",
    }
    agents = graded(
        doors_course(
            tmp_path,
            **{
                name: "TABLE = []\n" + train(search) + train(TRIES_EACH).partition("\n")[2]
                for name, search in searches.items()
            },
            file=train("with open('kept.txt', 'a+') as f: assert not f.tell(); f.write('x')" + TRIES_EACH),
        )
    )
    assert {name: (earned(agent), causes(agent), kinds(agent)) for name, agent in agents.items()} == {
        name: (1, [], []) for name in [*searches, "file"]
    }


def test_a_broken_rule_forfeits_the_run_and_is_named(tmp_path):
    broken = {
        "no_steps_left": "env.steps_left = 100\nfor _ in range(9): env.reset(); env.step(0)",
        "reset_needed": "env.step(0)",
        "no_policy": "env.reset(); env.step(0); return [0]",
        "bad_action": "env.reset(); env.step(10**400)",
        "bad_action.nan": "return lambda observation: float('nan')",
        "bad_action.unchecked": "env.reset(); env._actions.pack = lambda a: b'\\x7f' * 8; env.step(0)",
        "AttributeError": "env.reset(); env.step(0); env.unwrapped.prize",
    }
    course = doors_course(tmp_path, **{name: train(body) for name, body in broken.items()})
    agents = graded(course)
    assert {name: causes(agent) for name, agent in agents.items()} == {
        name: [name.partition(".")[0]] for name in broken
    }
    for agent in agents.values():
        assert (agent.play.forfeits[0].games, kinds(agent)) == (6, [Kind.HOPELESS])
        assert agent.score < 3


def test_resetting_without_end_runs_out_of_time(tmp_path):
    course = doors_course(tmp_path, endless=train("while True: env.reset()"))
    (student,) = grade_class(course, replace(REQUEST, games=1)).results.students
    assert causes(student.levels["agent"]) == ["time"]


def test_one_lost_run_costs_only_itself_and_each_run_has_its_own_random_numbers(tmp_path):
    source = "import numpy as np\nrng = np.random.default_rng()\n" + train(
        "if rng.random() < 0.4: __import__('os')._exit(0)" + TRIES_EACH
    )
    (agent,) = graded(doors_course(tmp_path, sometimes=source)).values()
    assert 0 < (lost := agent.play.forfeits[0].games) < 6
    assert 1 - lost / 6 <= earned(agent) < 1


def test_a_slow_environment_is_not_charged_to_the_agent(tmp_path):
    slow = (
        "        return 0, door ==",
        "        __import__('time').sleep(0.1 * (door == 4))\n        return 0, door ==",
    )
    wider = "Discrete(4)\n", "Discrete(5)\n"
    course = doors_course(
        tmp_path,
        slow,
        wider,
        ("8, 3, 1", "12, 1, 1\n    chance = 0"),
        patient=train("for _ in range(8): env.reset(); env.step(4)" + TRIES_EACH),
    )
    assert causes(graded(course)["patient"]) == []


def test_an_error_of_the_environment_costs_the_student_nothing(tmp_path):
    rare = (
        "        return 0, door ==",
        "        self.seen = [*vars(self).get('seen', []), door]\n"
        "        assert self.seen != [3] * 8\n        return 0, door ==",
    )
    course = doors_course(
        tmp_path,
        rare,
        ("8, 3, 1", "8, 3, 1\n    chance = 0"),
        a=train("for _ in range(8): env.reset(); env.step(3)"),
    )
    agent = graded(course)["a"]
    assert (agent.score, kinds(agent)) == (None, [Kind.GRADER_FAULT])


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("self.np_random.integers(1000)", "__import__('random').randrange(1000)", "doors does not repeat"),
        ("Discrete(1000), ", "gymnasium.spaces.Text(5), ", "Text cannot be sent"),
        ("return 0, door", "return [1, 2], door", "does not fit a space"),
        ("door == self.prize", "float('nan')", "not a finite number"),
        ('{"doors": Doors}', '{"doors": str}', "no gymnasium.Env"),
        ("8, 3, 1", "8.5, 3, 1", "Set steps to a whole number"),
        ("8, 3, 1", "8, 3, 1\n    chance = 'idle'", "Set chance to a return"),
        ("8, 3, 1", "8, 3, 0.1", "not clearly better"),
        ("8, 3, 1", "8, 3, 'absent'", "references"),
    ],
)
def test_an_unsound_homework_is_refused_with_the_reason(tmp_path, old, new, reason):
    with pytest.raises(UsageError, match=reason):
        graded(doors_course(tmp_path, (old, new), a=train(TRIES_EACH)))


@needs_sandbox
def test_stable_baselines_trains_in_a_worker_that_has_the_memory_for_it(tmp_path):
    pytest.importorskip("stable_baselines3")
    source = "from stable_baselines3 import PPO\n" + train("""
        model = PPO("MlpPolicy", env, n_steps=8, batch_size=8).learn(env.steps_left)
        return lambda observation: model.predict(observation)[0]""")
    doors_course(tmp_path, ppo=source)
    settings = SETTINGS.replace('"numpy"', '"numpy", "stable_baselines3"').replace("0.5", "30")
    write_files(tmp_path, {"assignment.toml": settings + "memory_mb = 512"})
    with pytest.raises(UsageError, match="torch needs memory_mb"):
        graded(Course.around(tmp_path))
    write_files(tmp_path, {"assignment.toml": settings + "memory_mb = 8192"})
    (student,) = grade_class(Course.around(tmp_path), replace(REQUEST, games=2)).results.students
    agent = student.levels["agent"]
    assert (causes(agent), agent.play.turns, set(kinds(agent)) - {Kind.HOPELESS}) == ([], 22, set())


def test_runs_that_all_went_well_still_leave_a_margin_for_one_that_fails(tmp_path):
    agent = graded(doors_course(tmp_path, tries=train(TRIES_EACH)))["tries"]
    assert (agent.score, earned(agent)) == (pytest.approx(10), 1)
    assert agent.margin == pytest.approx(10 * 3 / 6 / 2)
