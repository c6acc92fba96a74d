import textwrap
from pathlib import Path

import pytest

from grader.core.errors import UsageError
from tests import class_agents as agents
from tests.answers_support import INDEPENDENT
from tests.grading_support import notebook
from tests.made_on_support import code, marks
from tests.messy_class import QUESTIONS, Student, kit_files, old_answers, report_pdf, zipped
from tests.support import write_files

pytestmark = pytest.mark.slow

ZERO = '"a.py".score = 0\n"a.py".reason = "Empty"\n'
STALE = ["stale_override"]
README = old_answers(Student("", "", ""))


def test_a_score_is_not_applied_to_a_file_that_was_replaced_until_it_is_confirmed(term):
    term.grade({"a.py": "# Clave unica: 000001"})
    assert term.grade(overrides=ZERO, marks=marks()) == {}
    for files in ({"a.py": code("000001")}, {}):
        assert term.grade(files) == {"a.py": STALE}
        assert (term.rows["a.py"].agents > 0, term.rows["a.py"].total.total) == (True, None)
    assert term.grade(overrides=ZERO + term.confirmation("a.py")) == {}
    assert (term.rows["a.py"].agents, term.rows["a.py"].total.total) == (0, 3.2)
    assert term.grade({"a.py": code("000001", 0.6)}) == {"a.py": STALE}


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ('id = "000001"', "id"),
        ('name = "Sample"', "name"),
        ("counts = false", "counts"),
        ('full = { score = 5, reason = "Seen" }', "full.score"),
        ('full.function = "full_information_agent"', "full"),
        ('reviewed.library = "Allowed"', "reviewed.library"),
    ],
)
def test_a_new_line_is_about_what_the_last_run_showed(term, line, key):
    term.grade({"a.py": code("000001")})
    assert term.grade({"a.py": code("000002")}, f'"a.py".{line}') == {"a.py": STALE}
    assert (term.values("a.py", "stale_override")["keys"], term.rows["a.py"].student_id) == (key, "000002")
    assert term.grade({"a.py": code("000001")}) == {}


@pytest.mark.parametrize("settled", ["", ZERO.replace("0", "4")])
def test_deleting_or_changing_the_line_settles_it(term, settled):
    term.grade({"a.py": code("000001")})
    assert term.grade({"a.py": code("000001", 0.6)}, ZERO) == {"a.py": STALE}
    assert term.grade(overrides=settled) == {}


def test_a_confirmation_is_for_the_file_that_it_named(term):
    term.grade({"a.py": code("000001")})
    term.grade({"a.py": code("000001", 0.6)}, ZERO)
    assert term.grade({"a.py": code("000001", 0.7)}, ZERO + term.confirmation("a.py")) == {"a.py": STALE}


def test_grading_another_folder_or_losing_the_memory_confirms_nothing(term):
    term.grade({"a.py": code("000001")})
    term.grade({"a.py": code("000001", 0.6)}, ZERO)
    write_files(term.course, {"late/b.py": code("000002")})
    with pytest.raises(UsageError, match=r'no submission is called "a\.py"'):
        term.grade(source=Path("late"))
    assert term.grade() == {"a.py": STALE}
    term.lose_memory()
    assert term.grade() == term.grade() == {"a.py": STALE}
    term.lose_memory()
    assert term.grade(overrides=ZERO + term.confirmation("a.py")) == {}


def test_joining_files_and_naming_the_agent_need_no_look(term):
    term.grade({"a.py": code("000001"), "table.py": "TABLE = 1"})
    lines = '"table.py".part_of = "a.py"\n"a.py".full.function = "full_information_agent"\n'
    assert term.grade(overrides=lines) == {}
    lines += '"README.md".part_of = "a.py"\n'
    assert term.grade({"README.md": README}, lines) == {}
    assert term.grade({"table.py": "TABLE = 2"})["a.py"] == STALE
    assert term.values("a.py", "stale_override")["keys"] == 'full, "table.py".part_of'
    assert term.grade(overrides=lines + term.confirmation("a.py")) == {}
    assert term.rows["a.py"].joined == ("table.py", "README.md")


def test_a_submission_waits_for_a_part_that_was_replaced(term):
    other = code().replace("full_", "partial_")
    assert term.grade({"a.py": code("000001"), "b.py": other}, '"b.py".part_of = "a.py"', marks()) == {}
    assert term.grade({"b.py": other + "# again"})["a.py"] == STALE
    assert term.rows["a.py"].total.total is None


def test_a_third_submission_is_not_superseded_unseen(term):
    term.grade({"a.py": code("000001"), "b.py": code("000001", 0.6)})
    assert term.grade(overrides='"b.py".counts = true') == {}
    looks = term.grade({"c.py": code("000001", 0.7)})
    assert looks == {"a.py": ["duplicate"], "b.py": ["duplicate", *STALE], "c.py": ["duplicate"]}
    assert term.grade({"c.py": None, "a.py": None}) == {}


def test_making_way_for_a_new_file_needs_no_look(term):
    term.grade({"a.py": code("000001")})
    assert term.grade({"b.py": code("000001", 0.6)}, '"a.py".counts = false') == {}


def test_a_review_of_a_copy_does_not_cover_a_new_partner(term):
    source = (
        textwrap.dedent(agents.DESIGNS[0]).format(a=0.87, b=0.23).replace("AGENT", "full_information_agent")
    )
    source = agents.HEADER + source
    assert len(term.grade({"000001.py": source, "000002.py": source})) == 2
    lines = '"000001.py".reviewed.copy = "A team"\n"000002.py".reviewed.copy = "A team"\n'
    assert term.grade(overrides=lines) == {}
    assert term.grade({"000003.py": source})["000001.py"] == [*STALE, "copy"]
    assert "000001.py" not in term.grade(overrides=lines + term.confirmation("000001.py"))


