"""Playing in a container, with a stand-in for the engine that runs the container's program as it is."""

import subprocess
import sys
from dataclasses import replace
from importlib import metadata

import pytest

from grader.core.errors import GraderError, UsageError
from grader.core.settings import Settings
from grader.course.folder import Course
from grader.engine.arena.readable_paths import with_requirements
from grader.engine.pipeline import venue
from grader.engine.pipeline.grading import grade_class
from grader.engine.pipeline.request import Request
from grader.engine.playing.container import image
from grader.engine.playing.container.image import FOR_PLAYING, FOR_THE_SANDBOX, Image
from grader.marking.regrading import first_request
from tests.learning.support import TRIES_EACH, doors_course, train
from tests.own_support import HALVING, own_course
from tests.support import ONE_GAME, ROOT, needs_sandbox, write_files
from tests.term_support import code

pytestmark = needs_sandbox

# Files beside it steer it: `stopped`, `no-base`, and `before.py`, which runs first in the container.
ENGINE = f"""#!/bin/sh
here=$(dirname "$0")
echo "$*" >> "$here/calls"
[ -e "$here/stopped" ] && echo "Cannot connect to the daemon" >&2 && exit 1
case $1 in
image) [ -e "$here/built" ] ;;
build) [ -e "$here/no-base" ] && echo "no such image" && exit 1; touch "$here/built" ;;
kill) kill -9 "$(cat "$here/pid")" ;;
run)
    echo $$ > "$here/pid"
    while [ "${{1%.inside}}" = "$1" ]; do shift; done; shift
    cd "{ROOT}" && exec env -i OPENBLAS_NUM_THREADS=1 "{sys.executable}" -c "$(cat "$here/before.py")
import runpy; runpy.run_module('grader.engine.playing.container.inside', run_name='__main__')" "$@" ;;
esac
"""
NO_LANDLOCK = (
    "from grader.engine.arena.worker import sandbox; sandbox.why_unavailable = lambda: 'no Landlock'"
)
REQUEST = Request(jobs=1)


@pytest.fixture
def engine(tmp_path, monkeypatch):
    """The stand-in's folder, on a machine with no sandbox."""
    folder = write_files(tmp_path / "engine", {"docker": ENGINE, "before.py": "", "calls": ""})
    (folder / "docker").chmod(0o755)
    monkeypatch.setenv("GRADER_CONTAINER_ENGINE", str(folder / "docker"))
    monkeypatch.setattr(venue, "why_unavailable", lambda: "the sandbox needs Linux")
    return folder


@pytest.fixture
def course(course):
    return Course.around(
        write_files(course, {"assignment.toml": ONE_GAME, "submissions/a.py": code("000001")})
    )


def calls(engine, command):
    return [line for line in (engine / "calls").read_text().splitlines() if line.startswith(command)]


def python_version(version):
    return f"import platform; platform.python_version = lambda: {version!r}"


def never_asked(warning):
    pytest.fail(warning)


@pytest.mark.slow
def test_a_class_plays_in_the_container_unasked_and_marking_needs_no_engine(course, engine, monkeypatch):
    version = "{}.{}.99".format(*sys.version_info)
    (engine / "before.py").write_text(python_version(version))
    monkeypatch.setenv("GRADER_SECRET", "hush-hush")
    monkeypatch.setenv("PIP_INDEX_URL", "hush-hush")
    notices = []
    run = grade_class(course, REQUEST, notify=notices.append, accept_no_sandbox=never_asked)
    assert (run.results.sandbox, run.results.versions["python"]) == (True, version)
    assert [notice.split()[0] for notice in notices] == ["Building", "Agents"]
    assert "hush-hush" not in (engine / "calls").read_text()
    assert "--build-arg=PIP_INDEX_URL" in calls(engine, "build")[0]
    assert [("--network=none" in call, "--volume" in call) for call in calls(engine, "run")] == [
        (True, False)
    ] * 2
    assert len(calls(engine, "kill")) == 2

    write_files(engine, {"stopped": "", "calls": ""})
    again = first_request(course, no_sandbox=False)
    assert (again.container, grade_class(course, again).results.students) == (True, run.results.students)
    assert calls(engine, "") == []
    write_files(course.folder, {"submissions/b.py": code("000002") + "\nx = 1"})
    with pytest.raises(UsageError, match="is not running"):
        grade_class(course, replace(again, only="a.py"))

    (course.folder / "submissions/b.py").unlink()
    monkeypatch.setattr(venue, "why_unavailable", lambda: None)
    assert grade_class(course, REQUEST).results.students == run.results.students


