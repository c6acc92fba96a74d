"""The files of questions/, and the rubrics and model answers that ship."""

import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.assignment import ASSIGNMENTS, Question, Rubric, RubricItem
from grader.bandits.environments import ENVIRONMENTS
from grader.core.errors import UsageError
from grader.core.settings import Settings
from grader.course.folder import Course
from grader.course.question_file import Line, parse_guide, parse_question, question_source
from grader.course.questions import KIT_QUESTIONS, kit_questions, question_files, shipped_questions
from tests.support import ROOT, shipped_ladders, write_files

FILE = """\
# Política óptima

order: 2
weight: 1.5
words: 120

## Question

Why explore?

$$a = b$$

## Rubric

- value (2.5): SECRET item
- long (1): Goes on
  over two lines
- wrong (-1): Calls greedy optimal

## Model answer

SECRET answer

### A heading of its own
"""
ITEMS = (
    RubricItem("value", 2.5, "SECRET item"),
    RubricItem("long", 1, "Goes on over two lines"),
    RubricItem("wrong", -1, "Calls greedy optimal"),
)
READ = Question(
    "Política óptima",
    "Why explore?\n\n$$a = b$$",
    1.5,
    120,
    Rubric(ITEMS, 3.5),
    "SECRET answer\n\n### A heading of its own",
)
BARE = "# T\n## Question\nQ\n## Rubric\n## Model answer\n"
ALWAYS_THE_BETTER_ARM = 0.01 + 0.98 * 2 / 3


def questions_of(folder, files, **settings):
    write_files(folder, {f"questions/{name}": content for name, content in files.items()})
    return Course(folder, Settings.model_validate(settings)).questions


def lines_of(text):
    return [Line("f", number, line) for number, line in enumerate(text.split("\n"), start=1)]


def all_shipped(name, language):
    games = {"environments": list(ENVIRONMENTS)} if name == "bandits" else {}
    return shipped_questions(Settings(assignment=name, language=language, games=games))


@pytest.mark.parametrize(
    "saved",
    [
        FILE.encode(),
        FILE.replace("\n", "\r\n").encode("utf-8-sig"),
        FILE.encode("utf-16"),
        FILE.encode("cp1252"),
        "\n\n" + FILE.replace("2.5", "+2,5").replace("-1", "−1").replace("weight:", "Weight ="),
        FILE.replace("## Question", "## pregunta").replace("## Rubric", "##Rúbrica:").replace("- ", "* "),
    ],
)
def test_a_file_reads_alike_however_it_is_saved(tmp_path, saved):
    assert questions_of(tmp_path, {"why.md": saved}) == {"why": READ}


def test_only_the_title_the_headings_and_the_question_are_needed(tmp_path):
    assert questions_of(tmp_path, {"a.md": BARE}) == {"a": Question("T", "Q", 1, 0, Rubric((), 10), "")}


def test_the_manuals_example_reads(tmp_path):
    example = re.search(r"```markdown\n(.*?)```", (ROOT / "docs/questions.md").read_text("utf-8"), re.S)[1]
    question = questions_of(tmp_path, {"exploring.md": example})["exploring"]
    assert (question.weight, question.rubric.out_of) == (2, 4.5)


