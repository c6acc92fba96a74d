"""From downloads to one submission for each student."""

import hashlib
from itertools import permutations

import pytest

from grader.core.errors import UsageError
from grader.core.records.decisions import Override, Roster
from grader.core.records.results import Enrolled
from grader.engine.intake.sheets.roster import load_roster
from tests.intake_support import registered
from tests.messy_class import make_class, zipped
from tests.support import THRESHOLD, function, three_agents

CODE = three_agents()
README = "clave unica 012345\n" + "## EJERCICIO\nUna respuesta.\n" * 8
CANVAS = {
    "perezana_LATE_701234_9001_agents-1.py": CODE,
    "perezana_LATE_701234_9002_README.md": README,
    "ruizbeto_701235_9003_tarea.zip": zipped({"agents.py": CODE}),
}
MOODLE = {
    "Ana Pérez_501234_assignsubmission_file/agents.py": CODE,
    "Ana Pérez_501234_assignsubmission_onlinetext/onlinetext.html": "<p>Hola</p>",
    "Beto Ruiz_501235_assignsubmission_file_agents.py": CODE,
    "Beto Ruiz_501235_assignsubmission_file_helper.py": "",
}
ROSTER = Roster(
    (
        Enrolled("012345", "Pérez, Ana", ("Pérez, Ana", "701234", "012345", "", "")),
        Enrolled("054321", "RUIZ BETO", ("RUIZ BETO", "701235", "054321", "", "")),
    )
)


def submissions(tmp_path, files, source="", roster=None, **overrides):
    found = registered(tmp_path, files, roster, overrides, source=source)
    return {submission.name: submission for submission in found}


def files_of(submission):
    return set(submission.read({}).files)


def kinds(submission):
    return [note.kind for note in (*submission.notes, *submission.register_notes)]


def test_everyone_in_the_messy_class_is_identified(tmp_path):
    students = make_class(tmp_path)
    found = submissions(tmp_path, {}, roster=load_roster(tmp_path, 6))
    for student in students:
        if student.status not in ("absent", "no ID"):
            submission = found[student.submission]
            assert (submission.student_id, submission.student_name) == (student.student_id, student.name)
    assert len(found) == 39 + 2  # less the absent one; a duplicate, and an unpaired file


@pytest.mark.parametrize(
    ("files", "source"),
    [
        (CANVAS, ""),
        ({"submissions.zip": zipped(CANVAS)}, ""),
        ({"submissions.zip": zipped(CANVAS)}, "submissions.zip"),
        ({f"download/{name}": content for name, content in CANVAS.items()}, ""),
        ({"all.zip": zipped({f"download/{name}": content for name, content in CANVAS.items()})}, ""),
    ],
)
def test_a_canvas_download_is_grouped_by_student(tmp_path, files, source):
    found = submissions(tmp_path, files, source)
    ana, beto = found.pop("perezana_701234"), found.pop("ruizbeto_701235")
    assert (ana.student_id, files_of(ana), kinds(ana)) == (
        "012345",
        {"agents.py", "README.md"},
        ["canvas_late"],
    )
    assert (beto.student_id, files_of(beto), found) == (None, {"agents.py"}, {})  # Canvas's number is no ID


@pytest.mark.parametrize("files", [CANVAS, MOODLE, {"moodle.zip": zipped(MOODLE)}])
def test_the_roster_identifies_those_who_give_no_id(tmp_path, files):
    found = submissions(tmp_path, files, roster=ROSTER).values()
    assert [(h.student_id, h.student_name) for h in found] == [
        ("012345", "Pérez, Ana"),
        ("054321", "RUIZ BETO"),
    ]
    assert all("agents.py" in files_of(submission) for submission in found)


def test_the_account_that_uploaded_outranks_a_classmates_id_left_in_the_file(tmp_path):
    (beto,) = submissions(
        tmp_path, {"ruizbeto_701235_9001_a.py": "# clave unica 012345\n" + CODE}, roster=ROSTER
    ).values()
    assert (beto.student_id, kinds(beto)) == ("054321", ["conflicting_ids"])


def test_a_bad_path_in_a_class_download_costs_only_its_student(tmp_path):
    evil = {"Eva Mal_501236_assignsubmission_file/../../../evil.py": CODE}
    found = submissions(tmp_path, {"moodle.zip": zipped(MOODLE | evil)})
    assert [kinds(submission) for submission in found.values()] == [[], [], ["outside"]]
    assert not list(tmp_path.parent.rglob("evil.py"))


