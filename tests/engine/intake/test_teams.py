"""Which IDs make a team, and which only need a look."""

import random

import pytest

from grader.core.errors import UsageError
from grader.core.records.decisions import Override
from grader.core.settings import Settings
from grader.engine.intake.downloads.identity import typed_ids
from grader.engine.intake.sheets.overrides import load_overrides
from grader.engine.reporting.wording import note_text
from tests import intake_support
from tests.grading_support import notebook
from tests.support import write_files

ANA, BETO, CARLA = "012345", "054321", "067891"
CODE = "def full_information_agent(env_info):\n    return 0\n"
PAIR = f'id = ["{ANA}", "{BETO}"]'


def registered(tmp_path, files, team_size=2, enrolled=(), **overrides):
    return intake_support.registered(
        tmp_path, files, intake_support.roster_of(enrolled), overrides, team_size
    )


def kinds(download):
    return [note.kind for note in download.register_notes if note.needs_a_look]


@pytest.mark.parametrize(
    "files",
    [
        {"a/student.toml": PAIR},
        {"a/student.toml": f"id = [{BETO}, {ANA}]"},
        {"a/student.toml": f"id = [\n  {BETO},  # Beto\n  {ANA},\n]\nname = 'x'"},
        {"a/student.toml": f"id = [“{ANA}”, “{BETO}”]"},
        {"a/student.toml": f'id = "{ANA}", "{BETO}"'},
        {"a/student.toml": f'id = "{ANA} y {BETO}"'},
        {"a/student.toml": PAIR, "a/b.py": f"# Clave única: {ANA}\n# Gracias a Carla, CU {CARLA}"},
        {"a/b.ipynb": notebook(f"%%student\n{PAIR}")},
        {"a/b.py": f"# clave unica: {BETO}, {ANA}"},
        {"a/README.md": f"**Claves únicas:** {ANA} y {BETO}."},
        {"a/main.tex": rf"Student IDs: \texttt{{{ANA}}} \& \texttt{{{BETO}}} \\"},
        {f"{ANA}_{BETO}.py": CODE},
        {f"{BETO} y {ANA}/b.py": f"# clave unica: {ANA}"},
    ],
)
def test_a_list_of_ids_is_a_team(tmp_path, files):
    (download,) = registered(tmp_path, files)
    assert (download.ids, kinds(download)) == ((ANA, BETO), [])


@pytest.mark.parametrize(
    "files",
    [
        {"a/b.py": f"# clave unica: {ANA}, con ayuda de {BETO}"},
        {"a/b.py": f"# clave unica: {ANA}, {BETO} me explicó UCB"},
        {"a/b.py": f"# clave unica: {ANA} (Ver {BETO})"},
        {"a/b.py": f"# clave unica: {ANA}. Código de {BETO}"},
        {"a/b.py": f"# clave unica: {ANA}\n# Thanks to student IDs {ANA}, {BETO}"},
        {"a/b.py": f"# clave unica: {ANA}\n\nx = 1\n# Beto Ruiz, clave única {BETO}"},
        {"a/b.py": f"# clave unica: {ANA}", "a/theirs.py": f"# clave unica: {BETO}, {CARLA}"},
        {"a/student.toml": f'id = "{ANA}"  # thanks to {BETO}'},
        {"a/student.toml": f"id = {ANA} thanks to {BETO}"},
        {"a/student.toml": f'id = "{ANA}"', "a/theirs/student.toml": f'id = "{BETO}"'},
        {f"{ANA}_copiado_de_{BETO}.py": f"# clave unica: {ANA}"},
    ],
)
def test_a_classmate_who_is_only_named_is_no_member(tmp_path, files):
    (download,) = registered(tmp_path, files, team_size=3)
    assert len(download.ids) == 1
    assert download.ids == (ANA,) or kinds(download) == ["conflicting_ids"]


@pytest.mark.parametrize(
    ("files", "kind"),
    [
        ({"a/student.toml": f'id = ["{ANA}", "54321"]'}, "mistyped_member"),
        ({"a/b.py": f"# clave unica: {ANA}, 54321"}, "mistyped_member"),
        ({"a/student.toml": f"id = [{ANA}, Beto {BETO}]"}, "mistyped_member"),
        ({"a/student.toml": f'id = "{ANA}"', "a/b.py": f"# clave unica: {ANA}, {BETO}"}, "conflicting_ids"),
        ({f"{CARLA}/student.toml": PAIR}, "conflicting_ids"),
    ],
)
def test_a_member_is_never_left_out_in_silence(tmp_path, files, kind):
    assert kinds(*registered(tmp_path, files)) == [kind]


