"""Code with its line numbers, and the lines of a copy that match."""

from grader.core.records.matches import Match, Side
from grader.core.records.program import Excerpt
from grader.core.records.submission import Choice
from grader.core.settings import Settings
from grader.engine.intake.code.agents import Code
from grader.engine.reporting.listings import listings
from grader.engine.similarity.fingerprints import fingerprint
from grader.engine.similarity.lines import TokenLines, with_lines
from tests.messy_class import notebook
from tests.support import function

HOMEWORK = Settings().load_assignment()
FULL, PARTIAL, _ = HOMEWORK.levels()
HELPER = "def mean(xs):\n    return sum(x * x for x in xs) / max(len(xs), 1)\n"
TUNING = "table = {arm: [turn % (arm + 2) for turn in range(300)] for arm in (0, 1)}"
AGENT = function("full_information_agent", "return int(mean(table[0]) > CUT)")


def excerpts(files, level=FULL, choice=None):
    return Code({name: text.encode() for name, text in files.items()}, HOMEWORK).find(level, choice).excerpts


def matching(first, second, given=(), constants=()):
    match = Match(Side("a", "", ""), Side("b", "", ""), 1, 1, 0, 0, constants)
    located = with_lines(match, TokenLines(excerpts(first)), TokenLines(excerpts(second)), given)
    return set(located.first.lines), set(located.second.lines)


def test_matching_lines_are_numbered_by_their_own_file_or_cell_and_leave_out_what_was_given():
    script = {"a.py": f'CUT = 0.87\n{HELPER}if __name__ == "__main__":\n    {TUNING}\n{AGENT}'}
    other_agent = function("full_information_agent", "return [LIMIT, mean, table].count(None)")
    book = {"b.ipynb": notebook(f"\n\n{HELPER}", f"LIMIT = 0.87\n{TUNING}", other_agent)}
    helper = {("a.py", 2), ("a.py", 3)}, {("b.ipynb [1]", 3), ("b.ipynb [1]", 4)}
    tuning = {("a.py", 5)}, {("b.ipynb [2]", 2)}
    assert matching(script, book) == (helper[0] | tuning[0], helper[1] | tuning[1])

    given = fingerprint("", "", [HELPER]).runs
    assert matching(script, book, given) == tuning
    assert matching(script, book, given, ("0.87",))[0] == {("a.py", 1), ("a.py", 5)}


def test_each_agent_keeps_its_own_adapter():
    files, found = {"a.py": "class Player:\n    pass\n"}, []
    for level in (FULL, PARTIAL):
        found += excerpts(
            files, level, Choice("a.py", adapter=function(level.functions[0], "return Player()"))
        )
    own, first, second = listings(found)
    assert (own.is_adapter, first.is_adapter, second.is_adapter) == (False, True, True)
    assert ("partial" in first.html, "partial" in second.html) == (False, True)


def test_an_unlikely_candidate_is_shown_but_not_compared():
    (excerpt,) = excerpts({"a.py": "def pick(a, b, c):\n    return a < b\n"})
    assert excerpt.statements == ()
    assert listings([excerpt])[0].html == '<li value="1">def pick(a, b, c):<li>    return a &lt; b'


def test_code_that_an_earlier_version_stored_is_still_shown():
    (listing,) = listings([Excerpt("agent", "a.py:7", ("x = 1", "y = 2"))])
    assert listing.html == '<li value="1">x = 1<li><li>y = 2'
