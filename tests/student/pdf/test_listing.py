import re

from hypothesis import given
from hypothesis import strategies as st

from grader.student.pdf.listing import COLUMNS, _listing

WORD = st.integers(1, 40).map(lambda letters: "a" * letters)


@given(st.lists(st.tuples(WORD, st.sampled_from([" ", ", ", ".", "("])), min_size=8, max_size=30))
def test_a_long_line_of_code_is_folded_between_words(parts):
    line = "".join(word + gap for word, gap in parts).strip()
    folded = _listing("a.py", line).text
    assert re.findall(r"\w+", folded) == re.findall(r"\w+", line)
    assert folded.replace("\n", "") == line
    assert max(map(len, folded.split("\n"))) <= COLUMNS


def test_a_word_longer_than_a_line_is_cut_and_not_lost():
    assert _listing("a.py", "a" * (COLUMNS + 3)).text.split("\n") == ["a" * COLUMNS, "aaa"]
