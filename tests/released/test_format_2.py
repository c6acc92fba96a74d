"""A course in format 2, as commit 837f861 left it.

Never make format_2.zip again: it stands for what users have stored. Every figure below is that version's.

Its marks and decisions were given on the marking pages, or in marks.csv and overrides.toml ("in a file").
The first five students handed in on Discord, and were sent their grades there.

000001  A PDF from `grader report`, with its receipt. All marks are ticks. `near_jump` is reviewed
000002  Posted 30 hours late. `hopeless` is reviewed. Ticked both before and after the rubric was edited
000003  Posted again after the deadline, and version 1 of 2 counts. Draws random numbers as it plays
000004  A team with 000005. Their notebook has experiments, which that version skipped
000006  The reading `module`, on the pages and in a file. `default` for a missing file, in a file
000007  The reading `found_files`, on the pages and in a file, and `default`. `copy` is reviewed, with 000006
000008  An ID, an adapter, a named function, a set score and a reviewed `library`, on the pages
000009  The reading `demonstrations`, on the pages and in a file. `half_loaded` is reviewed in a file
000010  The same decisions as 000008, in a file
000011  A missing file is accepted by choosing the function, with no reading. One look is still open
000012  Handed nothing in, and is given 0
"""

import csv
import re
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest

from grader.engine.reporting.store import load_results
from grader.marking.snapshot import address_of
from tests.connectors.stand_in import TOKEN, StandIn, user
from tests.marking_support import Class
from tests.support import HAS_SANDBOX, run_grader

