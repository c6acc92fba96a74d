"""A score that is in doubt stays empty until the instructor names the agent."""

from dataclasses import replace

import pytest

from grader.core.cache import Cache
from grader.core.records.decisions import Override, Roster
from grader.core.records.submission import Choice
from grader.engine.intake.downloads.listing import DownloadFinder
from grader.engine.intake.downloads.register import look_into, register, with_first_reading
from grader.engine.pipeline.class_grader import ClassGrader, Template
from grader.engine.pipeline.submissions import SubmissionGrader
from grader.engine.reporting.details import ResultFiles
from grader.engine.reporting.wording import status
from tests.grading_support import InProcess, notebook
from tests.messy_class import QUESTIONS
from tests.support import THRESHOLD, function, setup, write_files

NEEDS_A_MODULE = "import absent_module\nreturn absent_module.choose()"
STUB = function("full_information_agent", "return random.choice([0, 1])")


def graded(tmp_path, files, choice=None):
    run, overrides = (
        SubmissionGrader(setup(), Cache(tmp_path / "cache")),
        {"a": replace(Override(), choices={"full": choice})},
    )
    entries = DownloadFinder(tmp_path, tmp_path, 6).entries(write_files(tmp_path / "class/a", files).parent)
    read = with_first_reading(entries[0], lambda entry, _: look_into(entry, run.setup.settings, QUESTIONS))
    hand_ins = register([read], Roster(), {})
    (result,) = ClassGrader(run, ResultFiles(tmp_path), overrides, Template((), ()), QUESTIONS).grade(
        hand_ins, InProcess(), 1
    )
    return result


@pytest.mark.parametrize("body", [f"# TODO: improve\n{THRESHOLD}", NEEDS_A_MODULE])
def test_naming_the_agent_confirms_it(tmp_path, body):
    files = {"a.py": function("full_information_agent", body)}
    assert graded(tmp_path, files).levels["full"].score is None
    confirmed = graded(tmp_path, files, Choice("a.py", "full_information_agent"))
    assert (confirmed.levels["full"].score, status(confirmed)) == (confirmed.levels["full"].play.score, "ok")


def test_naming_an_agent_for_the_first_time_confirms_no_unseen_zero(tmp_path):
    result = graded(tmp_path, {"a.py": function("agente", NEEDS_A_MODULE)}, Choice("a.py", "agente"))
    assert result.levels["full"].score is None


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"student.toml": 'code_link = "https://github.com/sample/tarea"'}, "code only linked"),
        ({"student.toml": 'code_link = "https://colab.research.google.com/drive/x"'}, "link not fetched"),
        ({"code.rar": ""}, "unreadable file"),
        ({"report.pdf": "%PDF cut short"}, "unreadable file"),
    ],
)
def test_stubs_are_no_zero_when_the_code_may_be_elsewhere(tmp_path, files, expected):
    result = graded(tmp_path, {"a.py": STUB} | files)
    assert (result.levels["full"].score, status(result)) == (None, expected)


def test_code_at_the_limits_of_pythons_parser_costs_only_its_student(tmp_path):
    table = f"TABLE = 0x{'f' * 6000}\n" + function("full_information_agent", "return TABLE & 1")
    assert graded(tmp_path, {"a.py": table}).levels["full"].play.finished == 8
    assert status(graded(tmp_path, {"b.py": table + "x = 1"})) == "unreadable file"


@pytest.mark.parametrize(("file", "imports"), [("a.ipynb", ""), (None, "from players import Player\n")])
def test_an_adapter_runs_as_the_last_cell_of_a_file_or_as_a_module(tmp_path, file, imports):
    source = "LIMIT = 0.5\nclass Player:\n    def decide(self, p1):\n        return int(p1 <= LIMIT)\n"
    adapter = imports + function("full_information_agent", "return Player().decide(env_info['p1'])")
    files = {"a.ipynb": notebook(source)} if file else {"players.py": source}
    adapted = graded(tmp_path / "adapted", files, Choice(file, None, adapter)).levels["full"]
    plain = graded(tmp_path, {"a.py": function("full_information_agent", THRESHOLD)}).levels["full"]
    assert adapted.score == plain.score > 0


def test_a_fault_while_reading_a_submission_is_that_submissions_alone(tmp_path, monkeypatch):
    monkeypatch.setattr("grader.engine.pipeline.submissions.Code", lambda *_: {}["fault"])
    assert status(graded(tmp_path, {"a.py": STUB})) == "grader fault"


@pytest.mark.slow
def test_tampering_in_a_reading_that_is_not_graded_needs_a_look(tmp_path):
    guard = "import os\nhonest = False\nif __name__ == '__main__':\n    honest = True\n"
    body = f"if not honest:\n    [os.write(n, b'junk' * 9) for n in range(3, 9) if is_ours(n)]\n{THRESHOLD}"
    is_ours = "import fcntl\ndef is_ours(n):\n    try:\n        return fcntl.fcntl(n, fcntl.F_GETFL) & 3\n"
    is_ours += "    except OSError:\n        return False\n"
    result = graded(tmp_path, {"a.py": guard + is_ours + function("full_information_agent", body)})
    assert result.levels["full"].play.forfeits == ()
    assert "forbidden action" in status(result)
