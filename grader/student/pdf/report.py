"""A report's LaTeX project, with the submission that it embeds."""

import hashlib
import re
from collections.abc import Mapping
from datetime import date
from pathlib import PurePosixPath
from urllib.parse import quote

from pydantic import Base64Bytes

from grader.course.folder import Course
from grader.engine.intake.downloads.containers import EDITED
from grader.engine.intake.downloads.receipt import RECEIPT_FILE, Receipt
from grader.presentation import Presentation
from grader.student.pdf.answers import Answer
from grader.student.pdf.archives import zipped
from grader.student.pdf.characters import Latex
from grader.student.pdf.listing import colours, listings
from grader.student.pdf.results import CITATION, citable, with_numbers
from grader.student.pdf.student import Student
from grader.student.pdf.tools import MAIN
from grader.student.pdf.typesetting import latex_project, long_date
from grader.student.practice import tables
from grader.student.practice.advice import advise
from grader.student.practice.session import Practice

ATTACHMENT = "handin.bin"  # it is embedded as handin.zip; under that name Overleaf might unpack it


def submission_files(
    student: Student,
    answers: Mapping[str, Answer],
    figures: Mapping[str, bytes],
    practice: Practice,
    receipt: Receipt,
) -> dict[str, bytes]:
    """The files that the PDF embeds and that grading reads, by path."""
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
    presentation: Presentation,
    student: Student,
    answers: Mapping[str, Answer],
    figures: Mapping[str, bytes],
    practice: Practice,
    attached: Mapping[str, bytes],
) -> dict[str, bytes]:
    """Every file that TeX needs to build the report, by path. `attached` is embedded as a zip."""
    plots, numbers = _plots(course, presentation, practice), citable(practice)
    cited = {key for answer in answers.values() for key in CITATION.findall(answer.latex) if key in numbers}
    inputs = {f"answers/{key}.tex": answer.latex + "\n" for key, answer in answers.items()}
    preamble = dict.fromkeys(line for answer in answers.values() for line in answer.preamble)
    project = latex_project(
        course.report_template(),
        presentation.language,
        inputs,
        title=presentation.title(),
        course=course.settings.course,
        today=long_date(date.today(), presentation.language),
        student=student,
        link=Latex(re.sub(r"[%#&]", r"\\\g<0>", quote(student.code_link, safe="%/:?#=&@+,;"))),
        questions=[
            {"file": Latex(f"answers/{key}.tex"), "answer": answers.get(key), **vars(question)}
            for key, question in course.questions.items()
        ],
        requested=[Latex(line) for line in preamble],
        cited={Latex(key): numbers[key] for key in sorted(cited)},
        result=practice.graded.result,
        agents=_agents(presentation, practice),
        metrics=_metrics(presentation, practice),
        plots=bool(plots),
        reward=presentation.label("metric", "reward"),
        running=presentation.label("column", presentation.running_total),
        colours=colours(),
        listings=listings(practice.graded),
        attachment=Latex(ATTACHMENT),
    )
    return {
        **project,
        **{f"plots/{name}.pdf": content for name, content in plots.items()},
        **{f"answers/{name}": content for name, content in figures.items()},
        ATTACHMENT: zipped(attached),
        "edits.tex": "".join(_attach_if_edited(path, project[path]) for path in [MAIN, *inputs]).encode(),
    }


def _attach_if_edited(path: str, content: bytes) -> str:
    """A line of LaTeX by which an edit made on Overleaf reaches the marker."""
    checksum = hashlib.md5(content, usedforsecurity=False).hexdigest().upper()
    name = EDITED + PurePosixPath(path).name.replace("_", r"\_")
    return f"\\attachifedited{{{path}}}{{{checksum}}}{{{name}}}\n"


def _agents(presentation: Presentation, practice: Practice) -> list[dict[str, object]]:
    """For each level, its row in the report's summary."""
    rows: list[dict[str, object]] = []
    for level in presentation.assignment.levels():
        agent, ladder = practice.graded.agents[level.key], practice.setup.ladders[level.key]
        verdicts = ladder.compare(agent.play.loss, agent.play.half_width) if agent.play else {}
        rows.append(
            {
                "name": presentation.label("level", level.key),
                "score": agent.score,
                "margin": agent.margin,
                "loss": agent.play.loss if agent.play else None,
                "games": sum(agent.play.games.values()) if agent.play else 0,
                "beats": [
                    presentation.label("baseline", name) for name, v in verdicts.items() if v == "beats"
                ],
                "faults": [a.text for a in advise(practice, level, presentation) if a.weight == "fix"],
            }
        )
    return rows


def _metrics(presentation: Presentation, practice: Practice) -> list[dict[str, object]]:
    """For each metric, a table of each level."""
    ladders, levels = practice.setup.ladders, presentation.assignment.levels()
    metrics: list[dict[str, object]] = []
    for metric in tables.metrics_of(ladders[levels[0].key]):
        parts = {}
        for level in levels:
            ladder, comparison = ladders[level.key], practice.compared[level.key]
            table = tables.beside_baselines(presentation, level, ladder, comparison, metric)
            parts[presentation.label("level", level.key)] = table
        metrics.append({"key": metric, "name": presentation.label("metric", metric), "levels": parts})
    return metrics


def _plots(course: Course, presentation: Presentation, practice: Practice) -> dict[str, bytes]:
    """The plots as PDFs. They are cached, since drawing takes longer than all the rest of a rebuild."""
    records = {level: outcome.record for level, outcome in practice.graded.outcomes.items()}
    if not records:
        return {}

    def draw() -> dict[str, bytes]:
        from grader.core.plots import as_pdf
        from grader.student.practice.figures import draw_figures

        figures = draw_figures(practice.setup, presentation, records)
        return {name: as_pdf(figure) for name, figure in figures.items()}

    deciders = ("plots", course.settings, practice.setup.games, sorted(records.items()))
    return course.cache().get_or_compute(dict[str, Base64Bytes], deciders, draw)
