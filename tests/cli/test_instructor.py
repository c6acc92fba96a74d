"""The instructor's job through the real commands, on a class of four."""

import csv
import hashlib
import os
import re
import shutil
import textwrap
import zlib

import pytest
from openpyxl import load_workbook

from grader.cli.release import release_kit
from grader.core.errors import UsageError
from tests import class_agents as agents
from tests.messy_class import CLASS_AGENT, QUESTIONS, Student, canvas_roster, kit_files, report_pdf
from tests.support import ONE_GAME, THRESHOLD, function, run_grader, write_files

pytestmark = pytest.mark.slow

ORIGINAL = (
    textwrap.dedent(agents.DESIGNS[0]).format(a=0.87, b=0.23).replace("AGENT", "full_information_agent")
)
LEAKY = """
print("SEEN", env_info["p1"])
if env_info["current_turn"] == 50:
    raise ValueError(f"SEEN {env_info['p1']}".lower())
return 0
"""
STUDENTS = [
    Student("000001", "=1+1", ORIGINAL),
    Student("000002", "<script>alert(1)</script>", ORIGINAL.replace("memory", "memoria")),
    Student("000003", r"\input{x}; =2+2", function("full_information_agent", LEAKY)),
    Student("000004", "Sample Ñ", CLASS_AGENT),
    Student("000005", "Sample Absent", ""),
]


def grade(course, *arguments, **options):
    return run_grader(course, "grade", *arguments, **options)


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def grades(course):
    return {row["student_id"]: row for row in table(course / "results/grades.csv")}


