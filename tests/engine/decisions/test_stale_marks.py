import json
import shutil
from contextlib import suppress

import pytest

from grader.core.errors import UsageError
from grader.core.records.work import BLANK
from grader.core.settings import Settings
from grader.course.folder import NOTEBOOK
from grader.course.starting_files import starting_files
from grader.engine.decisions import answers
from tests.messy_class import QUESTIONS, Student, kit_files, old_answers, report_pdf, zipped
from tests.term_support import code, marks

pytestmark = pytest.mark.slow

FIRST, SECOND, LAST = QUESTIONS[0], QUESTIONS[1], QUESTIONS[-1]
STUDENT = Student("000001", "Sample", code())
KIT = kit_files(STUDENT) | {
    f"answers/{SECOND}.tex": r"See \includegraphics{plot}",
    "answers/plot.png": b"a picture",
    f"answers/{LAST}.tex": "",
}
REWRITTEN = KIT | {f"answers/{FIRST}.tex": "Another answer"}
OTHER_CODE = {"student_agents/agents.py": code(threshold=0.6)}
STALE = {"a.pdf": ["stale_marks"]}


def stale_questions(term, submission):
    return term.values(submission, "stale_marks")["questions"]


@pytest.fixture
def marked(term):
    term.grade({"a.pdf": report_pdf(KIT)})
    assert term.grade(marks=marks(submission="a.pdf")) == {}
    return term


@pytest.mark.parametrize(
    ("change", "question"),
    [(REWRITTEN, FIRST), ({"answers/plot.png": b"another"}, SECOND), ({"scan.jpg": b"by hand"}, LAST)],
)
def test_only_the_answer_that_changed_needs_a_look(marked, change, question):
    assert marked.grade({"a.pdf": report_pdf(KIT | change)}) == marked.grade() == STALE
    assert (stale_questions(marked, "a.pdf"), marked.rows["a.pdf"].total.total) == (question, None)
    assert marked.grade(marks=marks(submission="a.pdf", **{question: 9})) == {}
    assert marked.rows["a.pdf"].total.total is not None


def test_other_code_and_other_whitespace_need_no_look(marked):
    spaced = {f"answers/{FIRST}.tex": KIT[f"answers/{FIRST}.tex"].replace(" de ", "\r\n  de ")}
    assert marked.grade({"a.pdf": report_pdf(KIT | OTHER_CODE | spaced)}) == {}


def test_a_confirmation_holds_until_the_answer_changes_again(marked):
    marked.grade({"a.pdf": report_pdf(REWRITTEN)})
    assert marked.grade(overrides=marked.confirmation("a.pdf", "stale_marks")) == {}
    assert marked.grade({"a.pdf": report_pdf(REWRITTEN | {"answers/plot.png": b"another"})}) == STALE
    assert stale_questions(marked, "a.pdf") == SECOND


@pytest.mark.parametrize("submission", ["", "a.pdf", "again.zip"])
def test_a_new_name_hides_no_change(marked, submission):
    files = {"a.pdf": None, "again.zip": zipped(REWRITTEN)}
    assert marked.grade(files, marks=marks(submission=submission)) == {"again.zip": ["stale_marks"]}
    assert stale_questions(marked, "again.zip") == FIRST
    assert marked.grade(marks=marks(submission=submission, **{FIRST: 9})) == {}


def test_new_marks_are_about_what_the_last_run_showed(term):
    term.grade({"a.pdf": report_pdf(KIT)})
    assert term.grade({"a.pdf": report_pdf(REWRITTEN)}, marks=marks()) == STALE
    assert stale_questions(term, "a.pdf") == FIRST


def test_a_sheet_that_is_saved_after_a_run_showed_another_answer_is_asked_about(term):
    term.grade({"a.pdf": report_pdf(KIT)})
    term.grade({"a.pdf": report_pdf(KIT | {f"answers/{FIRST}.tex": "No idea."})})
    assert term.grade(marks=marks(**{FIRST: 10})) == STALE
    assert (stale_questions(term, "a.pdf"), term.rows["a.pdf"].total.total) == (FIRST, None)
    assert term.grade(marks=marks(**{FIRST: 0})) == {}


