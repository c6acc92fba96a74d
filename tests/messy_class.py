"""A generated class, as it would lie in the submissions folder: `make_class(course, size)`.

Of every 40 students, four copied, four wrote the originals, ten have a problem, and the rest wrote a
textbook rule by themselves. Their hand-ins come in every container.
"""

import base64
import io
import json
import zipfile
from dataclasses import dataclass, field

from pypdf import PdfWriter

from grader.core.settings import Settings
from tests import class_agents as agents
from tests.support import write_files

QUESTIONS = list(Settings().load_assignment().questions("en"))
AWKWARD_NAMES = ["=1+1", "<script>alert(1)</script>", r"\input{x}", "[red]@everyone", "Ñandú; =2+2"]
ANSWERS = {
    "tex": "Hay que maximizar $\\mathbb{E}[\\sum_t r_t]$ con 5% de exploración.\n"
    "\\begin{itemize}\n\\item \\textbf{Política:} \\[ a_t = \\arg\\max_a \\frac{s_a + 1}{n_a + 2} \\]\n"
    "\\item ¿Y si $p_1 < 0.5$? Entonces el otro brazo.\n\\end{itemize}\n",
    "md": "## Problema\n\nHay **dos brazos** y \\(T\\) turnos:\n\n$$\\max_\\pi \\sum_{t=0}^{T-1} r_t$$\n",
}
SIMULATOR = "".join(
    f"def simulate_{n}(agent, turns=100):\n    total = 0\n    for turn in range(turns):\n"
    f"        total += agent({{'current_turn': turn}}) * {n}\n    plt.plot([total])\n    return total\n\n"
    for n in range(60)
)
CLASS_AGENT = """
class Jugador:
    def decide(self, env_info):
        return env_info["history"]["rewards"].count(0.0) % 2
"""


@dataclass
class Student:
    student_id: str
    name: str
    source: str
    submission: str = ""  # its row in grades.csv
    status: str = "ok"
    copied_from: "Student | None" = None
    files: dict = field(default_factory=dict)

    def answer(self, question, kind="tex"):
        return f"Respuesta de {self.student_id} a {question.replace('_', ' ')}.\n\n{ANSWERS[kind]}"


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name if isinstance(name, zipfile.ZipInfo) else zipfile.ZipInfo(name), text, 8)
    return content.getvalue()


def report_pdf(files):
    writer, content = PdfWriter(), io.BytesIO()
    writer.add_blank_page(200, 200)
    writer.add_attachment("handin.zip", zipped(files))
    writer.write(content)
    return content.getvalue()


def notebook(*cells, picture=b""):
    outputs = [
        {
            "output_type": "display_data",
            "metadata": {},
            "data": {"image/png": base64.b64encode(picture).decode()},
        }
    ]
    code = [
        {"cell_type": "code", "metadata": {}, "execution_count": 1, "source": c, "outputs": []} for c in cells
    ]
    code[-1]["outputs"] = outputs
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": code})


def playground(student):
    imports = agents.HEADER + "import matplotlib.pyplot as plt\n"
    run = "results = simulate_1(full_information_agent)"
    return notebook("!pip install seaborn", imports, SIMULATOR, student.source, run, picture=bytes(300_000))


def old_answers(student):
    sections = (
        f"### **EJERCICIO**\n\nDefinir el problema.\n\n```latex\n{student.answer(key)}```\n\n## Sigue\n"
        for key in QUESTIONS
    )
    return f"# Tarea\n\nClave Única __{student.student_id}____\n\n" + "\n".join(sections)


def kit_files(student, kind="tex"):
    return {
        "student.toml": f'id = "{student.student_id}"\nname = {json.dumps(student.name)}\ncode_link = ""\n',
        "student_agents/agents.py": agents.HEADER + student.source,
        **{f"answers/{key}.{kind}": "%% The question.\n" + student.answer(key, kind) for key in QUESTIONS},
    }


def as_report(student, n):
    return (name := f"{student.student_id}.pdf"), {name: report_pdf(kit_files(student))}


def as_folder(student, n):
    return f"tarea {n}", {f"tarea {n}/{path}": text for path, text in kit_files(student, "md").items()}


