"""A platform's download of the class gives one row for each student."""

import io

import pytest
from matplotlib.figure import Figure

from grader.core.records.decisions import Roster
from grader.core.records.results import Enrolled
from grader.engine.intake.sheets.roster import load_roster
from grader.engine.reporting.wording import note_text
from grader.messages import say
from tests.intake_support import registered, roster_of
from tests.messy_class import zipped
from tests.support import three_agents, write_files

CODE = three_agents()
WORK = {"agents.py": CODE, "agents_helper.py": "x = 1", "fixed_constant.md": "Explore, then commit."}
CLASS = {"000001": "Ana", "000002": "Beto", "000003": "Inés"}
ROSTER = Roster(tuple(Enrolled(i, f"{name}, Sample", account=f"s{name}") for i, name in CLASS.items()))
# What each platform puts before the name of a file.
STARTS = {
    "canvas": "{lower}sample_70123{n}_900000{n}_",
    "moodle": "Sample {name}_50123{n}_assignsubmission_file/",
    "blackboard, by ID": "Homework 3 - Bandits_{id}_attempt_2027-01-0{n}-10-52-33_",
    "blackboard, by account": "Homework_s{lower}_attempt_2027-01-0{n}-10-52-33_",
    "brightspace, in folders": "41234{n}-98765 - Sample {name} - Jan 2, 2027 1050 AM/",
    "brightspace, in files": "41234{n}-98765 - Sample {name} - Jan 2, 2027 1050 AM - ",
    "brightspace, with a close dash": "41234{n}-98765 - Sample {name}- Jan 2, 2027 1050 AM - ",
}


def download_from(platform):
    files = {"index.html": "<table></table>"} if "brightspace" in platform else {}
    for n, (student_id, name) in enumerate(CLASS.items(), start=1):
        start = STARTS[platform].format(n=n, id=student_id, name=name, lower=name.lower())
        files |= {start + file: f"{text}\n# {n}" for file, text in WORK.items()}
    return files


def questions(download):
    return {note.kind: note.values.get("ids") for note in download.register_notes if note.needs_a_look}


def owners(tmp_path, files, roster=ROSTER, **options):
    return [(each.student_id, questions(each)) for each in registered(tmp_path, files, roster, **options)]


@pytest.mark.parametrize("platform", STARTS)
@pytest.mark.parametrize("form", ["loose", "folder", "zip", "named zip"])
def test_each_student_has_one_row_with_their_own_files(tmp_path, platform, form):
    files = download_from(platform)
    if form == "folder":
        files = {f"download/{name}": text for name, text in files.items()}
    elif form != "loose":
        files = {"Homework 3.zip": zipped(files)}
    found = registered(tmp_path, files, ROSTER, source="Homework 3.zip" if form == "named zip" else "")
    assert [(each.student_id, questions(each)) for each in found] == [(i, {}) for i in CLASS]
    for n, download in enumerate(found, start=1):
        assert download.read({}).files == {name: f"{text}\n# {n}".encode() for name, text in WORK.items()}


def test_each_attempt_on_blackboard_is_a_row_with_its_receipt(tmp_path):
    attempts = [f"Homework 3_000001_attempt_2027-01-0{day}-10-52-33" for day in (2, 3)]
    files = {attempt + end: CODE for attempt in attempts for end in (".txt", "_agents.py")}
    found = registered(tmp_path, files, ROSTER)
    assert [(each.name, each.student_id, set(each.read({}).files)) for each in found] == [
        (attempt, "000001", {f"{attempt}.txt", "agents.py"}) for attempt in attempts
    ]


@pytest.mark.parametrize(
    "names",
    [
        ["000001_2027-03-15_agents.py"],
        ["000001_2027-03-15_agents.py", "000001_2027-03-16_agents.py"],
        ["agents_000001_2027-03-15 (1).py", "agents_000001_2027-03-15.py"],
        ["000001-000002-000003_a.py", "000001-000002-000003_b.py"],
        ["Sample Ana - tarea 2.py", "Sample Ana - tarea.py"],
    ],
)
def test_versions_that_a_student_named_keep_their_names_and_stay_apart(tmp_path, names):
    found = registered(tmp_path, dict.fromkeys(names, CODE), ROSTER)
    assert [(each.name, list(each.read({}).files)) for each in found] == [(name, [name]) for name in names]


