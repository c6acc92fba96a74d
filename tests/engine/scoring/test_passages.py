"""Passages that answers share, on plain words."""

import random
import re

import pytest

from grader.engine.similarity.ordering import alike_together
from grader.engine.similarity.passages import SharedPassage, Writings, hashed
from tests.answers_support import INDEPENDENT


def words(count, seed):
    rng = random.Random(str(seed))
    return ["".join(rng.choices("abcdefghij", k=8)) for _ in range(count)]


def writings(texts, given=(), students=None):
    """Everyone has other words around their text."""
    submissions = [[hashed(words(300, n) + text + words(300, -n - 1))] for n, text in enumerate(texts)]
    return Writings(submissions, students or list(map(str, range(len(texts)))), hashed(given))


def compared(texts, **options):
    """What the first of each pair shares with the second."""
    return {(one, other): sharing for one, other, sharing, _ in writings(texts, **options).passages()}


def holders(texts, **options):
    return [set(each.holders) for each in writings(texts, **options).common]


def flagged(texts, **options):
    return {
        member for pair, sharing in compared(texts, **options).items() if sharing.is_long for member in pair
    }


def edited(text, every, seed):
    return [words(1, (seed, n))[0] if (n + seed) % every == 0 else word for n, word in enumerate(text)]


@pytest.mark.parametrize(("length", "is_long"), [(14, None), (15, False), (39, False), (40, True)])
def test_a_passage_is_highlighted_and_then_suspected_by_its_length(length, is_long):
    sharing = compared([words(length, "copied")] * 2).get((0, 1))
    assert (sharing and sharing.is_long) is is_long
    assert not sharing or sharing.passages == (SharedPassage(0, 300, 300 + length),)


def test_a_passage_survives_changed_words_and_phrases_of_the_handout():
    text = words(70, "copied")
    assert flagged([text, edited(text, 8, 1)], given=text[20:27] + text[45:52]) == {0, 1}


def test_a_word_that_one_of_them_added_is_not_highlighted():
    text = words(30, "copied")
    sharing = compared([[*text[:10], "not", *text[10:]], text])[0, 1]
    assert sharing.words_in(0) == set(range(300, 331)) - {310}


def test_what_was_handed_out_and_tables_of_figures_are_nobodys():
    text = words(200, "given")
    assert compared([text, text], given=text) == {}
    table = [cell for row in range(30) for cell in (*words(3, row), str(row), "25", "8", "00")]
    assert compared([table, table]) == {}


def test_two_submissions_of_one_student_share_nothing():
    assert set(compared([words(60, "copied")] * 3, students=["a", "a", "b"])) == {(0, 2), (1, 2)}
    assert holders([words(60, "copied")] * 4, students="aaab") == []


def test_a_stock_phrase_is_neither_a_passage_nor_a_question():
    texts = [words(30, "stock")] * 9 + [[]] * 31
    assert (compared(texts), holders(texts)) == ({}, [])


@pytest.mark.parametrize(
    ("members", "length", "every"), [(5, 45, 99), (9, 45, 99), (20, 120, 20), (40, 150, 99)]
)
def test_what_many_share_is_one_question_and_accuses_nobody(members, length, every):
    texts = [edited(words(length, "ring"), every, n) for n in range(members)] + [[]] * (40 - members)
    assert (flagged(texts), holders(texts)) == (set(), [set(range(members))])


@pytest.mark.parametrize(("size", "members"), [(3, 3), (7, 3), (45, 4)])
def test_a_small_group_is_suspected(size, members):
    texts = [words(60, "ring")] * members + [[]] * (size - members)
    assert (flagged(texts), holders(texts)) == (set(range(members)), [])


def filled_in(size, seed):
    """A worksheet of 20 passages. Each student deletes two, changes a few words, and answers the rest."""
    rng, parts = random.Random(seed), [words(9 + 5 * n, ("part", n)) for n in range(20)]
    return [
        [
            word
            for n in sorted(rng.sample(range(20), 18))
            for word in edited(parts[n], 200, rng.randrange(9999)) + words(rng.choice([2, 50]), (student, n))
        ]
        for student in range(size)
    ]


@pytest.mark.parametrize(
    ("size", "seed"), [(7, 0), (7, 1), (45, 2), pytest.param(400, 3, marks=pytest.mark.slow)]
)
def test_a_worksheet_is_one_question_and_hides_no_copy(size, seed):
    texts = filled_in(size, seed)
    texts[5] += words(50, "copied")
    texts[2] += words(50, "copied")
    assert (flagged(texts), holders(texts)) == ({2, 5}, [set(range(size))])


def test_a_ring_is_another_question_than_the_worksheet():
    texts = [text + words(60, "ring") * (n < 12) for n, text in enumerate(filled_in(45, 0))]
    assert holders(texts) == [set(range(45)), set(range(12))]


def test_a_worksheet_that_was_given_leaves_no_question_where_its_passages_meet():
    parts = [words(20, n) for n in range(1000, 1030)]
    given = [word for part in parts for word in (*part, "deleted")]
    assert holders([[word for part in parts for word in part]] * 7, given=given) == []


def test_a_scattered_ring_is_found_among_classmates_who_share_more_stock_phrases():
    rng, stock = random.Random(0), [words(6, n) for n in range(2000, 2400)]
    texts = [[word for phrase in rng.sample(stock, 120) for word in phrase] for _ in range(100)]
    for text in texts[::10]:
        text += words(45, "ring")
    assert (flagged(texts), holders(texts)) == (set(), [set(range(0, 100, 10))])


def test_the_same_stock_phrases_in_another_order_are_no_passage():
    rng, stock = random.Random(0), [words(10, n) for n in range(1000, 1008)]
    texts = [[word for phrase in rng.sample(stock, 5) for word in phrase] for _ in range(20)]
    assert not flagged(texts + [[]] * 20)


def test_many_short_answers_in_common_add_up_but_one_that_is_repeated_does_not():
    def is_long(texts):
        ((_, _, sharing, _),) = Writings([list(map(hashed, texts))] * 2, "ab", hashed([])).passages()
        return sharing.is_long

    assert is_long([words(20, n) for n in range(8)])
    assert not is_long([words(20, "restated")] * 8)


def test_a_class_with_nothing_written_shares_nothing():
    assert list(Writings([[], [hashed([])], [hashed(["no"])]], "abc", hashed([])).passages()) == []


def test_answers_in_one_language_come_together_whatever_their_order():
    order = list(range(20))
    random.Random(0).shuffle(order)
    texts = [hashed(re.findall(r"\w+", INDEPENDENT[n]["fixed_constant.md"].lower())) for n in order]
    is_spanish = [order[place] >= 10 for place in alike_together(texts)]
    assert is_spanish in ([False] * 10 + [True] * 10, [True] * 10 + [False] * 10)
    assert sorted(alike_together([hashed([])] * 2 + texts)) == list(range(22))