def as_zip(student, n):
    clutter = {"__MACOSX/._agents.py": "\0", "tarea/env/pyvenv.cfg": "", "tarea/env/lib/x.py": "import torch"}
    files = {f"tarea/{path}": text for path, text in kit_files(student).items()} | clutter
    return (name := f"entrega ({n}).zip"), {name: zipped(files)}


def as_paired_files(student, n):
    name = f"Copia de tarea {student.student_id}.ipynb"
    return name, {name: playground(student), f"README ({n}).md": old_answers(student)}


def as_canvas(student, n):
    name = f"sample{'abcdefghij'[n % 10]}_{700000 + n}"
    return name, {
        f"{name}_900{n}1_bandit_sim.ipynb": playground(student),
        f"{name}_900{n}2_README.md": old_answers(student),
    }


def as_moodle(student, n):
    name = f"Sample Número {n}_{500000 + n}_assignsubmission_file"
    return name, {f"{name}/reporte.pdf": report_pdf(kit_files(student))}


def as_lone_file(student, n):
    return (name := f"agentes_{student.student_id}.py"), {name: agents.HEADER + student.source}


CONTAINERS = (as_report, as_folder, as_zip, as_paired_files, as_canvas, as_moodle, as_report, as_lone_file)


def with_problem(student, n, problem):
    """Changes the hand-in, and gives the status that it should get."""
    container = as_report
    if problem == 0:
        student.source = student.source.replace("minimal_information_agent", "agente_solo_recompensas")
    elif problem == 1:
        student.source = student.source.split("def minimal_")[0] + CLASS_AGENT
    elif problem == 2:
        student.source = "from sklearn.ensemble import RandomForestClassifier\n" + student.source
    elif problem == 3:
        student.source = student.source.replace('env_info["p1"]', 'env_info["p2"]', 1)
    elif problem == 4:
        student.source = student.source.split("def minimal_")[0]
    student.submission, student.files = container(student, n)
    if problem == 5:
        student.files[f"{student.student_id} (1).pdf"] = report_pdf(kit_files(student, "md"))
    elif problem == 6:
        student.submission = f"{student.student_id}.zip"
        student.files = {student.submission: zipped(kit_files(student))[:-40]}
    elif problem == 7:
        student.submission = f"bandit_sim ({n}).ipynb"
        student.files = {student.submission: playground(student), f"README ({n}).md": old_answers(student)}
    elif problem == 8:
        student.submission = f"README ({n}).md"
        student.files = {
            student.submission: old_answers(student) + "\nhttps://colab.research.google.com/drive/x"
        }
    elif problem == 9:
        student.submission, student.files = "", {}
    return [
        *["agent not identified"] * 2,
        *(
            "forbidden library",
            "failing agent",
            "ok",
            "duplicate ID",
            "unreadable file",
            "no ID",
            "link not fetched",
            "absent",
        ),
    ][problem]


def make_students(size=40, seed=0):
    rng, students = agents.seeded(seed), []
    styles = agents.textbook_styles(rng)
    for n in range(size):
        place, name = n % 40, AWKWARD_NAMES[n] if n < len(AWKWARD_NAMES) else f"Sample Número {n}"
        student = Student(f"{12001 + n:06}", name, agents.textbook_agents(next(styles), rng))
        if 22 <= place < 26:
            student.source, student.status = agents.own_design(place - 22, rng), "suspected copy"
        elif 26 <= place < 30:
            student.copied_from, student.status = students[n - 4], "suspected copy"
            student.source = agents.DISGUISES[(n + seed) % 3](student.copied_from.source)
        student.submission, student.files = CONTAINERS[n % len(CONTAINERS)](student, n)
        if place >= 30:
            student.status = with_problem(student, n, place - 30)
        students.append(student)
    return students


def canvas_roster(students):
    rows = (f'"{s.name}",{700000 + n},{s.student_id},s{n},001,\n' for n, s in enumerate(students))
    header = "Student,ID,SIS User ID,SIS Login ID,Section,Quiz (17)\n    Points Possible,,,,,10.00\n"
    return header + "".join(rows) + '"Student, Test",999,,0a1b,001,\n'


def make_class(course, size=40, seed=0):
    """Writes submissions/ and roster.csv into a course folder, and returns the students."""
    students = make_students(size, seed)
    for student in students:
        write_files(course / "submissions", student.files)
    write_files(course, {"roster.csv": canvas_roster(students)})
    return students
