"""What is run and what is skipped, and what becomes of a statement that fails."""

import pytest

from grader.core.records.submission import Choice, Reading
from grader.seeds import PRACTICE_SEED
from tests.grading_support import causes, grade_files, grade_full, is_certain, kinds, notebook
from tests.playground import (
    CLEAN,
    EVALUATION,
    FULL,
    PLAYGROUND_IMPORTS,
    PLAYGROUND_SIMULATOR,
    USES_CUT,
    WRONG,
    clean_play,
)
from tests.support import THRESHOLD, function, three_agents


def test_random_agents_get_one_grade_as_three_files_one_file_or_a_renamed_notebook():
    start = "import random\nimport numpy as np\nnp.random.seed(None)\nrng = np.random.default_rng()\n"
    body = "return rng.random() + random.random() + np.random.rand() + random.Random().random() > 2"
    parts = {level: start + function(f"{level}_information_agent", body) for level in ("partial", "full")}
    forms = [
        {f"{level}.py": source for level, source in parts.items()},
        {"all.py": "".join(parts.values())},
        {
            "all.ipynb": notebook(
                *(source.replace("rng =", "gen =").replace("rng.", "gen.") for source in parts.values())
            )
        },
    ]
    first, *others = [grade_files(files).outcomes for files in forms]
    assert others == [first, first]
    assert 0.4 < sum(map(sum, first["full"].record)) / first["full"].play.turns < 0.6


def test_two_unseeded_generators_differ():
    source = "import numpy as np\na = np.random.default_rng()\nb = np.random.default_rng()\n"
    result = grade_full(source + function(FULL, "assert a.random() != b.random()\n" + THRESHOLD))
    assert result.play == clean_play()


def test_skipped_statements_are_listed_with_their_reason():
    files = {"a.ipynb": notebook("!pip install x", "sum(range(10**12))", CLEAN, f"{FULL}({{}})")}
    skipped = grade_files(files).result.levels["full"].skipped
    assert [(s.place, s.code, s.reason) for s in skipped] == [
        ("a.ipynb [1]:1", "!pip install x", "outside"),
        ("a.ipynb [2]:1", "sum(range(10**12))", "computes"),
        ("a.ipynb [4]:1", f"{FULL}({{}})", "plays"),
    ]


@pytest.mark.parametrize(
    "tuning",
    [
        f"CUT = max([0.4, 0.5], key=lambda cut: cut * score({FULL}))",
        f"def tune():\n    global CUT\n    CUT = score({FULL})\ntune()",
        f"agents = [{FULL}]\nfor agent in agents:\n    CUT = score(agent)",
    ],
)
def test_an_agent_that_is_tuned_by_playing_it_gets_the_tuned_value(tuning):
    score = "def score(agent):\n    return 0.5 + agent({'p1': 1})\n"
    result = grade_full("CUT = 0.9\n" + USES_CUT + score + tuning)
    assert (result.play, result.notes) == (clean_play(), ())


def test_tuning_that_never_ends_leaves_a_score_to_confirm():
    tuning = f"while True:\n    CUT = max(CUT, {FULL}({{'p1': 0}}))"
    result = grade_full("CUT = 0.5\n" + USES_CUT + tuning, limits={"load_seconds": 0.3})
    assert (result.score, result.play, kinds(result)) == (None, clean_play(), ["needs_skipped"])


@pytest.mark.parametrize("training", [EVALUATION, f"from grader import evaluate\nevaluate({FULL})"])
def test_an_agent_that_an_unfinished_demonstration_would_have_trained_has_no_score_yet(training):
    agent = function(FULL, "if TRAINING:\n    Q[0] = 0.5\nreturn env_info['p1'] <= Q.get(0, 0)")
    cells = (
        PLAYGROUND_IMPORTS,
        PLAYGROUND_SIMULATOR,
        "Q, TRAINING = {}, True",
        agent,
        training,
        "TRAINING = False",
    )
    result = grade_files({"a.ipynb": notebook(*cells)}, limits={"load_seconds": 0.5}).agents["full"]
    assert (result.score, kinds(result)) == (None, ["needs_skipped"])
    assert (result.options[1].reading, result.options[1].score) == ("demonstrations", clean_play().score)


def test_a_redefinition_after_an_error_in_its_cell_is_not_taken_on_trust():
    result = grade_files({"a.ipynb": notebook(CLEAN, "print(undefined)\n" + WRONG)}).agents["full"]
    assert (result.score, [option.score for option in result.options]) == (None, [0, clean_play().score])


