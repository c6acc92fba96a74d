"""What goes to the model, and what is kept when it fails."""

import json
import os
import signal
import socket
import subprocess
import threading
import time
from dataclasses import replace

import pytest
from flask import jsonify, redirect

from grader.core.records.entries import Topic
from grader.course.questions import question_files
from grader.marking.suggestions.model import Model
from tests.marking.suggestions.stand_in import KEY, answer, answer_in, ask, completion, kept
from tests.marking_support import questions, submission
from tests.support import HAS_SANDBOX, grader_command, run_grader

pytestmark = pytest.mark.slow
SUGGEST = ("suggest",) if HAS_SANDBOX else ("suggest", "--no-sandbox")
SOON = {"Retry-After-Ms": "1"}


def test_nothing_is_sent_without_a_model_or_without_a_yes(folder, server):
    others = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "another"}
    others["OPENAI_CUSTOM_HEADERS"] = "Authorization: Bearer another"
    unnamed = run_grader(
        folder, *SUGGEST, "--yes", env=server.environment | others | {"GRADER_MODEL_URL": ""}
    )
    assert (unnamed.returncode, "No model is named" in unnamed.stderr) == (2, True)
    unasked = run_grader(folder, *SUGGEST, env=server.environment)
    assert f"Answers to send: 12. They go to sample at {server.url}" in unasked.stdout
    assert (unasked.returncode, "add --yes" in unasked.stderr) == (2, True)
    assert "Did you mean one?" in run_grader(folder, *SUGGEST, "onne", "--yes", env=server.environment).stderr
    assert not server.bodies

    keyless = server.environment | others | {"GRADER_MODEL_KEY": ""}
    assert run_grader(folder, *SUGGEST, "--yes", env=keyless).returncode == 0
    assert server.keys == {"none"}
    words = sum(len(message["content"].split()) for body in server.bodies for message in body["messages"])
    assert f"{words:,} words in all" in unasked.stdout


def test_no_name_goes_out_and_the_key_goes_nowhere_else(folder, group, server):
    signed = "Ana Perez (000001), with Luis de la Peña. See ana_plot.png. " + answer(1)
    code = "import os\nprint(dict(os.environ))\nraise ValueError(os.environ.get('GRADER_MODEL_KEY'))"
    group.grade(submission("000001", signed))
    group.marker("Marta").open_answer("sample_000001").press("tick:idea", comment="Well done, Ana")
    (folder / "submissions/sample_000002/agents.py").write_text(code)
    done = run_grader(folder, *SUGGEST, "--yes", env=server.environment | {"OPENAI_LOG": "debug"})

    assert "saved: 12 of 12" in done.stdout
    sent = json.dumps(server.bodies, ensure_ascii=False)
    assert [
        w for w in ("Ana", "Perez", "Peña", "00000", "_plot", "one.md", "Marta", "Well") if w in sent
    ] == []
    assert server.keys == {KEY}
    assert KEY not in done.stdout + done.stderr
    assert [path for path in folder.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()] == []


def test_the_key_leaves_the_environment_and_make_installs_without_it(monkeypatch):
    monkeypatch.setenv("GRADER_MODEL_KEY", KEY)
    plan = subprocess.check_output(["make", "--dry-run", "--always-make", "suggest"], text=True)
    installs = [line for line in plan.splitlines() if "pip install" in line]
    assert [("-u GRADER_MODEL_KEY" in line, "[suggest]" in line) for line in installs] == [(1, 0), (1, 1)]
    assert KEY not in repr(Model.take())
    assert "GRADER_MODEL_KEY" not in os.environ


def test_a_rerun_asks_only_about_what_changed_and_no_grade_moves(folder, group, server):
    group.marker("Ana").open_answer("sample_000001").press("all")
    before = group.grade()
    assert "12 of 12" in ask(group, server)
    assert not group.regrader.live.now().needs_a_run
    assert group.grade() == before
    assert "0 of 0" in ask(group, server)

    group.grade(submission("000002", "Something new.") | submission("000003", answer(5)))
    assert "1 of 1" in ask(group, server)
    assert list(map(answer_in, server.bodies)) == ["Something new."]
    group.grade(questions(idea=5, proof=5, sloppy=-2))
    assert "0 of 0" in ask(group, server)
    assert "11 of 11" in ask(group, server, name="another")
    source = (folder / "questions/one.md").read_text()
    for old, new in (("Has the proof", "Proves it"), ("Why explore", "Why wait"), ("secret", "new")):
        source = source.replace(old, new)
        group.grade({"questions/one.md": source})
        assert "11 of 11" in ask(group, server, name="another")


