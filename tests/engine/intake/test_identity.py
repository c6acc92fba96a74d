"""Which IDs are sure, and which only earn a question."""

import json
import time

import pytest

from grader.core.records.decisions import Override
from grader.engine.intake.downloads.identity import identify
from tests.grading_support import notebook
from tests.intake_support import registered, roster_of
from tests.support import three_agents

CODE = three_agents()


def whose(tmp_path, files, enrolled=(), **overrides):
    """For each submission, its ID and the IDs in its notes."""
    found = registered(tmp_path, files, roster_of(enrolled), overrides)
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
        "| Clave única | 201234 |",
        "clave_unica = '201234'",
        "clave unica __201234____",
        "## Clave única\n\n201234",
        r"\textbf{Clave \'unica:} \texttt{201234}",
        "Student ID: 201234 · 4 January 2027",
        "<p><b>Clave única: 201234</b></p>",
        "# Bandidos con UCB\nClave única: 201234",
        "Gracias a Eva.\nClave única: 201234",
        "Clave única: 201234\nThanks to Eva, student id 201237",
        "Clave única: 201234\nEva Ruiz, CU 201237",
        "Clave única: 201234, epsilon 0.123456",
        "Clave única: 201234".encode("cp1252"),
        "Clave única: 201234".encode("utf-16"),
    ],
)
def test_a_label_that_opens_its_line_needs_no_look(tmp_path, text):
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
        "Eva Ruiz, CU 201237",
        "My student ID is 201237",
        "# Lo discutí con\n# Eva Ruiz, clave única: 201237",
        "## Agradecimientos\n\n- Eva Ruiz, CU 201237\n- Eva Ruiz, CU 201237",
        "Clave única: 20123\nClave única: 201237",
    ],
)
@pytest.mark.parametrize("enrolled", [(), ("201237",)])
def test_any_other_label_only_suggests(tmp_path, text, enrolled):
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


@pytest.mark.parametrize("name", ["012345.py", "012345 (1).py", "012345/agents.py"])
def test_a_name_that_is_only_the_id_is_sure(tmp_path, name):
    assert whose(tmp_path, {name: CODE}) == [("012345", {})]


@pytest.mark.parametrize(
    "name",
    ["agentes_183012.py", "s_183012/a.py", "A183012.py", "ana_183012_2027_a.py", "ia_2027_1_183012.py"],
)
def test_a_number_in_the_name_is_sure_only_if_it_is_on_the_roster(tmp_path, name):
    assert whose(tmp_path, {name: CODE}) == [(None, {"weak_id": "183012"})]
    assert whose(tmp_path, {name: CODE}, ["012345"]) == [(None, {"weak_id": "183012"})]
    assert whose(tmp_path, {name: CODE}, ["183012"]) == [("183012", {})]
    assert whose(tmp_path, {name: "# CU 012345\n" + CODE}) == [("012345", {})]


def test_suggestions_on_the_roster_come_first(tmp_path):
    files = {"ia_270315/agents_012345.py": "# Ana, CU 201237\n" + CODE}
    assert whose(tmp_path, files) == [(None, {"weak_id": "201237, 270315, 012345"})]
    assert whose(tmp_path, files, ["012345"]) == [(None, {"weak_id": "012345, 201237, 270315"})]


def test_two_students_in_a_name_are_only_suggested(tmp_path):
    files = {"201236_con_201237.py": CODE}
    assert whose(tmp_path, files, ["201236", "201237"]) == [(None, {"weak_id": "201236, 201237"})]


@pytest.mark.parametrize(
    "files",
    [
        saying("CU 201263\nCU 201237"),
        saying("CU 201263 (Ana), 201237 (Eva)"),
        saying("CU 201263", "s_201237"),
        saying("CU 201263", "201237"),
        saying("CU 201237") | {"tarea/student.toml": 'id = "201263"'},
    ],
)
def test_sure_sources_that_disagree_are_a_question_and_the_roster_does_not_choose(tmp_path, files):
    assert whose(tmp_path, files, ["201237"]) == [("201263", {"conflicting_ids": "201263, 201237"})]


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
