import textwrap
from pathlib import Path

import pytest

from grader.core.errors import UsageError
from grader.engine.scoring.gate import released_totals
from tests import class_agents as agents
from tests.answers_support import INDEPENDENT
from tests.grading_support import notebook
from tests.messy_class import QUESTIONS, Student, kit_files, old_answers, report_pdf, zipped
from tests.support import write_files
from tests.term_support import code, marks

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
    ],
)
def test_a_new_line_is_about_what_the_last_run_showed(term, line, key):
    term.grade({"a.py": code("000001")})
    assert term.grade({"a.py": code("000002")}, f'"a.py".{line}') == {"a.py": STALE}
    assert (term.values("a.py", "stale_override")["keys"], term.rows["a.py"].student_id) == (key, "000002")


@pytest.mark.parametrize("settled", ["", ZERO.replace("0", "4")])
def test_deleting_or_changing_the_line_settles_it(term, settled):
    term.grade({"a.py": code("000001")})
    assert term.grade({"a.py": code("000001", 0.6)}, ZERO) == {"a.py": STALE}
    assert term.grade(overrides=settled) == {}


def test_a_confirmation_is_for_the_file_that_it_named(term):
    term.grade({"a.py": code("000001")})
    term.grade({"a.py": code("000001", 0.6)}, ZERO)
    assert term.grade({"a.py": code("000001", 0.7)}, ZERO + term.confirmation("a.py")) == {"a.py": STALE}


def test_grading_another_folder_or_losing_the_record_confirms_nothing(term):
    term.grade({"a.py": code("000001")})
    term.grade({"a.py": code("000001", 0.6)}, ZERO)
    write_files(term.course, {"late/b.py": code("000002")})
    assert term.grade(source=Path("late")) == {}
    assert term.grade() == {"a.py": STALE}
    term.lose_record()
    assert term.grade() == term.grade() == {"a.py": STALE}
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
    assert term.rows["a.py"].joined == ("README.md", "table.py")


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
    assert term.grade({"000003.py": source})["000001.py"] == ["copy", "copy", *STALE]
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
    assert term.grade(handed_in("000002", f"{copied} More."))["000001"] == ["copy", *STALE]
    assert term.grade(handed_in("000002", copied) | handed_in("000003", copied))["000001"][1:] == [
        "copy",
        *STALE,
    ]
    assert term.grade(overrides=lines + '"000003".counts = false') == {}


def test_a_line_that_goes_against_work_that_no_run_has_shown_is_asked_about(term):
    lines = ZERO.replace("a.py", "000001.zip") + '"b.py".id = "000003"\n'
    files = {"000001.zip": zipped({"good.py": code()}), "b.py": code("000002")}
    assert term.grade(files, lines) == term.grade() == {"000001.zip": STALE, "b.py": STALE}
    lines += term.confirmation("b.py") + term.confirmation("000001.zip")
    assert term.grade(overrides=lines) == {}
    assert (term.rows["000001.zip"].agents, term.rows["b.py"].student_id) == (0, "000003")
    term.lose_record()
    (term.course / "results/results.json").unlink()
    assert term.grade() == {}


def test_other_overrides_may_be_written_before_the_first_run(term):
    lines = ZERO + '"b.py".id = "000002"\n"b.py".full = { score = 5, reason = "Seen" }'
    assert term.grade({"a.py": "# Clave unica: 000001", "b.py": code()}, lines) == {}


@pytest.mark.parametrize(
    ("change", "stale"),
    [
        ({f"answers/{QUESTIONS[0]}.tex": "Another answer"}, "counts"),
        ({"student_agents/a.ipynb": notebook("x = 1", "%%answer one\nAnother answer")}, "counts"),
        ({"student_agents/a.ipynb": notebook("x = 2")}, "counts, full.score"),
        ({"student_agents/table.txt": "2"}, "counts, full.score"),
    ],
)
def test_a_decision_about_code_outlasts_a_change_to_the_answers_alone(term, change, stale):
    kit = kit_files(Student("000001", "Sample", code()))
    kit |= {"student_agents/table.txt": "1", "student_agents/a.ipynb": notebook("x = 1")}
    lines = '["a.pdf"]\nfull = { score = 5, reason = "Seen" }\nreviewed.library = "Allowed"\ncounts = true'
    assert term.grade({"a.pdf": report_pdf(kit)}, lines) == {}
    term.grade({"a.pdf": report_pdf(kit | change)})
    assert term.values("a.pdf", "stale_override")["keys"] == stale


def test_a_run_into_another_folder_does_not_show_the_new_file(term):
    term.grade({"a.py": code("000001")})
    term.grade({"a.py": code("000001", 0.6)}, out="trial")
    assert term.grade(overrides=ZERO) == {"a.py": STALE}


def test_a_line_follows_its_file_to_a_new_name_and_not_its_name_to_another_file(term):
    first, second = code("000001"), code("000002", 0.7)
    term.grade({"a.py": first, "b.py": second})
    line = '"a.py".full = { file = "a.py", function = "full_information_agent" }\n'
    line += '"a.py".minimal = { score = 5, reason = "Seen" }'
    term.grade(overrides=line)
    assert term.grade({"a.py": second, "b.py": first}) == {}
    assert [row.levels["minimal"].score for row in term.rows.values()] == [0, 5]
    assert term.grade(overrides="") == {}
    assert [row.levels["minimal"].score for row in term.rows.values()] == [0, 0]


def test_a_score_is_asked_about_for_the_students_new_work_under_any_name(term):
    term.grade({"a.py": code("000001")})
    term.grade(overrides=ZERO)
    assert term.grade({"a.py": None, "new.py": code("000001", 0.6)}, marks=marks()) == {"new.py": STALE}
    assert term.grade(overrides=ZERO.replace("a.py", "new.py")) == {}
    assert term.rows["new.py"].total.total == 3.2


def test_deleting_a_file_that_was_set_aside_asks_nothing(term):
    term.grade({"old.py": code("000001"), "b.py": code("000001", 0.6)}, '"old.py".counts = false')
    assert term.grade({"old.py": None}) == {}


def test_a_line_for_a_name_that_no_file_has_had_holds_back_every_grade(term):
    with pytest.raises(UsageError, match=r'no submission is called "a\.py". Did you mean "aa\.py"'):
        term.grade({"aa.py": code("000001")}, ZERO, marks())
    assert (term.looks(), released_totals(term.results)) == ({}, {})
    term.grade(overrides="")
    assert list(released_totals(term.results)) == ["000001"]


def test_identical_files_keep_their_own_decisions(term):
    term.grade({"a.py": code(), "b.py": code()})
    term.grade(overrides='"a.py".id = "000001"\n"b.py".id = "000002"\n' + ZERO)
    term.grade({"a.py": None, "c.py": code()})
    assert [(row.student_id, row.agents == 0) for row in term.rows.values()] == [
        ("000002", False),
        ("000001", True),
    ]