OWN_FILES = (
    "assignment.toml", ".grader/secret", "marks.csv", "overrides.toml", "roster.csv", "adapters/juan.py",
    "discord.toml",
)  # fmt: skip
COLUMNS = (
    "full", "partial", "minimal", "agents", "margin", "answers", "late_penalty", "adjustment", "homework",
    "exam", "total", "status",
)  # fmt: skip
GRADES = {
    "000001": "8.73,7.30,9.20,8.41,2.15,9.88,0.00,0.00,9.00,9.25,9.25,ok",
    "000002": "0.00,7.39,7.86,5.08,1.83,7.50,2.00,0.00,4.05,8.00,4.05,ok",
    "000003": "7.81,7.46,8.95,8.07,1.70,7.81,0.00,0.00,7.97,,7.97,ok",
    "000004": "8.09,7.34,8.69,8.04,2.09,7.06,0.00,0.50,8.15,5.50,5.50,ok",
    "000005": "8.09,7.34,8.69,8.04,2.09,7.06,0.00,0.50,8.15,,8.15,ok",
    "000006": "8.73,7.29,8.08,8.03,2.10,8.19,1.00,0.00,7.09,,7.09,ok",
    "000007": "8.94,6.11,8.41,7.82,1.93,7.62,0.00,-0.25,7.49,9.75,7.49,ok",
    "000008": "8.51,7.41,4.50,6.81,2.09,7.69,0.50,0.00,6.66,,6.66,ok",
    "000009": "8.73,7.32,8.87,8.30,2.18,7.06,0.00,0.00,7.81,0.00,0.00,ok",
    "000010": "7.85,7.16,6.50,7.17,1.79,6.75,0.00,0.00,7.00,,7.00,ok",
    "000011": "7.84,6.99,,,,7.19,0.00,0.00,,7.00,,agent not identified",
    "000012": ",,,,,,,,0.00,0.00,0.00,not handed in",
}
# The gradebook now says in words where an exam was missed or excused.
IN_WORDS = GRADES | {
    student_id: ",".join([*GRADES[student_id].split(",")[:9], word, *GRADES[student_id].split(",")[10:]])
    for word, ids in {"excused": (3, 5, 6, 8, 10), "absent": (9,)}.items()
    for student_id in (f"{number:06}" for number in ids)
}
# The score and the loss of each agent that played.
PLAYS = {
    ("discord-sample-ana", "full"): (8.728631607, 3.419525647),
    ("discord-sample-ana", "partial"): (7.304472651, 6.163572446),
    ("discord-sample-ana", "minimal"): (9.196800330, 8.515745505),
    ("discord-sample-beto", "full"): (0.000000000, 15.906837134),
    ("discord-sample-beto", "partial"): (7.389888137, 5.909146919),
    ("discord-sample-beto", "minimal"): (7.860286236, 9.683513767),
    ("discord-sample-carla", "full"): (7.811894599, 4.652124079),
    ("discord-sample-carla", "partial"): (7.459247009, 5.702548931),
    ("discord-sample-carla", "minimal"): (8.947526370, 8.728717947),
    ("discord-sample-dani", "full"): (8.089554495, 4.009188038),
    ("discord-sample-dani", "partial"): (7.344690940, 6.043774973),
    ("discord-sample-dani", "minimal"): (8.690518433, 8.948298076),
    ("sample_fito_000006", "full"): (8.728631607, 3.419525647),
    ("sample_fito_000006", "partial"): (7.292934830, 6.197939943),
    ("sample_fito_000006", "minimal"): (8.077657305, 9.471908850),
    ("sample_gabi_000007", "full"): (8.938856860, 3.225555430),
    ("sample_gabi_000007", "partial"): (6.114693805, 9.707544685),
    ("sample_gabi_000007", "minimal"): (8.411719868, 9.186495484),
    ("homework.zip", "full"): (8.511876338, 3.619520964),
    ("homework.zip", "partial"): (7.405021165, 5.864070448),
    ("sample_ines_000009", "full"): (8.728631607, 3.419525647),
    ("sample_ines_000009", "partial"): (7.315956917, 6.129364478),
    ("sample_ines_000009", "minimal"): (8.865182062, 8.799070537),
    ("tarea.zip", "full"): (7.847583158, 4.545819228),
    ("tarea.zip", "partial"): (7.163888981, 6.582326426),
    ("sample_kim_000011", "full"): (7.838937832, 4.571570900),
    ("sample_kim_000011", "partial"): (6.993503386, 7.089850844),
}
MARKS = {
    "000001": [9.5, 10, 10, 10, 10, 9.5, 10, 10],
    "000002": [5, 7, 8.5, 5.5, 9, 8, 8, 9],
    "000003": [8, 8.5, 10, 7, 5, 9.5, 9.5, 5],
    "000004": [8, 10, 6, 8.5, 6.5, 5.5, 5.5, 6.5],
    "000005": [8, 10, 6, 8.5, 6.5, 5.5, 5.5, 6.5],
    "000006": [7, 7.5, 9, 6, 9.5, 8.5, 8.5, 9.5],
    "000007": [8.5, 9, 5, 7.5, 5.5, 10, 10, 5.5],
    "000008": [7.5, 0, 9.5, 6.5, 10, 9, 9, 10],
    "000009": [10, 5, 6.5, 9, 7, 6, 6, 7],
    "000010": [9, 9.5, 5.5, 8, 6, 5, 5, 6],
    "000011": [6, 6.5, 8, 5, 8.5, 7.5, 7.5, 8.5],
}
FEEDBACK = {
    "000001": ["A clear argument.", "Missed (0.5): Gives a worked example"],
    "000002": [
        "Earned (2.5): Says why a pull also teaches",
        "Earned (0.5): Gives a worked example",
        "Say what is to be maximised.",
        "2027-03-17 06:00 CST",
    ],
    "000004": ["Greedy is not optimal here.", "Missed (2.5): Says why a pull also teaches"],
    "000005": ["Greedy is not optimal here."],
    "000006": ["The period is 10 turns."],
    "000007": ["Hand in the data folder next time."],
    "000008": ["This answers another question.", "Explained on paper, but not handed in."],
    "000010": ["Shown working in office hours."],
}
REVIEWS = {
    "discord-sample-ana": "The higher one counts.",
    "discord-sample-beto": "It reads p2, which agents never see.",
    "sample_fito_000006": "Both follow the lecture's example.",
    "sample_gabi_000007": "Both follow the lecture's example.",
    "homework.zip": "No agent uses it.",
    "sample_ines_000009": "The loop only prints a share.",
    "tarea.zip": "Imported and never used.",
}
ACCOUNTS = {
    "sample.ana": 1001, "sample.carla": 1002, "sample.dani": 1003, "sample.eva": 1004, "sample.beto": 1005,
}  # fmt: skip