@pytest.mark.parametrize("row_names", ["tarea.zip", ""])
def test_marks_outlast_a_new_name_that_gives_the_id(term, row_names):
    work = zipped({path: text for path, text in KIT.items() if path != "student.toml"})
    term.grade({"tarea.zip": work})
    term.grade(marks=marks("", "tarea.zip", days_late=1))
    before = term.rows["tarea.zip"].total
    sheet = marks("000001" * (not row_names), row_names, days_late=1)
    assert term.grade({"tarea.zip": None, "000001.zip": work}, marks=sheet) == {}
    assert term.rows["000001.zip"].total == before
    assert before.late_penalty == 1


@pytest.mark.parametrize("name", ["marks.csv", "overrides.toml"])
def test_a_lost_file_comes_back_as_it_was(marked, name, capsys):
    marked.grade(overrides='"a.pdf".full = { score = 5, reason = "Seen" }', marks=marks(days_late=2))
    before = marked.rows["a.pdf"].total, (marked.course / name).read_bytes()
    (marked.course / name).unlink()
    assert marked.grade() == {}
    assert (marked.rows["a.pdf"].total, (marked.course / name).read_bytes()) == before
    assert f"{name} was missing" in capsys.readouterr().out


@pytest.mark.parametrize("sheet", ["student_id,one\n", marks(), "student_id,comment\n000001,Good\n"])
def test_what_canvas_calls_late_is_asked_about_whatever_the_sheet_holds(term, sheet):
    assert term.grade({"ana_LATE_701234_9002_a.py": code("000001")}, marks=sheet) == {
        "ana_701234": ["days_unknown"]
    }


def test_marks_by_id_do_not_pass_to_the_submission_that_supersedes(term):
    term.grade({"old.pdf": report_pdf(KIT)}, marks=marks())
    assert term.grade({"a.pdf": report_pdf(REWRITTEN)}, '"a.pdf".counts = true') == STALE


def test_losing_the_record_or_editing_the_row_confirms_nothing(marked):
    marked.grade({"a.pdf": report_pdf(REWRITTEN)})
    marked.lose_record()
    assert marked.grade() == marked.grade(marks=marks()) == STALE
    assert stale_questions(marked, "a.pdf") == FIRST


def test_an_answer_in_a_document_is_the_whole_document(term):
    term.grade({"a/agents.py": code("000001"), "a/answers.docx": "first"}, marks=marks())
    assert term.grade({"a/agents.py": code("000001", 0.6)}) == {}
    assert term.grade({"a/answers.docx": "second"}) == {"a": ["stale_marks"]}


def test_marking_and_joining_at_once_needs_no_look(term):
    term.grade({"a.py": code("000001"), "README.md": old_answers(Student("", "", ""))})
    assert term.grade(overrides='"README.md".part_of = "a.py"', marks=marks()) == {}
    assert term.grade({"README.md": None}, overrides="") == {"a.py": ["stale_marks"]}


def test_a_grader_that_reads_answers_differently_causes_no_look(marked, monkeypatch):
    shutil.rmtree(marked.course / ".grader/cache")
    blank = {LAST: BLANK}  # whatever a later grader finds there is new to its marker
    monkeypatch.setattr(answers._WrittenWork, "hash_of", lambda _, key: blank.get(key, f"otherwise {key}"))
    assert marked.grade() == marked.grade({"a.pdf": report_pdf(KIT | OTHER_CODE)}) == {}


ANSWERED = kit_files(STUDENT) | {
    f"answers/{FIRST}.tex": r"\input{parte1} and agents.py",
    f"answers/{SECOND}.tex": "![](one.png) ![](two.png) ![](my%20fig.svg)",
    "answers/parte1.tex": r"\includegraphics{inner}",
    "answers/inner.png": "inner",
    "answers/one.png": "one",
    "answers/two.png": "two",
    "answers/my fig.svg": "<svg/>",
    "scan1.docx": "first",
}


@pytest.mark.parametrize(
    ("change", "questions"),
    [
        ({"answers/my fig.svg": "<svg></svg>"}, [SECOND]),
        ({"answers/parte1.tex": "Other words"}, [FIRST]),
        ({"answers/inner.png": "another"}, [FIRST]),
        ({f"answers/{LAST}_v2.md": "Read this one"}, [LAST]),
        ({"answers/correction.md": "Read this one"}, QUESTIONS),
        ({"scan1.docx": "second"}, QUESTIONS),
        ({"answers/one.png": "two", "answers/two.png": "one"}, [SECOND]),
        (OTHER_CODE | {"answers/parte1.tex": "\\includegraphics{inner}\r\n", "notes.md": "To do"}, []),
    ],
)
def test_an_answer_includes_what_it_names_and_the_documents_beside_it(term, change, questions):
    term.grade({"a.zip": zipped(ANSWERED)}, marks=marks())
    assert term.grade({"a.zip": zipped(ANSWERED | change)}) == (
        {"a.zip": ["stale_marks"]} if questions else {}
    )
    assert not questions or stale_questions(term, "a.zip") == ", ".join(questions)


