"""A course folder, its pages and its channel, handled as people handle them. It judges nothing."""

import csv
import io
import os
import re
import shutil
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

from grader.cli.collect import collect_and_show
from grader.cli.send import send_and_show
from grader.marking.snapshot import address_of
from tests.connectors.stand_in import CHANNEL, TOKEN
from tests.connectors.support import ZONE, report, students
from tests.marking_support import Class
from tests.stateful.model import OWNER, QUESTIONS, TEAMS
from tests.support import HAS_SANDBOX, ONE_GAME, write_files

COLUMNS = (*QUESTIONS, "days_late", "deadline", "adjustment", "exam")


def files_of(owner, work):
    answers = {f"answers/{question}.md": getattr(work, question) for question in QUESTIONS}
    return {"student.toml": f"id = {list(TEAMS[owner])}", "agents.py": work.code, **answers}


def typed(what, value):
    return "" if value is None else f"2027-03-{value}" if what == "deadline" else str(value)


class Office:
    def __init__(self, discord):
        self.folder, self.discord = Path(tempfile.mkdtemp(prefix="sequence-")).resolve(), discord
        discord.reset()
        for student in OWNER:
            discord.post(f"sample{student}", text="Hello")
        accounts = students(**{f"sample{student}": student for student in OWNER})
        self.write({".grader/secret": "a secret for tests\n", "discord.toml": accounts})

    def close(self):
        shutil.rmtree(self.folder)

    def write(self, files):
        write_files(self.folder, files)

    def remove(self, name):
        path = self.folder / name
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)

    def write_rules(self, model):
        course = f"[course]\nteam_size = 2\ndeadline = 2027-03-{model.deadline}\n{ZONE}"
        course += "canvas_late_policy = false\n"
        rubric = "".join(f"- {item} ({points}): Has the {item}\n" for item, points in model.points.items())
        self.write({"assignment.toml": f"{course}{ONE_GAME}agents_weight = 0.5\n"})
        for order, (key, weight) in enumerate(zip(QUESTIONS, (1, model.weight), strict=True), start=1):
            head = f"# Question {key}\n\norder: {order}\nweight: {weight}\nout_of: 10\n\n"
            text = f"{head}## Question\n\n{model.wording[key]}\n\n## Rubric\n\n{rubric}\n## Model answer\n"
            self.write({f"questions/{key}.md": text})

    def write_roster(self, enrolled):
        head = "Student,ID,SIS User ID,SIS Login ID,Section,Homework 3 (98765)\nPoints Possible,,,,,10\n"
        self.write({"roster.csv": head + "".join(f"Sample {i},7{i},{i},s{i},S1,\n" for i in enrolled)})

    def write_sheet(self, cells, names, has_second_rows=False):
        rows = [("student_id", "submission", *COLUMNS, "comment")]
        for student, owner in OWNER.items():
            values = (typed(c, cells[student, c].value) if (student, c) in cells else "" for c in COLUMNS)
            rows.append((student, names.get(owner, ""), *values, ""))
            rows += [(student, "", *[""] * len(COLUMNS), "Seen.")] if has_second_rows else []
        self.write({"marks.csv": "".join(",".join(row) + "\n" for row in rows)})

    def write_overrides(self, lines):
        tables = (f'["{n}"]\nscore = {s.value}\nreason = "Shown by {s.who}."\n' for n, s in lines.items())
        self.write({"overrides.toml": "".join(tables)})

    def put(self, name, owner, work):
        write_files(self.folder / "submissions" / name, files_of(owner, work))

    def move(self, name, new_name):
        (self.folder / "submissions" / name).rename(self.folder / "submissions" / new_name)

    def post(self, owner, work, day):
        noon = datetime(2027, 3, day, 18, tzinfo=UTC)
        files = report(TEAMS[owner][0], **files_of(owner, work))
        self.discord.post(f"sample{TEAMS[owner][0]}", files, at=noon if noon > self.discord.now else None)

    def collect(self):
        self._command(collect_and_show, str(CHANNEL))

    def send(self):
        """The totals in the messages that this sent, by student."""
        before = {student: len(self._inbox(student)) for student in OWNER}
        self._command(send_and_show, None, True, False, 0, not HAS_SANDBOX)
        return {student: self._inbox(student)[count:] for student, count in before.items()}

    def _inbox(self, student):
        messages = self.discord.inbox(f"sample{student}")
        assert all(student in feedback.splitlines()[0] for _, feedback in messages)
        return [float(re.search(r"\*\*([\d.]+)\*\* out of", text)[1]) for text, _ in messages]

    def _command(self, command, *arguments):
        out = io.StringIO()
        access = {"DISCORD_TOKEN": TOKEN, "DISCORD_API_URL": self.discord.url}
        with chdir(self.folder), patch.dict(os.environ, access), redirect_stdout(out), redirect_stderr(out):
            command(*arguments)

    def start(self):
        """Starts the pages afresh, which grades the class."""
        self.pages = Class(self.folder)
        self.marker = self.pages.marker("Sample marker")

    def grade(self):
        self.pages.regrader.catch_up(None)

    def _rows(self, name):
        with (self.folder / "results" / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def exported(self):
        rows = self._rows("canvas.csv")[1:] if (self.folder / "results/canvas.csv").exists() else []
        return {row["SIS User ID"]: float(row["Homework 3 (98765)"]) for row in rows}

    def gradebook(self):
        return {row["student_id"]: row for row in self._rows("grades.csv") if row["submission"]}

    def marks(self, student):
        members = self.pages.regrader.results.members
        return next(member.marks.answers for member in members if member.student_id == student)

    def totals_on_pages(self, names):
        html, totals = self.marker.open("/grades").html, {}
        for owner, name in names.items():
            cell = re.search(rf'id="total-{address_of(name)}"[^>]*>(.*?)</td>', html, re.S)[1]
            shown = re.findall(r"\d+\.\d\d|–", re.sub("<[^>]*>", "", cell))
            totals |= {i: total.strip("–") for i, total in zip(TEAMS[owner], shown, strict=True)}
        return totals

    def offers(self, name, label):
        """Opens a submission's page, and gives the words of each form with that button."""
        forms = self.marker.open(f"/student?student={address_of(name)}").page.forms
        forms = (form for form in forms if form["action"] != "undecide")  # which quotes a label
        return [text for form in forms if label in (text := " ".join(form["text"].split()))]

    def doubted_boxes(self):
        """The member, the name and the text of each box that the open page shows to be in question."""
        box = r'class="cell doubted" value="([^"]*)"[^>]*data-name="(\w+)" data-member="(\d*)"'
        return {(member, name, text) for text, name, member in re.findall(box, self.marker.html)}

    def doubted_mark(self, name, question):
        page = self.marker.open_answer(name, question)
        is_doubted = any("keep" in form["buttons"] for form in page.page.forms)
        return re.search(r'class="score[^"]*"><b>([\d.]+)<', page.html)[1] if is_doubted else None
