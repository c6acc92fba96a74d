"""Small, honest submissions that are easy to grade wrongly, and some that are costly to read."""

import re
import shutil
from pathlib import Path

import pytest

from grader.cli.grade import grade_and_show
from grader.core import capped
from grader.core.settings import Settings
from grader.engine.intake.downloads.receipt import RECEIPT_FILE, Receipt, Seen, rules_fingerprint
from grader.engine.pipeline.request import Request
from grader.engine.reporting.store import load_results
from grader.engine.reporting.wording import status
from tests.messy_class import report_pdf
from tests.support import HAS_SANDBOX, ROOT, function, run_grader, three_agents, write_files

pytestmark = pytest.mark.slow

SAMPLES = ROOT / "tests/samples"
QUICK = "[scoring]\nmin_games = 6\nmax_games = 6\n"
# fmt: off
GRADED = {
    "full": [
        "addat_100006", "control_train_plot_100002", "doubleq_100003", "rowhelper_main_100005",
        "qlearn_setdefault_100008", "tuning_plain_100019", "tuning_state_100018", "data_control_100012",
        "zip_axes_100010", "run_nb_100027", "globals_update_100017", "lastturn_100021", "perezana_701234",
    ],
    "partial": ["relative_import_100030"],
    "minimal": [
        "control_200099.py", "nbconvertexport_200020.py", "prompts_200017.ipynb", "runnb_200012",
        "npinf_control_400002.py",
    ],
}
# fmt: on
ASKED = {  # the level, the note, and whether one of the options offered is its real score
    "data_case_100016": ("full", "no_file", True),
    "data_join_100014": ("full", "no_file", True),
    "main_import_100022": ("full", "main_block", True),
    "todo_400005.py": ("full", "ambiguous", True),
    "rename_201251.zip": ("minimal", "unidentified", True),
    "cp1252_400006": ("full", "version", False),
    "npInf_400001.py": ("minimal", "version", False),
    "pylab_200010.ipynb": ("minimal", "circumstance", False),
    "rawcell_200007.ipynb": ("minimal", "not_in_effect", False),
    "kit_201241.zip": ("minimal", "only_built", False),
}
NEWER_PYTHON = ("py312_fstring_100011", "sumprod312_400003.py")


def students(course):
    return {student.submission: student for student in load_results(course / "results").students}


def questions(student):
    """Other than about a failing agent, which is asked beside whatever made it fail."""
    return [note.kind for _, note in student.open_notes() if note.kind != "hopeless"]


def grade_here(course, monkeypatch):
    monkeypatch.chdir(course)
    grade_and_show(Request(jobs=1, no_sandbox=not HAS_SANDBOX))
    return students(course)


def test_each_awkward_submission_gets_its_score_or_a_look(course):
    shutil.copytree(SAMPLES / "awkward", course / "submissions")
    ids = re.findall("_([0-9]{6})", " ".join(path.name for path in (SAMPLES / "awkward").iterdir()))
    roster = "\n".join(["student_id", "400007", *ids])
    run = run_grader(write_files(course, {"assignment.toml": QUICK, "roster.csv": roster}), "grade")
    rows = students(course)
    assert rows.keys() == {*ASKED, *NEWER_PYTHON, *(name for names in GRADED.values() for name in names)}
    for level, names in GRADED.items():
        assert [n for n in names if status(rows[n]) != "ok" or rows[n].levels[level].score < 6] == []
    for name, (level, kind, has_its_score) in ASKED.items():
        agent = rows[name].levels[level]
        assert (agent.score, questions(rows[name])) == (None, [kind]), name
        assert any(option.score > 6 for option in agent.options) == has_its_score, name
    for name in NEWER_PYTHON:
        score, looks = rows[name].levels["full"].score, questions(rows[name])
        assert looks == ["version"] if score is None else score > 6
    assert re.search(r"Python 3\.\d+\.\d+, NumPy \d", run.stdout)

    pasted = re.findall(r'^ +(".*(?:found_files|"module").*)$', run.stdout, re.M)
    run_grader(write_files(course, {"overrides.toml": "\n".join(pasted)}), "grade")
    settled = [students(course)[line.split('"')[1]] for line in pasted]
    assert [(status(row), row.levels["full"].score > 6) for row in settled] == [("ok", True)] * 3


