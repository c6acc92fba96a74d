"""The arithmetic in a student's feedback."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from grader.engine.reporting.feedback import digits_that_add_up

grades = st.integers(0, 100_000).map(lambda number: number / 10_000)


@settings(derandomize=True, max_examples=50)
@given(grades, grades)
@example(8.706, 8.0)
def test_the_printed_parts_give_the_printed_sum(agents, answers):
    digits = digits_that_add_up(agents, answers, 0.6)
    by_hand = 0.6 * float(f"{agents:.{digits}f}") + 0.4 * float(f"{answers:.{digits}f}")
    assert f"{by_hand:.2f}" == f"{0.6 * agents + 0.4 * answers:.2f}"


def test_two_decimals_are_enough_where_they_add_up():
    assert (digits_that_add_up(4.8381, 7, 0.6), digits_that_add_up(8.706, 8, 0.6)) == (2, 3)
