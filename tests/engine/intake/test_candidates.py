"""An agent gets a certain 0 only when nothing in the submission could be it."""

import pytest

from grader.core.settings import Settings
from grader.engine.intake.code.agents import find_agents
from tests.grading_support import is_certain
from tests.messy_class import SIMULATOR
from tests.support import THRESHOLD, function

FULL = function("full_information_agent", THRESHOLD)
STUB = function("minimal_information_agent", "return random.choice([0, 1])")
FACTORY = "def crear():\n    def agente(info):\n        return 0\n    return agente\n"


def found(source, level="minimal"):
    return find_agents({"a.py": source.encode()}, Settings().load_assignment())[level]


@pytest.mark.parametrize(
    ("source", "candidate"),
    [
        (
            function("minimal_info_agent", "return 0")
            + function("full_information_agent", "return minimal_info_agent(env_info)"),
            "minimal_info_agent",
        ),
        (FACTORY + "full_information_agent = crear()\nagente_minimo = crear()", "agente_minimo"),
        (
            FULL + FACTORY + "improved_minimal_information_agent = crear()",
            "improved_minimal_information_agent",
        ),
        (FULL + "tercero = lambda info: 0", "tercero"),
        (FULL + "class AgenteMinimo:\n    def seleccionar_brazo(self): pass", "AgenteMinimo"),
        (FULL + "class Tercero:\n    def jalar(self): pass", "Tercero"),
        (
            STUB + "class Agentes:\n    @staticmethod\n    def minimal_information_agent(env_info): pass",
            "Agentes",
        ),
        (FULL + SIMULATOR + "def ultimo(acciones, premios):\n    return 0", "ultimo"),
    ],
    ids=lambda text: text[-20:],
)
def test_an_agent_in_another_form_is_a_candidate(source, candidate):
    found_agent = found(source)
    assert (is_certain(found_agent), found_agent.notes[0].kind) == (False, "unidentified")
    assert found_agent.notes[0].values["candidates"].startswith(f"{candidate} (")


@pytest.mark.parametrize(
    "source",
    [
        FULL,
        FULL + STUB + SIMULATOR + "results = simulate_1(full_information_agent)",
        "def mean(values): return 0\n" + function("full_information_agent", "return mean(env_info)"),
        FULL + "class Bandit: pass\ndef evaluate():\n    return full_information_agent(Bandit())",
    ],
    ids=lambda text: text[-20:],
)
def test_helpers_and_simulators_do_not_put_a_zero_in_doubt(source):
    assert (is_certain(found(source)), found(source).program) == (True, None)


def test_empty_files_are_no_code():
    assert (is_certain(found("")), found("").notes[0].kind) == (False, "no_code")


@pytest.mark.parametrize(
    "source",
    [
        "def full_information_agent(info):\n    return random.choice([0] if info['p1'] > .5 else [1])",
        function("full_information_agent", "# TODO\nreturn int(env_info['history']['rewards'][-1] > 0.5)"),
    ],
)
def test_a_short_rule_of_the_students_own_is_no_stub(source):
    assert (is_certain(found(source, "full")), found(source, "full").notes) == (True, ())
