"""A report's LaTeX project, with the hand-in that it embeds."""

import base64
import re
from collections.abc import Mapping
from datetime import date
from pathlib import PurePosixPath
from urllib.parse import quote

from grader.course import Course
from grader.intake.receipt import RECEIPT_FILE, Receipt
from grader.paper.answers import Answer
from grader.paper.archives import zipped
from grader.paper.characters import Latex
from grader.paper.listing import colours, listings
from grader.paper.results import CITATION, citable, with_numbers
from grader.paper.student import Student
from grader.paper.typesetting import latex_project, long_date
from grader.practice import tables
from grader.practice.advice import advise
from grader.practice.session import Practice
from grader.presentation import Presentation

ATTACHMENT = "handin.bin"  # it is embedded as handin.zip; under that name Overleaf might unpack it


def hand_in(
    student: Student,
    answers: Mapping[str, Answer],
    figures: Mapping[str, bytes],
    practice: Practice,
    receipt: Receipt,
) -> dict[str, bytes]:
    numbers = citable(practice)
    return {
        "student.toml": student.to_toml().encode(),
        RECEIPT_FILE: receipt.model_dump_json(indent=1).encode(),
        **{f"answers/{a.name}": with_numbers(a.source, numbers).encode() for a in answers.values()},
        **{f"answers/{name}": content for name, content in figures.items()},
        **practice.graded.submission.files,
    }


def report_project(
    course: Course,
    shown: Presentation,
    student: Student,
    answers: Mapping[str, Answer],
    figures: Mapping[str, bytes],
    practice: Practice,
    attached: Mapping[str, bytes],
) -> dict[str, bytes]:
    plots, numbers = _plots(course, shown, practice), citable(practice)
    cited = {key for answer in answers.values() for key in CITATION.findall(answer.latex) if key in numbers}
    inputs = {f"answers/{PurePosixPath(a.name).stem}.tex": a.latex + "\n" for a in answers.values()}
    project = latex_project(
        course.report_template(),
        shown.language,
        inputs,
        title=shown.title(),
        course=course.settings.course,
        today=long_date(date.today(), shown.language),
        student=student,
        link=Latex(re.sub(r"[%#&]", r"\\\g<0>", quote(student.code_link, safe="%/:?#=&@+,;"))),
        questions=[
            {"file": Latex(f"answers/{key}.tex"), "answer": answers.get(key), **vars(question)}
            for key, question in shown.homework.questions(shown.language).items()
        ],
        requested=[Latex(line) for line in dict.fromkeys(x for a in answers.values() for x in a.preamble)],
        cited={Latex(key): numbers[key] for key in sorted(cited)},
        result=practice.graded.result,
        agents=_agents(shown, practice),
        metrics=_metrics(shown, practice),
        plots=bool(plots),
        reward=shown.label("metric", "reward"),
        running=shown.label("column", shown.running_total),
        colours=colours(),
        listings=listings(practice.graded),
        attachment=Latex(ATTACHMENT),
    )
    return {
        **project,
        **{f"plots/{name}.pdf": content for name, content in plots.items()},
        **{f"answers/{name}": content for name, content in figures.items()},
        ATTACHMENT: zipped(attached),
    }


def _agents(shown: Presentation, practice: Practice) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    for level in shown.homework.levels():
        agent, ladder = practice.graded.agents[level.key], practice.terms.ladders[level.key]
        verdicts = ladder.compare(agent.play.loss, agent.play.half_width) if agent.play else {}
        rows.append(
            {
                "name": shown.label("level", level.key),
                "score": agent.score,
                "margin": agent.margin,
                "loss": agent.play.loss if agent.play else None,
                "games": sum(agent.play.games.values()) if agent.play else 0,
                "beats": [shown.label("baseline", name) for name, v in verdicts.items() if v == "beats"],
                "faults": [a.text for a in advise(practice, level, shown) if a.weight == "fix"],
            }
        )
    return rows


def _metrics(shown: Presentation, practice: Practice) -> list[dict[str, object]]:
    """For each metric, a table of each level."""
    ladders, agents, levels = practice.terms.ladders, practice.graded.agents, shown.homework.levels()
    metrics: list[dict[str, object]] = []
    for metric in tables.metrics_of(ladders[levels[0].key]):
        parts = {}
        for level in levels:
            ladder, play = ladders[level.key], agents[level.key].play
            table = tables.beside_baselines(shown, level, ladder, play, metric)
            parts[shown.label("level", level.key)] = (
                tables.with_scores(table, ladder, play, shown.language) if metric == "loss" else table
            )
        metrics.append({"key": metric, "name": shown.label("metric", metric), "levels": parts})
    return metrics


def _plots(course: Course, shown: Presentation, practice: Practice) -> dict[str, bytes]:
    """They are cached, since Matplotlib takes longer than all the rest when only an answer has changed."""
    records = {level: outcome.record for level, outcome in practice.graded.outcomes.items()}
    cache = course.cache()
    key = cache.key("plots", course.settings, practice.terms.games, sorted(records.items()))
    encoded = cache.get(key, dict[str, str]) if records else {}
    if encoded is None:
        from grader.practice.figures import draw_figures
        from grader.reporting.plots import as_pdf

        figures = draw_figures(practice.terms, shown, records)
        encoded = {name: base64.b64encode(as_pdf(figure)).decode() for name, figure in figures.items()}
        cache.put(key, dict[str, str], encoded)
    return {name: base64.b64decode(text) for name, text in encoded.items()}
