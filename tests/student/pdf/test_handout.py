"""What the handout teaches, and what it keeps from students."""

import ast
import re
import zipfile
from dataclasses import replace

import pytest

from grader.assignment import ASSIGNMENTS
from grader.bandits.observation import MESSAGE, observer
from grader.core.settings import Settings
from grader.course.folder import Course
from grader.engine.intake.downloads.folders import read_submission
from grader.engine.playing.calibration import load_shipped
from grader.presentation import presentation_of
from grader.student.kit import kit_files
from grader.student.pdf.handout import handout_figures, handout_markdown
from tests.own_support import own_course
from tests.student_support import ENGINES, FORM, command, pdf_text, student_folder
from tests.support import run_grader, shipped_ladders, three_agents, write_files

pytestmark = pytest.mark.slow

OWN = """# Mine
weight: {weight}
## Question
Why?

```python
# a comment
```
## Rubric
- why (2): PRIVATE item
## Model answer
PRIVATE answer
"""
TELLING_WORDS = 10  # in a row. Fewer may be a phrase of the question or of the rules


def handout(folder, **settings):
    settings = Settings.model_validate(settings)
    ladders = shipped_ladders(settings.assignment)
    return handout_markdown(Course(folder, settings), presentation_of(settings), ladders)


def section(text, heading):
    return text.split(f"\n## {heading}\n")[1].split("\n## ")[0]


def runs(text):
    words = re.findall(r"[^\W\d_]{2,}", text.lower())
    return set(zip(*(words[n:] for n in range(TELLING_WORDS)), strict=False))


def given_away(questions, text):
    """The rubric items that `text` holds, and the runs of words that it shares with a model answer."""
    items = [item.text for question in questions.values() for item in question.rubric.items]
    answers = set().union(*(runs(question.model_answer) for question in questions.values()))
    asked = set().union(*(runs(question.text) for question in questions.values()))
    return [item for item in items if item in text] + sorted((answers - asked) & runs(text))


@pytest.mark.parametrize("language", ["en", "es"])
@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_no_handout_or_kit_gives_away_a_shipped_rubric_or_model_answer(tmp_path, name, language):
    settings = Settings(assignment=name, language=language)
    course = Course(tmp_path, settings)
    kit = kit_files(course, presentation_of(settings), load_shipped(settings))
    texts = [content.decode() for path, content in kit.items() if not re.fullmatch(r"grader/.*\.py", path)]
    texts.append(handout(tmp_path, assignment=name, language=language))
    assert given_away(course.questions, "\n".join(texts)) == []
    first = next(iter(course.questions.values()))
    assert given_away(course.questions, first.model_answer)
    assert given_away(course.questions, first.rubric.items[0].text)


def test_a_courses_own_questions_are_asked_with_their_shares_and_nothing_private(tmp_path):
    write_files(tmp_path, {f"questions/{key}.md": OWN.format(weight=n) for key, n in (("a", 3), ("b", 1))})
    write_files(tmp_path, {"questions/c.md": OWN.format(weight="0\nshows: code")})
    text, settings = handout(tmp_path), Settings()
    asked = section(text, "Questions")
    assert re.findall(r"\(`(\w+)`; (\d+)%", asked) == [("a", "75"), ("b", "25")]
    assert "3.  **Mine** (nothing to write: the marker reads your agents' code; 0%" in asked
    assert "    Why?\n\n    ```python\n    # a comment\n    ```" in asked
    kit = kit_files(Course(tmp_path, settings), presentation_of(settings), load_shipped(settings))
    assert [path for path in kit if "/answers/" in path and path.startswith("report_")] == [
        "report_template/answers/a.tex",
        "report_template/answers/b.tex",
        "report_template/answers/my_agents.tex",
    ]
    assert not re.search(b"PRIVATE (item|answer)", b"".join([text.encode(), *kit.values()]))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_report_made_in_the_instructors_folder_holds_no_rubric_or_model_answer(
    tmp_path, monkeypatch, engine
):
    monkeypatch.chdir(student_folder(tmp_path, FORM | {"student_agents/agents.py": three_agents()}))
    command("questions")
    write_files(
        tmp_path, {"questions/mine.md": OWN.format(weight=1), "report_template/answers/mine.md": "Because."}
    )
    write_files(tmp_path, {"questions/on_code.md": OWN.format(weight="1\nshows: code")})
    assert "on_code" not in command("report", "--games", 2, "--engine", engine).output
    report = tmp_path / "dist/012345.pdf"
    assert re.search(r"Mine Why\? # a comment Because\.", pdf_text(report))
    attached = [content.decode(errors="replace") for content in read_submission(report).files.values()]
    everything = "\n".join([pdf_text(report), *attached])
    assert "PRIVATE" not in everything
    assert given_away(Course.here().questions, everything) == []


