from grader.core.plots import columns_over_time


def test_a_game_of_ten_turns_is_plotted_against_whole_turns():
    (axes,) = columns_over_time({"affinity": [0.5] * 10}, "turn").axes
    assert {tick % 1 for tick in axes.get_xticks()} == {0}
