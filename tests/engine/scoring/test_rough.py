from dataclasses import replace

import pytest

from grader.core.records.results import AgentResult
from grader.core.settings import Settings
from grader.engine.reporting.store import load_results
from tests.support import ROOT

RESULTS = load_results(ROOT / "tests/engine/reporting/format_1")


@pytest.mark.parametrize(
    ("games", "margin", "is_rough"),
    [
        (None, 1, False),
        (39, 0.01, True),
        (40, 0.19, False),
        (40, 0.21, True),
        (399, 1, True),
        (400, 1, False),
    ],
)
def test_fixed_games_are_rough_until_the_settings_would_have_stopped_play(games, margin, is_rough):
    student = RESULTS.students[0]
    played = AgentResult(7.0, play=replace(student.levels["full"].play, margin=margin))
    student = replace(student, levels={"full": played, "partial": AgentResult(None)})
    assert replace(RESULTS, settings=Settings(), games=games, students=(student,)).is_rough == is_rough