def test_a_review_of_copied_answers_covers_neither_other_answers_nor_a_new_partner(term):
    def handed_in(student_id, answer, other="Mine."):
        texts = {"agents.py": code(), "answers/fixed_constant.md": answer, "answers/fixed_random.md": other}
        return {f"{student_id}/{path}": text for path, text in texts.items()}

    copied = INDEPENDENT[0]["fixed_constant.md"]
    looks = term.grade(handed_in("000001", copied) | handed_in("000002", copied))
    assert looks == {"000001": ["copy"], "000002": ["copy"]}
    assert (term.course / "results/index.html").read_text().count('<mark class="shared">The objective') == 2
    lines = '"000001".reviewed.copy = "A team"\n"000002".reviewed.copy = "A team"\n'
    assert term.grade(handed_in("000002", copied, "Changed."), lines) == {}
    assert term.grade(handed_in("000002", f"{copied} More."))["000001"] == [*STALE, "copy"]
    assert term.grade(handed_in("000002", copied) | handed_in("000003", copied))["000001"] == [*STALE, "copy"]
    assert term.grade(overrides=lines + '"000003".counts = false') == {}


def test_with_no_history_an_override_that_contradicts_the_submission_is_applied_and_needs_a_look(term):
    lines = ZERO.replace("a.py", "000001.zip") + '"b.py".id = "000003"\n'
    files = {"000001.zip": zipped({"good.py": code()}), "b.py": code("000002")}
    looks = {"000001.zip": ["unseen_override"], "b.py": ["unseen_override"]}
    assert term.grade(files, lines) == term.grade() == looks
    assert (term.rows["000001.zip"].agents, term.rows["b.py"].student_id) == (0, "000003")
    term.lose_memory()
    assert term.grade() == looks
    lines += term.confirmation("b.py", "unseen_override") + '"000001.zip".reviewed.unseen_override = "Late"'
    assert term.grade(overrides=lines) == {}
    term.lose_memory()
    (term.course / "results/results.json").unlink()
    assert term.grade() == {}


def test_other_overrides_may_be_written_before_the_first_run(term):
    lines = ZERO + '"b.py".id = "000002"\n"b.py".full = { score = 5, reason = "Seen" }'
    assert term.grade({"a.py": "# Clave unica: 000001", "b.py": code()}, lines) == {}


@pytest.mark.parametrize(("content", "message"), [("{", "is damaged"), ('{"format": 99}', "newer grader")])
def test_a_memory_that_cannot_be_read_stops_the_run(term, content, message):
    write_files(term.course, {".grader/made_on.json": content})
    with pytest.raises(UsageError, match=message):
        term.grade({"a.py": code("000001")})


@pytest.mark.parametrize(
    ("change", "stale"),
    [
        ({f"answers/{QUESTIONS[0]}.tex": "Another answer"}, "counts"),
        ({"student_agents/a.ipynb": notebook("x = 1", "%%answer one\nAnother answer")}, "counts"),
        ({"student_agents/a.ipynb": notebook("x = 2")}, "counts, full.score, reviewed.library"),
        ({"student_agents/table.txt": "2"}, "counts, full.score, reviewed.library"),
        ({"student.toml": 'id = "000002"'}, "counts, full.score, reviewed.library"),
    ],
)
def test_a_decision_about_code_outlasts_a_change_to_the_answers_alone(term, change, stale):
    kit = kit_files(Student("000001", "Sample", code()))
    kit |= {"student_agents/table.txt": "1", "student_agents/a.ipynb": notebook("x = 1")}
    lines = '["a.pdf"]\nfull = { score = 5, reason = "Seen" }\nreviewed.library = "Allowed"\ncounts = true'
    assert term.grade({"a.pdf": report_pdf(kit)}, lines) == {}
    term.grade({"a.pdf": report_pdf(kit | change)})
    assert term.values("a.pdf", "stale_override")["keys"] == stale


def test_a_memory_of_an_earlier_format_is_rebuilt_from_the_results(term):
    term.grade({"a.py": code("000001")})
    write_files(term.course, {".grader/made_on.json": '{"format": 1}'})
    assert term.grade({"a.py": code("000001", 0.6)}, ZERO) == {"a.py": STALE}


def test_a_run_into_another_folder_does_not_show_the_new_file(term):
    term.grade({"a.py": code("000001")})
    term.grade({"a.py": code("000001", 0.6)}, out="trial")
    assert term.grade(overrides=ZERO) == {"a.py": STALE}


@pytest.mark.parametrize(
    ("before", "after"), [(code("000001"), code("000001", 0.6)), (code(), code())], ids=["ID", "content"]
)
def test_a_renamed_file_has_no_total_while_its_override_has_the_old_name(term, before, after):
    term.grade({"a.py": before, "other.py": code("000002", 0.7)}, ZERO)
    for files in ({"a.py": None, "new_000001.py": after}, {}):
        with pytest.raises(UsageError, match=r'no submission is called "a\.py"'):
            term.grade(files, marks=marks())
        assert term.looks() == {"new_000001.py": ["orphaned_override"]}
        assert term.rows["new_000001.py"].total.total is None
        term.lose_memory()
    assert term.grade(overrides=ZERO.replace("a.py", "new_000001.py")) == {}
    assert term.rows["new_000001.py"].total.total == 3.2


def test_deleting_a_file_that_was_set_aside_holds_no_total(term):
    term.grade({"old_000001.py": code(), "b.py": code("000001", 0.6)}, '"old_000001.py".counts = false')
    with pytest.raises(UsageError, match="no submission is called"):
        term.grade({"old_000001.py": None})
    assert term.looks() == {}