@pytest.mark.parametrize(
    "start",
    ["412341-98765 - Sample Ana - Jan 2, 2027 10{} AM/", "Homework_sana_attempt_2027-01-02-10-{}-33_"],
)
def test_code_and_answers_that_were_uploaded_apart_are_one_row(tmp_path, start):
    files = {start.format(50) + "agents.py": CODE, start.format(52) + "fixed_constant.md": "Explore."}
    (ana,) = registered(tmp_path, files, ROSTER)
    assert (ana.student_id, questions(ana), len(ana.read({}).files)) == ("000001", {}, 2)


def test_a_teams_report_on_blackboard_stays_with_its_receipt(tmp_path):
    start = "Homework 3_000002_attempt_2027-01-02-10-52-33"
    (team,) = registered(
        tmp_path, {f"{start}.txt": "", f"{start}_000001-000002.py": CODE}, ROSTER, team_size=2
    )
    assert (team.ids, questions(team)) == (("000001", "000002"), {})


def test_without_a_roster_brightspaces_number_is_no_student(tmp_path):
    files = download_from("brightspace, in folders")
    files["412341-98765 - Sample Ana - Jan 2, 2027 1050 AM/README.md"] = "Student ID: 000001"
    found = registered(tmp_path, {"all.zip": zipped(files)}, source="all.zip")
    assert [each.student_id for each in found] == ["000001", None, None]


def test_a_platforms_number_that_is_a_classmates_id_does_not_make_the_work_theirs(tmp_path):
    roster = Roster((*ROSTER.students, Enrolled("412341", "Sample Eva"), Enrolled("701231", "Sample Fito")))
    canvas = owners(tmp_path / "canvas", download_from("canvas"), roster)
    brightspace = owners(tmp_path / "brightspace", download_from("brightspace, in folders"), roster)
    assert (canvas[0], brightspace[0]) == (("000001", {}), ("000001", {}))


NAMES = ["Ana Pérez", "Ana Pérez López", "Luis Gil", "Luis Gil", "Martín Alonso", "Alonso Martín", "Eva Ñu"]
ALIKE = Roster(tuple(Enrolled(f"00000{n}", name, account=name[:3]) for n, name in enumerate(NAMES, start=1)))


@pytest.mark.parametrize(
    ("name", "student_id", "suggested"),
    [
        ("tarea - ÑU, eva (1)", "000007", None),
        ("tarea3_eva_nu", "000007", None),
        ("EvaN\u0303u", "000007", None),
        ("Perez Lopez Ana", "000002", None),
        ("Ana Pérez López", "000002", None),
        ("Ana Pérez", None, "000001, 000002"),
        ("Luis Gil", None, "000003, 000004"),
        ("Luis Gil 000004", "000004", None),
        ("Alonso Martín", None, "000005, 000006"),
        ("tarea_ana", None, "000001, 000002"),
        ("Eva Ñu y Ana Pérez López", None, "000007, 000002"),
        ("Evaluación Luis", None, None),
    ],
)
def test_a_name_is_sure_only_if_it_fits_one_student(tmp_path, name, student_id, suggested):
    expected = (student_id, {"weak_id": suggested} if suggested else {})
    assert owners(tmp_path, {f"{name}/agents.py": CODE}, ALIKE) == [expected]


@pytest.mark.parametrize(
    ("stated", "asked"), [("000004", {}), ("000007", {"conflicting_ids": "000007, 000003, 000004"})]
)
def test_a_stated_id_chooses_between_namesakes_and_cannot_replace_them(tmp_path, stated, asked):
    assert owners(tmp_path, {"Luis Gil.py": f"# CU {stated}\n{CODE}"}, ALIKE) == [(stated, asked)]