def test_the_first_choice_for_the_playgrounds_stub_is_zero(course):
    stub = function("full_information_agent", "# TODO\nreturn 0 if env_info['p1'] > 0.5 else 1")
    run = run_grader(write_files(course, {"submissions/000001.py": stub, "assignment.toml": QUICK}), "grade")
    assert "score = 0," in re.findall(r'^ +"000001.py".*', run.stdout, re.M)[0]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("notebook-json.zip", "refused"), ("fonts.pdf", "refused"), ("lists.zip", "ok")],
)
def test_a_costly_submission_is_read_or_named_and_the_rest_are_graded(course, monkeypatch, name, expected):
    monkeypatch.setattr(capped, "MOST_SECONDS", 1)
    costly = {f"submissions/000002{Path(name).suffix}": (SAMPLES / "costly" / name).read_bytes()}
    write_files(course, costly | {"submissions/000001.py": three_agents(), "assignment.toml": QUICK})
    assert [status(row) for row in grade_here(course, monkeypatch).values()] == ["ok", expected]


def test_memory_is_capped_too_and_the_reader_goes_on(monkeypatch):
    monkeypatch.setattr(capped, "MOST_MEGABYTES", 50)
    with capped.Capped() as reader:
        with pytest.raises(capped.TooCostlyError, match="50 MB"):
            reader.call(eval, "len([[] for _ in range(10**7)])")
        with pytest.raises(ZeroDivisionError):
            reader.call(divmod, 1, 0)
        assert reader.call(divmod, 7, 2) == (3, 1)


def test_a_receipt_excuses_no_failure_and_shows_a_fall(course, monkeypatch):
    def report(full, seen=None, period=10):
        files = {"student_agents/a.py": three_agents(full)}
        if seen is not None:
            scores = {"full": Seen(score=seen, margin=0.1)}
            receipt = Receipt(
                python="3.13.0",
                numpy="2.1.3",
                rules=rules_fingerprint(Settings(games={"period": period})),
                scores=scores,
            )
            files[RECEIPT_FILE] = receipt.model_dump_json()
        return report_pdf(files)

    crash, good = "return env_info['p2']", "return env_info['p1'] < 0.5"
    reports = [
        report(crash),
        report(crash, seen=0),
        report(crash, seen=8),
        report(good, seen=0),
        report(good, seen=8, period=5),
    ]
    files = {f"submissions/00000{n}.pdf": pdf for n, pdf in enumerate(reports, start=1)}
    settings = {"assignment.toml": QUICK + "agents_weight = 1"}
    rows = list(grade_here(write_files(course, files | settings), monkeypatch).values())
    assert [(status(row), row.total.total is not None) for row in rows] == [
        ("failing agent", False),
        ("failing agent", False),
        ("far below its report; failing agent", False),
        ("ok", True),
        ("made under other rules", False),
    ]
    assert rows[2].levels["full"].score == 0  # a receipt never raises a score


def without_end(*arguments):
    while True:
        pass


def test_answers_that_take_too_long_to_typeset_are_named(course, monkeypatch):
    monkeypatch.setattr(capped, "MOST_SECONDS", 1)
    monkeypatch.setattr("grader.engine.reporting.typeset._as_html", without_end)
    files = {
        "submissions/000001/agents.py": three_agents(),
        "submissions/000001/fixed_random.md": "To learn.",
    }
    write_files(course, files | {"assignment.toml": QUICK})
    assert [status(row) for row in grade_here(course, monkeypatch).values()] == ["answers not typeset"]
