"""The marking pages of a course, used through their forms in this process, or through the real command."""

import csv
import re
import subprocess
from contextlib import contextmanager
from html import unescape
from html.parser import HTMLParser

from werkzeug.datastructures import MultiDict

from grader.assignment import Question, Rubric, RubricItem
from grader.core.settings import load_settings
from grader.course.folder import Course
from grader.course.questions import question_files
from grader.engine.pipeline.grading import grade_class
from grader.engine.pipeline.request import Request
from grader.marking.application import application
from grader.marking.claims import Claims
from grader.marking.live_class import LiveClass
from grader.marking.snapshot import address_of
from grader.marking.suggestions.model import Model
from grader.marking.views.common import Desk
from tests.support import HAS_SANDBOX, grader_command, write_files

# Only the answers count, so that a total needs no games.
SETTINGS = "[scoring]\nmin_games = 1\nmax_games = 1\nagents_weight = 0\n"
NO_AGENTS = "turns = 100"


def questions(**items):
    """Two questions, `one` with these rubric items, and `two` with none."""
    items = items or {"idea": 6, "proof": 4, "sloppy": -1}
    rubric = Rubric(tuple(RubricItem(name, points, f"Has the {name}") for name, points in items.items()))
    first = Question("First", "Why explore?", rubric=rubric, model_answer="The secret model answer.")
    return question_files({"one": first, "two": Question("Second", "Why exploit?", weight=0)})


def submission(student_id, answer, name=None, code=NO_AGENTS):
    folder = f"submissions/{name or 'sample_' + student_id}"
    files = {f"{folder}/agents.py": code, f"{folder}/answers/one.md": answer}
    return files | ({f"{folder}/student.toml": f'id = "{student_id}"'} if student_id else {})


class GradedOnRequest:
    """In place of the background regrader: grades here and now, when a page waits for the results."""

    failure = ""

    def __init__(self, folder):
        self.folder, self.live, self.notices = folder, None, []
        self.catch_up(None)

    @property
    def is_busy(self):
        return self.live.now().needs_a_run or self.is_asked

    def ask_for_a_run(self):
        self.is_asked = True

    def catch_up(self, seconds):
        self.is_asked = False
        course = Course(self.folder, load_settings(self.folder))
        request = Request(jobs=1, no_sandbox=not HAS_SANDBOX, follows_marking=True)
        run = grade_class(course, request, notify=self.notices.append)
        if self.live:
            self.live.take_up(run)
        self.live, self.results = self.live or LiveClass(course, run), run.results
        return True


class Class:
    def __init__(self, folder, model=None):
        self.folder, self.regrader = folder, GradedOnRequest(folder)
        self.application = application(Desk(self.regrader.live, self.regrader, Claims(), model or Model()))
        self.application.testing = True

    def marker(self, name):
        return Marker(self.application, name)

    def grade(self, files=()):
        """The rows of grades.csv by ID, or else by submission, after these files were written."""
        write_files(self.folder, dict(files))
        self.regrader.catch_up(None)
        with (self.regrader.live.out / "grades.csv").open(encoding="utf-8", newline="") as file:
            return {row["student_id"] or row["submission"]: row for row in csv.DictReader(file)}

    def totals(self, files=()):
        return {whose: row["total"] for whose, row in self.grade(files).items()}

    def feedback(self, student_id):
        self.grade()
        return (self.folder / f"results/feedback/{student_id}.txt").read_text("utf-8")


