"""The report's three tables."""

import textwrap

from grader.assignment import Level
from grader.engine.reporting.comparison import UNKNOWN, Figure, decimals, metrics_of, scores_of
from grader.engine.reporting.wording import figure
from grader.messages import say
from grader.presentation import Presentation
from grader.student.pdf.blocks import Entry, Table
from grader.student.practice.session import Practice


def summary(presentation: Presentation, practice: Practice) -> Table:
    """Each agent's score, and the baselines that it clearly beats."""
    language, result, rows = presentation.language, practice.graded.result, []
    scores, mean_score = scores_of(result)
    for level in presentation.assignment.levels():
        agent = result.levels[level.key]
        rows.append(
            [
                _entry(presentation.label("level", level.key)),
                *_with_margin(scores[level.key], digits=2),
                _entry(str(sum(agent.play.games.values())) if agent.play else UNKNOWN, "r"),
                _entry("; ".join(clearly_beaten(presentation, practice, level)) or UNKNOWN, width=50),
            ]
        )
    head = [
        _entry(say("report.agent", language)),
        _entry(say("check.score", language), "c", span=2),
        _entry(say("report.games", language), "r"),
        _entry(say("report.beats", language)),
    ]
    mean = [_entry(say("check.mean", language)), *_with_margin(mean_score, digits=2), _entry("", span=2)]
    return Table([[head], rows, [mean]] if len(rows) > 1 else [[head], rows])


def clearly_beaten(presentation: Presentation, practice: Practice, level: Level) -> list[str]:
    """The names of the baselines whose loss is above the agent's by more than its margin."""
    loss = practice.compared[level.key].loss
    verdicts = practice.setup.ladders[level.key].compare(loss.value, loss.margin) if loss else {}
    return [presentation.label("baseline", name) for name, verdict in verdicts.items() if verdict == "beats"]


def by_baseline(presentation: Presentation, practice: Practice) -> Table:
    """Each agent's loss beside that of every baseline."""
    language, ladders = presentation.language, practice.setup.ladders
    kinds = {
        name: baseline.kind for ladder in ladders.values() for name, baseline in ladder.baselines.items()
    }
    names = sorted(kinds, key=lambda name: kinds[name] == "reference")
    head = [_entry(""), _entry(say("report.own", language), "c", span=2)]
    head += [_entry(presentation.label("baseline", name), "r", width=10) for name in names]
    rows = []
    for level, ladder in ladders.items():
        digits = decimals(ladder, "loss")
        losses = {name: figure(baseline.loss, digits=digits) for name, baseline in ladder.baselines.items()}
        own = _with_margin(practice.compared[level].loss, digits)
        others = [_entry(losses.get(name, ""), "r") for name in names]
        rows.append([_entry(presentation.label("level", level)), *own, *others])
    caption = say("report.baselines_caption", language, loss=presentation.label("metric", "loss"))
    return Table([[head], rows], caption)


def by_cell(presentation: Presentation, practice: Practice) -> Table:
    """Every metric in every cell, for the agent and for the reference."""
    language, levels = presentation.language, presentation.assignment.levels()
    metrics = metrics_of(practice.setup.ladders[levels[0].key])
    titles = [_entry(presentation.label("metric", metric), "c", span=3, width=17) for metric in metrics]
    pair = [_entry(say("report.own", language), "c", span=2), _entry(say("report.reference", language), "r")]
    groups = [[[_entry(""), *titles], [_entry(""), *pair * len(metrics)]]]
    for level in levels:
        ladder, comparison = practice.setup.ladders[level.key], practice.compared[level.key]
        reference = comparison.baselines[ladder.rungs[-1].baseline]
        rows = [
            [_entry(presentation.label("level", level.key), bold=True), _entry("", span=3 * len(metrics))]
        ]
        for cell in presentation.assignment.cells(level):
            row = [_entry(presentation.label("cell", cell.name))]
            for metric in metrics:
                digits = decimals(ladder, metric)
                row += _with_margin(comparison.own.get(cell.name, {}).get(metric), digits)
                row.append(_entry(figure(reference[cell.name][metric], digits=digits), "r"))
            rows.append(row)
        groups.append(rows)
    return Table(groups, say("report.cells_caption", language))


def _with_margin(own: Figure | None, digits: int) -> list[Entry]:
    value, _, margin = (own.text(digits) if own else UNKNOWN).partition(" ")
    return [_entry(value, "r", bold=True), _entry(margin, "m")]


def _entry(text: str, side: str = "l", bold: bool = False, span: int = 1, width: int = 80) -> Entry:
    """`width` is in characters."""
    lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    return Entry(lines, side, bold, span)
