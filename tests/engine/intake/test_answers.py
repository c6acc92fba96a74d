import pytest

from grader.engine.intake.answers.finding import ANY_QUESTION, find_answers
from tests.grading_support import notebook

QUESTIONS = ["one", "two"]
HANDOUT = "### EJERCICIO\n\n¿Primera?\n\n## Tema dos\n\nLa teoría.\n\n### EJERCICIO\n\n¿Segunda?\n\n## Fin\n"
FILLED = HANDOUT.replace("¿Primera?", "¿Primera?\n\nUno.\n\n## Mi título\n\nMás.").replace(
    "¿Segunda?", "¿Segunda?\n\n```latex\nDos.\n\n```"
)


def texts(files, handout=()):
    found = find_answers({path: text.encode() for path, text in files.items()}, QUESTIONS, handout)
    return {key: [answer.text for answer in answers] for key, answers in found.items()}


def test_the_templates_own_lines_are_no_answer():
    files = {"answers/one.tex": "%% Question\r\n% mine\r\nText", "answers/two.tex": "%% Question\n\n"}
    assert texts(files) == {"one": ["% mine\nText"], "two": []}


def test_different_versions_are_all_shown_and_equal_ones_once():
    assert texts({"a/one.tex": "A", "b/one.tex": "A", "b/One (1).md": "B"}) == {"one": ["A", "B"]}


def test_an_old_submission_is_split_at_its_exercises_and_loses_nothing():
    found = texts({"README.md": FILLED})
    assert all(part in found["one"][0] for part in ("Uno.", "Mi título", "Más."))
    assert "Dos." in found["two"][0]
    assert "Dos." not in found["one"][0]


def test_given_the_handout_its_text_is_trimmed_and_the_students_headings_stay():
    found = texts({"README.md": FILLED}, [HANDOUT])
    assert found == {"one": ["Uno.\n\n## Mi título\n\nMás."], "two": ["```latex\nDos.\n```"]}


CRAMPED = """# Tarea

#### Escenario A
### **EJERCICIO**
**RESPUESTA**
Define el problema. ¿Cuál es la *política óptima*?
```latex
% Escribe aquí
```
#### Escenario B
- T es aleatorio.
```python
def agente(env_info): ...
```
$$
T < 300
$$
### **EJERCICIO**
¿Qué cambia?

## Entrega
Súbela a GitHub.
"""
BOX = "```latex\n% Escribe aquí\n```\n"


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        (BOX, None),
        ("```tex\n\n```\n", None),
        ("```latex\nUno.\n```\n", "```latex\nUno.\n```"),
        ("```latex\n% Escribe aquí\nUno.\n\nDos.\n```\n", "```latex\nUno.\n\nDos.\n```"),
        ("```latex\nSin cerrar.\n", "```latex\nSin cerrar.\n```"),
        ("```latex\nUno.```\n", "```latex\nUno.```"),
        ("Uno.\n" + BOX, "Uno."),
        (BOX + "Uno.\n#### Mi título\nMás.\n", "Uno.\n#### Mi título\nMás."),
        ("$$\nT = 100\n$$\n", "$$\nT = 100\n$$"),
        ("Uno.\n```python\nx = 1\n```\n", "Uno.\n```python\nx = 1\n```"),
        ("Uno.\n¿Qué cambia?\n", "Uno.\n¿Qué cambia?"),
        ("- T no es aleatorio.\n", "- T no es aleatorio."),
    ],
)
def test_only_the_answer_is_left_of_a_handout_with_no_blank_lines(typed, answer):
    found = texts({"README.md": CRAMPED.replace(BOX, typed)}, [CRAMPED])
    assert found == {"one": [answer] if answer else [], "two": []}


def test_the_handout_is_trimmed_after_an_editor_has_formatted_it():
    filled = CRAMPED.replace("¿Qué cambia?\n", "¿Qué cambia?\nNada.").replace("- T", "*   T")
    formatted = filled.replace("*política óptima*", "_política óptima_").replace("\n", "  \r\n\r\n")
    assert texts({"README.md": formatted}, [CRAMPED]) == {"one": [], "two": ["Nada."]}


