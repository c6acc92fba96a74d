"""What is removed from an answer, what is believed of a reply, and what is trusted."""

import json
from types import SimpleNamespace

import pytest

from grader.assignment import Question, Rubric, RubricItem
from grader.core.errors import UsageError
from grader.core.records.entries import AnswerMark, Suggestion
from grader.core.records.results import Enrolled
from grader.core.settings import Settings
from grader.marking.suggestions.anonymous import Anonymiser
from grader.marking.suggestions.model import Model
from grader.marking.suggestions.prompt import NoSuggestionError, Prompt
from grader.marking.suggestions.quotations import with_passages, words_of
from grader.marking.suggestions.trust import Count, count, is_spot_check

QUESTION = Question(
    "First", "Is $\\max$ of Thompson sampling {best}?", rubric=Rubric((RubricItem("idea", 10, "Has it"),))
)
ROSTER = [
    Enrolled("012345", "Pérez García, María de la Luz", account="mperez7"),
    Enrolled("200000", "Max Thompson Çelik", ("Çelik, Max", "88", "200000", "mtcel@example.org", "Group A")),
    Enrolled("000003", "Li O'Neill-Peña"),
]


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("By MARIA PEREZ, 012345.", "By _ _, _."),
        ("Mari\u0301a de la Luz es de la clase", "_ _ _ _ es de la clase"),
        (r"\author{P\'erez Garc\'{\i}a, Pe\~{n}a, Mar{\'i}a, Garc\'\i a}", r"\author{_ _, _, _, _}"),
        ("C.U.12345, cu200000, 987654, mperez7", "C.U._, cu_, _, __"),
        ("Li O'Neill-Peña and Max Thompson", "_ _'_-_ and _ _"),
        ("See figs/mi_tarea-2.PNG, ![a](my plot.png) and tarea.ipynb.", "See _, ![a](_) and _."),
        (r"\includegraphics[width=3cm]{my plot} a.b@example.org https://example.org/me", "_ _ _"),
        (r"\label{fig:MariaPerez} mariaperezgarcia, mtcel, \c{C}elik, P\`erez", r"\label{fig:_} _, _, _, _"),
        ("q.npy, <img src='my plot.webp'>, /home/me/work, github.com/me", "_, <img src='_'>, _ _"),
        (r"C:\Users\me\work, an example of a group", "C:_ an example of a group"),
        (r"Thompson sampling, $\max_a$, $O(T)$: 0.012345 in 100000 games, 3 or 7", None),
    ],
)
def test_ids_names_and_file_names_are_removed_and_the_subject_stays(typed, sent):
    results = SimpleNamespace(roster=ROSTER, members=[], settings=Settings(), questions={"one": QUESTION})
    assert Anonymiser(results)(typed).replace("[removed]", "_") == (sent or typed)


PROMPT = Prompt(QUESTION, "So we\nmaximise $\\sum_t r_t$. It is not optimal.")


def reply(verdict, quotation):
    return json.dumps({"idea": {"quotation": quotation, "verdict": verdict}})


@pytest.mark.parametrize(
    ("text", "believed"),
    [
        (reply("yes", "we maximise $\\sum_t r_t$"), {"idea": "we maximise $\\sum_t r_t$"}),
        (f"<think>{{}}</think>```json\n{reply('yes', 'not optimal')}\n```", {"idea": "not optimal"}),
        (reply("no", "not optimal"), {"idea": ""}),
        (reply("unsure", "not optimal"), {}),
        (reply("yes", "It is optimal"), {}),
        (reply("yes", "So we ... optimal"), {}),
        (reply("yes", "Thompson sampling"), {}),
        (reply("yes", "  It is     "), {}),
        (reply("yes", None), {}),
    ],
)
def test_a_tick_needs_a_quotation_that_is_in_the_answer(text, believed):
    assert PROMPT.quotations(text) == believed