def test_marks_are_examples_for_the_other_answers_alone(group, server):
    group.marker("Ana").open_answer("sample_000002").give("tick:idea")
    ask(group, server)
    example = json.dumps({"answer": answer(2), "verdicts": {"idea": "yes", "proof": "no", "sloppy": "no"}})
    without = [answer_in(body) for body in server.bodies if example not in body["messages"][1]["content"]]
    assert without == [answer(2)]


@pytest.mark.parametrize(
    "files",
    [{"submissions/sample_000002/scan.pdf": b"%PDF-1.4"}, submission("000002", answer(2) + " Vale la pena.")],
)
def test_nothing_is_denied_to_an_answer_with_a_part_that_the_model_cannot_see(folder, group, server, files):
    group.grade(files)
    ask(group, server)
    assert sorted(len(each.quotations) for each in kept(folder)) == [1] + [3] * 11


def test_a_question_on_code_and_a_very_long_answer_are_left_to_the_marker(folder, group, server):
    group.grade(submission("000002", "Very long. " * 2000))
    assert "11 of 11" in ask(group, server)
    group.grade(question_files({"one": replace(group.regrader.results.questions["one"], shows_code=True)}))
    assert "0 of 0" in ask(group, server)


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (lambda: completion(None, refusal="I cannot"), "the model refused"),
        (lambda: completion(None, "content_filter"), "the model refused"),
        (lambda: completion("{}", "length"), "cut off"),
        (lambda: completion('{"idea": {"verdict": "yes", "quotation": "\\sum"}}'), "not the JSON"),
        (lambda: jsonify(choices=[]), "not the JSON"),
        (lambda: "<html>Welcome</html>", "not the JSON"),
        (lambda: ('{"choices": [', {"Content-Type": "application/json"}), "not the JSON"),
        (lambda: (jsonify(error=f"Too long for {KEY}"), 400), "Too long for …"),
    ],
)
def test_a_bad_reply_costs_only_its_own_answer(folder, group, server, fault, said):
    server.instead = lambda body: answer_in(body) == answer(3) and fault()
    report = ask(group, server)
    assert "11 of 12" in report
    assert said in report
    assert (len(kept(folder)), kept(folder, Topic.MARK)) == (11, [])
    server.instead = lambda body: None
    assert "1 of 1" in ask(group, server)


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (lambda: (jsonify([{"error": "Out of quota"}]), 429, SOON), "Out of quota"),
        (lambda: ("Busy", 503, SOON), "Busy"),
        (lambda: (jsonify(error=f"Wrong key {KEY[:12]}***"), 401), "refused GRADER_MODEL_KEY"),
        (lambda: redirect("/elsewhere", 307), "turned the request down"),
    ],
)
def test_a_server_that_stops_serving_ends_the_run_and_what_came_is_kept(folder, group, server, fault, said):
    turns = iter(range(3))
    server.instead = lambda body: next(turns, None) is None and fault()
    report = ask(group, server)
    assert said in report.partition("Stopped:")[2]
    assert KEY[:12] not in report
    assert len(set(map(answer_in, server.bodies))) <= 3 + 4
    assert (len(kept(folder)), kept(folder, Topic.MARK)) == (3, [])
    server.instead = lambda body: None
    assert "9 of 9" in ask(group, server)


def test_a_passing_429_is_waited_out(group, server):
    turns = iter(range(3))
    server.instead = lambda body: next(turns, None) is not None and ("Slow down", 429, SOON)
    assert "12 of 12" in ask(group, server)


def test_a_server_that_is_not_running_is_named(group, server, monkeypatch):
    monkeypatch.setattr("grader.marking.suggestions.model.RETRIES", 0)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        server.url = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        assert "Is the server running?" in ask(group, server)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_kill_keeps_what_came_and_sends_no_more(folder, server, how):
    turns, released = iter(range(5)), threading.Event()
    server.instead = lambda body: next(turns, None) is None and released.wait() and None
    command, deadline = grader_command(*SUGGEST, "--yes"), time.monotonic() + 60
    with subprocess.Popen(command, cwd=folder, env=os.environ | server.environment) as process:
        while (len(kept(folder)), len(server.bodies)) != (5, 9) and time.monotonic() < deadline:
            time.sleep(0.05)
        process.send_signal(how)
        try:
            process.wait(20)
        finally:
            released.set()
    assert (len(server.bodies), kept(folder, Topic.MARK)) == (9, [])
    assert "saved: 7 of 7" in run_grader(folder, *SUGGEST, "--yes", env=server.environment).stdout
