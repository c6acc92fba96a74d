"""Which IDs are sure, and which only earn a question."""

import json
import time
from datetime import date

import pytest

from grader.core.records.decisions import Override, Roster
from grader.core.records.results import Enrolled
from grader.core.settings import Settings
from grader.engine.intake.downloads.identity import identify
from grader.engine.intake.downloads.listing import DownloadFinder
from grader.engine.intake.downloads.register import look_into, register
from tests.grading_support import notebook
from tests.messy_class import QUESTIONS
from tests.support import three_agents, write_files

CODE = three_agents()
DEADLINE = date(2027, 3, 15)


def whose(tmp_path, files, enrolled=(), deadline=DEADLINE, **overrides):
    """For each submission, its ID and the IDs in its notes."""
    entries = DownloadFinder(tmp_path, tmp_path, 6).entries(write_files(tmp_path / "class", files))
    roster = Roster(tuple(Enrolled(number, "Sample") for number in enrolled))
    found = register(
        entries, lambda entry, _: look_into(entry, Settings(), QUESTIONS), roster, overrides, deadline
    )
    return [
        (h.student_id, {n.kind: n.values["ids"] for n in h.register_notes if "ids" in n.values})
        for h in found
    ]


def saying(text, folder="tarea"):
    return {f"{folder}/agents.py": CODE, f"{folder}/README.md": text}


@pytest.mark.parametrize(
    "text",
    [
        "CU 201234",
        "# C.U.: 201234",
        "- **Student ID:** 201234",
        "Sample de la Núñez, clave única 201234",
        "Tarea 3 - Sample Uno - CU 201234",
        "nombre: sample uno | clave unica: 201234",
        "Nombre y clave única: 201234",
        "Elaborado por Sample Uno, CU 201234",
        "Soy Sample Uno, con clave única 201234",
        "Hola, aquí va la tarea y mi clave única es 201234",
        "My student ID is 201234",
        r"\author{Sample P\'erez \\ \textbf{Clave \'unica:} 201234}",
        "<p><b>Clave única: 201234</b></p>",
        "# Bandidos con UCB\nClave única: 201234",
        "Profesor: Sample Uno\nSample Fuentes, clave única: 201234",
        "Gracias a Eva.\nClave única: 201234",
        "Clave única: 201234\nThanks to Eva, student id 201237",
        "Clave única: 201234. Lo discutí con Eva (clave unica: 201237)",
        "Clave única: 201234, epsilon 0.123456",
        "Clave única: 201234".encode("cp1252"),
        "Clave única: 201234".encode("utf-16"),
    ],
)
def test_a_label_that_states_the_authors_id_needs_no_look(tmp_path, text):
    assert whose(tmp_path, saying(text)) == [("201234", {})]


@pytest.mark.parametrize(
    "text",
    [
        "# Beto Ruiz 201236. Lo discuti con Eva (clave unica: 201237)",
        "Thanks to Eva, student id 201237",
        "Gracias Eva, CU 201237",
        "Con Eva Ruiz, clave única 201237",
        "De Eva, clave única 201237",
        "Eva (clave única 201237)",
        "Eva's student ID: 201237",
        "Colaboradora: Eva Ruiz, clave única: 201237",
        "Nombre: Sample Uno, con Eva, CU 201237",
        "El agente lo pensó Eva, clave única 201237",
        "Student ID 201237 helped me",
        "# Lo discutí con\n# Eva Ruiz, clave única: 201237",
        "## Agradecimientos\n\n- Eva Ruiz, CU 201237\n- Eva Ruiz, CU 201237",
        "Clave única: 20123\nEva Ruiz, clave única: 201237",
    ],
)
@pytest.mark.parametrize("enrolled", [(), ("201237",)])
def test_a_label_that_may_be_a_classmates_is_not_filed(tmp_path, text, enrolled):
    assert whose(tmp_path, saying(text), enrolled) == [(None, {"weak_id": "201237"})]


@pytest.mark.parametrize("enrolled", [(), ("201235",)])
def test_several_ids_on_the_labels_line_are_too_many(tmp_path, enrolled):
    ((_, notes),) = whose(tmp_path, saying("clave unica __201234, 201235 y 201236__"), enrolled)
    assert notes == {"too_many_ids": "201234, 201235, 201236"}


def test_only_a_notebooks_sources_give_its_id(tmp_path):
    book = json.loads(notebook(CODE))
    book["cells"][0]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": ["CU 201237\n"]}]
    cell = {"cell_type": "code", "input": "# CU 201234\n" + CODE, "outputs": []}
    old = {"nbformat": 3, "metadata": {}, "worksheets": [{"cells": [cell]}]}
    files = {"a.ipynb": json.dumps(book, indent=1), "b.ipynb.json": json.dumps(old)}
    assert whose(tmp_path, files) == [(None, {}), ("201234", {})]