def test_questions_go_by_their_order_and_then_by_name(tmp_path):
    orders = {"a": "", "b": "order: 10", "c": "order: 2.5", "d": "", "e": "order: 2"}
    files = {f"{key}.md": BARE.replace("\n", f"\n{line}\n", 1) for key, line in orders.items()}
    assert list(questions_of(tmp_path, files)) == ["e", "c", "b", "a", "d"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("# Política óptima", "Política", "line 1: the file must start with"),
        ("weight: 1.5", "wieght: 1.5", "line 4: .*Did you mean weight"),
        ("weight: 1.5", "weight: -1", "line 4: weight is"),
        ("weight: 1.5", "weight: nan", "line 4: weight is"),
        ("weight: 1.5", "weight: 1,500", "line 4: weight is"),
        ("weight: 1.5", "order: 3", "line 4: order is set twice"),
        ("weight: 1.5", "out of: 0", "line 4: out_of must be more"),
        ("words: 120", "words: 1.000", "line 5: words should be a whole"),
        ("words: 120", "shows: 1", 'line 5: shows is "1", and should be "code" or'),
        ("words: 120", "Some text", "line 5: only settings"),
        ("Why explore?\n\n$$a = b$$", "", "line 7: there is no question"),
        ("Why explore?", "Why?\0", "line 9: it holds the control character"),
        ("Why explore?", "```", "line 7: a block of code"),
        ("## Rubric", "## Rubrik", 'line 13: "## Rubrik" is not a known heading'),
        ("## Model answer", "## Rubric", "line 20: .*once too often"),
        ("(2.5)", "(two)", r'line 15: \(value\) is "two"'),
        ("- value (2.5):", "- 2.5:", "line 15: a rubric item has"),
        ("SECRET item", "", "line 15: a rubric item has"),
        ("  over two", "over two", "line 17: a rubric item has"),
        ("- wrong (-1):", "  - wrong -1:", "line 18: a rubric item has"),
        ("- long", "- value", "line 16: two items are called value"),
        *(
            ("$$a = b$$", secret, "line 11: students would read")
            for secret in ("### Answr", "**Solution:** 4", "- a (2): Says so", "Why? <!-- 4 -->")
        ),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(tmp_path, old, new, message):
    with pytest.raises(UsageError, match=f"^questions/why.md, {message}"):
        questions_of(tmp_path, {"why.md": FILE.replace(old, new)})


@pytest.mark.parametrize("typed", ["shows: code", "Shows = Código"])
def test_a_question_on_the_code_comes_last_and_has_no_answer_file(tmp_path, typed):
    files = {"a.md": BARE.replace("\n", f"\n{typed}\n", 1), "b.md": BARE}
    assert list(questions_of(tmp_path / "course", files)) == ["b", "a"]
    kit = write_files(tmp_path / "kit", {KIT_QUESTIONS: kit_questions(questions_of(tmp_path / "course", {}))})
    assert list(Course(kit, Settings()).prompts) == ["b", "my_agents"]


def test_a_comment_in_a_block_of_code_is_no_heading(tmp_path):
    text = "Read:\n\n```python\n# the agent\nx = 1\n```"
    assert questions_of(tmp_path, {"a.md": BARE.replace("\nQ\n", f"\n{text}\n")})["a"].text == text


def test_a_questions_parts_are_not_taken_for_rubric_items(tmp_path):
    text = "- Part (a): Why?\n- Part (b): How?"
    assert questions_of(tmp_path, {"a.md": BARE.replace("\nQ\n", f"\n{text}\n")})["a"].text == text


def test_a_link_to_questions_that_have_moved_does_not_bring_back_the_shipped_ones(tmp_path):
    (tmp_path / "questions").symlink_to("moved")
    with pytest.raises(UsageError, match="broken link"):
        assert Course(tmp_path, Settings()).questions


def test_no_slip_in_one_heading_or_in_both_lets_a_secret_into_the_question():
    def slips(heading):
        cut = [heading[:n] + heading[n + 1 :] for n in range(len(heading))]
        return [*cut, heading, "", heading[3:], f"**{heading[3:]}**", f"    {heading}", "## Question"]

    read = 0
    for rubric in slips("## Rubric"):
        for answer in slips("## Model answer"):
            try:
                text = FILE.replace("## Rubric", rubric).replace("## Model answer", answer)
                assert parse_question(lines_of(text))[0] == READ
                read += 1
            except UsageError:
                pass
    assert read > 1


@pytest.mark.parametrize(
    ("name", "message"),
    [
        *((name, "is not read") for name in ("x.md.txt", "x.MD", "x", "old/x.md", "x.md/y.md")),
        *((f"{key}.md", "A name starts") for key in ("A", "a b", "1", "ñ", "a%", "a__b", "a.b", "a" * 41)),
        *((f"{key}.md", "marks sheet") for key in ("exam", "examen", "id", "name", "late", "why_comment")),
        ("readme.md", "pass for an answer"),
        ("aux.md", "Windows"),
        ("copy.md", "both have order 2"),
    ],
)
def test_a_file_that_cannot_be_a_question_is_never_passed_over(tmp_path, name, message):
    with pytest.raises(UsageError, match=message):
        questions_of(tmp_path, {"why.md": FILE, name: FILE})


def test_every_wrong_file_is_named_at_once_and_editors_leftovers_are_not(tmp_path):
    files = dict.fromkeys(["a.md", "b.md", ".DS_Store", "a.md~", ".a.md.swp", "#a.md#"], "x")
    with pytest.raises(UsageError) as error:
        questions_of(tmp_path, files | {"big.md": "x" * 100_001})
    assert re.findall(r"(?m)^questions/([\w.]+)", str(error.value)) == ["a.md", "b.md", "big.md"]


@pytest.mark.parametrize("folder", ["Questions", "preguntas"])
def test_a_folder_with_nearly_the_right_name_is_not_passed_over(tmp_path, folder):
    with pytest.raises(UsageError, match=f"{folder}/ is not read"):
        assert Course(write_files(tmp_path, {f"{folder}/a.md": FILE}), Settings()).questions


@pytest.mark.parametrize("files", [{".keep": ""}, {"a.md": FILE.replace("1.5", "0")}])
def test_answers_that_count_need_a_question_that_counts(tmp_path, files):
    with pytest.raises(UsageError, match="40% of the grade"):
        questions_of(tmp_path, files)
    assert len(questions_of(tmp_path, files, scoring={"agents_weight": 1})) == ("a.md" in files)


WORDS = st.text(st.characters(categories=["L", "N", "P", "S"]) | st.just(" "), min_size=1).map(
    lambda text: " ".join(f"x{text}".split())
)
NUMBERS = st.floats(0, 10_000)
RUBRICS = st.builds(
    Rubric,
    st.lists(
        st.builds(RubricItem, st.from_regex(r"[\w-]+", fullmatch=True), st.floats(-100, 100), WORDS),
        max_size=4,
        unique_by=lambda item: item.name,
    ).map(tuple),
    NUMBERS.filter(bool),
)


@given(
    st.builds(
        Question, WORDS, st.just(READ.text), NUMBERS, st.integers(0, 999), RUBRICS, WORDS, st.booleans()
    )
)
def test_what_is_written_reads_back_equal(question):
    assert parse_question(lines_of(question_source(question, 3, "es"))) == (question, 3)


@pytest.mark.parametrize("language", ["en", "es"])
@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_shipped_questions_have_a_short_rubric_and_read_back_from_their_files(tmp_path, name, language):
    questions = all_shipped(name, language)
    written = Course(write_files(tmp_path, question_files(questions, language)), Settings()).questions
    assert list(written.items()) == list(questions.items())
    for question in questions.values():
        items = question.rubric.items
        assert question.rubric.most == question.rubric.out_of == 10
        assert len(items) <= 8
        assert all(len(item.text) <= 105 and not re.search(r"[$*`\\]", item.text) for item in items)
        assert question.words


@pytest.mark.parametrize("language", ["en", "es"])
@pytest.mark.parametrize("name", ["bandits", "markov"])
def test_a_rubric_has_few_items_and_one_deduction_and_its_model_answer_fits_the_length(name, language):
    for question in all_shipped(name, language).values():
        *gains, deduction = question.rubric.items
        assert len(gains) <= 5
        assert deduction.points < 0 < min(item.points for item in gains)
        answer = re.split(r"\*\*(?:Marking|Al calificar)\.", question.model_answer)[0].split(".**")[-1]
        assert len(re.findall(r"[^\W\d]+", re.sub(r"\$+[^$]+\$+", "x", answer))) <= 1.1 * question.words


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_both_languages_give_the_same_points_and_figures(name):
    def substance(question):
        figures = re.findall(r"[0-9]+(?:\.[0-9]+)?", question.model_answer)
        return question.words, [(item.name, item.points) for item in question.rubric.items], sorted(figures)

    for english, spanish in zip(*(all_shipped(name, code).values() for code in ("en", "es")), strict=True):
        assert substance(english) == substance(spanish)
        assert not set(english.model_answer.split("\n\n")[-2:]) & set(spanish.model_answer.split("\n\n"))
        assert not set(english.rubric.items) & set(spanish.rubric.items)


def test_the_bandits_model_answers_quote_the_exact_optima():
    for key, question in shipped_questions(Settings()).items():
        level = re.search(r"Assume the (\w+) level", question.text)[1]
        loss = shipped_ladders()[level].limit.cells["/".join(key.rsplit("_", 1))].loss
        assert f"{ALWAYS_THE_BETTER_ARM - loss / 100:.6f}".rstrip("0") in question.model_answer


def test_under_other_rules_a_model_answer_says_that_its_figures_are_not_for_them():
    usual = shipped_questions(Settings())["periodic_constant"].model_answer
    other = shipped_questions(Settings(games={"period": 20}))["periodic_constant"].model_answer
    caution, rest = other.split("\n\n", 1)
    assert ("default rules" in caution, "`period`" in caution, rest) == (True, True, usual)


def test_an_assignments_file_with_no_rubric_is_all_model_answer():
    assert parse_guide(lines_of("#### Points\n\n- **2**: why\n"), Question("T", "Q")) == Question(
        "T", "Q", model_answer="#### Points\n\n- **2**: why"
    )


def test_a_kit_has_the_questions_alone_whatever_folders_a_student_makes(tmp_path):
    write_files(tmp_path, {KIT_QUESTIONS: kit_questions({"why": READ, "a": READ})})
    asked = replace(READ, rubric=Rubric(), model_answer="")
    assert list(questions_of(tmp_path, {"notes.txt": "mine"}).items()) == [("why", asked), ("a", asked)]