def test_loose_files_are_paired_by_id_and_never_by_download_number(tmp_path):
    files = {"012345.py": CODE, "README (3).md": README, "sim (4).py": CODE}
    found = submissions(tmp_path, files | {"README (4).md": README.replace("012345", "054321")})
    assert files_of(found["012345.py"]) == {"012345.py", "README (3).md"}
    assert (found["sim (4).py"].student_id, kinds(found["README (4).md"])) == (None, ["unpaired"])


@pytest.mark.parametrize("override", [{"code": Override("012345")}, {"README.md": Override(part_of="code")}])
def test_an_override_pairs_them(tmp_path, override):
    (whole,) = submissions(tmp_path, {"code/sim.py": CODE, "README.md": README}, **override).values()
    assert (whole.student_id, files_of(whole)) == ("012345", {"sim.py", "README.md"})


def test_a_chain_of_parts_is_one_submission_in_any_order(tmp_path):
    files = {"a.py": CODE, "b.py": "b = 1", "c.py": "c = 1", "d.py": "d = 1"}
    hashes = set()
    for lines in permutations([("b.py", "a.py"), ("c.py", "b.py"), ("d.py", "c.py")]):
        found = submissions(tmp_path, files, **{part: Override(part_of=whole) for part, whole in lines})
        assert {name: files_of(submission) for name, submission in found.items()} == {"a.py": set(files)}
        hashes.add(found["a.py"].sha256)
    assert len(hashes) == 1


def test_parts_of_one_whole_are_hashed_in_the_order_of_their_lines(tmp_path):
    a, b, c = (h.sha256 for h in submissions(tmp_path, {"a.py": CODE, "b.py": "b", "c.py": "c"}).values())
    (whole,) = submissions(tmp_path, {}, **dict.fromkeys(["c.py", "b.py"], Override(part_of="a.py"))).values()
    first = hashlib.sha256((a + c).encode()).hexdigest()
    assert whole.sha256 == hashlib.sha256((first + b).encode()).hexdigest()


@pytest.mark.parametrize(
    ("lines", "circle"),
    [
        ({"c": "a", "a": "b", "b": "a"}, '"a" is part of "b" is part of "a"'),
        ({"a": "a"}, '"a" is part of "a"'),
    ],
)
def test_a_circle_of_parts_is_named(tmp_path, lines, circle):
    overrides = {part: Override(part_of=whole) for part, whole in lines.items()}
    with pytest.raises(UsageError, match=f"overrides.toml: {circle}\\."):
        submissions(tmp_path, dict.fromkeys("abc", CODE), **overrides)


def test_one_students_agents_in_separate_loose_files_are_one_submission(tmp_path):
    files = {f"012345_{n}.py": function(f"{n}_information_agent", THRESHOLD) for n in ("full", "partial")}
    (whole,) = submissions(tmp_path, files, roster=ROSTER).values()
    assert files_of(whole) == set(files)


def test_two_versions_stay_apart_and_each_gets_the_answers(tmp_path):
    found = submissions(tmp_path, {"012345.py": CODE, "012345 (1).py": CODE + "#", "README.md": README})
    assert [files_of(h) for h in found.values()] == [
        {"012345 (1).py", "README.md"},
        {"012345.py", "README.md"},
    ]


def test_two_versions_of_the_answers_are_not_merged(tmp_path):
    assert len(submissions(tmp_path, {"012345.py": CODE, "a.md": README, "b.md": README + "Más."})) == 3


@pytest.mark.parametrize(("name", "message"), [("a.py", "not a folder"), ("a.zip", "cannot be unpacked")])
def test_a_wrong_source_says_what_is_wrong(tmp_path, name, message):
    with pytest.raises(UsageError, match=message):
        submissions(tmp_path, {name: "x"}, name)


@pytest.mark.parametrize(
    ("attachments", "roster", "student_id", "notes"),
    [
        (["100001.py"], None, "100001", []),
        (["100001.py", "654321.png"], None, "100001", []),
        (["100001.py", "100002.md"], None, "100001", ["conflicting_ids"]),
        (["agentes_100001.py"], None, None, ["weak_id"]),
        (["agentes_20270315_183012.py"], None, None, ["weak_id"]),
        (["agentes_987654.py"], ROSTER, "012345", []),
        (["agentes_054321.py"], ROSTER, "012345", ["conflicting_ids"]),
    ],
)
def test_a_canvas_attachments_name_is_the_submissions_own(tmp_path, attachments, roster, student_id, notes):
    files = {f"perezana_701234_900000{n}_{name}": CODE for n, name in enumerate(attachments)}
    (ana,) = submissions(tmp_path, files, roster=roster).values()
    assert (ana.student_id, kinds(ana)) == (student_id, notes)
