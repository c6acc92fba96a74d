import numpy as np
import pytest

from grader.core.actions import BadActionError, as_action


@pytest.mark.parametrize(
    "one",
    [1, True, 1.0, np.int8(1), np.True_, np.float32(1), np.longdouble(1), np.array(1), np.array([[1.0]])],
)
def test_any_number_that_equals_an_action_is_that_action(one):
    assert type(as_action(one, 2)) is int
    assert (as_action(one, 2), as_action(one * 0, 2)) == (1, 0)


@pytest.mark.parametrize(
    "value", [None, "1", 2, -1, 0.5, float("nan"), float("inf"), [1], (0,), 1 + 0j, np.array([0, 1])]
)
def test_anything_else_is_an_error_that_shows_the_value(value):
    with pytest.raises(BadActionError) as error:
        as_action(value, 2)
    assert str(error.value) == repr(value)
