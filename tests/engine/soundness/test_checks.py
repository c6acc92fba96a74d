"""Each check passes a sound assignment, and names a fault that is planted in it."""

import numpy as np
import pytest

from grader.assignment import ASSIGNMENTS, Messages, Metric
from grader.bandits.assignment import BanditDeal
from grader.core.settings import Settings
from grader.engine.playing.calibration import load_calibration
from grader.engine.soundness import interface, repeats, secrecy
from grader.engine.soundness.checks import check_games, finding
from grader.engine.soundness.trial import Trial
from grader.presentation import presentation_of
from grader.student.kit import kit_files
from grader.student.kit_check import check_kit
from tests.own_support import own_course
from tests.support import run_grader

GAME, OBSERVER = "assignment.py", "observation.py"
DRAW = 'uniforms(seeds, "number", 1)[:, 0]'
FOUR_FIELDS = [
    (OBSERVER, "<3h", "<4h"),
    (OBSERVER, "low, high = M", "low, high, extra = M"),
    (GAME, "_, low, high = M", "_, low, high, _ = M"),
]
SHOWN = (OBSERVER, '"high": high}', '"high": high, "hint": [0, 1 - extra / 7]}')


def sends(value):
    return [*FOUR_FIELDS, (GAME, "pack(turn, low, high)", f"pack(turn, low, high, {value})")]


def method(name, body):
    return GAME, "    def _play_baseline", f"    def {name}:\n        {body}\n\n    def _play_baseline"


def second_level(stub, problem):
    return GAME, '("number",)),)', f'("number",)), Level("second", ("other_agent",), "{stub}", "{problem}"))'