def test_a_notebooks_own_markdown_is_shown_and_may_be_the_answer(term):
    def book(text, threshold=0.5):
        kit = json.loads(starting_files(Settings(), Settings().load_assignment().questions("en"))[NOTEBOOK])
        kit["cells"] = [cell for cell in kit["cells"] if cell["cell_type"] == "markdown"]
        for kind, source in (("code", code("000001", threshold)), ("markdown", text)):
            kit["cells"].append({"cell_type": kind, "metadata": {}, "source": source})
        return {"a.ipynb": json.dumps(kit)}

    term.grade(book("My first thought"), marks=marks())
    page = (term.course / "results/index.html").read_text("utf-8")
    assert "a.ipynb, as typed</summary><pre>My first thought</pre>" in page
    assert term.grade(book("My first thought", 0.6)) == {}
    assert term.grade(book("My second thought", 0.6)) == {"a.ipynb": ["stale_marks"]}


@pytest.mark.parametrize("out", ["results", "trial"])
def test_new_marks_need_a_look_where_two_results_folders_showed_different_work(term, out):
    term.grade({"a.pdf": report_pdf(KIT)})
    term.grade({"a.pdf": report_pdf(REWRITTEN)}, out="trial")
    assert term.grade(marks=marks(), out=out) == STALE
    assert stale_questions(term, "a.pdf") == FIRST
    assert term.grade(overrides=term.confirmation("a.pdf", "stale_marks")) == {}


def test_a_folder_that_is_up_to_date_causes_no_look(term):
    term.grade({"a.pdf": report_pdf(REWRITTEN)}, out="trial")
    term.grade()
    assert term.grade(marks=marks()) == {}


@pytest.mark.parametrize(("threshold", "columns"), [(0.5, "days_late"), (0.6, "adjustment, days_late")])
def test_days_late_and_an_adjustment_do_not_pass_to_a_late_replacement(term, threshold, columns):
    on_time, late = "ana_701234_9001_a.py", "ana_LATE_701234_9002_a.py"
    assert term.grade({on_time: code("000001")}, marks=marks(days_late=0, adjustment=1)) == {}
    assert term.grade({on_time: None, late: code("000001", threshold)}) == {
        "ana_701234": ["stale_marks", "days_unknown"]
    }
    assert (stale_questions(term, "ana_701234"), term.rows["ana_701234"].total.total) == (columns, None)
    assert term.grade(marks=marks(days_late=2, adjustment=0.5)) == {}


def test_a_confirmed_adjustment_outlasts_a_new_name_but_not_other_code(term):
    term.grade({"a.py": code("000001")}, marks=marks(adjustment=1))
    assert term.grade({"a.py": None, "b.py": code("000001")}) == {}
    assert term.grade({"b.py": code("000001", 0.6)}) == {"b.py": ["stale_marks"]}
    assert term.grade(overrides=term.confirmation("b.py", "stale_marks")) == {}
    assert term.grade({"b.py": code("000001", 0.7)}) == {"b.py": ["stale_marks"]}


@pytest.mark.parametrize("first_id", ["000001", None])
@pytest.mark.parametrize("was_read", [True, False])
def test_a_row_without_an_id_does_not_pass_to_another_student(term, first_id, was_read):
    sheet = marks("", "a.py", exam=9, comment="Private")
    term.grade({"a.py": code(first_id)}, marks=sheet if was_read else None)
    for _ in range(2):
        with suppress(UsageError):  # which names the row, if it is new and the two IDs differ
            term.grade({"a.py": code("000002", 0.6)}, marks=sheet)
        term.looks()
        assert term.rows["a.py"].total.total is None
        assert "Private" not in (term.course / "results/feedback/000002.txt").read_text("utf-8")
    term.grade(marks=marks("000002", "a.py", exam=7))
    assert term.rows["a.py"].marks.exam == 7


def test_a_row_without_an_id_stays_with_the_student_who_is_then_identified(term):
    term.grade({"a.py": code()}, marks=marks("", "a.py"))
    assert term.grade(overrides='"a.py".id = "000001"') == {}
    assert term.grade({"a.py": code("000001", 0.6)}, overrides="") == {}