@pytest.mark.parametrize(("reading", "is_clean"), [(Reading.DEFAULT, False), (Reading.MODULE, True)])
def test_the_instructor_picks_between_two_readings(reading, is_clean):
    files = {"a.py": "CUT = 0.5\n" + USES_CUT + "if __name__ == '__main__':\n    CUT = 0.95"}
    assert kinds(grade_files(files).agents["full"]) == ["main_block"]
    result = grade_files(files, choices={"full": Choice(reading=reading)}).agents["full"]
    assert (result.score, result.play == clean_play()) == (result.play.score, is_clean)
    assert is_certain(result)


def test_a_reading_that_the_agent_does_not_have_gives_no_score():
    result = grade_files({"a.py": CLEAN}, choices={"full": Choice(reading=Reading.MODULE)}).agents["full"]
    assert (result.score, kinds(result)) == (None, ["no_such_reading"])


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        (
            "import os\ntry:\n    os.system('true')\n    CUT = 0\nexcept OSError:\n    CUT = 0.5\n"
            + USES_CUT,
            "forbidden",
        ),
        (function(FULL, "try:\n    open('log', 'a')\nexcept OSError:\n    " + THRESHOLD), "forbidden"),
        (
            function(FULL, f"try:\n    open({__file__!r})\nexcept OSError:\n    pass\n" + THRESHOLD),
            "forbidden",
        ),
        ("for CUT in (0.5, 0):\n    share = 1 / (CUT - 0.5)\n" + USES_CUT, "half_loaded"),
    ],
)
def test_an_agent_that_played_on_past_a_failure_keeps_its_score_and_needs_a_look(source, kind):
    result = grade_full(source)
    assert (result.score, result.play) == (clean_play().score, clean_play())
    assert [(note.kind, note.needs_a_look) for note in result.notes] == [(kind, True)]


def test_the_first_failure_that_the_agent_needs_is_the_cause():
    result = grade_full("unused = [][0]\nhalf = 1 / 0\nCUT = half\n" + USES_CUT)
    (forfeit,) = result.play.forfeits
    assert (forfeit.fault.exception, forfeit.fault.place, result.score) == (
        "ZeroDivisionError",
        "agents.py:2",
        0,
    )


def test_a_syntax_error_costs_only_its_own_agent():
    levels = grade_files(
        {"a.py": three_agents(partial="if env_info['p1'] > 0.5\n    return 0")}
    ).result.levels
    assert levels["full"].play == clean_play()
    assert (levels["partial"].score, causes(levels["partial"])) == (0, ["SyntaxError"])
    assert levels["partial"].play.forfeits[0].fault.place == "a.py:5"


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("import pandas as pd\n" + function(FULL, "return int(pd.Series([0]).sum())"), "package"),
        (function(FULL, "from sklearn import svm\nreturn 0"), "package"),
        ("from helpers import *\n" + USES_CUT, "package"),
        (
            "try:\n    CUT = float(open('/content/c.txt').read())\nexcept OSError:\n    CUT = 0\n" + USES_CUT,
            "no_file",
        ),
        ("%pylab inline\nCUT = np.float64(0.5)\n" + USES_CUT, "circumstance"),
        ("import glob\nCUT = len(glob.glob('tables/*.json')) / 2\n" + USES_CUT, "no_file"),
        ("try:\n    from table import CUT\nexcept ImportError:\n    CUT = 0.3\n" + USES_CUT, "package"),
        (
            "import pandas as pd, numpy as np\nCUT = np.array(pd.read_csv('c.txt')).size\n" + USES_CUT,
            "package",
        ),
        (
            function(FULL, "import numpy as np\nif env_info['p1'] > 0.98:\n    np.trapz([1])\n" + THRESHOLD),
            "version",
        ),
        (
            "import numpy as np\ntry:\n    CUT = min(np.Inf, 0.5)\nexcept Exception:\n    CUT = 0.3\n"
            + USES_CUT,
            "version",
        ),
        ("import pylab\nCUT = 0\nfor bar in pylab.bar([1], [1]):\n    CUT += 0.5\n" + USES_CUT, "stand_in"),
        ("import pylab\nCUT = pylab.hist([1])[1][0]\n" + USES_CUT, "stand_in"),
        ("CUT = float(input())\n" + USES_CUT, "circumstance"),
        ("# Commented out IPython magic to ensure it.\n# %%time\n# CUT = 0.5\n\n" + USES_CUT, "circumstance"),
        ("CUT = float(open('/content/drive/cut.txt').read())\n" + USES_CUT, "no_file"),
    ],
)
def test_an_agent_that_lacks_something_here_has_no_score_yet(source, kind):
    result = grade_full(source, {"c.txt": "0.5"})
    assert (result.score, kinds(result)) == (None, [kind])


def test_a_missing_package_is_flagged_even_if_the_agent_hides_the_error():
    result = grade_full(
        "import torch\n" + function(FULL, "try:\n    return torch.f()\nexcept Exception:\n    return 0")
    )
    assert [(note.kind, note.needs_a_look, note.values["place"]) for note in result.notes] == [
        ("package", True, "agents.py:1")
    ]