def test_numbered_exercises_find_their_question_when_some_are_missing():
    assert list(texts({"a.md": "**Ejercicio 2**\nDos"})) == ["two"]


def test_numbered_exercises_find_their_question_in_any_order():
    found = texts({"a.md": "## EJERCICIO 2\nDos\n\n## EJERCICIO 1\nUno"})
    assert found == {"two": ["## EJERCICIO 2\nDos"], "one": ["## EJERCICIO 1\nUno"]}


@pytest.mark.parametrize("own", ["#### Respuesta al EJERCICIO", r"\section*{EJERCICIO}", "# EJERCICIOS"])
def test_a_students_own_exercise_heading_starts_no_question(own):
    found = texts({"README.md": FILLED.replace("## Mi título", own)})
    assert ("Más." in found["one"][0], "Dos." in found["two"][0]) == (True, True)


@pytest.mark.parametrize("text", ["## EJERCICIO\nSolo uno.", "Todo junto."])
def test_text_that_cannot_be_sorted_is_shown_whole(text):
    assert texts({"a.md": text}) == {ANY_QUESTION: [text]}


def test_a_file_of_answers_beside_untouched_templates_is_shown():
    found = texts({"answers/one.tex": "%% Question\n", "mis respuestas.md": "Todo junto."})
    assert found[ANY_QUESTION] == ["Todo junto."]


def test_exercises_in_a_notebooks_text_cells_are_answers():
    book = notebook("# EJERCICIO\nUno", "# EJERCICIO\nDos").replace('"code"', '"markdown"')
    assert texts({"a.ipynb": book})["two"] == ["# EJERCICIO\nDos"]


def test_the_marker_is_told_what_cannot_be_shown():
    found = find_answers({"one.tex": "Así".encode("cp1252"), "two.md": b"x" * 100_001}, QUESTIONS)
    assert found["one"][0].cautions("es") == ["No es texto UTF-8, y se leyó como Windows-1252."]
    assert "Only its first" in found["two"][0].cautions("en")[0]


@pytest.mark.parametrize(
    ("content", "text"),
    [("¿Así?".encode("cp1252"), "¿Así?"), ("ε ≥ 0".encode("utf-16"), "ε ≥ 0"), (b"As\x81", "As\ufffd")],
)
def test_an_answer_in_another_encoding_is_shown(content, text):
    assert find_answers({"one.md": content}, QUESTIONS)["one"][0].text == text


def test_a_notebooks_text_outside_its_exercises_is_shown_while_an_answer_is_missing():
    book = notebook("La teoría.", "Uno", "# Ejercicio 2\nDos").replace('"code"', '"markdown"')
    assert texts({"a.ipynb": book}, [HANDOUT])[ANY_QUESTION] == ["Uno"]
    assert ANY_QUESTION not in texts({"a.ipynb": book, "one.md": "Uno"})


@pytest.mark.parametrize("questions", [["one", "two", "new"], ["new", "one", "two"]])
def test_one_file_is_still_sorted_once_the_course_has_another_question(questions):
    found = find_answers({"README.md": FILLED.encode()}, questions, [HANDOUT], shipped=QUESTIONS)
    assert found == find_answers({"README.md": FILLED.encode()}, QUESTIONS, [HANDOUT])


def test_a_heading_after_percent_signs_is_shown_and_leaves_the_marked_text_as_it_was():
    files = {"one.tex": b"%% Question\nA\n%%%% Goal:\nB", "two.tex": b"%% Question\n%%% All of it"}
    (one,), (two,) = find_answers(files, QUESTIONS).values()
    assert (one.text, one.shown, two.shown) == ("A\n\nB", "A\n%%%% Goal:\nB", "%%% All of it")


def test_the_marker_is_told_of_colours():
    (answer,) = find_answers({"one.tex": rb"$\textcolor{red}{x}$"}, QUESTIONS)["one"]
    assert "colours, which are not shown" in answer.cautions("en")[0]
