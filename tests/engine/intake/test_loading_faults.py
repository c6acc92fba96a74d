"""What becomes of a statement that fails, for its author too or only in grading."""

import pytest

from grader.core.records.submission import Choice, Reading
from grader.seeds import PRACTICE_SEED
from grader.student.practice.advice import note_advice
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


@pytest.mark.slow
def test_tuning_that_never_ends_is_stopped_and_leaves_a_score_to_confirm():
    tuning = f"while True:\n    CUT = max(CUT, {FULL}({{'p1': 1}}) + 0.5)"
    result = grade_full("CUT = 0\n" + USES_CUT + tuning, limits={"load_seconds": 0.3})
    assert (result.score, result.play, kinds(result)) == (None, clean_play(), ["too_heavy"])
    assert (result.notes[0].values["place"], result.notes[0].values["code"]) == ("agents.py:5", "while True:")


LEARNER = "Q, TRAINING = {}, True\n" + function(
    FULL, "if TRAINING:\n    Q[0] = 0.5\nreturn env_info['p1'] <= Q.get(0, 0.2)"
)


def test_an_agent_that_an_experiment_trains_is_trained():
    cells = PLAYGROUND_IMPORTS, PLAYGROUND_SIMULATOR, LEARNER, EVALUATION, "TRAINING = False"
    result = grade_files({"a.ipynb": notebook(*cells)}).agents["full"]
    assert (result.play, result.notes) == (clean_play(), ())


@pytest.mark.slow
def test_an_agent_that_the_kits_evaluate_would_train_is_played_both_ways():
    cells = LEARNER, f"from grader import evaluate\nevaluate({FULL})", "TRAINING = False"
    result = grade_files({"a.ipynb": notebook(*cells)}).agents["full"]
    assert (result.score, kinds(result)) == (None, ["stand_in"])
    assert (result.options[1].reading, result.options[1].score) == ("demonstrations", clean_play().score)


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
        (function(FULL, "try:\n    open('log', 'a')\nexcept OSError:\n    " + THRESHOLD), "forbidden"),
        (
            function(FULL, f"try:\n    open({__file__!r})\nexcept OSError:\n    pass\n" + THRESHOLD),
            "forbidden",
        ),
        ("for CUT in (0.5, 0):\n    share = 1 / (CUT - 0.5)\n" + USES_CUT, "half_loaded"),
        ("import os\nCUT = 0.8\n" + USES_CUT + "print(os.environ['SHELL'])\nCUT = 0.5", "half_loaded"),
        ("def other(x)\n    return (\n\n" + CLEAN + "def empty():\n\nx = 1", "half_loaded"),
    ],
)
def test_an_agent_that_played_on_past_a_failure_keeps_its_score_and_needs_a_look(source, kind):
    result = grade_full(source)
    assert (result.score, result.play) == (clean_play().score, clean_play())
    assert [(note.kind, note.needs_a_look) for note in result.notes] == [(kind, True)]


def test_the_first_failure_that_the_agent_needs_is_the_cause():
    cells = "unused = [][0]", "half = 1 / 0", "CUT = half", USES_CUT
    result = grade_files({"a.ipynb": notebook(*cells)}).agents["full"]
    (forfeit,) = result.play.forfeits
    assert (forfeit.fault.exception, forfeit.fault.place) == ("ZeroDivisionError", "a.ipynb [2]:1")
    assert (result.score, kinds(result)) == (0, ["error", "hopeless"])


def test_a_syntax_error_in_a_script_holds_each_agent_and_is_named():
    levels = grade_files({"a.py": three_agents(partial="if env_info['p1'] > 0.5\n    return 0")}).agents
    assert (levels["full"].play, kinds(levels["full"])) == (clean_play(), ["half_loaded"])
    assert (levels["partial"].score, causes(levels["partial"])) == (0, ["SyntaxError"])
    assert levels["partial"].play.forfeits[0].fault.place == "a.py:5"