TWO_LEVELS = [second_level("second.py", "guessing"), ("messages/names.toml", "", 'level.second.en = "2"\n')]
UNPLAYABLE = {
    'one "chance"': [(GAME, '"random": "chance", ', "")],
    "at least one cell": [(GAME, '(Cell("uniform", family="uniform"),)', "()")],
    "no levels": [(GAME, 'return (Level("guesser"', 'return () and (Level("guesser"')],
    "as JSON": [(GAME, '{"turns": self.rules.turns}', '{"turns": np.int64(3)}')],
    "as a tuple": [(GAME, "    turns: int = F", "    sizes: list[int] = [1]\n    turns: int = F")],
    "message_size is 7": [(GAME, "MESSAGE.size", "7")],
    'my_homework/observation.py", line 14': [(OBSERVER, '"low": low', '"low": low // (turn - 5)')],
    'my_homework/assignment.py", line': [(GAME, "low = max(", "low = most(")],
    "more than 100000 turns": [
        (GAME, "for turn in range(self.rules.turns)", "for turn in [0] * 200_000"),
        (GAME, "if guess == number", "if False"),
    ],
    "catches the errors": [
        (
            GAME,
            "guess = ask(MESSAGE.pack(turn, low, high))",
            "try: guess = ask(MESSAGE.pack(turn, low, high))\n            except Exception: return",
        )
    ],
    'gives no "reward"': [(GAME, '{"reward": Metric', '{"found": Metric')],
    "a finite number": [
        (GAME, "for guesses in record], self.rules.turns)", "for guesses in record], np.nan)")
    ],
    'no column "number"': [(GAME, '"number": number, ', "")],
    "forfeits games (ModuleNotFoundError": [
        (OBSERVER, "        turn, low", "        import pydantic\n        turn, low")
    ],
    "my_homework/messages/names.toml lacks the text metric.loss.en": [
        ("messages/names.toml", 'loss = { en = "Turns",', "loss = {")
    ],
    "lesson.game.text.en cannot be filled in (KeyError: 'k'). In braces it may cite numbers, turns": [
        ("messages/handout.toml", "A whole number", "$2^{k}$")
    ],
    "must define guessing_agent": [
        ("stub.py.j2", "random.randrange({{ rules.numbers }})", 'env_info["low"]')
    ],
    "stub.py.j2 does not give a Python file": [("stub.py.j2", "rules.turns", "rules.guesses")],
    'takes a comma: ("guessing_agent",)': [(GAME, '("guessing_agent",)', '("guessing_agent")')],
    '"total" cannot be a level': [(GAME, '"guesser"', '"total"')],
    "Two levels have the stub guessing.py": [second_level("guessing.py", "other")],
    "sent a bytearray": [(GAME, "MESSAGE.pack(turn, low, high)", "bytearray(MESSAGE.pack(turn, low, high))")],
    "must hold only data": [(OBSERVER, '"high": high}', '"high": high, "legal": {}.keys()}')],
    "also of a game that stops short": [(GAME, "enumerate(actions)", "enumerate(actions or [0])")],
    "same columns on every turn": [(GAME, '{"turn": turn,', '{"turn": turn, f"after {turn}": 1,')],
    "lacks the text cell.both.en": [
        (GAME, 'Cell("uniform", family="uniform"),', 'Cell("uniform", "both"), Cell("again", "both")')
    ],
    "habits.toml lacks the text slow.title.en": [
        (GAME, "    Section,", "    Section, Sighting"),
        method("habits(self, record)", "return [Sighting('slow', {}, np.ones(len(record)), {})]"),
    ],
    "question report: rename it": [("messages/questions.toml", "[bound.", "[report.")],
}
UNSOUND = {
    'guesser and second share the ladder of "guessing"': [
        *TWO_LEVELS,
        (GAME, "GuessingDeal(self.rules,", "GuessingDeal(Rules(turns=9) if level.hidden else self.rules,"),
    ],
    "`measure_baseline` must not change it": [
        (GAME, "        return self.measure([", "        self.numbers.sort()\n        return self.measure([")
    ],
    "'sizes.txt'. Keep data in the assignment's folder": [
        ("../sizes.txt", "", "2"),
        ("references.py", "// 2", '// int(__import__("pathlib").Path("sizes.txt").read_text())'),
    ],
    "The same seeds gave other games": [(GAME, DRAW, "np.random.random(len(seeds))")],
    "Playing a game again": [(GAME, "self.numbers[game], 0,", "np.random.randint(100), 0,")],
    "the others that it is dealt with": [(GAME, DRAW, 'uniforms(seeds[:1], "number", len(seeds))[0]')],
    "Every seed gives the same game": [(GAME, DRAW, "[0.5] * len(seeds)")],
    "Another run gave other games": [(GAME, DRAW, "[hash(seed) % 100 / 100 for seed in seeds]")],
    "Another run gave other losses for ": [  # for whichever baseline differs first
        (GAME, "Random(derive(self.seeds[game], name))", "Random()")
    ],
    "carries one game into the next": [
        (OBSERVER, "message: bytes)", "message: bytes, past=None)"),
        (OBSERVER, "    def observe", "    seen = []\n\n    def observe"),
        (OBSERVER, '"high": high}', '"high": high, "past": seen.append(low) or seen[:]}'),
    ],
    "On turn 0, byte 6": sends("number"),
    "On turn 2, byte 7": sends("256 * (turn == 2 and number > 30)"),
    "On turn 13, byte 6": sends("number if turn > 12 else 0"),
    "env_info['hint'][1] gives away the hidden \"number\"": [*sends("number"), SHOWN],
    "On turn 1 in the cell uniform": [*sends("number // 2 if turn else 0"), SHOWN],
    "crashes on the first turn": [
        (GAME, "for guesses in record], self.rules.turns)", "for guesses in record], list(map(len, record)))")
    ],
    "Column 0 of `luck` averages": [
        method("luck(self, record)", "return np.array(self.numbers)[:, None] - 30.0")
    ],
    "must average 1": [(GAME, "np.ones(len(record))", "np.full(len(record), 2.0)")],
    "is not a finite number": [
        (GAME, "[len(guesses) for", "[np.nan if guesses == [49] and len(record) > 300 else len(guesses) for")
    ],
    "not clearly better than": [("references.py", "(low + high) // 2", "low")],
    "halving (loss 5.": [
        ("references.py", "(low + high) // 2", "low + (high - low) // 4"),
        (GAME, '{"random": "chance",', '{"halving": "other", "random": "chance",'),
        (
            GAME,
            '            elif name == "in_range"',
            '            elif name == "halving": guess = (low + high) // 2\n'
            '            elif name == "in_range"',
        ),
        ("messages/names.toml", "", 'baseline.halving.en = "halving"\n'),
    ],
    "plays at random scores": [
        (GAME, "guess = random.randrange(self.rules.numbers)", "guess = 0"),
        (GAME, "for guesses in record], self.rules.turns)", "for guesses in record], 500)"),
        ("../assignment.toml", "numbers = 100", "numbers = 20"),
    ],
}
IN_THE_KIT = {
    "can play the reference": [
        (GAME, "from .references import best_guess", "best_guess = lambda a, b: (a + b) // 2")
    ],
    "holds `best_guess` of references.py": [
        ("references.py", "\n", "\r\n"),
        (GAME, "    rules: Rules\n", '    public_modules = Assignment.public_modules | {"references"}\n'),
    ],
    "my_homework.references is not public": [
        (GAME, "from .observation", "from . import references\nfrom .observation")
    ],
    "holds part of the model answer of bound": [
        ("instructor/bound.md", "", "\n" + "Halve it. " * 30),
        ("messages/handout.toml", "A whole number", "Halve it. " * 30),
    ],
    "The kit holds my_homework/samples/sample_halving_000001/agent.py": [
        (GAME, "    rules: Rules\n", '    public_files = ("samples/sample_halving_000001/agent.py",)\n')
    ],
    "No such file or directory": [
        ("sizes.txt", "", "1"),
        (
            GAME,
            "        self.rules, self.seeds =",
            '        (Guessing.folder / "sizes.txt").read_text()\n        self.rules, self.seeds =',
        ),
    ],
    "could not convert": [(GAME, '{"turn": turn,', '{"turn": turn, "number/turn": b"?",')],
    "imports psutil. List it": [(GAME, "import numpy", "import psutil\nimport numpy")],
}


