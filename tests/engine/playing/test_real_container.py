"""The container itself. These tests build its image, if GRADER_CONTAINER_ENGINE names an engine."""

import os
import signal
import socket
import subprocess
import time

import pytest

from grader.assignment import ASSIGNMENTS
from grader.cli.new import make_course
from grader.core.settings import Settings
from grader.engine.playing.container.engines import CONFINEMENT
from grader.engine.playing.container.image import Image
from grader.engine.reporting.store import load_results
from tests.support import grader_command, needs_sandbox, run_grader, three_agents, write_files

ENGINE = os.environ.get("GRADER_CONTAINER_ENGINE")
pytestmark = [
    pytest.mark.slow,
    needs_sandbox,
    pytest.mark.skipif(not ENGINE, reason="set GRADER_CONTAINER_ENGINE to docker or podman"),
]


def containers(*options):
    names = subprocess.check_output([ENGINE, "ps", "--format={{.Names}}", *options], text=True).split()
    return [name for name in names if name.startswith("grader-")]


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@pytest.mark.parametrize("assignment", [*ASSIGNMENTS, "custom", "gym"])
def test_the_sample_class_gets_the_same_results_to_the_last_digit(tmp_path, assignment):
    course = make_course(tmp_path / "a course: one, two", None, assignment).folder
    for out, options in (("here", []), ("there", ["--container"])):
        run = run_grader(course, "grade", "--games", 2, "--out", out, *options)
        assert run.returncode == 0, run.stderr
    here, there = load_results(course / "here"), load_results(course / "there")
    assert (there.sandbox, "container" in there.versions) == (True, True)
    assert there.students == here.students
    assert containers("--all") == []


def test_even_without_the_sandbox_it_reaches_no_listener_and_no_file(course):
    write_files(course, {"submissions/a.py": three_agents()})
    assert run_grader(course, "grade", "--games", 1, "--container").returncode == 0
    with socket.create_server(("127.0.0.1", 0)) as listener:
        script = f"""
import os, psutil, socket
print([name for name, interface in psutil.net_if_stats().items() if interface.isup])
print(socket.socket().connect_ex({listener.getsockname()}) == 0, os.path.exists({str(course)!r}))
print(os.access('/app', os.W_OK), os.getuid())"""
        command = [ENGINE, "run", "--rm", "--pull=never", *CONFINEMENT, Image.of(Settings()).name]
        seen = subprocess.check_output([*command, "/venv/bin/python", "-c", script], text=True)
    assert seen.split() == ["['lo']", "False", "False", "False", "65534"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_container(course, ending):
    write_files(course, {"submissions/a.py": "", "assignment.toml": "[limits]\ngame_seconds = 1000"})
    run_grader(course, "grade", "--container")
    write_files(course, {"submissions/a.py": three_agents("while True: pass")})
    process = subprocess.Popen(grader_command("grade", "--container"), cwd=course)
    wait_for(containers)
    time.sleep(3)
    process.send_signal(ending)
    assert process.wait(60) in (130, -signal.SIGKILL)
    if ending == signal.SIGKILL:
        wait_for(lambda: not containers("--all"))
    assert containers("--all") == []