def test_namesakes_files_are_never_put_together(tmp_path):
    starts = [f"41234{n}-98765 - Luis Gil - Jan 2, 2027 1050 AM" for n in (1, 2)]
    files = {f"{start} - {name}": text for start in starts for name, text in WORK.items()}
    found = registered(tmp_path, {"all.zip": zipped(files)}, ALIKE)
    assert [(each.name, each.student_id, len(each.parts)) for each in found] == [(s, None, 3) for s in starts]


@pytest.mark.parametrize(
    ("name", "inside"),
    [
        ("tarea.zip", ["000001.py", "000002.py"]),
        ("tarea.zip", ["Sample Ana/agents.py", "Sample Beto/agents.py"]),
        ("tarea.zip", ["tarea3_2027_000001.py", "tarea3_2027_000002.py"]),
        ("Sample Ana.zip", ["000001_2027-03-15.py", "000002_2027-03-15.py"]),
    ],
)
def test_a_students_own_zip_is_no_class(tmp_path, name, inside):
    (download,) = registered(tmp_path, {name: zipped(dict.fromkeys(inside, CODE))}, ROSTER)
    assert download.name == name


@pytest.mark.parametrize(
    "text",
    [
        "OrgDefinedId,Username,Last Name,First Name,End-of-Line Indicator\n#000001,#sana,Ana,Sample,#\n",
        '"Last Name","First Name","Username","Student ID","Last Access"\n"Ana","Sample","sana","000001",""\n',
        "Last Name\tFirst Name\tUsername\tStudent ID\nAna\tSample\tsana\t000001\n".encode("utf-16"),
        "Apellidos;Nombre;Nombre de usuario;ID de estudiante\nAna;Sample;sana;1\n",
    ],
)
def test_a_grade_export_is_a_roster(tmp_path, text):
    roster = load_roster(write_files(tmp_path, {"roster.csv": text}), 6)
    assert (roster.students, roster.problems) == ((Enrolled("000001", "Sample Ana", account="sana"),), ())


def test_an_export_with_no_student_ids_may_have_them_as_user_names(tmp_path):
    text = "Last Name,First Name,Username,Student ID\nAna,Sample,000001,\n"
    assert load_roster(write_files(tmp_path, {"roster.csv": text}), 6).names == {"000001": "Sample Ana"}


def printed_report(language):
    figure, content = Figure(), io.BytesIO()
    figure.text(0, 0.5, "Student ID: 000001\n" + say("report.introduction", language), size=2)
    figure.savefig(content, format="pdf")
    return content.getvalue()


@pytest.mark.parametrize("language", ["en", "es"])
@pytest.mark.parametrize("name", ["tarea.pdf", "tarea/report.pdf", "ana_701234_9000001_report.pdf"])
def test_a_report_that_lost_its_attachment_is_called_so(tmp_path, name, language):
    (download,) = registered(tmp_path, {name: printed_report(language)})
    (note,) = download.register_notes
    assert (download.student_id, note.needs_a_look) == ("000001", True)
    assert "lost its attached code" in note_text(note, "en")
    assert "perdió el código" in note_text(note, "es")


@pytest.mark.parametrize("name", ["tarea.docx", "tarea.html", "tarea/notebook.html"])
def test_a_lone_document_is_said_to_be_unread(tmp_path, name):
    (download,) = registered(tmp_path, {name: CODE})
    assert "not taken from a Word file or a web page" in note_text(download.register_notes[0], "en")


def test_a_printed_report_or_a_document_beside_the_code_needs_no_look(tmp_path):
    files = {"000001.py": CODE, "000001.pdf": printed_report("en"), "000002.py": CODE, "000002.docx": ""}
    assert owners(tmp_path, files) == [("000001", {}), ("000002", {})]


