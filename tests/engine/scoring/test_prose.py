"""Typeset answers as blocks and words, and which blocks are repeats."""

from html import escape
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.engine.similarity.prose import blocks_of, highlighted, opening
from grader.engine.similarity.repeats import repeats_in, sentences_of

LEAD_IN = "Here are enough words to be worth folding, and then"
X, TWO = "<mi>x</mi>", "<mn>2</mn>"

text = st.text("ab é1.<>&'\"\n", min_size=1).map(escape)
inline = st.recursive(
    text
    | st.sampled_from([f"<math><msup>{X}{TWO}</msup></math>", "<br/>", '<img alt="a > b" src="f.png"/>']),
    lambda inner: st.lists(inner).map(lambda parts: f"<em>{''.join(parts)}</em>"),
    max_leaves=4,
)
block = st.tuples(
    st.sampled_from(["<p>{}</p>\n", "<table><colgroup></colgroup><td>{}</td></table>", "{}"]),
    st.lists(inline, max_size=3),
)
answers = st.lists(block.map(lambda pair: pair[0].format("".join(pair[1]))), max_size=4).map("".join)


def parsed(html):
    return ElementTree.fromstring(f"<div>{html}</div>")


def is_repeat(earlier, later):
    (first,), second = blocks_of(f"<p>{LEAD_IN} {earlier}</p>"), blocks_of(f"<p>{LEAD_IN} {later}</p>")
    of_answer = any(repeats_in(second, "", "", {first.wording: 1}))
    assert any(repeats_in(second, sentences_of([first]), "", {})) == of_answer
    return of_answer


@given(answers, st.sets(st.integers(0, 20)))
def test_marking_and_cutting_leave_the_html_whole(html, shared):
    blocks = blocks_of(html)
    parts = [html[block.start : block.end] for block in blocks]
    assert "".join("".join(parts).split()) == "".join(html.split())
    marked = highlighted(parts, shared)
    assert [part.replace('<mark class="shared">', "").replace("</mark>", "") for part in marked] == parts

    marks = [mark for part in marked for mark in parsed(part).iter("mark")]
    marked_html = [
        ElementTree.tostring(mark, "unicode").removesuffix(escape(mark.tail or "", False)) for mark in marks
    ]
    words = [word for block in blocks for word in block.words]
    in_marks = [word for mark in marked_html for block in blocks_of(mark) for word in block.words]
    assert in_marks == [word for number, word in enumerate(words) if number in shared]
    assert {element.tag for element in parsed(opening(html, 3))} <= {"math"}


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("it is optimal.", "it is not optimal."),
        ("it is not optimal.", "it is"),
        ("T = 100", "T = 10"),
        ("T = 100", "t = 100"),
        ("p = 0.5", "p = 0,5"),
        ("p &lt; q", "p &gt; q"),
        ("sí", "si"),
        ("it is so?", "it is so."),
        ("it is so", "it is <del>so</del>"),
        ("x2", "x<sup>2</sup>"),
        ('<img src="a.png">', '<img src="b.png">'),
        (f"<math><msup>{X}{TWO}</msup></math>", f"<math><msub>{X}{TWO}</msub></math>"),
        (f"<math><msqrt>{X}</msqrt>{TWO}</math>", f"<math><msqrt>{X}{TWO}</msqrt></math>"),
        (f"<math>{X}<mo>=</mo>{TWO}</math>", f"<math>{X}<mo>≠</mo>{TWO}</math>"),
        (f"<math>{X}</math>", '<math><mi mathvariant="bold">x</mi></math>'),
    ],
)
def test_a_paragraph_that_differs_at_all_is_not_a_repeat(earlier, later):
    assert not is_repeat(earlier, later)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("it is so.", "it\n  <em>is</em>\u00a0so"),
        ("it&#x27;s sí", "it\u2019s si\u0301"),
        ("x = 2", f"<math><semantics>{X}<mo>=</mo>{TWO}<annotation>x=2</annotation></semantics></math>"),
    ],
)
def test_spacing_and_style_make_no_difference(earlier, later):
    assert is_repeat(earlier, later)


def test_code_that_is_indented_otherwise_is_not_a_repeat():
    first, second = blocks_of("<pre>if a:\n  b\n  c</pre><pre>if a:\n  b\nc</pre>")
    assert first.wording != second.wording