@pytest.mark.slow
@pytest.mark.parametrize("trains", [False, True])
def test_an_own_assignment_goes_into_the_container_with_its_jobs(tmp_path, engine, monkeypatch, trains):
    if trains:
        course = doors_course(tmp_path / "own", tries=train(TRIES_EACH))
    else:
        course = own_course(tmp_path / "own", ("../submissions/000001.py", "", HALVING))
    there = grade_class(course, REQUEST).results
    monkeypatch.setattr(venue, "why_unavailable", lambda: None)
    here = grade_class(course, REQUEST).results
    assert ("container" in there.versions, "container" in here.versions) == (True, False)
    assert there.versions["assignment"] == course.settings.code_hash
    assert there.students == here.students
    assert there.students[0].agents > 9


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"stopped": ""}, "is not running.*\ndocker: Cannot connect"),
        ({"no-base": ""}, "could not be built:\nno such image"),
        ({"before.py": "raise SystemExit('no memory')"}, "did not start.*\nno memory"),
        pytest.param({"before.py": python_version("3.1.0")}, "has Python 3.1.0", marks=pytest.mark.slow),
    ],
)
def test_a_container_that_cannot_run_says_why_and_nothing_plays(course, engine, files, message):
    write_files(engine, files)
    with pytest.raises(UsageError, match=message):
        grade_class(course, REQUEST, accept_no_sandbox=never_asked)
    assert not (course.folder / "results").exists()


def test_the_sample_class_needs_no_running_engine(course, engine):
    write_files(engine, {"stopped": ""})
    notices = []
    chosen = venue.choose_venue(course, REQUEST, True, notices.append, never_asked)
    assert (chosen.container, "plays without the container" in notices[0]) == (None, True)


@pytest.mark.slow
def test_without_landlock_inside_it_asks_and_then_stays_in_the_container(course, engine):
    (engine / "before.py").write_text(NO_LANDLOCK)
    with pytest.raises(UsageError, match=r"no Landlock(.|\n)*--container --no-sandbox"):
        grade_class(course, REQUEST)
    results = grade_class(course, REQUEST, accept_no_sandbox=lambda warning: True).results
    assert (results.sandbox, results.students[0].agents > 0) == (False, True)
    regraded = grade_class(course, first_request(course, no_sandbox=True)).results
    assert regraded.versions["container"] == results.versions["container"]

    (engine / "before.py").write_text("")
    assert grade_class(course, REQUEST, accept_no_sandbox=never_asked).results.sandbox


@pytest.mark.slow
def test_a_container_that_has_changed_plays_nothing_under_its_old_description(course, engine):
    venue.choose_venue(course, REQUEST, False, print, never_asked)
    version = "{}.{}.99".format(*sys.version_info)
    (engine / "before.py").write_text(python_version(version))
    with pytest.raises(UsageError, match="have changed"):
        grade_class(course, REQUEST)
    assert grade_class(course, REQUEST).results.versions["python"] == version


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["os._exit(137)", "os.write(3, b'junk\\n'); time.sleep(1)"])
def test_a_container_that_stops_or_sends_junk_gives_no_grade(course, engine, ending):
    lapse = "import os, pickle, time\ndef load(file):\n    file.read(1); {}; os._exit(1)\npickle.load = load"
    (engine / "before.py").write_text(lapse.format(ending))
    with pytest.raises(GraderError, match="the container stopped"):
        grade_class(course, REQUEST)
    assert not (course.folder / "results/grades.csv").exists()


@pytest.mark.slow
def test_the_image_changes_with_the_grader_the_packages_and_the_base_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(image, "PACKAGE", write_files(tmp_path, {"a.py": ""}))
    first = Image.of(Settings())
    write_files(tmp_path, {"__pycache__/a.pyc": "", ".DS_Store": ""})
    assert Image.of(Settings(language="es")).name == first.name

    with_pillow = Image.of(Settings.model_validate({"limits": {"packages": ["PIL"]}}))
    assert f"pillow=={metadata.version('pillow')}" in with_pillow.files["constraints.txt"].decode().split()
    write_files(tmp_path, {"a.py": "x = 1"})
    edited = Image.of(Settings())
    monkeypatch.setenv("GRADER_BASE_IMAGE", "another")
    assert len({first.name, with_pillow.name, edited.name, Image.of(Settings()).name}) == 4


def test_a_package_of_ones_own_is_not_looked_up_in_an_index(tmp_path, monkeypatch):
    files = {"METADATA": "Name: ours\nVersion: 1\n", "top_level.txt": "ours", "direct_url.json": "{}"}
    write_files(tmp_path / "ours-1.dist-info", files)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(UsageError, match="ours was installed from"):
        Image.of(Settings.model_validate({"limits": {"packages": ["ours"]}}))


def test_the_sandboxs_libraries_are_the_tested_ones():
    assert set(FOR_THE_SANDBOX) <= set((ROOT / "constraints.txt").read_text().split())


@pytest.mark.slow
def test_the_image_has_every_library_that_playing_imports():
    script = """
import sys
before = set(sys.modules)
import grader.engine.playing.container.inside, grader.engine.playing.readings
from grader.assignment import ASSIGNMENTS, assignment_type
list(map(assignment_type, ASSIGNMENTS))
print(*{name.split('.')[0] for name in set(sys.modules) - before} - {'grader'})"""
    imported = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    providers = metadata.packages_distributions()
    needed = {name for module in imported for name in providers.get(module, [])}
    assert "numpy" in needed
    assert needed <= {found.name for found in with_requirements(FOR_PLAYING)}