@pytest.mark.parametrize(
    "name",
    [
        "Sample Ana López/agents.py",
        "María_Sample_Ana.py",
        "sana.lopez/agents.py",
        "412349-98765 - Sample Ana López - Jan 2, 2027 1050 AM - agents.py",
        "Sample Ana López_501239_assignsubmission_file/agents.py",
        "Homework_sana_lopez_attempt_2027-01-02-10-52-33_agents.py",
    ],
)
def test_a_name_with_a_word_beside_it_may_be_a_strangers(tmp_path, name):
    assert owners(tmp_path, {name: CODE}) == [(None, {"weak_id": "000001"})]


def test_moodles_name_is_not_sure_if_a_longer_one_holds_it(tmp_path):
    files = {"Ana Pérez_501231_assignsubmission_file/agents.py": CODE}
    assert owners(tmp_path, files, ALIKE) == [(None, {"weak_id": "000001, 000002"})]


@pytest.mark.parametrize("platform", sorted(set(STARTS) - {"blackboard, by ID"}))
def test_without_a_roster_each_student_has_a_row_and_no_id_is_suggested(tmp_path, platform):
    assert owners(tmp_path, {"all.zip": zipped(download_from(platform))}, None) == [(None, {})] * 3


@pytest.mark.parametrize("date", ["Jan 2, 2027 1050 AM", "2 de enero de 2027 950 p. m.", "2027-01-02 10_50"])
def test_brightspaces_date_may_be_in_any_language(tmp_path, date):
    row = f"412341-98765 - Sample Ana - {date}"
    (ana,) = registered(tmp_path, {f"{row} - my - agents.py": CODE}, ROSTER)
    assert (ana.name, ana.student_id, list(ana.read({}).files)) == (row, "000001", ["my - agents.py"])


@pytest.mark.parametrize(
    ("names", "rows"),
    [
        (["ana_701234_9001_a.py"], ["ana_701234"]),
        (["ana_701234_900001_a.py"], ["ana_701234"]),
        (["ana_701234_9001_a.py", "ana_701234_9002_b.py"], ["ana_701234_9001_a.py", "ana_701234_9002_b.py"]),
    ],
)
@pytest.mark.parametrize("roster", [None, Roster((Enrolled("701234", "Sample Eva"),))])
def test_what_may_be_canvas_own_number_is_never_an_id(tmp_path, names, rows, roster):
    found = registered(tmp_path, dict.fromkeys(names, CODE), roster)
    assert [(each.name, each.student_id, questions(each)) for each in found] == [(r, None, {}) for r in rows]


def test_students_ids_after_a_courses_number_are_not_canvas_uploads(tmp_path):
    ids = ["183012", "183013"]
    files = {f"ia_23101_{student_id}_agents.py": CODE for student_id in ids}
    assert owners(tmp_path, files, roster_of(ids)) == [(student_id, {}) for student_id in ids]


@pytest.mark.parametrize(
    "files",
    [
        {"ana_LATE_7_12_a.py": CODE},
        {"_LATE_701234_9000001_a.py": CODE},
        {"ia_101_2027_LATE_701234_9000001_a.py": CODE, "eva_LATE_701235_2029_a.py": CODE},
        {"submissions (1).zip": zipped({"ana_LATE_701234_9000001_a.py": CODE})},
        {"ana/ana_LATE_701234_9000001_a.py": CODE, "ana/answers.md": "By mail."},
        {"all.zip": zipped({"ana_LATE_701_9001_a/../../a.py": CODE, "eva_LATE_702_9002_a.py": CODE})},
    ],
)
def test_whatever_canvas_marked_late_is_late(tmp_path, files):
    assert all("canvas_late" in [note.kind for note in each.notes] for each in registered(tmp_path, files))


def test_a_download_with_one_student_is_that_students(tmp_path):
    files = {"all.zip": zipped({f"Sample Ana_501231_assignsubmission_file/{n}": t for n, t in WORK.items()})}
    (ana,) = registered(tmp_path, files, ROSTER)
    assert (ana.student_id, set(ana.read({}).files)) == ("000001", set(WORK))