def test_time_spent_on_another_agents_table_does_not_cost_this_one_its_grade():
    source = "from time import process_time as now\ndef build():\n    end = now() + 0.7\n"
    source += "    while now() < end: pass\n    return 0.5\nOTHER = build()\nCUT = build()\n" + USES_CUT
    assert grade_full(source, limits={"load_seconds": 1}).play == clean_play()


def test_an_agent_whose_own_table_takes_too_long_needs_a_look():
    result = grade_full("CUT = sum(iter(int, 1))\n" + USES_CUT, limits={"load_seconds": 0.2})
    assert (result.score, causes(result), kinds(result)) == (0, ["time"], ["too_heavy"])


def test_a_hanging_statement_that_the_agent_does_not_need_is_left_out():
    result = grade_full("import os\nsum(iter(os.getpid, 0))\n" + CLEAN, limits={"load_seconds": 0.3})
    assert (result.play, kinds(result)) == (clean_play(), ["left_out"])


@pytest.mark.parametrize(
    ("body", "cause", "line", "message"),
    [
        ("return env_info['p2']", "KeyError", 2, "'p2'"),
        ("if env_info['total_turns'] == 100:\n    return 0", "bad_action", 1, "None"),
        ("turns = env_info['total_turns']\nreturn 0 // (turns == 100)", "ZeroDivisionError", 3, "by zero"),
    ],
)
def test_a_mistake_costs_only_the_games_it_spoils_and_practice_says_why(body, cause, line, message):
    result = grade_full(function(FULL, body), seed=PRACTICE_SEED)
    (forfeit,) = result.play.forfeits
    assert (causes(result), forfeit.fault.place) == ([cause], f"agents.py:{line}")
    assert message in forfeit.fault.message
    assert forfeit.games == (8 if cause == "KeyError" else 4)


def test_a_crash_on_the_last_turn_forfeits_only_that_turn():
    result = grade_full(
        function(FULL, "1 / (env_info['total_turns'] - env_info['current_turn'] - 1)\n" + THRESHOLD), games=5
    )
    assert (result.play.finished, result.notes) == (0, ())
    assert result.score == pytest.approx(grade_full(CLEAN, games=5).score, abs=0.5)


@pytest.mark.parametrize("name", ["x" * 300 + ".py", "data", "c.txt/x.py"])
def test_a_file_that_a_cell_cannot_write_is_the_hand_ins_fault(name):
    files = {"a.ipynb": notebook(f"%%writefile {name}\nx = 1", CLEAN), "data/t.txt": "", "c.txt": ""}
    result = grade_files(files).agents["full"]
    assert (result.score, kinds(result)) == (None, ["unreadable"])


def test_a_long_chain_of_calls_is_planned_like_any_other_program():
    chain = "".join(f"def f{n + 1}(x):\n    return f{n}(x)\nf{n + 1}(0) if 0 else 0\n" for n in range(300))
    assert grade_full("def f0(x):\n    return x\n" + chain + CLEAN).play == clean_play()


def test_the_name_of_a_missing_module_carries_nothing_out_of_a_hidden_game():
    body = "try:\n    __import__('aaaa'.replace('a', 'A', int(4 * env_info['p1'])))\n"
    body += "except ImportError:\n    pass\n"
    (note,) = grade_full(function(FULL, body + THRESHOLD)).notes
    assert (note.kind, note.values["package"]) == ("package", "a module")


def test_training_in_a_callback_of_a_plot_needs_a_look():
    source = (
        "import matplotlib.animation as movie\nCUT = 0\ndef step(frame):\n    global CUT\n    CUT = 0.5\n"
    )
    result = grade_full(source + USES_CUT + "print(movie.FuncAnimation(None, step).to_jshtml())")
    assert (result.score, kinds(result)) == (None, ["stand_in"])


def test_an_error_late_in_a_long_demonstration_is_seen_to_end_its_cell():
    cell = f"played = [{FULL}({{'p1': 0}}) for _ in range(20000)]\nprint(played['mean'])\nCUT = 0.9"
    result = grade_files({"a.ipynb": notebook("CUT = 0.5", USES_CUT, cell)}).agents["full"]
    assert (result.score, result.options[1].score) == (None, clean_play().score)


def test_an_error_after_an_unfinished_demonstration_may_have_ended_its_cell():
    cells = (
        "CUT, results = [-1], []",
        function(FULL, "return env_info['p1'] <= CUT[0]"),
        f"while True:\n    results.append({FULL}({{'p1': 0.5}}))",
        "print(results.mean())\nCUT = [0.5]",
    )
    result = grade_files({"a.ipynb": notebook(*cells)}, limits={"load_seconds": 0.5}).agents["full"]
    assert (result.score, kinds(result)) == (None, ["needs_skipped"])
