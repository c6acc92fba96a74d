"""Each habit is planted in a game or an agent, and must be the one that is named."""

import numpy as np
import pytest

from grader.core.settings import Settings
from grader.engine.reporting.habits import habit_part
from grader.grids.habits import sightings
from grader.grids.worlds import CoverageWorld, ObstacleWorld
from grader.presentation import presentation_of
from tests.grids import gridworld_agents as agents
from tests.grids.playing import NEW_COURSE, as_function, sample, scored
from tests.grids.test_worlds import world

COVERAGE = Settings(assignment="coverage")


def slips(kind, drawing, moves):
    """By habit: its slips, the first one's turn, and the turns that it is charged."""
    game = world(kind, drawing)
    path = [game.agent]
    for move in moves:
        game.step("RULD".index(move))
        path.append(game.agent)
    found = sightings([game.map], [path], np.array([100.0]))
    return {
        s.name: (s.values["slips"], s.turns[0], round(s.costs[0] * len(moves) / 100))
        for s in found
        if s.turns
    }


@pytest.mark.parametrize(
    ("kind", "drawing", "moves", "expected"),
    [
        (ObstacleWorld, "A#T ... ...", "DRRU", {}),
        (ObstacleWorld, "A#T ... ...", "RDRRU", {"bumps": (1, 0, 1)}),
        (ObstacleWorld, "A#T ... ...", "DDRRUU", {"no_plan": (1, 1, 2)}),
        (ObstacleWorld, "A#T ... ...", "DUDUDRRU", {"no_plan": (1, 1, 2), "circles": (1, 3, 2)}),
        (ObstacleWorld, "A.#T .##. .... ....", "RLDDRRRUU", {}),  # it could not have known of the dead end
        (CoverageWorld, "A.. ... ...", "RRDLLDRR", {}),
        (CoverageWorld, "A.. ... ...", "RLRRDLLDRR", {"long_way": (2, 1, 2)}),
        (CoverageWorld, ".A. #.. #..", "RDDLUUL", {"leaves_behind": (1, 0, 1)}),
        (CoverageWorld, ".A. #.. #..", "LRRDDLU", {}),
    ],
)
def test_a_move_is_judged_by_what_had_been_seen(kind, drawing, moves, expected):
    assert slips(kind, drawing, moves) == expected


class NearestNew:
    """Covers a map by always going to the nearest new square, with no care for which."""

    def __init__(self, env_info):
        self.known = {}

    def act(self, env_info):
        x, y = env_info["position"]
        for dy, row in enumerate(env_info["neighbourhood"], start=-1):
            self.known |= {(x + dx, y + dy): value for dx, value in enumerate(row, start=-1)}
        queue = [(end, move) for move, end in enumerate(agents.neighbours((x, y)))]
        seen = set()
        for square, move in queue:
            if self.known[square] == 0:
                return move
            if self.known[square] == 2 and square not in seen:
                seen.add(square)
                queue += [(end, move) for end in agents.neighbours(square)]
        raise AssertionError("no square is left")


@pytest.mark.parametrize(
    ("settings", "agent", "habit"),
    [
        (NEW_COURSE, sample(NEW_COURSE, "straight"), "bumps"),
        (NEW_COURSE, as_function(agents.Greedy), "circles"),
        (NEW_COURSE, sample(NEW_COURSE, "memory"), "no_plan"),
        (COVERAGE, lambda env_info: 0, "bumps"),
        (COVERAGE, sample(COVERAGE, "textbook"), "long_way"),
        (COVERAGE, as_function(NearestNew), "leaves_behind"),
    ],
)
def test_the_planted_habit_is_named_first_in_both_languages(settings, agent, habit):
    first = scored(settings, agent, 12).habits[0]
    assert first.name == habit
    parts = [(part, language) for part in ("title", "evidence", "hint") for language in ("en", "es")]
    assert (
        len({habit_part(first, part, settings.load_assignment(), language) for part, language in parts}) == 6
    )


@pytest.mark.slow
def test_a_coverage_agent_near_8_and_a_half_is_told_what_raises_its_score():
    careless = scored(COVERAGE, as_function(NearestNew), 100)
    careful = scored(COVERAGE, sample(COVERAGE, "strong"), 100)  # it does as the hint says
    assert (8 < careless.score < 9, [habit.name for habit in careless.habits]) == (True, ["leaves_behind"])
    assert careful.score > careless.score + careless.habits[0].points / 2
    assert careful.habits == ()


@pytest.mark.slow
@pytest.mark.parametrize("kind", [agents.BreadthFirst, agents.AStar])
def test_a_planner_shows_no_habit(kind):
    assert scored(NEW_COURSE, as_function(kind), 100).habits == ()


@pytest.mark.slow
def test_a_wary_planner_is_not_told_that_it_has_no_plan_and_gains_by_the_hint():
    class Bold(agents.Wary):
        new_square = 1

    wary, bold = (scored(NEW_COURSE, as_function(kind), 100) for kind in (agents.Wary, Bold))
    (habit,) = wary.habits
    title, hint = (habit_part(habit, part, NEW_COURSE.load_assignment(), "en") for part in ("title", "hint"))
    assert ("plan" in title, "same cost as a free one" in hint) == (False, True)
    assert (bold.loss < wary.loss, bold.habits) == (True, ())


@pytest.mark.parametrize("settings", [NEW_COURSE, COVERAGE])
def test_an_agent_with_no_habit_still_gets_a_hint(settings):
    presentation = presentation_of(settings)
    (level,) = presentation.assignment.levels()
    assert all(
        "?" in presentation.cell_hint(level, cell.name) for cell in presentation.assignment.cells(level)
    )
