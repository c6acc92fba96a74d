"""`grader grade`, as a real process."""

import csv
import signal
import stat
import subprocess
import sys
import time
import zlib

import psutil
import pytest

from grader.course.folder import Course
from grader.course.lock import locked
from grader.engine.arena.worker import sandbox
from grader.engine.reporting.store import load_results
from tests.support import ONE_GAME, THRESHOLD, grader_command, run_grader, three_agents, write_files

COIN = "import random; return random.random() > env_info['p1']"
CLASS = {"ana_000001.py": three_agents(), "bea_000002/agents.py": three_agents(COIN, COIN)}


def grades(folder):
    with open(folder / "grades.csv", encoding="utf-8-sig") as file:
        return {row["submission"]: row for row in csv.DictReader(file)}


def plays(folder):
    return {s.submission: [a.play for a in s.levels.values()] for s in load_results(folder).students}


def until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return result


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def start(course, *arguments):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    # A shell starts its background jobs with SIGINT ignored, and tests may be one.
    restore = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.default_int_handler)}
    return psutil.Popen(grader_command("grade", *arguments), cwd=course, **quiet, **restore)


def test_a_new_course_grades_the_sample_class_and_makes_a_private_secret(tmp_path):
    assert run_grader(tmp_path, "new", "course").returncode == 0
    course = tmp_path / "course"
    run = run_grader(course, "grade", "--games", 3)
    assert run.returncode == 0, run.stderr
    assert "sample class" in run.stdout

    rows = grades(course / "results" / "sample")
    assert rows["student_agents"]["agents"] == rows["sample_untouched_000006"]["agents"] == "0.00"
    assert rows["sample_crash_000005"]["full"] == "0.00"
    assert float(rows["sample_strong_000001"]["agents"]) > 8
    assert run.stdout.index("sample_strong") < run.stdout.index("sample_crash")
    strong = plays(course / "results" / "sample")["sample_strong_000001"]
    assert [len(play.cells) for play in strong] == [8, 8, 8]
    assert {"reward", "optimal", "regret"} <= strong[0].cells["fixed/random"].keys()

    secret = course / ".grader" / "secret"
    assert (stat.S_IMODE(secret.stat().st_mode), len(secret.read_text().strip())) == (0o600, 64)
    outputs = [path.read_bytes() for path in (course / "results").rglob("*") if path.is_file()]
    assert not any(secret.read_bytes().strip() in output for output in outputs)


@pytest.mark.slow
def test_a_grade_depends_on_the_secret_but_not_on_jobs_or_classmates(course, tmp_path):
    write_files(course / "submissions", CLASS | {"carl_000003.py": three_agents("import os; os._exit(1)")})
    assert run_grader(course, "grade", "--games", 1, "--jobs", 3).returncode == 0
    together = plays(course / "results")["bea_000002"]
    assert [row["answers"] + row["total"] for row in grades(course / "results").values()] == [""] * 3

    other = write_files(
        tmp_path / "other", {"assignment.toml": "", "in/bea.py": CLASS["bea_000002/agents.py"]}
    )
    for secret, same in {"a secret for tests": True, "another": False}.items():
        run_grader(
            other, "grade", "in", "--out", secret, "--games", 1, "--jobs", 1, env={"GRADER_SECRET": secret}
        )
        assert (plays(other / secret)["bea.py"] == together) == same


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [("[games]\nperiodo = 5", [], "Did you mean games.period?"), ("", ["nowhere"], "nowhere")],
)
def test_a_wrong_call_or_setting_exits_with_2_and_no_traceback(course, settings, arguments, message):
    (course / "assignment.toml").write_text(settings)
    run = run_grader(course, "grade", *arguments)
    assert (run.returncode, message in run.stderr, "Traceback" in run.stderr) == (2, True, False)


@pytest.mark.slow
def test_without_a_sandbox_or_a_terminal_other_peoples_code_is_not_run(course, monkeypatch):
    monkeypatch.setenv("GRADER_CONTAINER_ENGINE", "no-such-engine")
    write_files(course / "submissions", CLASS)
    lapse = f"import {sandbox.__name__} as s; s.why_unavailable = lambda: 'old kernel'\n"
    command = [sys.executable, "-c", lapse + "from grader.cli import main; main()", "grade"]
    run = subprocess.run(command, cwd=course, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (run.returncode, "--no-sandbox" in run.stderr, "old kernel" in run.stderr) == (2, True, True)
    assert not (course / "results" / "grades.csv").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="counts on Linux's process tree")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.slow
def test_an_interrupted_run_leaves_no_process_and_the_earlier_results_whole(course, ending):
    write_files(course, {"submissions/ana.py": three_agents("while True: pass", "while True: pass")})
    earlier = {"results/grades.csv": b"earlier"}
    write_files(course, earlier | {"assignment.toml": "[limits]\ngame_seconds = 1000"})
    process = start(course, "--jobs", 2)
    family = until(lambda: len(found := process.children(recursive=True)) >= 6 and found)  # 2 workers, busy
    process.send_signal(ending)
    assert process.wait(60) == (130 if ending == signal.SIGINT else -ending)
    until(lambda: not any(map(is_running, family)))
    assert {name: (course / name).read_bytes() for name in earlier} == earlier


@pytest.mark.slow
def test_a_run_killed_outright_resumes_where_it_was_with_the_same_results(course):
    slow = three_agents(partial=f"import time; time.sleep(0.0003)\n{THRESHOLD}")
    write_files(course / "submissions", {"ana.py": slow})
    cache = course / ".grader" / "cache"

    def entries():
        return {path: path.stat().st_mtime_ns for path in cache.glob("[!.]*")}

    run_grader(course, "grade", "--games", 1, "--out", "whole")
    outcomes = sorted((path for path in entries() if b"cell_losses" in unpacked(path)), key=entries().get)
    for path in outcomes:
        path.unlink()
    process = start(course, "--games", 1, "--jobs", 1)
    until(lambda: any(path.exists() for path in outcomes))
    process.kill()
    process.wait()
    done = entries()
    assert not all(path in done for path in outcomes)

    assert run_grader(course, "grade", "--games", 1).returncode == 0  # so the lock was freed too
    assert done.items() <= entries().items()
    assert plays(course / "results") == plays(course / "whole")


def unpacked(path):
    return zlib.decompress(path.read_bytes())


@pytest.mark.slow
def test_a_second_run_waits_and_reads_the_course_only_when_its_turn_comes(course):
    write_files(course, {"submissions/ana_000001.py": three_agents(), "assignment.toml": ONE_GAME})
    with locked(Course.around(course)):
        second = subprocess.Popen(grader_command("grade"), cwd=course, stdout=subprocess.PIPE, text=True)
        assert "Waiting" in second.stdout.readline()
        settings = ONE_GAME + '[course]\nname = "Late"'
        write_files(course, {"submissions/bea_000002.py": three_agents(), "assignment.toml": settings})
        assert not (course / "results").exists()
    second.communicate(timeout=120)
    results = load_results(course / "results")
    assert (second.returncode, len(results.students), results.settings.course.name) == (0, 2, "Late")