def test_a_released_kit_asks_and_checks_the_courses_own_questions(tmp_path, monkeypatch):
    files = {"assignment.toml": 'language = "es"', "questions/mine.md": OWN.format(weight=1)}
    monkeypatch.chdir(write_files(tmp_path / "course", files))
    command("release")
    zipfile.ZipFile("dist/bandits-kit.zip").extractall(tmp_path)
    kit = tmp_path / "bandits-kit"
    assert not [path for path in kit.rglob("*.*") if path.is_file() and b"PRIVATE " in path.read_bytes()]
    assert re.search(r"Mine \(mine\) Why\?", pdf_text(kit / "handout.pdf"))
    assert list(Course.around(kit).questions) == ["mine"]
    assert "Comandos:" in run_grader(kit, "--help").stdout


def test_a_course_with_no_questions_says_nothing_of_marking_them(tmp_path):
    text = handout(write_files(tmp_path, {"questions/.keep": ""}), scoring={"agents_weight": 1})
    assert not re.search("## (Questions|How answers)", text)


@pytest.mark.parametrize("language", ["en", "es"])
@pytest.mark.parametrize("reveal_p2", [False, True])
def test_the_example_of_env_info_is_what_an_agent_gets(language, reveal_p2):
    settings = Settings(language=language, games={"reveal_p2": reveal_p2, "constant_turns": 30})
    lesson = "\n".join(topic.text for topic in presentation_of(settings).topics("lesson"))
    observe = observer("full", reveal_p2)
    for turn, (arm, reward) in enumerate([(0, 0), (1, 1), (1, 0), (0, 1)]):
        env_info = observe(MESSAGE.pack(turn, 30, arm, reward, 0.62, 0.35))
    assert ast.literal_eval(re.search("env_info = (.*?)```", lesson, re.S)[1]) == env_info


@pytest.mark.parametrize("language", ["en", "es"])
def test_the_worked_example_has_the_right_values_and_marks(tmp_path, language):
    example = handout(tmp_path, language=language).split("\n### ")[-1].split("\n## ")[0]
    value = 0
    for _ in range(3):
        value = sum(max(roll, value) for roll in range(1, 7)) / 6
        assert f" {round(value, 2)}" in example
    rows = re.findall(r"\| (\d) \| (\w+) \| (\w+) \|", example)
    marks = [sum(int(row[0]) for row in rows if row[column] != "no") for column in (1, 2)]
    assert "| **{}** | **{}** |".format(*marks) in example


@pytest.mark.parametrize(
    ("games", "explained"),
    [({}, True), ({"hide_random_horizon": True}, False), ({"horizons": ["constant"]}, False)],
)
def test_an_unknown_horizon_is_explained_where_agents_are_told_it(tmp_path, games, explained):
    assert ("A question that calls $T$ unknown" in handout(tmp_path, games=games)) == explained


def test_the_exam_and_lateness_have_a_section_of_their_own(tmp_path):
    rules = section(handout(tmp_path, late={"grace_days": 2}, exam={"rule": "higher"}), "Exam and lateness")
    assert re.search("the higher of the two.*Each day late.*Part of a day.*grace: 2", rules, re.S)
    assert "late" not in section(handout(tmp_path, late={"points_per_day": 0}), "Exam")


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_a_handout_has_the_pictures_that_it_shows(tmp_path, name):
    figures = handout_figures(presentation_of(Settings(assignment=name)))
    for language in ("en", "es"):
        text = handout(tmp_path, assignment=name, language=language)
        assert re.findall(r"!\[.*\]\((.*)\)", text) == list(figures)
    assert all(content.startswith(b"\x89PNG") for content in figures.values())


@pytest.mark.parametrize(
    ("deadline", "printed"),
    [
        ("2027-03-15", "15 de marzo de 2027 (America/Mexico City)"),
        ("2027-03-15T23:59:00", "15 de marzo de 2027, 23:59 (America/Mexico City)"),
        ("2027-03-15T23:59:00Z", "15 de marzo de 2027, 23:59 UTC"),
    ],
)
def test_the_deadline_has_its_time_zone(tmp_path, deadline, printed):
    settings = Settings(language="es", course={"deadline": deadline, "timezone": "America/Mexico_City"})
    text = handout_markdown(Course(tmp_path, settings), presentation_of(settings), shipped_ladders())
    assert f"**Fecha de entrega:** {printed}" in map(str.strip, text.splitlines())


def test_an_own_assignment_says_itself_which_methods_are_allowed(tmp_path):
    course, ladder = own_course(tmp_path / "own"), shipped_ladders()["full"]
    presentation = presentation_of(course.settings)
    own = handout_markdown(course, presentation, {"guesser": replace(ladder, baselines={})})
    assert ("- You may use AI assistants and any method.\n" in own, "machine learning" in own) == (
        True,
        False,
    )
    assert "You may not use machine learning" in handout(tmp_path)
