import pytest

from grader.course.folder import Course
from grader.student.pdf.answers import read_answers
from tests.student_support import needs_tex, student_folder
from tests.support import write_files

pytestmark = needs_tex


@pytest.fixture
def folder(tmp_path):
    return student_folder(tmp_path)


def read(folder, text):
    write_files(folder, {"report_template/answers/fixed_constant.md": text})
    answers, warnings = read_answers(Course.around(folder), {})
    return answers["fixed_constant"].latex, warnings


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("[1]: Sutton y Barto", "{[}1{]}: Sutton y Barto"),
        ("a\n\n[^2]: unused note", ": unused note"),
        ("a[^one]\n\n[^one]: used note", r"\footnote{used note}"),
        ("(1-p)*T + p*(1-q) $a*b$ `c*d` *so*", r"(1-p)*T + p*(1-q) \(a*b\) \texttt{c*d} \emph{so}"),
        (r"$$ (1-\epsilon)% \text{del tiempo} $$", r"(1-\epsilon)\% \text{del tiempo}"),
        (
            "```python\nx\n```\n\nii. [see][it] &amp;\n\n[it]: https://a.example",
            r"\href{https://a.example}{see}",
        ),
    ],
)
def test_text_that_looks_like_markup_is_kept_without_a_warning(folder, text, kept):
    latex, warnings = read(folder, text)
    assert kept in latex
    assert not warnings


def test_dropped_words_and_comments_in_maths_are_told_by_line(folder):
    text = "reward\n\n|a|b|\n|-|-|\n| x | y | expected reward |\n\n$$\nx % half of my answer\n$$"
    _, (comment, lost) = read(folder, text)
    assert "md:8: “half of my answer”" in comment
    assert "md:5: “expected reward”" in lost
