import re

from hypothesis import given
from hypothesis import strategies as st

from grader.student.pdf.listing import COLUMNS, folded

WORD = st.integers(1, 40).map(lambda letters: "a" * letters)


@given(st.lists(st.tuples(WORD, st.sampled_from([" ", ", ", ".", "("])), min_size=8, max_size=30))
def test_a_long_line_of_code_is_folded_between_words(parts):
    line = "".join(word + gap for word, gap in parts).strip()
    lines = folded(line)
    assert re.findall(r"\w+", "\n".join(lines)) == re.findall(r"\w+", line)
    assert "".join(lines) == line
    assert max(map(len, lines)) <= COLUMNS


def test_a_word_longer_than_a_line_is_cut_and_empty_lines_stay():
    assert folded("a" * (COLUMNS + 3) + "\n\n\n\tb") == ["a" * COLUMNS, "aaa", "", "", "    b"]
