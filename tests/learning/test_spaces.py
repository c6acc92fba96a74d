"""Spaces and their values cross the pipe unchanged."""

import json

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import data_equivalence

from grader.core.errors import UsageError
from grader.learning.spaces import MISFITS, codec_of, describe

ANGLE, DOOR = spaces.Box(-1, 1, (1,)), spaces.Discrete(4)
SPACES = [
    spaces.Discrete(5, start=-2),
    spaces.Box(-np.inf, np.inf, (2, 3), np.float64),
    spaces.Box(0, 255, (4, 4, 3), np.uint8),
    spaces.Box(0, 1, ()),
    spaces.MultiDiscrete([[2, 3], [4, 5]], start=[[1, 0], [0, -1]]),
    spaces.MultiBinary(3),
    spaces.MultiBinary([2, 2]),
    spaces.Tuple([DOOR, ANGLE]),
    spaces.Dict([("z", DOOR), ("a", spaces.Tuple([ANGLE, spaces.Dict(inner=DOOR)]))]),
]


def sent(space):
    return codec_of(json.loads(json.dumps(describe(space))))


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_a_space_and_its_values_arrive_as_they_were(space):
    codec = sent(space)
    assert codec.space == space
    space.seed(0)
    for _ in range(20):
        packed = codec.pack(value := space.sample())
        arrived = codec.unpack(b"head" + packed, 4)
        assert (len(packed), codec.allows(arrived), arrived in space) == (codec.size, True, True)
        assert data_equivalence(spaces.flatten(space, arrived), spaces.flatten(space, value), exact=True)


@pytest.mark.parametrize("space", [spaces.Text(5), spaces.Sequence(DOOR), spaces.Dict(a=spaces.Text(5))])
def test_a_space_of_no_fixed_size_is_refused(space):
    with pytest.raises(UsageError, match=r"(Text|Sequence) cannot be sent"):
        describe(space)


@pytest.mark.parametrize("value", [2, 2.0, np.int8(2), np.array(2), np.array([2])])
def test_a_whole_number_may_have_any_type(value):
    assert sent(DOOR).unpack(sent(DOOR).pack(value)) == 2


@pytest.mark.parametrize(
    ("space", "value"),
    [
        *((DOOR, value) for value in (4, -1, 1.5, np.nan, 10**30, "1", None, [1, 2])),
        *((ANGLE, value) for value in ([1.01], [np.nan], [1e300], [0, 0], "0", None)),
        (spaces.Box(-np.inf, np.inf, (1,)), [np.inf]),
        (spaces.Box(0, 255, (1,), np.uint8), [256]),
        (spaces.Tuple([DOOR, DOOR]), (1, 1, 1)),
        (spaces.Dict(a=DOOR), {"b": 1}),
    ],
)
def test_no_value_outside_the_space_gets_through(space, value):
    codec = sent(space)
    try:
        is_allowed = codec.allows(codec.unpack(codec.pack(value)))
    except MISFITS:
        is_allowed = False
    assert not is_allowed
