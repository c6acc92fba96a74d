"""`evaluate` and `play`, for notebooks and scripts. An agent's exceptions reach the caller as they are."""

import base64
import html
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from grader.arena.actions import BadActionError
from grader.assignment import Level
from grader.course import Course
from grader.errors import UsageError
from grader.grading.stage import Tally, level_stages
from grader.grading.unit import Terms
from grader.messages import say
from grader.practice import tables
from grader.practice.advice import weakest_cell
from grader.practice.playing import Agent, choose, level_named, one_game, play_game
from grader.practice.rehearsal import REHEARSAL
from grader.practice.session import practice_terms
from grader.presentation import Picture, Presentation, presentation_of
from grader.scoring.estimate import estimate
from grader.scoring.results import Play
from grader.settings import MOST_GAMES


@dataclass(frozen=True, repr=False)
class Evaluation:
    """As a cell's last line it shows the score, the tables and the plots."""

    result: Play
    level: Level
    record: list[list[int]]
    terms: Terms
    shown: Presentation

    @property
    def score(self) -> float:
        return self.result.score

    @property
    def margin(self) -> float:
        return self.result.margin

    def table(self, metric: str = "loss") -> tables.Table:
        ladder, language = self.terms.ladders[self.level.key], self.shown.language
        metric = choose(metric, tables.metrics_of(ladder), language)
        table = tables.beside_baselines(self.shown, self.level, ladder, self.result, metric)
        return tables.with_scores(table, ladder, self.result, language) if metric == "loss" else table

    @cached_property
    def plots(self) -> dict[str, Picture]:
        from grader.practice.figures import draw_figures
        from grader.reporting.plots import as_png

        figures = draw_figures(self.terms, self.shown, {self.level.key: self.record})
        return {name: Picture(".png", as_png(figure)) for name, figure in figures.items()}

    def __repr__(self) -> str:
        return "\n".join([*self._summary(), repr(self.table())])

    def _repr_html_(self) -> str | None:
        if os.environ.get(REHEARSAL):
            return None
        parts = [f"<p>{html.escape(line)}</p>" for line in self._summary()]
        parts += [self.table(m)._repr_html_() for m in tables.metrics_of(self.terms.ladders[self.level.key])]
        return "".join(parts + [_image(picture) for picture in self.plots.values()])

    def _summary(self) -> list[str]:
        name = self.shown.label("level", self.level.key)
        advice = weakest_cell(self.result, self.terms.ladders[self.level.key], self.level, self.shown)
        return [
            f"{name}: {self.score:.2f} ± {self.margin:.2f}",
            *(f"{a.text} {a.hint or ''}" for a in advice),
        ]


@dataclass(frozen=True, repr=False)
class Replay:
    rows: list[dict[str, int | float | str]]
    table: tables.Table
    picture: Picture

    def __repr__(self) -> str:
        return repr(self.table)

    def _repr_html_(self) -> str:
        turns = f"<summary>{html.escape(self.table.title)}</summary>{self.table._repr_html_()}"
        return f"{_image(self.picture)}<details>{turns}</details>"


def evaluate(agent: Agent, level: str | None = None, games: int | None = None) -> Evaluation:
    """Plays `games` practice games a cell. Give the `level` if the agent's name does not tell it."""
    course = Course.around(Path.cwd())
    shown = presentation_of(course.settings)
    if games is not None and not (isinstance(games, int) and 1 <= games <= MOST_GAMES):
        raise UsageError(say("check.games", shown.language, most=MOST_GAMES))
    chosen = _level_of(agent, level, shown)
    terms = practice_terms(
        course, 2 if os.environ.get(REHEARSAL) else games or course.settings.scoring.min_games
    )
    cells, ladder = shown.homework.cells(chosen), terms.ladders[chosen.key]

    (stage,) = level_stages(course.settings, chosen, terms.seed, terms.games)
    record: list[list[int]] = [[] for _ in stage.games]
    for game, actions in enumerate(record):
        with _noting_where(shown, stage.games[game].cell, stage.games[game].number, actions):
            play_game(shown.homework, chosen, agent, stage.deal, game, actions)

    tally = Tally([cell.name for cell in cells], ladder)
    tally.add(stage, record)
    loss = estimate(tally.sample(), cells)
    result = Play(
        score=ladder.score(loss.loss),
        margin=ladder.margin(loss.loss, loss.half_width),
        loss=loss.loss,
        half_width=loss.half_width,
        cell_losses=loss.cells,
        cells=tally.figures(),
        games=tally.counts(),
        turns=sum(map(len, record)),
        forfeits=(),
    )
    return Evaluation(result, chosen, record, terms, shown)


def play(agent: Agent, cell: str | None = None, game: int = 0, level: str | None = None) -> Replay:
    """One practice game, turn by turn, with what the agent could not see."""
    shown = presentation_of(Course.around(Path.cwd()).settings)
    chosen = _level_of(agent, level, shown)
    cell = choose(cell, (known.name for known in shown.homework.cells(chosen)), shown.language)
    deal = one_game(shown.homework, chosen, cell, game)
    actions: list[int] = []
    with _noting_where(shown, cell, game, actions):
        play_game(shown.homework, chosen, agent, deal, 0, actions)
    rows = deal.transcript(0, actions)
    table = tables.turn_by_turn(shown, shown.label("cell", cell), rows)
    return Replay(rows, table, shown.draw_game(deal, 0, actions))


@contextmanager
def _noting_where(shown: Presentation, cell: str, game: int, actions: list[int]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, BadActionError):
            error.add_note(say("faults.bad_action", shown.language))
        error.add_note(say("check.where", shown.language, cell=cell, game=game, turn=len(actions)))
        raise


def _level_of(agent: Agent, level: str | None, shown: Presentation) -> Level:
    if not callable(agent):
        raise UsageError(say("check.not_a_function", shown.language))
    levels, name = shown.homework.levels(), getattr(agent, "__name__", "")
    if level or len(levels) == 1:
        return level_named(shown.homework, level, shown.language)
    for known in levels:
        if any(function in name for function in known.functions):
            return known
    raise UsageError(
        say("check.which_level", shown.language, choices=", ".join(known.key for known in levels))
    )


def _image(picture: Picture) -> str:
    content = base64.b64encode(picture.content).decode()
    return f'<img alt="" style="max-width:100%" src="data:image/{picture.suffix[1:]};base64,{content}">'
