"""What `--help` says."""

import pytest

from tests.student_support import command


@pytest.mark.parametrize("group", [[], ["rl"]])
def test_the_list_of_commands_cuts_no_summary_short(group):
    summaries = command(*group, "--help").output.split("Commands:\n")[1].splitlines()
    assert len(summaries) >= 4
    assert [line for line in summaries if line.endswith("...")] == []