def outputs(course):
    return {path: path.read_bytes() for path in (course / "results").rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    course = tmp_path_factory.mktemp("graded")
    files = {f"submissions/{s.student_id}.pdf": report_pdf(kit_files(s)) for s in STUDENTS[:4]}
    write_files(
        course,
        files | {"assignment.toml": ONE_GAME, ".grader/secret": "s", "roster.csv": canvas_roster(STUDENTS)},
    )
    run = grade(course)
    assert run.returncode == 0, run.stderr
    return course, run.stdout


@pytest.fixture
def course(first_run, tmp_path):
    return shutil.copytree(first_run[0], tmp_path / "course")


def test_the_run_ends_with_what_needs_a_look_and_who_is_missing(first_run):
    course, printed = first_run
    statuses = [row["status"] for row in grades(course).values()]
    assert statuses == ["suspected copy", "suspected copy", "failing agent", "agent not identified"]
    listed = re.findall(r"^\S+", printed.split("Needs a look (4)")[1], re.M)
    assert listed == ["Agents", "000001.pdf", "000003.pdf"]  # the classes, and the copy once
    assert "000005 Sample Absent" in printed
    assert grades(course)["000004"]["agents"] == grades(course)["000001"]["total"] == ""


def test_names_stay_text_in_every_sheet(first_run):
    course, _ = first_run
    for name in ("results/grades.csv", "marks.csv"):
        text = (course / name).read_text("utf-8")
        assert "'=1+1" in text
        assert not re.search(r'(^|[,;])[" ]*=', text, re.M)
    book = load_workbook(course / "results/grades.xlsx")
    assert [(cell.value, cell.data_type) for cell in book["Grades"][2][1:3]] == [
        ("000001", "s"),
        ("=1+1", "s"),
    ]
    assert book["Not handed in"]["A2"].value == "000005"


def test_feedback_holds_nothing_of_the_hidden_games_or_of_a_classmate(first_run):
    texts = {path.stem: path.read_text("utf-8") for path in (first_run[0] / "results/feedback").iterdir()}
    for student in STUDENTS[:4]:
        text = texts[student.student_id]
        assert set(re.findall(r"0000\d\d", text)) == {student.student_id}
        assert not re.search(r"seen|copy|\d\.\d{4}", text)
    assert "games forfeited: ValueError, at student_agents/agents.py:9" in texts["000003"]


def test_feedback_names_a_costly_habit_with_its_evidence_but_no_game(tmp_path):
    agent = function("full_information_agent", "return int(env_info['p1'] < 0.5)")
    write_files(tmp_path, {"assignment.toml": "", ".grader/secret": "s", "submissions/ana_000001.py": agent})
    grade(tmp_path)
    (text,) = [path.read_text("utf-8") for path in (tmp_path / "results/feedback").iterdir()]
    assert re.search(
        r"Advice: It goes by p1 alone.* the rewards\. When .*\d+ of \d+ turns.\n +Hint",
        text,
    )
    assert not re.search(r"--game|See turn", text)


def test_feedback_accounts_for_every_point_that_an_agent_lost(first_run):
    text = (first_run[0] / "results/feedback/000003.txt").read_text("utf-8")
    lost = float(re.search(r"Full information: \S+ \((\S+) lost", text)[1])
    by_cell = [float(points) for points in re.findall(r"^    \w.* T .* (\S+)$", text, re.M)]
    assert (len(by_cell), sum(by_cell)) == (8, pytest.approx(lost, abs=0.045))
    assert "partial_information_agent was not handed in" in text


def test_marks_and_overrides_lead_to_final_grades_and_are_never_written_to(first_run, course):
    pasted = "\n".join(re.findall(r'^ +(".*(?:reviewed|\.minimal ).*|compared.*)$', first_run[1], re.M))
    adapter = "player = Jugador()\n" + function("minimal_information_agent", "return player.decide(env_info)")
    rows = [
        ["clave única", *QUESTIONS, "days_late", "comment", "q1_comment"],
        ["1", *["7,5"] * 8, "1", "Bien", "Falta T"],
    ]
    rows += [["4", *["10"] * 8], ["3", "11"], ["9", "5"]]
    scores = '\n"000004.pdf".full = { score = 4, reason = "Visto en clase" }'
    scores += '\n"000004.pdf".partial = { score = 5, reason = "Igual" }'
    own = {
        "overrides.toml": pasted + scores,
        "adapters/NAME.py": adapter,
        "marks.csv": "\n".join(map(";".join, rows)),
        "assignment.toml": f'language = "es"\n[course]\ncanvas_late_policy = false\n{ONE_GAME}',
    }
    before = (course / "results/results.json").read_bytes()
    run, now = grade(write_files(course, own)), grades(course)

    assert run.returncode == 2
    assert (
        "not yet marked with `grader mark` or in marks.csv\n  000002.pdf\n  000003.pdf\nFiles" in run.stdout
    )
    assert 'marks.csv, row 4: fixed_constant is "11"' in run.stderr
    assert "marks.csv, row 5: no submission has the ID 000009" in run.stderr
    assert [row["status"] for row in now.values()] == ["ok", "ok", "bad marks", "ok"]
    total = float(now["000001"]["total"])
    assert total == pytest.approx(0.6 * float(now["000001"]["agents"]) + 0.4 * 7.5 - 1, abs=0.01)
    assert (now["000004"]["full"], float(now["000004"]["minimal"]) > 4) == ("4.00", True)
    feedback = (course / "results/feedback/000001.txt").read_text("utf-8")
    assert all(
        part in feedback for part in (f"Calificación: {total:.2f}", "Días de retraso: 1", "Falta T", "Bien")
    )
    assert "Visto en clase" in (course / "results/feedback/000004.txt").read_text("utf-8")
    assert f"000001.pdf: answers empty -> 7.50, total empty -> {total:.2f}" in run.stdout
    assert [path.read_bytes() for path in course.glob("results/history/*/results.json")] == [before]
    assert {name: (course / name).read_text("utf-8") for name in own} == own

    assert not (course / "results/canvas.csv").exists()  # the last row could be anyone's
    grade(write_files(course, {"marks.csv": own["marks.csv"].removesuffix("9;5")}))
    canvas = {row["SIS User ID"]: row["Quiz (17)"] for row in table(course / "results/canvas.csv")}
    assert canvas == {"": "10.00", "000001": f"{total:.2f}", "000004": now["000004"]["total"]}


def test_a_rerun_changes_nothing_and_unpacks_nothing(course):
    before = (course / "results/results.json").read_bytes()
    run = grade(course, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "No grade changed." in run.stdout
    assert (course / "results/results.json").read_bytes() == before
    assert not (course / "results/history").exists()
    assert "jinja2" in run.stderr
    assert not re.search("pypdf|nbformat", run.stderr)


def test_only_brings_every_row_up_to_date(course):
    before, better = grades(course), function("full_information_agent", THRESHOLD)
    for student in STUDENTS[1:3]:
        files = kit_files(student) | {"student_agents/agents.py": better}
        write_files(course, {f"submissions/{student.student_id}.pdf": report_pdf(files)})
    run = grade(course, "--only", "3")
    after = grades(course)
    assert f"000003.pdf: full {before['000003']['full']} -> {after['000003']['full']}" in run.stdout
    assert after["000002"]["full"] == after["000003"]["full"] != before["000002"]["full"]
    assert after["000004"] == before["000004"]
    assert "No grade changed." in grade(course).stdout


def test_only_plays_that_submission_again_and_no_other(course):
    def games():
        paths = (course / ".grader/cache").iterdir()
        return {(p, p.stat().st_mtime_ns) for p in paths if b'"record"' in zlib.decompress(p.read_bytes())}

    before = games()
    assert grade(course, "--only", "3").returncode == 0
    assert (len(before), len(games() - before)) == (3, 1)


def test_only_refuses_a_folder_that_lacks_the_others(course):
    before = outputs(course)
    write_files(course, {"late/000003.pdf": (course / "submissions/000003.pdf").read_bytes()})
    run = grade(course, "late", "--only", "3")
    assert (run.returncode, "late lacks 000001.pdf, 000002.pdf, 000004.pdf." in run.stderr) == (2, True)
    assert outputs(course) == before


@pytest.mark.parametrize("change", ["best_textbook = 9", "[games]\nperiod = 5"])
def test_only_refuses_other_rules(course, change):
    before = outputs(course)
    run = grade(write_files(course, {"assignment.toml": ONE_GAME + change}), "--only", "3")
    assert (run.returncode, "have changed" in run.stderr) == (2, True)
    assert outputs(course) == before


def test_only_replaces_the_row_of_a_file_that_came_again_under_another_name(course):
    (course / "submissions/000004.pdf").rename(course / "submissions/again.pdf")
    run_grader(course, "grade", "--only", "again.pdf")
    names = [row["submission"] for row in table(course / "results/grades.csv")]
    assert names == ["000001.pdf", "000002.pdf", "000003.pdf", "again.pdf"]


def test_a_changed_secret_stops_only_and_replays_and_is_announced_by_a_regrade(course):
    before, other = outputs(course), {"GRADER_SECRET": "another"}
    for arguments in (("grade", "--only", "3"), ("explain", "3", "--game", "full/fixed/constant/0")):
        run = run_grader(course, *arguments, env=other)
        assert (run.returncode, "The secret has changed" in run.stderr) == (2, True)
    assert outputs(course) == before
    for number in "123":
        os.remove(course / f"submissions/00000{number}.pdf")
    printed = grade(course, env=other).stdout
    assert "The secret has changed" in printed
    assert "000001.pdf: gone" in printed
    assert os.listdir(course / "results/feedback") == ["000004.txt"]


def test_explain_shows_the_hash_the_arithmetic_and_the_forfeits_and_replays_one(course):
    shutil.rmtree(course / "submissions")
    shutil.rmtree(course / ".grader/cache")
    printed = run_grader(course, "explain", "000003").stdout
    assert hashlib.sha256(kit_files(STUDENTS[2])["student_agents/agents.py"].encode()).hexdigest() in printed
    assert f"{grades(course)['000003']['full']} (" in printed
    assert "Loss, by cell" in printed
    game = re.search(r"Forfeited: (\S+) \(turn 50\)", printed)[1]
    replay = run_grader(course, "explain", "000003.pdf", "--game", game).stdout
    turns = [line.split() for line in replay.splitlines() if re.match(r" +\d", line)]
    assert [(turn[0], turn[3]) for turn in turns] == [(str(n), "0") for n in range(50)]
    assert "failed to play turn 50" in replay


def test_only_follows_the_others_overrides(course):
    overrides = '"000004.pdf".score = 6\n"000004.pdf".reason = "Read"\n"000001.pdf".id = "000005"\n'
    run = grade(write_files(course, {"overrides.toml": overrides}), "--only", "3")
    assert (run.returncode, grades(course)["000004"]["agents"]) == (0, "6.00")
    assert grades(course)["000005"]["submission"] == "000001.pdf"


def test_a_rough_look_says_so_gives_nothing_to_send_and_is_not_inherited(course):
    write_files(course, {"assignment.toml": ONE_GAME.replace("1", "2")})
    assert "rough" not in grade(course).stdout
    final = (course / "results/grades.csv").read_bytes()

    printed = grade(course, "--games", 1).stdout
    assert "This is a rough look" in printed
    assert "To get them back, run again without --games" in printed
    assert "This is a rough look" in (course / "results/index.html").read_text("utf-8")
    assert (len(grades(course)), (course / "results/canvas.csv").exists()) == (4, False)
    feedback = {path.name: path.read_text("utf-8")[:10] for path in (course / "results/feedback").iterdir()}
    assert feedback == {f"rough-00000{number}.txt": "ROUGH LOOK" for number in "1234"}
    assert final in [path.read_bytes() for path in course.glob("results/history/*/grades.csv")]

    assert "This is a rough look" not in grade(course, "--only", "3").stdout
    assert (course / "results/grades.csv").read_bytes() == final
    assert "This is a rough look" not in (course / "results/index.html").read_text("utf-8")
    assert (course / "results/canvas.csv").exists()
    assert sorted(os.listdir(course / "results/feedback")) == [f"00000{number}.txt" for number in "1234"]


def test_only_keeps_a_number_of_games_that_was_final(course):
    grade(course, "--games", 2)
    before = grades(course)
    assert (grade(course, "--only", "3").returncode, grades(course)) == (0, before)


def test_no_handout_is_released_with_a_misspelt_time_zone(tmp_path, monkeypatch):
    settings = {"assignment.toml": '[course]\ntimezone = "America/Mexico City"'}
    monkeypatch.chdir(write_files(tmp_path, settings))
    with pytest.raises(UsageError, match='Did you mean "America/Mexico_City"'):
        release_kit(tmp_path / "dist", None)
    assert not (tmp_path / "dist").exists()