@pytest.mark.parametrize("above", ["", function(FULL, "return random.choice([0, 1])")], ids=["", "stub"])
@pytest.mark.parametrize(
    "broken",
    [CLEAN[1:], CLEAN[4:], function(f"improved_{FULL}", "return (")],
    ids=["ef", "no def", "renamed"],
)
def test_a_mistyped_definition_is_reported_as_a_syntax_error_with_its_cell_and_line(above, broken):
    result = grade_files({"a.ipynb": notebook("import random\n" + above, "x = 1\n" + broken)}).agents["full"]
    error = result.notes[-2]
    assert (error.kind, error.values["exception"], result.notes[-1].kind) == (
        "error",
        "SyntaxError",
        "hopeless",
    )
    assert error.values["place"] == ("a.ipynb [2]:3" if "improved" in broken else "a.ipynb [2]:2")


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("import absent\n" + function(FULL, "return int(absent.best([0]).sum())"), "package"),
        (
            "import os\nCUT = 0.5\ntry:\n    os.system('true')\nexcept OSError:\n    CUT = 0.4\n" + USES_CUT,
            "circumstance",
        ),
        ("import os\nCUT = 0.5\nos._exit(0)\nCUT = 0.4\n" + USES_CUT, "circumstance"),
        ("CUT = 0.5\nif input('Train?') == 'y':\n    CUT = 0.1\n" + USES_CUT, "stand_in"),
        ("CUT = 0.5\nwhile input('More?'):\n    CUT -= 0.001\n" + USES_CUT, "circumstance"),
        ("CUT = [0.4]\n%timeit CUT[0] += 0.1\nCUT = CUT[0]\n" + USES_CUT, "stand_in"),
        (
            "import grader\nCUT = max(0.1, 0.5, key=lambda c: grader.evaluate(print).score)\n" + USES_CUT,
            "stand_in",
        ),
        (
            "import tabulate\nprint(tabulate.tabulate([]), file=open('t', 'w'))\n"
            "CUT = len(open('t').read()) / 20\n" + USES_CUT,
            "stand_in",
        ),
        (
            "import glob, os\nos.mkdir('r')\nopen('r/a.txt', 'w')\nCUT = 0.4 + len(glob.glob('r/*')) / 10\n"
            + USES_CUT,
            "no_file",
        ),
        ("!python train.py\nCUT = float(open('c.txt').read())\n" + USES_CUT, "circumstance"),
        (WRONG + "stop = bool(input())\nif stop:\n    exit()\n" + CLEAN, "stand_in"),
        ("CUT: float = 0.8\n" + USES_CUT + "CUT = __annotations__['CUT'](0.5)", "version"),
        ("open('u.py', 'w')\nCUT = [0.5][0]\n" + USES_CUT, "circumstance"),
        ("import json, pylab\nCUT = 0.4\n" + USES_CUT + "json.dumps(pylab.gca())\nCUT = 0.5", "stand_in"),
        ("CUT = 0.5\n" + USES_CUT + "CUT = bytearray(2**40)[0]", "too_heavy"),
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
        ("CUT = float(input())\n" + USES_CUT, "stand_in"),
        ("CUT = float(open('/content/drive/cut.txt').read())\n" + USES_CUT, "no_file"),
    ],
)
def test_an_agent_that_lacks_something_here_has_no_score_yet(source, kind):
    result = grade_full(source, {"c.txt": "0.5"})
    assert (result.score, kinds(result)[0]) == (None, kind)


def test_a_missing_package_is_flagged_even_if_the_agent_hides_the_error():
    result = grade_full(
        "import torch\n" + function(FULL, "try:\n    return torch.f()\nexcept Exception:\n    return 0")
    )
    assert (result.score, kinds(result)[0], result.notes[0].values["place"]) == (
        None,
        "package",
        "agents.py:1",
    )


@pytest.mark.parametrize(
    "line", ["from grader.bandits.baselines import ucb", "import grader.bandits.baselines as ucb"]
)
def test_an_import_of_the_kits_baselines_is_named_as_the_cause(line):
    result = grade_full(
        f"from grader import evaluate\n{line}\n" + function(FULL, "return ucb.play(env_info)")
    )
    assert (result.notes[0].kind, result.notes[0].values["package"]) == (
        "package",
        "grader.bandits.baselines",
    )
    assert "evaluate" not in note_advice(result.notes[0], "en").text


