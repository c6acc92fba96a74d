"""A whole term in Spanish, with teams: from the channel to Canvas, Moodle and each student's messages."""

import csv
from datetime import UTC, datetime

import pytest

from grader.marking.snapshot import address_of
from tests.connectors.support import SETTINGS, report
from tests.marking_support import Class, questions

pytestmark = pytest.mark.slow
A, B, C, D, E = IDS = [f"00000{number}" for number in range(1, 6)]
NAMES = ("ana", "bea", "cy", "di", "eva")
# Tijuana's clocks go forward on March 14, so the first day late has 23 hours.
COURSE = 'language = "es"\n' + SETTINGS.replace(
    "03-15", "03-13\nteam_size = 2\ncanvas_late_policy = false"
).replace("Mexico_City", "Tijuana")
TWO_DAYS_LATE = datetime(2027, 3, 15, 7, 30, tzinfo=UTC)
ROSTER = "Student,ID,SIS User ID,SIS Login ID,Section,Tarea 3 (98765)\nPuntos posibles,,,,,100.00\n"
ROSTER += "".join(f"Sample {name},7{i},{i},{name},S1,\n" for name, i in zip(NAMES, IDS, strict=True))
WORKSHEET = "Identificador,Nombre completo,Calificación,Calificación máxima,Última modificación\n"
WORKSHEET += "".join(f"Participante{n},Sample {name},,20.00,-\n" for n, name in enumerate(NAMES, start=501))


def work(ids, answer):
    return report(ids, **{"answers/one.md": answer})


def column(term, name, number):
    with (term.course / "results" / name).open(encoding="utf-8", newline="") as file:
        return [row[number] for row in csv.reader(file)][1:]


def test_each_grade_reaches_its_own_student_and_both_platforms(term, discord):
    term.write({"assignment.toml": COURSE, "roster.csv": ROSTER, "worksheet.csv": WORKSHEET, **questions()})
    discord.post("ana", work([A, B], "Explorar enseña."))
    discord.post("bea", work([B, C], "Conviene probar."))  # before she changed teams
    discord.post("cy", text="Hola")
    discord.post("eva", work(E, "De otra tarea."))
    discord.post("di", work(D, "Al principio no se sabe."), at=TWO_DAYS_LATE)
    term.collect()

    group = Class(term.course)
    marker = group.marker("Sample")
    marker.settle(f"{C} Sample cy")
    group.grade({"overrides.toml": '"discord-eva".counts = false'})
    for name in ("ana", "bea", "di"):
        marker.open_answer(f"discord-{name}").give("tick:idea")
    marker.open("/grades").enter(E, "absence", "absent")
    for student_id, exam in zip(IDS, ("6,5", "3", "exento", "9", "ausente"), strict=True):
        assert marker.enter(student_id, "exam", exam).status_code == 200
    assert group.totals() == {A: "6.50", B: "3.00", C: "6.00", D: "4.00", E: "0.00"}
    assert column(term, "canvas.csv", 5) == ["100.00", "65.00", "30.00", "60.00", "40.00", "0.00"]
    assert column(term, "moodle.csv", 2) == ["13.00", "6.00", "12.00", "8.00", "0.00"]

    term.confirm()
    assert [len(discord.inbox(name)) for name in NAMES] == [0, 0, 0, 1, 0]  # bea posted what is now cy's
    term.write({"discord.toml": f'[students]\n{A} = "ana"\n{B} = "bea"\n{C} = "cy"'})
    group.grade()
    marker.settle("Ya lo revisé")
    term.send()
    for name, student_id in zip(NAMES[:4], IDS, strict=False):
        ((_, feedback),) = discord.inbox(name)
        assert student_id in feedback.splitlines()[0]

    marker.open_answer("discord-ana").give("tick:proof")
    term.write({"assignment.toml": COURSE.replace("03-13", "03-14")})
    assert "000004 Sample di: needs a look: changed since sent" in term.send()
    group.grade()
    marker.open(f"/student?student={address_of('discord-di')}").choose("Ya lo revisé")
    term.send()
    assert [len(discord.inbox(name)) for name in NAMES] == [2, 2, 1, 2, 0]
    assert "ahora es **5.00** de 10 (antes: 4.00)" in discord.inbox("di")[1][0]
    assert "nothing to send" in term.send()
