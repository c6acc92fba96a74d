"""What the instructor reads in a Spanish course, and what stays English for scripts."""

from pathlib import Path

import pytest

from grader.cli.explain import explain_grade
from grader.engine.reporting.next_steps import next_steps
from tests.support import ONE_GAME, write_files
from tests.term_support import Term, code


@pytest.mark.slow
def test_explain_and_the_steps_are_spanish_and_the_terminal_and_gradebook_english(
    course, monkeypatch, capsys
):
    roster = "student_id,name\n000001,Sample\n"
    write_files(course, {"assignment.toml": f'language = "es"\n{ONE_GAME}', "roster.csv": roster})
    term = Term(course, monkeypatch)
    looks = term.grade({"a.py": code("000002"), "ia 270315 o 183012.py": code()})
    assert looks == {"a.py": ["not_enrolled"], "ia 270315 o 183012.py": ["weak_id"]}
    for english in (capsys.readouterr().out, (course / "results/grades.csv").read_text("utf-8")):
        assert "ID not on roster" in english
        assert "no sure source says so" in english

    explain_grade("ia 270315 o 183012.py", None, Path("results"))
    explained = capsys.readouterr().out
    for words in (
        "Calificación: pendiente",
        "Estado: clave dudosa",
        "ninguna fuente segura",
        "Mayores pérdidas",
    ):
        assert words in explained

    (step,) = next_steps(term.results, "es")["a.py"]
    assert step.what == "000002 no está en la lista del grupo."
    assert "a.py" not in term.grade(overrides=step.lines[1])  # which accepts the ID