class Forms(HTMLParser):
    """Each form of a page as {"action", "fields", "buttons", "text"}, and each box that saves itself."""

    def __init__(self, html):
        super().__init__()
        self.forms, self.cells, self.open, self.by_id, self.area = [], [], None, {}, None
        self.feed(html)

    def _form(self, name):
        blank = {"action": "", "fields": MultiDict(), "buttons": [], "text": ""}
        return self.by_id.setdefault(name, blank) if name else blank

    def handle_starttag(self, tag, attributes):
        values = dict(attributes)
        form = self._form(values["form"]) if "form" in values else self.open
        if tag == "form":
            self.open = self._form(values.get("id"))
            self.open["action"] = values.get("action")
            self.forms.append(self.open)
        elif "data-shown" in values:
            self.cells.append({key[5:]: value for key, value in values.items() if key.startswith("data-")})
        elif tag == "button" and form:
            form["buttons"].append(values.get("value"))
        elif tag == "textarea":
            self.area = values["name"], []
        elif tag == "input" and form and (values.get("type") != "checkbox" or "checked" in values):
            form["fields"].add(values["name"], values.get("value", ""))

    def handle_data(self, data):
        if self.area:
            self.area[1].append(data)
        elif self.open:
            self.open["text"] += data

    def handle_endtag(self, tag):
        if tag == "textarea" and self.area:
            self.open["fields"].add(self.area[0], "".join(self.area[1]))
            self.area = None
        elif tag == "form":
            self.open = None


def without_keys(html):
    return re.sub("<kbd>[^<]*</kbd>", "", html)


def plain(html):
    return " ".join(unescape(re.sub("<[^>]*>", " ", html)).split())


class Marker:
    """A person with a page open. They can do only what that page offers."""

    def __init__(self, application, name):
        self.client = application.test_client()
        self._show(self.client.post("/name", data={"name": name}, follow_redirects=True))

    def _show(self, response):
        self.status, self.html, self.address = response.status_code, response.text, response.request.full_path
        self.page = Forms(without_keys(self.html))
        self.text = plain(self.html.partition("<main>")[2])
        return self

    def open(self, address):
        return self._show(self.client.get(address, follow_redirects=True))

    def open_answer(self, submission, question="one"):
        return self.open(f"/mark?question={question}&student={address_of(submission)}")

    def _send(self, form, typed):
        fields = form["fields"].to_dict(flat=False) | typed
        return self._show(self.client.post(f"/{form['action']}", data=fields, follow_redirects=True))

    def press(self, *actions, **typed):
        for action in actions:
            form = next(form for form in self.page.forms if action in form["buttons"])
            self._send(form, typed | {"do": action})
        return self

    def give(self, *actions, **typed):
        """Marks the open answer, moves on so that the mark counts, and comes back."""
        address = self.press(*actions, **typed).address
        return self.press("forward").open(address) if self.status == 200 else self

    def choose(self, label, **typed):
        forms = (form for form in self.page.forms if form["action"] != "undecide")  # which quotes a label
        return self._send(next(form for form in forms if label in " ".join(form["text"].split())), typed)

    @property
    def looks(self):
        """The addresses in the list of questions, on Settle."""
        listed = self.html.partition('<nav class="card flush roll"')[2]
        return [f"/{unescape(address)}" for address in re.findall('<a href="([^"]*)"', listed)]

    def find(self, text):
        """Opens the first question on Settle that shows this text."""
        for address in self.open("/settle?look=summary").looks:
            if text in self.open(address).look:
                return self
        raise AssertionError(f"No question shows {text!r}")

    def settle(self, label, **typed):
        return self.find(label).choose(label, **typed)

    @property
    def look(self):
        """The text of the question that is open."""
        return plain(without_keys(self.html).partition('id="look">')[2].partition("</article>")[0])

    def undo(self):
        form = next(form for form in self.page.forms if form["action"] == "undecide")
        return self._send(form, {"decision": form["buttons"][0]})

    def enter(self, owner, name, value):
        cell = next(
            c
            for c in self.page.cells
            if c["name"] == name and (c["owner"] == address_of(owner) or c["member"] == owner)
        )
        response = self.client.post("/cell", data=cell | {"value": value}, headers={"X-Requested-With": "x"})
        cell["seen"] = (response.get_json(silent=True) or {}).get("seen", cell["seen"])
        return response


@contextmanager
def running(folder, *options):
    """`grader mark` in a process of its own, and its address."""
    unconfined = () if HAS_SANDBOX else ("--no-sandbox",)
    command = grader_command("mark", "--no-browser", *unconfined, *options)
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            yield process, next(line.split()[-1] for line in process.stdout if line.startswith("Mark at"))
        finally:
            process.kill()
