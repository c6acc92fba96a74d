"""Agents that were written as classes, and the instructor's adapters for them."""

import pytest

from tests.marking_support import submission
from tests.support import ONE_GAME, THRESHOLD, function

pytestmark = pytest.mark.slow

LEARNER = """
class {name}:
    def __init__(self):
        self.wins, self.pulls = [1, 1], [2, 2]

    def decide(self):
        return int(self.wins[1] / self.pulls[1] > self.wins[0] / self.pulls[0] + {lead})

    def update(self, arm, reward):
        self.wins[arm] += reward
        self.pulls[arm] += 1
"""
BY_HAND = """
def minimal_information_agent(env_info):
    player, history = Player(), env_info["history"]
    for arm, reward in zip(history["actions"], history["rewards"]):
        player.update(arm, reward)
    return player.decide()
"""
ALIKE = ("000001", "000002")
USE, SAVE = "Use this adapter for the ticked agents", "Save the adapter for the ticked agents"


@pytest.fixture
def ana(group):
    others = function("full_information_agent", THRESHOLD) + function("partial_information_agent", THRESHOLD)
    sources = {
        "000001": LEARNER.format(name="Player", lead=0),
        "000002": LEARNER.format(name="Jugador", lead=0.1),
        "000003": LEARNER.format(name="Player", lead=0) + BY_HAND,
        "000004": "class Other:\n    def act(self, env_info):\n        return 1\n",
    }
    files = {"assignment.toml": ONE_GAME}
    for student_id, source in sources.items():
        files |= submission(student_id, "Text.", code=others + source)
    group.grade(files)
    return group.marker("Ana").find("decide(), update(arm, reward)")


def typed(ana):
    return next(form for form in ana.page.forms if form["action"] == "decide")["fields"]["text"]


def test_the_example_plays_every_class_of_that_shape_as_its_student_would_have(group, ana):
    assert "Agents written as classes (2)" in ana.look
    ana.choose(USE)
    scores = {whose: row["minimal"] for whose, row in group.grade().items()}
    assert scores["000001"] == scores["000003"] != ""
    assert (bool(scores["000002"]), scores["000004"]) == (True, "")


def test_a_mistake_in_an_adapter_is_the_instructors_and_is_edited_in_place(group, ana):
    example = typed(ana)
    assert "is not valid Python" in ana.choose(USE, text="def agent(:").text
    mistyped = example.replace(".update(", ".updaet(")
    ana.find("Agents written as classes (2)").choose(USE, text=mistyped)
    assert ("updaet" in ana.look, typed(ana)) == (True, mistyped)
    rows = group.grade()
    assert [(rows[i]["minimal"], rows[i]["status"]) for i in ALIKE] == [("", "mistake in your adapter")] * 2

    ana.choose(SAVE, text=example)
    rows = group.grade()
    assert rows["000001"]["minimal"] == rows["000003"]["minimal"]
    assert "adapter" not in rows["000002"]["status"]
