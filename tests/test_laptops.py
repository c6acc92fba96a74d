"""A machine that cannot run the kit is told the cure. Each refusal here is a stand-in for the real one."""

import runpy

import pytest
from packaging.requirements import Requirement

from grader.core.errors import UsageError
from grader.engine.intake.answers import pandoc
from tests.student_support import SAMPLE_ANSWERS, command, student_folder
from tests.support import ROOT


@pytest.mark.parametrize(
    ("name", "value", "cure"),
    [
        ("sys.version_info", (3, 9, 6), "Python 3.11 or newer"),
        ("sysconfig.get_platform", lambda: "win-arm64", "Use the x64 Python"),
    ],
)
def test_a_python_that_will_not_do_says_which_to_use(monkeypatch, name, value, cure):
    with monkeypatch.context() as patch:
        patch.setattr(name, value)
        with pytest.raises(SystemExit, match=cure):
            runpy.run_module("grader", run_name="__main__")


def test_a_mac_without_rosetta_is_given_the_command(tmp_path, monkeypatch):
    def refuse(command, **streams):
        raise OSError(86, "Bad CPU type in executable", command[0])

    monkeypatch.chdir(student_folder(tmp_path, SAMPLE_ANSWERS))
    monkeypatch.setattr(pandoc, "_idle", {})
    monkeypatch.setattr(pandoc.psutil, "Popen", refuse)
    with pytest.raises(UsageError, match="softwareupdate --install-rosetta"):
        command("check")


@pytest.mark.parametrize(("python", "numpy"), [("3.11", "==2.4.6"), ("3.14", "==2.4.6"), ("3.15", "==2.6.0")])
def test_each_python_has_one_pin_of_each_library_and_a_numpy_that_is_built_for_it(python, numpy):
    lines = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if line[0] != "#"]
    everything = list(map(Requirement, lines))
    pins = [pin for pin in everything if not pin.marker or pin.marker.evaluate({"python_version": python})]
    assert sorted(pin.name for pin in pins) == sorted({pin.name for pin in everything})
    assert [str(pin.specifier) for pin in pins if pin.name == "numpy"] == [numpy]