@pytest.mark.slow
def test_an_agent_whose_own_table_cannot_be_interrupted_needs_a_look():
    result = grade_full("CUT = sum(iter(int, 1))\n" + USES_CUT, limits={"load_seconds": 0.2})
    assert (result.score, causes(result), kinds(result)) == (None, ["time"], ["too_heavy", "hopeless"])


@pytest.mark.slow
def test_a_hanging_statement_cannot_change_an_agent_that_stands_alone():
    result = grade_full("import os\nsum(iter(os.getpid, 0))\n" + CLEAN, limits={"load_seconds": 0.3})
    assert (result.play, kinds(result)) == (clean_play(), [])


@pytest.mark.parametrize(
    "source",
    [
        "CUT = 0.4\nCUT = 0.5\n" + USES_CUT,
        "CUT = 0.5\ndef tune():\n    global CUT\n    CUT = 0\n" + USES_CUT,
        "CUT = 0.5\ntune = globals().update\n" + USES_CUT,
        "CUT = 0.5\nfrom math import *\n" + USES_CUT,
        "CUTS = [0.5]\n" + function(FULL, "return env_info['p1'] <= CUTS[0]"),
        f"def {FULL}(env_info, cuts=[0.5]):\n    return env_info['p1'] <= cuts[0]\n",
        function(FULL, f"return env_info['p1'] <= getattr({FULL}, 'cut', 0.5)"),
        function(FULL, "import os\nreturn env_info['p1'] <= float(os.environ.get('CUT', 0.5))"),
    ],
    ids=range(8),
)
def test_any_agent_that_other_code_could_change_is_asked_about_when_that_code_fails_here(source):
    result = grade_full(source + "open('results.txt')")
    assert (result.score, result.play) == (None, clean_play())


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


def test_a_module_that_two_cells_write_is_asked_about():
    cells = "%%writefile u.py\nCUT = 0.5", "from u import CUT", "%%writefile u.py\nCUT = 0.4", USES_CUT
    assert kinds(grade_files({"a.ipynb": notebook(*cells)}).agents["full"]) == ["circumstance"]


@pytest.mark.slow
def test_a_long_chain_of_calls_is_loaded_like_any_other_program():
    chain = "".join(f"def f{n + 1}(x):\n    return f{n}(x)\nf{n + 1}(0) if 0 else 0\n" for n in range(300))
    assert grade_full("def f0(x):\n    return x\n" + chain + CLEAN).play == clean_play()


def test_the_name_of_a_missing_module_carries_nothing_out_of_a_hidden_game():
    body = "try:\n    __import__('aaaa'.replace('a', 'A', int(4 * env_info['p1'])))\n"
    body += "except ImportError:\n    pass\n"
    (note,) = grade_full(function(FULL, body + THRESHOLD)).notes
    assert (note.kind, note.values["package"]) == ("package", "a library")


def test_training_in_a_callback_of_a_plot_needs_a_look():
    source = (
        "import matplotlib.animation as movie\nCUT = 0\ndef step(frame):\n    global CUT\n    CUT = 0.5\n"
    )
    result = grade_full(source + USES_CUT + "print(movie.FuncAnimation(None, step).to_jshtml())")
    assert (result.score, kinds(result)[0], result.options[1].score) == (None, "stand_in", clean_play().score)


def test_an_error_that_is_no_plain_slip_is_asked_about_if_the_rest_of_its_cell_matters():
    cell = f"played = [{FULL}({{'p1': 0}}) for _ in range(20000)]\nprint(played['mean'])\nCUT = 0.9"
    result = grade_files({"a.ipynb": notebook("CUT = 0.5", USES_CUT, cell)}).agents["full"]
    assert (result.play.score < clean_play().score, kinds(result)) == (True, ["half_loaded"])


@pytest.mark.slow
def test_an_error_after_an_unfinished_experiment_may_have_ended_its_cell():
    cells = (
        "CUT, results = [-1], []",
        function(FULL, "return env_info['p1'] <= CUT[0]"),
        f"while True:\n    results.append({FULL}({{'p1': 0.5}}))",
        "print(results.mean())\nCUT = [0.5]",
    )
    result = grade_files({"a.ipynb": notebook(*cells)}, limits={"load_seconds": 0.5}).agents["full"]
    assert (result.score, kinds(result)) == (None, ["too_heavy"])