def unpack(folder):
    with ZipFile(Path(__file__).with_name("format_2.zip")) as archive:
        archive.extractall(folder)
    return folder


def output(course, *arguments, env=None):
    run = run_grader(course, *arguments, env=env)
    assert run.returncode == 0, run.stderr
    return run.stdout


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unpack(tmp_path_factory.mktemp("stored"))


@pytest.fixture(scope="module")
def regraded(tmp_path_factory):
    """The zip has no cache, so every agent plays again."""
    course = unpack(tmp_path_factory.mktemp("regraded"))
    output(course, "grade")
    return course


@pytest.fixture(params=["stored", "regraded"])
def course(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def discord():
    stand_in = StandIn()
    stand_in.users |= {name: user(number, name) for name, number in ACCOUNTS.items()}
    yield stand_in
    stand_in.stop()


@pytest.fixture
def marker(regraded):
    return Class(regraded).marker("Another marker")


def grades(course):
    with (course / "results/grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student_id"]: ",".join(row[key] for key in COLUMNS) for row in csv.DictReader(file)}


def feedback(course, student_id):
    return (course / f"results/feedback/{student_id}.txt").read_text("utf-8")


def marks(text):
    return [float(mark) for mark in re.findall(r"^  [\w ]+, (?:constant|random) T: ([\d.]+)", text, re.M)]


def send(course, discord):
    unconfined = () if HAS_SANDBOX else ("--no-sandbox",)
    env = {"DISCORD_API_URL": discord.url, "DISCORD_TOKEN": TOKEN}
    return output(course, "send", "--yes", "--pause", 0, *unconfined, env=env)


def test_a_regrade_changes_no_grade_and_no_status(stored, regraded):
    assert grades(stored) == GRADES
    assert grades(regraded) == IN_WORDS


def test_a_regrade_leaves_the_instructors_files_alone(stored, regraded):
    assert [
        name for name in OWN_FILES if (stored / name).read_bytes() != (regraded / name).read_bytes()
    ] == []


def test_each_agent_has_the_same_score_and_loss(course):
    students = {student.submission: student for student in load_results(course / "results").students}
    for (submission, level), expected in PLAYS.items():
        play = students[submission].levels[level].play
        assert (play.score, play.loss) == pytest.approx(expected, abs=1e-8), (submission, level)


def test_a_hidden_game_is_replayed_as_it_was(course):
    replay = output(course, "explain", "000003", "--game", "partial/dynamic/random/0")
    turns = [" ".join(line.split()) for line in replay.splitlines() if re.match(r" *\d+ +0\.\d{3} ", line)]
    assert (turns[0], turns[4], turns[-1]) == (
        "0 0.938 0.241 0 1 0.000",
        "4 0.409 0.231 1 1 0.178",
        "82 0.048 0.367 1 1 0.000",
    )


def test_a_regrade_keeps_the_marks_the_comments_and_the_edited_rubric(regraded):
    assert {student_id: marks(feedback(regraded, student_id)) for student_id in MARKS} == MARKS
    for student_id, texts in FEEDBACK.items():
        assert [text for text in texts if text not in feedback(regraded, student_id)] == []
    assert "backward induction" not in feedback(regraded, "000002")  # the item that was removed


@pytest.mark.parametrize(
    "student_id",
    [each if each in ("000004", "000008") else pytest.param(each, marks=pytest.mark.slow) for each in MARKS],
)
def test_its_results_are_explained_without_a_regrade(stored, student_id):
    explained = output(stored, "explain", student_id)
    total = GRADES[student_id].split(",")[COLUMNS.index("total")]
    assert (f"Grade: {total} out of 10" in explained) == bool(total)
    assert marks(explained)[:8] == MARKS[student_id]  # a teammate's feedback may repeat them
    assert [text for text in FEEDBACK.get(student_id, []) if text not in explained] == []


