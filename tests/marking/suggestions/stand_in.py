"""A stand-in for a model's server, on loopback, and a class for it to judge."""

import json
import logging
import threading

from flask import Flask, jsonify, request
from werkzeug.serving import make_server

from grader.core.records.entries import Topic
from grader.course.database import Database
from grader.marking.suggestions.asking import Asking, requests_due
from grader.marking.suggestions.model import Model

KEY = "sample-key-of-the-stand-in"
PASSAGES = {
    "idea": "A pull also teaches",
    "proof": "$V_t = \\max_a Q_t(a)$ holds",
    "sloppy": "UCB is optimal",
}
NAMES = ["Ana Pérez", "Luis de la Peña", *(f"Sample {letter}" for letter in "CDEFGHIJKL")]


def answer(number):
    """All have the idea, every second has the proof, and the last is sloppy."""
    items = ["idea", *["proof"] * (number % 2), *["sloppy"] * (number == len(NAMES))]
    return f"Case {number}. " + " ".join(f"{PASSAGES[item]}, in {number * 7} turns." for item in items)


def answer_in(body):
    return body["messages"][1]["content"].rpartition("follows this line.\n")[2]


def verdicts(body):
    """What a model that never errs would say."""
    text, items = answer_in(body), body["response_format"]["json_schema"]["schema"]["required"]
    found = {item: PASSAGES[item] if PASSAGES.get(item, "?") in text else "" for item in items}
    return {item: {"quotation": text, "verdict": "yes" if text else "no"} for item, text in found.items()}


def completion(content, ending="stop", refusal=None):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    return jsonify(choices=[{"index": 0, "finish_reason": ending, "message": message}])


class StandIn:
    """Set `instead` to a function of the request's body, whose reply, if it gives one, is sent."""

    def __init__(self):
        app = Flask(__name__)
        app.post("/<path:place>")(self._reply)
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self.server = make_server("127.0.0.1", 0, app, threaded=True)
        self.url = f"http://127.0.0.1:{self.server.port}/v1"
        self.environment = {"GRADER_MODEL_URL": self.url, "GRADER_MODEL": "sample", "GRADER_MODEL_KEY": KEY}
        self.bodies, self.keys, self.instead = [], set(), lambda body: None
        threading.Thread(target=self.server.serve_forever, args=(0.005,), daemon=True).start()

    def _reply(self, place):
        self.bodies.append(request.json)
        self.keys.add(request.headers["Authorization"].removeprefix("Bearer "))
        return self.instead(request.json) or completion(json.dumps(verdicts(request.json)))


def ask(group, server, name="sample", key=KEY):
    live, model = group.regrader.live, Model(server.url, name, key)
    server.bodies.clear()
    asking = Asking(model, requests_due(live.now(), live.now().questions, model), "en")
    asking.run(live.database)
    return " ".join(asking.report())


def kept(folder, topic=Topic.SUGGESTION):
    return [entry.value for entry in Database(folder / "marking.sqlite").latest(topics=[topic]).values()]