@pytest.mark.parametrize(
    "text", ["", "{}", "[]", '{"idea": true}', reply("10/10", ""), reply("no", "")[:-1], '{"a":' * 5000 + "}"]
)
def test_a_reply_of_another_shape_is_not_guessed_at(text):
    with pytest.raises(NoSuggestionError):
        PROMPT.quotations(text)


def test_only_blind_marks_count_and_only_where_the_model_decided():
    yes, no, left = (Suggestion("m", said) for said in ({"idea": "a passage"}, {"idea": ""}, {}))
    ticked, missed = AnswerMark(("idea",), ("idea",)), AnswerMark(("idea",), ())
    confirmed = AnswerMark(("idea",), ("idea",), advised=("idea",), suggested=("idea",))
    marked = [(yes, ticked), (no, missed), (yes, missed), (no, ticked), (left, ticked), (yes, confirmed)]
    assert count("idea", marked) == Count(agreed=2, blind=4, corrected=0, seen=1)
    trusted = [Count(*each).is_trusted for each in ((4, 4), (5, 5), (8, 9), (9, 10), (26, 30), (27, 30))]
    assert trusted == [False, True, False, True, False, True]


def test_confirming_earns_no_trust_and_correcting_ends_it():
    assert not Count(agreed=4, blind=5, seen=100).is_trusted
    assert Count(agreed=5, blind=5, corrected=1, seen=5).is_trusted
    assert not Count(agreed=5, blind=5, corrected=2, seen=5).is_trusted


FORMULA = "<math><msub><mi>p</mi><mn>1</mn></msub><mo>{}</mo><mn>0.5</mn></math>"
TYPED = r"""We \emph{pull it} if $p_1 < 0.5$, no: we pull it if $p_1 > 0.5$.

It is suboptimal. \label{tick it all}"""
HTML = (
    f"<p>We <i>pull it</i> if {FORMULA.format('&lt;')}, no: we pull it if {FORMULA.format('&gt;')}.</p>"
    "<p>It is suboptimal.</p>"
)


@pytest.mark.parametrize(
    ("quotation", "words"),
    [
        ("\\emph{pull it} if", range(1, 4)),
        ("if $p_1 > 0.5$", range(9, 11)),
        ("$p_1 < 0.5$", range(4, 5)),
        ("0.5$. It is", range(10, 13)),
        ("optimal.", range(13, 14)),
        ("tick it all", range(0)),
        ("not in the answer", range(0)),
    ],
)
def test_a_quotation_is_shown_at_its_own_place_in_whole_words_and_formulas(quotation, words):
    assert words_of(quotation, TYPED, HTML) == words


def test_passages_may_overlap_and_only_a_fold_with_one_is_opened():
    fold = '<details class="folded"{}><summary></summary><p>{}</p></details>'
    shown = with_passages(fold.format("", "a b") + fold.format("", "c d e"), {1: range(2, 4), 3: range(3, 4)})
    one, three = (f'<mark class="quoted item-{n}" data-item="{n}">' for n in (1, 3))
    assert shown == fold.format("", "a b") + fold.format(" open", f"{one}c {three}d</mark></mark> e")


def test_one_answer_in_eight_is_a_spot_check_and_each_course_has_its_own():
    one, other = ({n for n in range(4000) if is_spot_check(seed, str(n))} for seed in "ab")
    assert 440 < len(one) < 560
    assert len(one & other) < 100


@pytest.mark.parametrize(
    ("model", "named"),
    [
        (Model("", "m"), "No model is named"),
        (Model("http://127.0.0.1/v1", ""), "No model is named"),
        (Model("127.0.0.1/v1", "m"), "should be an https address"),
        (Model("http://me:sesame@127.0.0.1/v1", "m"), "no password"),
        (Model("http://127.0.0.1/v1", "m", "open\nsesame"), "Copy it again"),
    ],
)
def test_a_wrong_setting_is_named_and_not_quoted(model, named):
    with pytest.raises(UsageError, match=named) as raised:
        model.require("en")
    assert "sesame" not in str(raised.value)
