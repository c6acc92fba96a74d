import pytest

from tests.stateful.machine import run_sequences


@pytest.mark.parametrize(("sequences", "steps"), [(3, 12), pytest.param(6, 25, marks=pytest.mark.slow)])
def test_in_any_order_each_released_total_is_the_models(discord, sequences, steps):
    counts = run_sequences(discord, sequences, steps)
    # Sequences that only held totals back, or never had to, would show little.
    assert all(counts[name] for name in ("released totals", "rightly held", "messages", "finished classes"))
