"""After any change, a run with the cache gives what a run without it gives."""

import shutil

import pytest

from tests.support import ONE_GAME, function, write_files
from tests.term_support import Term, code

pytestmark = pytest.mark.slow

HANDOUT = "## EJERCICIO 1\n\nExplain what your agent does."
TWO_AGENTS = code() + function("always_right", "return 1")
CLASS = {
    "submissions/a_000001.py": TWO_AGENTS,
    "submissions/b_000002/agents.py": "import scipy\n"
    + code(threshold=0.4).replace("0.4", "scipy.special.expit(0)"),
    "submissions/b_000002/answers.md": f"{HANDOUT}\n\nIt waits.",
    "template/README.md": "Good luck.",
}
CHANGES = {
    "the code": {"submissions/a_000001.py": code(threshold=0.9)},
    "the stated ID": {"submissions/a_000001.py": "# Clave unica: 000007\n" + TWO_AGENTS},
    "the same folder under another name": {
        path.replace("b_000002", "c_000003"): text for path, text in CLASS.items() if "b_000002" in path
    },
    "the choice of agent": {"overrides.toml": '"a_000001.py".full.function = "always_right"'},
    "the handout": {"template/README.md": HANDOUT},
    "the secret": {".grader/secret": "ab" * 32},
    "the length of an ID": {"assignment.toml": f"{ONE_GAME}\n[course]\nid_digits = 5"},
    "the allowed packages": {"assignment.toml": f'{ONE_GAME}\n[limits]\npackages = ["numpy"]'},
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_cache_serves_nothing_stale(course, monkeypatch, change):
    term = Term(write_files(course, CLASS), monkeypatch)

    def rows():
        term.grade()
        return term.rows

    before = rows()
    write_files(course, CHANGES[change])
    with_the_cache = rows()
    shutil.rmtree(course / ".grader/cache")
    assert with_the_cache == rows()
    assert with_the_cache != before


def test_the_same_content_under_another_name_has_its_own_id_and_lateness(course, monkeypatch):
    term = Term(course, monkeypatch)
    on_time, late = "sampleana_701234_9001234_a.py", "sampleana_LATE_701234_9001234_a.py"
    term.grade({"000002/a.py": code(), "000003/a.py": code(), on_time: code("000001", 0.4)})
    assert [term.rows[name].student_id for name in ("000002", "000003")] == ["000002", "000003"]
    term.grade({on_time: None, late: code("000001", 0.4)})
    assert "canvas_late" in [note.kind for note in term.rows["sampleana_701234"].notes]
