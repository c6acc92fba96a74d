import re
from html import unescape

from hypothesis import given
from hypothesis import strategies as st

from grader.engine.reporting.difference import difference

TEXTS = st.text("ab <&\n", max_size=30)


def without(tag, html):
    return unescape(re.sub("<[^>]*>", "", re.sub(f"(?s)<{tag}>.*?</{tag}>", "", str(html))))


@given(TEXTS, TEXTS)
def test_both_versions_can_be_read_back(old, new):
    html = difference(old, new)
    assert (without("ins", html), without("del", html)) == ((old, new) if old != new else ("", ""))


def test_a_change_in_a_long_text_is_shown_with_little_of_the_rest():
    lines = "".join(f"x{number} = 1\n" for number in range(1000))
    html = difference(lines, lines.replace("x500 = 1", "x500 = 2"))
    assert "x500 =<del> 1</del><ins> 2</ins>" in html
    assert len(html) < 1000


def test_a_huge_replacement_stays_small():
    assert len(difference("old " * 100_000, "new\n" * 100_000)) < 15_000