def test_the_pages_show_the_ticks_the_comments_and_the_edited_rubric(marker):
    rubric = marker.open("/rubric?question=fixed_constant").page.forms[0]["fields"]
    items = zip(rubric.getlist("name"), rubric.getlist("points"), strict=True)
    assert {name: float(points) for name, points in items if name} == {
        "actions": 1, "known": 1, "objective": 1, "constraints": 1, "explore": 2.5, "policy": 1,
        "argument": 2, "added_1": 0.5,
    }  # fmt: skip
    marker.open_answer("discord-sample-beto", "fixed_constant")
    form = next(form["fields"] for form in marker.page.forms if "all" in form["buttons"])
    assert set(form.getlist("earned")) == {"actions", "known", "explore", "added_1"}
    assert form.getlist("comments") == ["Say what is to be maximised."]
    assert "Sample answer 1 of Beto." in marker.text
    assert "Sample answer 1 of Ana" in marker.open_answer("discord-sample-ana", "fixed_constant").text


def test_the_pages_show_the_totals_the_reviews_and_the_one_open_look(marker):
    assert marker.open("/").status == 200
    marker.open("/grades")
    totals = [row.split(",")[COLUMNS.index("total")] for row in GRADES.values()]
    assert [total for total in totals if total not in marker.text] == []
    for submission, review in REVIEWS.items():
        assert review in marker.open(f"/student?student={address_of(submission)}").text
    marker.open("/settle")
    asked_about = {form["fields"].get("student") for form in marker.page.forms} - {None, ""}
    assert asked_about == {address_of("sample_kim_000011")}
    assert "my_last_agent" in marker.text


@pytest.mark.slow
def test_nothing_is_sent_again(tmp_path, discord):
    assert "nothing to send" in send(unpack(tmp_path), discord)
    assert discord.calls["send"] == 0


@pytest.mark.slow
def test_a_changed_grade_goes_out_as_a_correction_of_the_one_that_was_sent(tmp_path, discord):
    sheet = unpack(tmp_path) / "marks.csv"
    with sheet.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    next(row for row in rows if row["student_id"] == "000002")["days_late"] = "1"
    with sheet.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    send(tmp_path, discord)
    [(message, _)] = discord.inbox("sample.beto")
    assert ("5.05" in message, "4.05" in message, discord.calls["send"]) == (True, True, 1)


@pytest.mark.slow
def test_the_open_look_is_settled_by_the_line_that_was_offered(tmp_path):
    with (unpack(tmp_path) / "overrides.toml").open("a", encoding="utf-8") as file:
        file.write('"sample_kim_000011".minimal = { file = "agents.py", function = "my_last_agent" }\n')
    output(tmp_path, "grade")
    assert grades(tmp_path) == IN_WORDS | {
        "000011": "7.84,6.99,8.77,7.87,1.91,7.19,0.00,0.00,7.59,7.00,7.59,near the exam rule's jump"
    }


@pytest.mark.slow
@pytest.mark.parametrize("lost", ["results", ".grader/made_on.json"])
def test_it_opens_whole_without_one_of_its_old_stores(tmp_path, lost):
    path = unpack(tmp_path) / lost
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    output(tmp_path, "grade")
    assert grades(tmp_path) == IN_WORDS


@pytest.mark.slow
@pytest.mark.parametrize("lost", ["results", ".grader/made_on.json", "nothing"])
def test_what_changed_before_the_upgrade_is_a_question(tmp_path, lost):
    shutil.rmtree(unpack(tmp_path) / lost, ignore_errors=True)
    if lost.endswith("json"):
        (tmp_path / lost).unlink()
    (tmp_path / "submissions/sample_fito_000006/answers/fixed_random.md").write_text("No idea.")
    output(tmp_path, "grade")
    after = grades(tmp_path)
    assert [student_id for student_id in IN_WORDS if after[student_id] != IN_WORDS[student_id]] == ["000006"]
    asks_about_code = lost.endswith("json")  # which alone had its hash
    assert ",,changed since marked" in after["000006"]
    assert ("changed since decided" in after["000006"]) == asks_about_code


def test_the_old_stores_are_kept_as_they_were(regraded):
    kept = {path.name: path.read_bytes() for path in regraded.glob(".grader/before_format_3/*")}
    with ZipFile(Path(__file__).with_name("format_2.zip")) as archive:
        old = ("marking.sqlite", ".grader/made_on.json", "discord/posts.json", "discord/sent.json")
        assert kept == {Path(name).name: archive.read(name) for name in (*old, "results/results.json")}