def problems(course):
    """Those of the first finding that has any."""
    findings = check_games(course, lambda *progress: None)
    return next((" ".join(found.problems) for found in findings if found.problems), "")


@pytest.mark.slow
@pytest.mark.parametrize("expected", UNPLAYABLE)
def test_a_breach_of_the_interface_is_named(tmp_path, expected):
    assert expected in problems(own_course(tmp_path, *UNPLAYABLE[expected]))


@pytest.mark.slow
@pytest.mark.parametrize("expected", UNSOUND)
def test_a_fault_that_would_give_wrong_grades_is_named(tmp_path, monkeypatch, expected):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    monkeypatch.chdir(tmp_path)
    assert expected in problems(own_course(tmp_path, *UNSOUND[expected]))


@pytest.mark.slow
@pytest.mark.parametrize(
    "edits",
    [
        sends("turn * 3 + 1"),
        sends("-1 if turn == 0 or guess % 2 else guess"),
        [*sends("number % 2"), SHOWN],
        [method("luck(self, record)", "return np.array(self.numbers)[:, None] - 49.5")],
        TWO_LEVELS,
    ],
    ids=["the same in every game", "the agent's own action", "a clue", "true luck", "one ladder for two"],
)
def test_what_is_harmless_passes(tmp_path, edits):
    assert problems(own_course(tmp_path, *edits)) == ""


@pytest.mark.slow
@pytest.mark.parametrize("expected", IN_THE_KIT)
def test_a_fault_of_the_kit_is_named(tmp_path, expected):
    course = own_course(tmp_path, *IN_THE_KIT[expected])
    calibration = load_calibration(course.settings, course.cache(), 1, lambda *progress: None)
    found = finding(
        "", lambda: check_kit(course, kit_files(course, presentation_of(course.settings), calibration))
    )
    assert expected in " ".join(found.problems)


@pytest.mark.slow
def test_a_fault_of_the_kit_fails_the_check_and_stops_the_release(tmp_path):
    own_course(tmp_path, *IN_THE_KIT[expected := "can play the reference"])
    checked, released = run_grader(tmp_path, "check-assignment"), run_grader(tmp_path, "release")
    assert (checked.returncode, checked.stdout.count("FAILED"), released.returncode) == (1, 1, 2)
    assert expected in checked.stdout
    assert expected in released.stderr
    assert not (tmp_path / "dist").exists()


@pytest.mark.slow
@pytest.mark.parametrize("name", [*ASSIGNMENTS, "custom"])
def test_every_assignment_that_ships_passes(tmp_path, name):
    done = run_grader(tmp_path, "check-assignment", name)
    assert done.returncode == 0, done.stdout + done.stderr
    assert [line.split()[0] for line in done.stdout.splitlines()] == ["ok"] * 6


def test_games_differ_by_seed_though_most_first_moves_lose_at_once(tmp_path):
    illegal = (GAME, "if guess == number:", "if guess == number or (turn == 0 and guess >= 5):")
    never_found = (GAME, "[number in guesses for", "[number in guesses[1:] for")
    settings = own_course(tmp_path, illegal, never_found).settings
    assert not list(repeats.from_their_seeds(Trial(settings, *settings.load_assignment().levels())))


def test_a_metric_may_be_a_list_of_true_and_false():
    metric = Metric([True, False], [1, 1])
    assert (np.ptp(metric.values), metric.weights.dtype) == (1, float)


def bandit_trial(level):
    settings = Settings(games={"environments": ["dynamic"], "horizons": ["constant"]})
    return Trial(settings, next(each for each in settings.load_assignment().levels() if each.key == level))


def test_a_bandit_that_sends_p1_to_the_minimal_level_is_caught(monkeypatch):
    def with_p1(deal, messages, game, turn):
        messages["p1"] = deal.games.p[game, turn, :1]

    assert not list(secrecy.nothing_unshown(bandit_trial("minimal")))
    monkeypatch.setattr(BanditDeal, "_describe", with_p1)
    assert "byte 6" in next(secrecy.nothing_unshown(bandit_trial("minimal")))


def test_a_bandit_that_shows_p2_as_p1_is_caught(monkeypatch):
    def with_p2(deal, messages, game, turn):
        messages["p1"] = deal.games.p[game, turn, 1:]

    assert not list(secrecy.nothing_hidden_is_shown(bandit_trial("partial")))
    monkeypatch.setattr(BanditDeal, "_describe", with_p2)
    assert "env_info['p1'] gives away" in next(secrecy.nothing_hidden_is_shown(bandit_trial("partial")))


def test_a_tape_that_differs_from_play_is_caught(monkeypatch):
    assert not list(interface.tape(bandit_trial("partial")))
    monkeypatch.setattr(
        BanditDeal, "messages", lambda deal: Messages(np.flip(deal._versions, 1), deal.games.turns)
    )
    assert "other messages" in next(interface.tape(bandit_trial("partial")))
