"""Either an agent takes the actions that it takes under Python itself, or its status is not ok."""

import pytest

from tests.oracle.comparison import compare
from tests.oracle.programs import make_program

PROGRAMS, IN_ONE_TEST = 220, 10
QUICK = 20  # of the programs; the rest are slow tests
NOTEBOOKS = [seed for seed in range(1000, 1010) if make_program(seed).main.endswith(".ipynb")][:2]


@pytest.mark.parametrize(
    "first",
    [pytest.param(n, marks=[pytest.mark.slow] * (n >= QUICK)) for n in range(0, PROGRAMS, IN_ONE_TEST)],
)
def test_no_mismatch_is_silent_and_no_clear_program_needs_a_look(first):
    comparisons = {seed: compare(seed) for seed in range(first, first + IN_ONE_TEST)}
    assert [seed for seed, c in comparisons.items() if not c.is_same and not c.looks] == []
    assert [seed for seed, c in comparisons.items() if c.looks and not c.is_unclear] == []


@pytest.mark.parametrize("seed", [102086, 102594, 103871, 102412, 103268])
def test_a_timed_cell_or_an_error_after_a_long_loop_is_never_a_silent_mismatch(seed):
    comparison = compare(seed)
    assert comparison.is_same or comparison.looks


@pytest.mark.parametrize("seed", NOTEBOOKS)
@pytest.mark.slow
def test_a_real_kernel_agrees_with_its_shell(seed):
    assert compare(seed, in_a_kernel=True) == compare(seed)
