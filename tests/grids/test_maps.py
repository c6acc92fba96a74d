from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from grader.grids.maps import draw_map
from grader.grids.worlds import CoverageWorld, ObstacleWorld

CROWDING = st.tuples(st.integers(2, 20), st.floats(0, 1)).map(lambda p: (p[0], round(p[1] * (p[0] ** 2 - 2))))


def as_array(places, size):
    array = np.zeros((size, size), bool)
    array[tuple(zip(*places, strict=True))] = True
    return array


@given(CROWDING, st.integers(0, 1000))
def test_every_free_square_of_a_coverage_map_can_be_reached(crowding, seed):
    size, obstacles = crowding
    drawn = draw_map(CoverageWorld.layout(size, obstacles), np.random.default_rng(seed).random)
    assert len(drawn.free) == size**2 - obstacles
    assert drawn.start in drawn.free
    assert ndimage.label(as_array(drawn.free, size))[1] == 1


@given(CROWDING, st.integers(1, 100), st.integers(0, 1000))
def test_the_target_can_be_reached_in_time_and_no_sooner_than_stated(crowding, max_steps, seed):
    size, obstacles = crowding
    drawn = draw_map(ObstacleWorld.layout(size, obstacles, max_steps), np.random.default_rng(seed).random)
    reached, steps = as_array([drawn.start], size), 0
    while not reached[drawn.target] and steps <= max_steps:
        reached, steps = ndimage.binary_dilation(reached, mask=as_array(drawn.free, size)), steps + 1
    assert 1 <= steps == drawn.fewest_steps <= max_steps
    assert len(drawn.free) == size**2 - obstacles


def test_every_arrangement_of_agent_target_and_obstacle_is_as_likely():
    rng, layout = np.random.default_rng(0), ObstacleWorld.layout(2, 1)
    counts = Counter(draw_map(layout, rng.random) for _ in range(4800))
    assert len(counts) == 4 * 3 * 2
    assert 150 < min(counts.values()) <= max(counts.values()) < 250


def test_a_large_coverage_map_gets_the_steps_that_it_needs():
    assert CoverageWorld.layout(10, 12).max_steps == 200
    assert CoverageWorld.layout(20, 48).max_steps == 800


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((5, 24), "0 to 23 obstacles"),
        ((5, -1), "0 to 23"),
        ((1, 0), "2 to 100"),
        ((20, 48, 200), "at least 702"),
    ],
)
def test_an_impossible_layout_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        CoverageWorld.layout(*arguments)
