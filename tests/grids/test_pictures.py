"""What the handouts and the reports of both grid assignments show."""

import io

import numpy as np
import pytest
from PIL import Image

from grader.core.settings import Settings
from grader.presentation import presentation_of
from grader.student.practice.figures import draw_figures
from tests.grids.playing import NEW_COURSE
from tests.support import setup


@pytest.mark.parametrize(
    "settings", [NEW_COURSE, Settings(assignment="gridworld"), Settings(assignment="coverage")]
)
def test_the_handout_shows_a_grid_in_both_languages(settings):
    for language in ("en", "es"):
        presentation = presentation_of(settings.model_copy(update={"language": language}))
        assert "](handout.png)" in presentation.topics("lesson")[0].text
    pixels = np.array(Image.open(io.BytesIO(presentation.handout_picture().content)).convert("RGB"))
    agent, obstacles = ((pixels == colour).all(axis=2).sum() for colour in ((0, 0, 255), (0, 0, 0)))
    assert obstacles > agent > 100


def test_the_plots_of_reward_are_labelled_as_reward():
    run = setup(games=1, assignment="coverage", language="es")
    figures = draw_figures(run, presentation_of(run.settings), {"coverage": [[0], [0], [0]]})
    assert figures["rewards"].get_supylabel() == "Recompensa por juego"
    assert figures["over_time"].axes[0].get_ylabel() == "Recompensa acumulada"
