"""Typesetting a class's answers on several cores."""

from grader.core.cache import Cache
from grader.core.capped import Uncapped
from grader.engine.reporting.typeset import FEWEST_FOR_A_CORE, Typesetter
from tests.answers_support import written_class


class NoReader(Uncapped):
    def call(self, function, *arguments):
        raise AssertionError("the answer was not prepared")


def test_prepared_answers_are_those_typeset_one_by_one(tmp_path):
    answers = {f"s{n}": {"fixed_constant.md": f"Pull $x_{n}$."} for n in range(2 * FEWEST_FOR_A_CORE + 1)}
    results, one_by_one = written_class(tmp_path, answers)
    prepared = Typesetter(one_by_one.files, Cache(tmp_path / "prepared"), NoReader())
    prepared.prepare(results.students, jobs=2)
    for student in results.students:
        assert prepared.of_student(student) == one_by_one.of_student(student)
        assert "<math" in prepared.of_student(student).html["fixed_constant"][0]