@pytest.mark.parametrize(
    "name",
    [
        "agentes_{}.py",
        "s_{}",
        "{}.py",
        "Copia de tarea {} (1).py",
        "A{}.py",
        "ana_{}_2027_agentes.py",
        "tarea_2027_1_{}.py",
    ],
)
@pytest.mark.parametrize("number", ["012345", "183012", "150319"])
def test_digits_set_off_in_the_name_are_the_id(tmp_path, name, number):
    path = name.format(number) + ("" if name.endswith(".py") else "/agents.py")
    assert whose(tmp_path, {path: CODE}) == [(number, {})]


@pytest.mark.parametrize(
    ("name", "number", "is_time"),
    [
        ("tarea-20270315T183012Z-001.py", "183012", True),
        ("tarea 2027-03-15 183012.py", "183012", True),
        ("ia_20270315_183012_x.py", "183012", True),
        ("tarea 15-03-2027 at 183012.py", "183012", True),
        ("tarea 15 de marzo de 2027 183012.py", "183012", True),
        ("IMG_183012.py", "183012", True),
        ("Screenshot 183012.py", "183012", True),
        ("tarea_201299_2027-03-15.py", "201299", False),
        ("tarea_3f183012-aaaa-4bbb-8ccc-ddddeeeeffff.py", "183012", False),
        ("tarea-9c183012e.py", "183012", False),
        ("tarea_150327.py", "150327", False),
        ("tarea_031526.py", "031526", False),
        ("tarea_280315.py", "280315", False),
        ("tarea_202703.py", "202703", False),
        ("qlearning_500000.py", "500000", False),
        ("qlearning_262144_steps.py", "262144", False),
        ("agents_seed_123456.py", "123456", False),
        ("team_1_701235_9002_agents.py", "701235", False),
        ("team_1_701235_9000002_agents.py", "701235", False),
        ("tarea/table_100000.py", "100000", False),
    ],
)
def test_other_digits_are_weak_unless_on_the_roster_and_no_time(tmp_path, name, number, is_time):
    weak = [(None, {"weak_id": number})]
    assert whose(tmp_path, {name: CODE}) == weak
    assert whose(tmp_path, {name: CODE}, [number]) == (weak if is_time else [(number, {})])
    assert whose(tmp_path, {name: "# CU 012345\n" + CODE}) == [("012345", {})]


def test_a_short_date_and_its_time_are_both_weak(tmp_path):
    assert whose(tmp_path, {"ia_270315_183012_x.py": CODE}, ["183012"]) == [
        (None, {"weak_id": "270315, 183012"})
    ]


def test_what_reads_as_a_date_follows_the_deadline_or_else_today(tmp_path):
    assert whose(tmp_path, {"150327.py": CODE}, deadline=date(2031, 1, 1)) == [("150327", {})]
    today = f"{date.today():%d%m%y}"
    assert whose(tmp_path / "now", {f"{today}.py": CODE}, deadline=None) == [(None, {"weak_id": today})]


@pytest.mark.parametrize(
    ("files", "notes"),
    [
        (saying("CU 201263\nThanks to Eva, CU 201237"), {}),
        (saying("CU 201263\nEva Ruiz, CU 201237"), {"conflicting_ids": "201263, 201237"}),
        (saying("Thanks to Eva, CU 201237", "s_201263"), {"conflicting_ids": "201263, 201237"}),
        (saying("", "s_201263_con_201237"), {"conflicting_ids": "201263, 201237"}),
        (saying("CU 201263") | {"tarea/de_201237.py": ""}, {}),
    ],
)
def test_the_roster_does_not_prefer_a_classmate_to_a_mistyped_id(tmp_path, files, notes):
    assert whose(tmp_path, files, ["201236", "201237"]) == [("201263", notes)]


def test_a_weak_id_pairs_nothing_until_it_is_settled(tmp_path):
    files = {"a.py": "# Gracias a Eva, CU 201237\n" + CODE, "b.md": "CU 201237"}
    assert whose(tmp_path, files) == [(None, {"weak_id": "201237"}), ("201237", {})]
    assert whose(tmp_path, files, **{"a.py": Override("201236")}) == [("201236", {}), ("201237", {})]
    assert whose(tmp_path, files, **{"b.md": Override(part_of="a.py")}) == [("201237", {})]


@pytest.mark.parametrize(
    "files",
    [
        {"student.toml": b"a." * 20_000 + b"a = 1"},
        {"student.toml": b"\n" * 100_000 + b"="},
        {"a.ipynb": notebook(*["%%student\n" + "a." * 1900 + "a = 1"] * 300).encode()},
        {"a.md": (b"student id " + b"\\es" * 30 + b"x") * 2000},
        {"a.md": b"student id 1 " * 100_000},
    ],
    ids=["dotted key", "blank lines", "many forms", "repeats", "many labels"],
)
def test_no_text_makes_the_search_slow(files):
    start = time.process_time()
    assert identify("012345.zip", files, 6).ids == ("012345",)
    assert time.process_time() - start < 5
