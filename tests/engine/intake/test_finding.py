"""Which function is the agent."""

import pytest

from grader.core.settings import Settings
from grader.engine.intake.code.agents import find_agents
from grader.engine.reporting.wording import note_text
from tests.grading_support import as_submission, grade_files, grade_full, is_certain, kinds, notebook
from tests.playground import CLEAN, FULL, USES_CUT, WRONG, playground
from tests.support import THRESHOLD, function


def find(files, level="full"):
    return find_agents(as_submission(files).files, Settings().load_assignment())[level]


@pytest.mark.parametrize(
    ("level", "name"),
    [("full", "improved_full_information_agent"), ("minimal", "improved_reward_only_agent")],
)
def test_the_one_function_whose_name_contains_the_required_one_is_graded(level, name):
    found_agent = find(playground(function(name, THRESHOLD)), level)
    assert (found_agent.program.function, kinds(found_agent), is_certain(found_agent)) == (
        name,
        ["renamed"],
        True,
    )


def test_the_playgrounds_name_for_the_minimal_agent_needs_no_note():
    found_agent = find(playground(function("reward_only_agent", "return len(env_info) % 2")), "minimal")
    assert (found_agent.program.function, found_agent.notes) == ("reward_only_agent", ())


PLAYGROUND_STUBS = [
    "# TODO: your strategy\nreturn np.random.choice([0, 1])",
    "# TODO\np1 = env_info['p1']\nif p1 > 0.5:\n    return 0\nelse:\n    return 1",
]


@pytest.mark.parametrize("stub", PLAYGROUND_STUBS)
def test_an_improved_agent_beside_the_playgrounds_stub_is_the_one_graded(stub):
    found_agent = find(playground(function(FULL, stub), function(f"improved_{FULL}", THRESHOLD)))
    assert found_agent.program.function == f"improved_{FULL}"


@pytest.mark.parametrize(
    ("files", "kind", "named"),
    [
        (playground(function("agente_solo_recompensas_mejorado", THRESHOLD)), "unidentified", "agente_solo"),
        (
            playground("class Bayes:\n    def decide(self): pass\n    def update(self, r): pass"),
            "unidentified",
            "Bayes",
        ),
        (
            playground(function(f"{FULL}_v1", THRESHOLD), function(f"{FULL}_v2", "return 0")),
            "ambiguous",
            "_v2",
        ),
        ({"a.py": CLEAN, "b.py": WRONG}, "ambiguous", "b.py"),
        ({"a.py": "CUT = 0.5\n" + USES_CUT, "b.py": "CUT = 0.6\n" + USES_CUT}, "ambiguous", "b.py"),
        ({"a.py": function(FULL, "pass") + function("mi_agente", THRESHOLD)}, "unidentified", "mi_agente"),
        ({"a.ipynb": notebook(CLEAN)[:-20]}, "unreadable", "a.ipynb"),
        ({"a.py": CLEAN.encode("utf-16")}, "unreadable", "a.py"),
        *((playground(function(FULL, stub)), "todo", "bandit_sim.ipynb") for stub in PLAYGROUND_STUBS),
    ],
)
def test_where_the_agent_is_unclear_there_is_no_guess_and_no_zero(files, kind, named):
    found_agent = find(files)
    assert (is_certain(found_agent), kinds(found_agent)) == (False, [kind])
    assert named in str(found_agent.notes[0].values)


def test_beside_a_stub_the_note_does_not_deny_that_the_name_is_there():
    (note,) = find({"a.py": function(FULL, "pass"), "b.py": function("mi_agente", THRESHOLD)}).notes
    assert f"{FULL} is missing or is still the stub" in note_text(note, "en")


def test_real_work_under_a_leftover_todo_is_graded():
    found_agent = find(playground(function(FULL, "# TODO: your strategy\nreturn env_info['p1'] < 0.4 + 0.1")))
    assert (is_certain(found_agent), found_agent.notes) == (True, ())


def test_a_stub_or_an_absent_agent_scores_zero_and_says_so():
    source = "import random\n" + function(FULL, "return random.choice([0, 1])")
    levels = grade_files({"a.py": source + function("partial_information_agent", THRESHOLD)}).result.levels
    assert [(levels[key].score, kinds(levels[key])) for key in ("full", "minimal")] == [
        (0, ["stub"]),
        (0, ["missing"]),
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": function("partial_information_agent", THRESHOLD) + "# " + CLEAN.replace("\n", "\n# ")},
        {"a.py": CLEAN + function(FULL, "return random.choice([0, 1])")},
        {"a.py": function("partial_information_agent", THRESHOLD), "README.md": f"```\n{CLEAN}```"},
    ],
    ids=["in a comment", "above the stub", "in a document"],
)
def test_an_agent_that_is_written_where_it_does_not_run_is_not_a_zero(files):
    result = grade_files(files).agents["full"]
    assert (result.score, kinds(result)) == (None, ["not_in_effect"])


def test_versions_that_come_to_the_same_grade_need_no_choice():
    files = {
        "a.py": function(f"{FULL}_v1", THRESHOLD) + function(f"{FULL}_v2", "return env_info['p1'] <= 0.5")
    }
    result = grade_files(files).agents["full"]
    assert (result.function, result.score, kinds(result)) == (
        f"{FULL}_v2",
        grade_full(CLEAN).score,
        ["same_grade"],
    )


def test_versions_that_do_not_are_each_shown_with_their_score():
    result = grade_files({"a.py": CLEAN, "b.py": WRONG}).agents["full"]
    assert result.score is None
    assert [(option.file, option.score) for option in result.options] == [
        ("a.py", grade_full(CLEAN).score),
        ("b.py", 0),
    ]


def test_an_improved_agent_that_beats_the_playgrounds_threshold_needs_no_look():
    stub = function(
        FULL,
        PLAYGROUND_STUBS[1]
        .replace("return 0", "return 1")
        .replace("else:\n    return 1", "else:\n    return 0"),
    )
    result = grade_files(playground(stub, function(f"improved_{FULL}", THRESHOLD))).agents["full"]
    assert (result.score, kinds(result)) == (grade_full(CLEAN).score, ["renamed"])
