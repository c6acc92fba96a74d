import itertools
import random
import textwrap
from contextlib import suppress

import numpy as np
import pytest

from grader.bandits.observation import observer
from grader.core.settings import Settings
from grader.engine.intake.code.agents import Code
from grader.engine.playing.batches import level_batches
from grader.engine.similarity.comparison import Comparison
from grader.engine.similarity.fingerprints import fingerprint
from tests import class_agents as agents
from tests.messy_class import SIMULATOR, make_students
from tests.support import three_agents

SETTINGS = Settings()
HOMEWORK = SETTINGS.load_assignment()
DESIGN = agents.own_design(3, agents.seeded(0))
REWRITTEN = three_agents(
    *[
        """
    t, h = env_info["current_turn"], env_info["history"]
    first = max(0, t - {w}, 10 * (t // 10) - 2)
    a, r = h["actions"], h["rewards"]
    terms = [(2 * a[i] - 1) * (r[i] - 0.5 - {b} / 4) * {a} ** (t - 1 - i) for i in range(first, t)]
    return t % 2 if abs(sum(terms)) < 1e-9 else sum(terms) > 0
    """
    ]
    * 3
)


def played(source, level, function):
    """In this process and seeded alike, as a worker would: the sources are the test's own."""
    names, observe = {}, observer(level.key, False)
    exec(agents.HEADER + source.replace("from sklearn", "# "), names)
    random.seed(0)
    np.random.seed(0)
    batch = next(level_batches(SETTINGS, level, b"seed", 1))
    record = [[] for _ in batch.games]
    for game, actions in enumerate(record):
        with suppress(KeyError):  # a forfeit
            batch.deal.play(game, lambda m, a=actions: a.append(int(names[function](observe(m)))) or a[-1])
    return record


def prints(source, play=True):
    code = Code({"a.py": (agents.HEADER + source).encode()}, HOMEWORK)
    return [
        fingerprint(
            e.function,
            e.place,
            e.statements,
            played(source, level, e.function) if play and found.program else (),
        )
        for level in HOMEWORK.levels()
        for found in [code.find(level)]
        for e in found.excerpts
    ]


def compared(sources, play=True, template=()):
    """The pairs, and who has each shared text."""
    comparison = Comparison(template)
    for number, source in enumerate(sources):
        comparison.add(str(number), str(number), prints(source, play))
    matches, shared = comparison.compare()
    found = {(int(m.first.submission), int(m.second.submission)) for m in matches}
    return found, [set(map(int, text.holders)) for text in shared]


def pairs(sources, play=True, template=()):
    return compared(sources, play, template)[0]


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 11))])
@pytest.mark.slow
def test_in_the_messy_class_the_copies_are_found_and_nobody_else(seed):
    students = make_students(40, seed)
    copies = {(students.index(s.copied_from), n) for n, s in enumerate(students) if s.copied_from}
    assert pairs(s.source for s in students) == copies
    assert len(copies) == 4


@pytest.mark.parametrize("disguise", agents.DISGUISES)
def test_a_disguised_copy_is_found_by_its_source_alone(disguise):
    designs = [agents.own_design(n, agents.seeded(n)) for n in range(4)]
    assert pairs([*designs, *map(disguise, designs)], play=False) == {(n, n + 4) for n in range(4)}


@pytest.mark.parametrize("rule", agents.TEXTBOOK)
def test_two_who_write_one_textbook_rule_almost_alike_are_not_accused(rule):
    """In a class of two, so that nothing is excused as common."""
    for counting, (one, other) in itertools.product(range(6), [(0, 1), (2, 3)]):
        sources = [agents.textbook_agents((rule, counting, n), agents.seeded(n)) for n in (one, other)]
        assert not pairs(sources, play=counting == 3)


def test_a_copy_is_found_when_even_the_agents_names_are_translated():
    assert pairs([DESIGN, agents.translated(DESIGN).replace("_information_agent", "_agente")]) == {(0, 1)}


def test_a_rewritten_copy_is_found_by_its_play():
    numbers = {"a": 0.87, "b": 0.23, "w": 14}
    original = (
        textwrap.dedent(agents.DESIGNS[3]).format(**numbers).replace("AGENT", "minimal_information_agent")
    )
    sources = [original, REWRITTEN.format(**numbers)]
    assert (pairs(sources, play=False), pairs(sources)) == (set(), {(0, 1)})


def test_one_line_rules_and_a_shared_simulator_accuse_nobody():
    assert not pairs([SIMULATOR + three_agents()] * 2)


def test_a_small_ring_is_suspected_and_a_large_one_is_one_question():
    others = [three_agents()] * 12
    assert compared([DESIGN] * 3 + others, play=False) == ({(0, 1), (0, 2), (1, 2)}, [])
    assert compared([DESIGN] * 12 + others, play=False) == (set(), [set(range(12))])


def with_starter(design):
    """One agent that is mostly the same for everyone, with constants, and one that is the student's own."""
    starter = agents.DESIGNS[0].format(a=0.87, b=0.23, w=14).replace("AGENT", "full_information_agent")
    own = agents.DESIGNS[design].format(a=0.6 + design / 97, b=0.3 + design / 89, w=21 + design)
    return textwrap.dedent(starter) + textwrap.dedent(own).replace("AGENT", "minimal_information_agent")


def test_starter_code_and_its_constants_accuse_nobody_and_hide_no_copy():
    sources = [with_starter(design) for design in (1, 2, 3)]
    assert compared([*sources, agents.renamed(sources[2])]) == ({(2, 3)}, [{0, 1, 2, 3}])


def test_a_solution_that_half_the_class_has_is_not_taken_for_the_starter_code():
    sources = [with_starter(design) for design in (3, 3, 3, 3, 1, 2, 2)]
    assert compared(sources, play=False) == ({(5, 6)}, [set(range(7)), set(range(4))])


def test_code_that_the_instructor_handed_out_accuses_nobody():
    assert not pairs([DESIGN, agents.renamed(DESIGN)], template=[fingerprint("", "", [DESIGN])])


def test_a_student_is_not_a_copy_of_themselves():
    comparison = Comparison()
    for name in ("first try", "second try"):
        comparison.add(name, "012345", prints(DESIGN, play=False))
    assert comparison.compare() == ([], [])