def test_ids_side_by_side_in_a_name_are_a_team_if_all_are_on_the_roster(tmp_path):
    files = {f"agents_{BETO}_{ANA}.py": CODE}
    (download,) = registered(tmp_path, files, enrolled=(ANA, BETO))
    assert (download.ids, kinds(download)) == ((ANA, BETO), [])
    assert kinds(*registered(tmp_path, files, team_size=1, enrolled=(ANA, BETO))) == ["too_many_ids"]
    assert kinds(*registered(tmp_path, files, enrolled=(ANA, CARLA))) == ["conflicting_ids"]
    assert kinds(*registered(tmp_path, files)) == ["weak_id"]


@pytest.mark.parametrize(
    ("name", "text", "enrolled", "ids"),
    [
        (f"ana_{ANA}_beto_{BETO}", "", (), f"{ANA}, {BETO}"),
        (f"ana_{ANA}_beto_{BETO}", "", (ANA, BETO), f"{ANA}, {BETO}"),
        ("a", f"# Beto Ruiz, CU {BETO}", (ANA, BETO), f"{ANA}, {BETO}"),
        ("tarea_150327", "", (ANA, BETO), ""),
    ],
)
def test_another_number_needs_a_look_while_the_team_has_room(tmp_path, name, text, enrolled, ids):
    files = {f"{name}.py": f"# clave unica: {ANA}\n{text}\n{CODE}"}
    (download,) = registered(tmp_path, files, enrolled=enrolled)
    assert "".join(note.values["ids"] for note in download.register_notes) == ids


@pytest.mark.parametrize("team_size", [1, 2])
@pytest.mark.parametrize("form", [{}, {"a/student.toml": f'id = "{ANA}"'}])
def test_more_ids_than_allowed_need_a_look_that_quotes_the_line(tmp_path, team_size, form):
    line = f"clave unica: {ANA}, {BETO}, {CARLA}"
    (download,) = registered(tmp_path, {"a/b.py": f"# {line}\n", **form}, team_size)
    assert kinds(download) == ["too_many_ids"]
    assert not download.team
    assert all(line in note_text(download.register_notes[0], language) for language in ("en", "es"))
    (download,) = registered(tmp_path, {}, team_size, a=Override((ANA, BETO, CARLA)))
    assert (download.ids, kinds(download)) == ((ANA, BETO, CARLA), [])


def test_without_teams_a_shorter_number_beside_an_id_means_nothing(tmp_path):
    (download,) = registered(tmp_path, {"a/b.py": f"# clave unica: {ANA}, 11302"}, team_size=1)
    assert (download.ids, kinds(download)) == ((ANA,), [])


def test_each_member_keeps_their_own_name(tmp_path):
    (download,) = registered(tmp_path, {"a/student.toml": f'id = ["{BETO}", "{ANA}"]\nname = ["B", "A"]'})
    assert [(member.student_id, member.name) for member in download.team] == [(ANA, "A"), (BETO, "B")]


def test_overrides_take_a_list_of_ids(tmp_path):
    write_files(tmp_path, {"overrides.toml": f'a.id = ["{BETO}", 12345]\nb.id = ["{ANA}", "{ANA}"]'})
    overrides = load_overrides(tmp_path, Settings())
    assert (overrides["a"].student_id, overrides["b"].student_id) == ((ANA, BETO), ANA)
    for wrong in ("[]", f'["{ANA}", "x"]'):
        write_files(tmp_path, {"overrides.toml": f"a.id = {wrong}"})
        with pytest.raises(UsageError, match="is not an ID of 6 digits"):
            load_overrides(tmp_path, Settings())


def test_typed_ids_come_back_whatever_separates_them():
    generator = random.Random(0)
    for _ in range(200):
        ids = [f"{generator.randrange(10**6):06}" for _ in range(generator.randint(1, 5))]
        separator = generator.choice([",", ", ", " ", " y ", " and ", "; ", " / ", "-", " & "])
        assert typed_ids([separator.join(ids)]) == ids
