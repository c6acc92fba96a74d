"""A real Dask scheduler and workers, all on loopback."""

import json
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

from grader.core.errors import UsageError
from grader.engine.playing import cluster
from grader.engine.playing.job import Job
from grader.engine.reporting.store import load_results
from tests.learning.support import TRIES_EACH, doors_course, train
from tests.own_support import HALVING, own_course
from tests.support import (
    THRESHOLD,
    grader_command,
    needs_sandbox,
    run_grader,
    setup,
    three_agents,
    write_files,
)
from tests.test_grade_command import is_running, plays, until

ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.mark.slow
@needs_sandbox
def test_a_cluster_gives_identical_grades_sandboxed_even_if_a_node_is_killed(course, tmp_path):
    slow = f"import random, time; time.sleep(0.0003)\nif random.random() < 0.1: return 0\n{THRESHOLD}"
    reader = f"open({str(course / '.grader' / 'secret')!r})\n{THRESHOLD}"
    submissions = {f"s{number}.py": f"# {number}\n" + three_agents(slow, slow) for number in range(3)}
    write_files(course / "submissions", submissions | {"reader.py": three_agents(reader)})

    with ExitStack() as running:

        def dask(*arguments):
            process = psutil.Popen([sys.executable, "-m", "dask", *arguments, *ON_LOOPBACK], cwd=tmp_path)
            running.callback(process.wait)
            running.callback(lambda: is_running(process) and process.kill())
            return process

        contact = tmp_path / "scheduler.json"
        dask("scheduler", "--port", "0", "--scheduler-file", str(contact))
        address = json.loads(until(lambda: contact.exists() and contact.read_text()))["address"]
        with pytest.raises(UsageError, match="has no workers"), cluster.cluster_pool(address):
            pass
        nodes = [dask("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        from distributed import Client

        with Client(address) as client:
            client.wait_for_workers(2, timeout=60)

        own = own_course(tmp_path / "own", ("../submissions/000001.py", "", HALVING)).folder
        assert run_grader(own, "grade", "--scheduler", address).returncode == 0
        assert load_results(own / "results").students[0].agents > 9

        trains = doors_course(tmp_path / "trains", tries=train(TRIES_EACH)).folder
        assert run_grader(trains, "grade", "--scheduler", address).returncode == 0
        assert load_results(trains / "results").students[0].agents == pytest.approx(10)

        command = grader_command("grade", "--games", 2, "--scheduler", address, "--out", "cluster")
        grading = subprocess.Popen(command, cwd=course)
        running.callback(grading.kill)
        playing = until(lambda: len(found := nodes[0].children(recursive=True)) == 2 and found)
        nodes[0].kill()
        assert grading.wait(240) == 0
        assert not any(map(is_running, playing))

    (course / ".grader" / "cache").rename(course / "old cache")
    run_grader(course, "grade", "--games", 2)
    assert plays(course / "cluster") == plays(course / "results")
    assert plays(course / "cluster")["reader.py"][0].forfeits[0].fault.kind == "forbidden_access"


def test_a_node_with_another_version_of_a_library_is_refused():
    with pytest.raises(UsageError, match=r"numpy .*, not 0\.1"):
        cluster._on_matching_node({"numpy": "0.1"}, print, [Job(setup(), None, None, {})])
