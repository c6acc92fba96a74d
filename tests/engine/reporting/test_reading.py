import re

from grader.engine.reporting.reading import ReadingAid
from tests.answers_support import written_class

FIRST, SECOND = "fixed_constant", "fixed_random"
HANDOUT = "A bandit has two arms, and each pays one coin with a probability that you cannot see."
QUESTION = (
    "The game lasts $T = 100$ turns, and you know it. State the decision problem.\n"
    "What are its objective, its constraints and its optimal policy?"
)
RESTATED = "The state is the pair of counts $(s_a, n_a)$, and the horizon is known to be 100 turns."
BORROWED = "Think of every pull of the worse arm as tuition that is paid now and refunded in later turns."


def folded(html):
    return re.findall(r'<details class="folded"><summary>(.*?)</summary>', html, re.S)


def marked(html):
    return " ".join(" ".join(re.findall(r'<mark class="shared">(.*?)</mark>', html, re.S)).split())


def test_a_marker_reads_only_what_is_new_and_sees_what_is_shared(tmp_path):
    ana = {
        f"{FIRST}.md": f"{QUESTION}\n\nI would be greedy.\n\n{RESTATED}",
        f"{SECOND}.md": f"{RESTATED}\n\nMine.\n\n{HANDOUT}\n\n{BORROWED}",
    }
    bea = {f"{FIRST}.md": f"{QUESTION}\n\n{HANDOUT}\n\nSo. {BORROWED.upper()}"}
    results, typesetter = written_class(tmp_path, {"ana": ana, "bea": bea, "old": ana}, HANDOUT, ["old"])
    aid, student = ReadingAid(results, typesetter), results.students[0]
    (first,), (second,) = aid.html(student, FIRST), aid.html(student, SECOND)

    assert [summary.split(" (")[0] for summary in folded(first + second)] == [
        "From the question",
        "As in the answer to question 1",
        "From the handout",
    ]
    assert folded(second)[1].endswith("(17 words): <q>A bandit has two arms, and each pays one coin…</q>")
    assert (marked(first), marked(second)) == ("", BORROWED.rstrip("."))
    assert "bea" not in second
    assert sorted(aid.order(FIRST)) == aid.order(SECOND) == ["ana", "bea"]
