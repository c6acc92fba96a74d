import re
from dataclasses import replace
from string import ascii_lowercase

import pytest

from grader.core.files import PACKAGE
from grader.core.records.matches import Pair
from grader.core.settings import Settings
from grader.course.folder import Course
from grader.engine.intake.answers.finding import ANY_QUESTION
from grader.engine.pipeline.class_grader import load_template
from grader.engine.reporting.class_answers import ClassAnswers
from grader.engine.reporting.evidence import Evidence
from grader.engine.reporting.reading import ReadingAid
from grader.presentation import presentation_of
from grader.student.pdf.handout import handout_markdown
from tests.answers_support import INDEPENDENT, written_class
from tests.support import shipped_ladders

FIRST, SECOND = "fixed_constant", "fixed_random"
HANDOUT = "A bandit has two arms, and each pays one coin with a probability that you cannot see."
QUESTION = (
    "The game lasts $T = 100$ turns, and you know it.\n"
    "Assume the minimal level: you know these rules, but see neither probability."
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


def test_a_passage_is_found_across_latex_markdown_case_and_accents(tmp_path):
    ending = "y después ya no explora nunca más en todo el juego."
    markdown = f"La **política** óptima jala el brazo con $p_1 > 0.5$ {ending}"
    latex = r"LA pol\'itica \emph{optima} jala el~brazo con \(p_{1}>0.5\), " + ending.replace("é", "e")
    submissions = {"ana": {f"{FIRST}.md": markdown}, "bea": {f"{SECOND}.tex": latex}}
    results, typesetter = written_class(tmp_path, submissions)
    (html,) = ReadingAid(results, typesetter).html(results.students[0], FIRST)
    assert re.fullmatch(
        "La política óptima jala el brazo con <math.*</math> y después .* el juego", marked(html)
    )


def test_unsorted_text_is_folded_too_in_the_courses_language(tmp_path):
    texts = {f"{FIRST}.md": RESTATED, "notas.md": f"{RESTATED}\n\n{RESTATED.replace('100', '300')}"}
    results, typesetter = written_class(tmp_path, {"ana": texts}, language="es")
    (html,) = ReadingAid(results, typesetter).html(results.students[0], ANY_QUESTION)
    assert [summary.split(" (")[0] for summary in folded(html)] == [
        "Igual que en su respuesta a la pregunta 1"
    ]
    assert "300" in html.split("</details>")[1]


def test_identical_answers_are_adjacent_and_blank_ones_last_in_any_run(tmp_path):
    answers = ["No.", "", "no", RESTATED, "No.", f"{QUESTION}\n\nNo.", f"{RESTATED} So it is.", "No."]
    submissions = {str(number): {f"{FIRST}.md": text} for number, text in enumerate(answers)}
    order = "".join(ReadingAid(*written_class(tmp_path / "a", submissions)).order(FIRST))
    assert ("047" in order, "36" in order or "63" in order, order[-1]) == (True, True, "1")
    backwards = dict(reversed(submissions.items()))
    assert "".join(ReadingAid(*written_class(tmp_path / "b", backwards)).order(FIRST)) == order


def test_independent_answers_share_nothing_and_a_planted_copy_is_suspected(tmp_path):
    submissions = {f"{number:02}": texts for number, texts in enumerate(INDEPENDENT)}
    copy = INDEPENDENT[4][f"{FIRST}.md"].replace("receives", "gets").replace("largest", "highest")
    answers = ClassAnswers(*written_class(tmp_path, submissions | {"copy": {f"{SECOND}.md": copy}}))
    assert set(answers.shared) == {"04", "copy"}
    (match,) = answers.matches()
    assert (list(match.first.answers), list(match.second.answers)) == ([FIRST], [SECOND])


@pytest.mark.parametrize("language", [pytest.param("en", marks=pytest.mark.slow), "es"])
@pytest.mark.slow
def test_two_who_answer_inside_the_released_handout_share_nothing(course, language):
    settings = Settings(language=language)
    released = Course(course, settings)
    handout = handout_markdown(released, presentation_of(settings), shipped_ladders())
    submissions = {name: {"handout.md": f"{handout}\n\nBy {name}."} for name in ("ana", "bea")}
    results, typesetter = written_class(course, submissions, language=language)
    given = typesetter.files.keep_handout(load_template(released, released.cache()).texts)
    assert ClassAnswers(replace(results, handout=given), typesetter).shared == {}


def test_the_sample_class_has_something_of_each_kind(tmp_path):
    folders = [path for path in (PACKAGE / "bandits/samples").iterdir() if (path / "answers").is_dir()]
    submissions = {
        folder.name.split("_")[1]: {
            f"answers/{path.name}": path.read_text("utf-8")
            for path in folder.glob("answers/*")
            if path.suffix != ".png"
        }
        for folder in folders
    }
    results, typesetter = written_class(tmp_path, submissions)
    aid = ReadingAid(results, typesetter)
    html = "".join(html for s in results.students for key in results.questions for html in aid.html(s, key))
    assert sorted(summary.split(" (")[0] for summary in folded(html)) == [
        "As in the answer to question 3",
        "From the question",
    ]
    (match,) = ClassAnswers(results, typesetter).matches()
    assert (match.first.submission, match.second.submission) == ("one", "stateful")


def test_the_evidence_of_a_long_pair_keeps_to_its_room_and_starts_with_the_first_match(tmp_path):
    paragraphs = [" ".join(f"{a}{b}{c}" for c in ascii_lowercase) for a in "abcd" for b in ascii_lowercase]
    copied = "\n\n".join(paragraphs[40:])
    submissions = {"ana": {f"{FIRST}.md": "\n\n".join(paragraphs)}, "bea": {f"{FIRST}.md": copied}}
    results, typesetter = written_class(tmp_path, submissions)
    (match,) = ClassAnswers(results, typesetter).matches()
    ((ana, _),) = Evidence(results, typesetter).of_pair(Pair("key", "ana", "bea", answers=match), room=6000)
    assert [stretch.is_open for stretch in ana.stretches] == [False, True, False]
    assert (ana.stretches[0].size, sum(stretch.size for stretch in ana.stretches)) == (40 * 26, 104 * 26)
    assert marked(ana.stretches[1].parts[0][1]).startswith(paragraphs[40])
    assert sum(len(html) for stretch in ana.stretches for _, html in stretch.parts) < 3000
