import tomllib

import pytest

from grader.core.errors import UsageError
from grader.core.settings import Settings, load_settings
from tests.support import ROOT


def load(course, text):
    (course / "assignment.toml").write_bytes(text.encode() if isinstance(text, str) else text)
    return load_settings(course)


def test_the_shipped_file_shows_every_setting():
    shown = tomllib.loads((ROOT / "assignment.toml").read_text("utf-8"))
    for name, value in load_settings(ROOT).model_dump(exclude={"code_hash"}).items():
        if isinstance(value, dict):
            assert {key for key, setting in value.items() if setting is not None} <= shown[name].keys()
        assert name in shown


def test_a_file_saved_on_windows_reads_the_same(course):
    assert load(course, "\ufeff[games]\r\nperiod = 5 # año\r\n") == Settings(games={"period": 5})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[games]\nperiodd = 5", "games.periodd is not a setting. Did you mean games.period?"),
        ("[limits]\nperiod = 5", "Did you mean games.period?"),
        ("[scorring]\nmargin = 1", "Did you mean scoring?"),
        ("[games]\nperiod = 0", "games.period = 0: it should be greater than or equal to 1"),
        ("[games]\nperiod = true", "games.period = true: it should be"),
        ("[games]\nchange_chance = 5", "games.change_chance = 5: it should be less than or equal to 1"),
        ("[games]\nchange_chance = nan", "games.change_chance = NaN"),
        (
            "[games]\nchange_chance = 0,05",
            "line 2, column 18). Text goes in straight quotes, decimals take a point",
        ),
        ("[games]\nrandom_turns = [300, 1]", "the first number must be smaller"),
        ("[games]\nrandom_turns = 300", "games.random_turns = 300: it should be a list"),
        ("[games]\nenvironments = ['fixd']", "Did you mean fixed?"),
        ("[games]\nhorizons = []", "list at least one"),
        ("[scoring]\nbest_textbook = 5", "the scores must rise"),
        ("[scoring]\nmin_games = 500", "min_games (500) must not exceed max_games"),
        ("[limits]\npackages = ['scikit-learn']", "such as sklearn"),
        ("[limits]\npackages = ['grader']", "holds the reference agents"),
        (
            "[course]\ndeadline = '15/03/2027'",
            'course.deadline = "15/03/2027": it should be a date, as in 2027-03-15',
        ),
        ("[course]\ndeadline = 20270315", "it should be a date"),
        ("assignment = 'bandit'", "Did you mean bandits?"),
        ("language = 'fr'", "it should be 'en' or 'es'"),
        (b"# \x81", "Save it again as UTF-8"),
    ],
)
def test_a_mistake_gets_its_name_and_the_fix(course, text, message):
    with pytest.raises(UsageError) as error:
        load(course, text)
    assert message in str(error.value)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_settings_are_read_as_windows_saves_them(course, encoding):
    assert load(course, '[course]\r\nname = "Diseño"\r\n'.encode(encoding)).course.name == "Diseño"


def test_outside_a_course_folder_the_message_says_how_to_make_one(tmp_path):
    with pytest.raises(UsageError, match="grader new DIR"):
        load_settings(tmp_path)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("typed", ["2027-03-15", "2027-03-15T23:59:00", "'2027-03-15'"])
def test_a_deadline_is_saved_with_the_results_and_read_back_unchanged(course, typed):
    settings = load(course, f"[course]\ndeadline = {typed}")
    assert settings.course.deadline.isoformat() == typed.strip("'")
    assert Settings.model_validate_json(settings.model_dump_json()) == settings
