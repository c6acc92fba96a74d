"""`evaluate` and `play`, for notebooks and scripts. An agent's exceptions reach the caller as they are."""

import base64
import html
import math
import os
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from pathlib import Path

from grader.assignment import Deal, GameId, Level
from grader.core.actions import BadActionError, RunError
from grader.core.errors import UsageError
from grader.core.records.results import Play
from grader.core.settings import MOST_GAMES
from grader.course.folder import Course
from grader.engine.playing.batches import Tally, level_batches
from grader.engine.playing.job import RunSetup
from grader.engine.playing.schedule import is_precise
from grader.engine.reporting.comparison import Comparison, compare, metrics_of
from grader.messages import say
from grader.presentation import Picture, Presentation, presentation_of
from grader.student.practice import tables
from grader.student.practice.coaching import Coach
from grader.student.practice.kernel_run import IN_KERNEL_RUN
from grader.student.practice.playing import Agent, cell_named, choose, level_named, one_game, play_game
from grader.student.practice.session import practice_setup, show_runs


@dataclass(frozen=True, repr=False)
class Evaluation:
    """What `evaluate` returns. As a cell's last line it shows the score, the tables and the plots."""

    result: Play
    level: Level
    record: list[list[int]]
    setup: RunSetup
    presentation: Presentation

    @property
    def score(self) -> float:
        """The score that the agent earned on the practice games."""
        return self.result.score

    @property
    def margin(self) -> float:
        """By how much luck may have moved the score."""
        return self._comparison.widened(self.result, self.setup.ladders[self.level.key]).margin

    def table(self, metric: str = "loss") -> tables.Table:
        """One metric by cell, beside the baselines'. Raises UsageError for an unknown metric."""
        ladder, language = self.setup.ladders[self.level.key], self.presentation.language
        metric = choose(metric, metrics_of(ladder), language)
        return tables.beside_baselines(self.presentation, self.level, ladder, self._comparison, metric)

    def replay(self, cell: str, game: int) -> "Replay":
        """One of these games, just as it was played. Raises UsageError if it is not among them."""
        presentation = self.presentation
        cell = cell_named(presentation.assignment, self.level, cell, presentation.language)
        if os.environ.get(IN_KERNEL_RUN):
            game = 0  # `evaluate` played only a few
        last = self.result.games[cell] - 1
        game = _whole_number(game, 0, last, say("check.no_such_game", presentation.language, last=last))
        deal = one_game(presentation.assignment, self.level, cell, game)
        return _replay(presentation, cell, deal, self._coach.actions(GameId(cell, game)))

    @cached_property
    def _comparison(self) -> Comparison:
        return compare(self.setup, self.presentation, self.level, self.record)

    @cached_property
    def plots(self) -> dict[str, Picture]:
        """The pictures "rewards" and "over_time"."""
        from grader.core.plots import as_png
        from grader.student.practice.figures import draw_figures

        figures = draw_figures(self.setup, self.presentation, {self.level.key: self.record})
        return {name: Picture(".png", as_png(figure)) for name, figure in figures.items()}

    def __repr__(self) -> str:
        return "\n".join([*self._summary(), repr(self.table())])

    def _repr_html_(self) -> str | None:
        if os.environ.get(IN_KERNEL_RUN):
            return None
        parts = [f"<p>{html.escape(line)}</p>" for line in self._summary()]
        parts += [self.table(m)._repr_html_() for m in metrics_of(self.setup.ladders[self.level.key])]
        return "".join(parts + [_image(picture) for picture in self.plots.values()])

    def _summary(self) -> list[str]:
        name = self.presentation.label("level", self.level.key)
        advice = self._coach.advice(
            lambda game: say("check.replay", self.presentation.language, cell=game.cell, game=game.number)
        )
        return [
            f"{name}: {self.score:.2f} ± {self.margin:.2f}",
            *(" ".join(filter(None, (item.text, item.hint, item.see))) for item in advice),
        ]

    @property
    def _coach(self) -> Coach:
        return Coach(self.setup, self.presentation, self.level, self.result, self.record)


@dataclass(frozen=True, repr=False)
class Replay:
    """What `play` returns. As a cell's last line it shows the picture and the table of turns."""

    rows: list[dict[str, int | float | str]]
    table: tables.Table
    picture: Picture

    def __repr__(self) -> str:
        return repr(self.table)

    def _repr_html_(self) -> str:
        turns = f"<summary>{html.escape(self.table.title)}</summary>{self.table._repr_html_()}"
        return f"{_image(self.picture)}<details>{turns}</details>"


def evaluate(agent: Agent, level: str | None = None, games: int | None = None) -> Evaluation:
    """Score an agent as `check` does, or on `games` games a cell. Give `level` unless its name tells it."""
    course = Course.around(Path.cwd())
    presentation = presentation_of(course.settings)
    if games is not None:
        mistake = say("check.games", presentation.language, most=MOST_GAMES)
        games = _whole_number(games, 1, MOST_GAMES, mistake)
    chosen = _level_of(agent, level, presentation)
    if os.environ.get(IN_KERNEL_RUN):
        games = 2  # enough to show that the cell runs
    setup = practice_setup(course, games)
    tally = Tally(presentation.assignment.cells(chosen), setup.ladders[chosen.key])
    record: list[list[int]] = []
    for batch in level_batches(setup.settings, chosen, setup.seed, games):
        for game in enumerate(batch.games):
            record.append(_actions(presentation, chosen, agent, batch.deal, *game))
            if presentation.assignment.observer(chosen).trains:
                show_runs(presentation.language, len(record))
        tally.add(batch, record[-len(batch.games) :])
        if is_precise(setup.settings, chosen, tally.ladder, loss := tally.estimate()):
            break
    result = tally.play(loss, turns=sum(map(len, record)))
    return Evaluation(result, chosen, record, setup, presentation)


def play(agent: Agent, cell: str | None = None, game: int = 0, level: str | None = None) -> Replay:
    """Play one practice game of `cell`, and return its turns, with what the agent could not see."""
    presentation = presentation_of(Course.around(Path.cwd()).settings)
    chosen = _level_of(agent, level, presentation)
    cell = cell_named(presentation.assignment, chosen, cell, presentation.language)
    game = _whole_number(game, 0, math.inf, say("check.game", presentation.language))
    deal = one_game(presentation.assignment, chosen, cell, game)
    actions = _actions(presentation, chosen, agent, deal, 0, GameId(cell, game))
    return _replay(presentation, cell, deal, actions)


def _whole_number(value: object, least: int, most: float, mistake: str) -> int:
    """The value as a plain int. Games are dealt by name, so 1.0 or True would name another game than 1."""
    if not (isinstance(value, Integral) and least <= int(value) <= most):
        raise UsageError(mistake)
    return int(value)


def _replay(presentation: Presentation, cell: str, deal: Deal, actions: list[int]) -> Replay:
    rows = deal.transcript(0, actions)
    table = tables.turn_by_turn(presentation, presentation.label("cell", cell), rows)
    return Replay(rows, table, presentation.draw_game(deal, 0, actions))


def _actions(
    presentation: Presentation, level: Level, agent: Agent, deal: Deal, index: int, game: GameId
) -> list[int]:
    """Play `game`, which is at `index` in the deal. Any exception is told the game and the turn."""
    actions: list[int] = []
    try:
        play_game(presentation.assignment, level, agent, deal, index, actions)
    except Exception as error:
        if isinstance(error, BadActionError | RunError):
            error.add_note(say(f"faults.{error.kind}", presentation.language))
        turn = deal.forfeited_at(index, actions)
        error.add_note(say("check.where", presentation.language, cell=game.cell, game=game.number, turn=turn))
        raise
    return actions


def _level_of(agent: Agent, level: str | None, presentation: Presentation) -> Level:
    if not callable(agent):
        raise UsageError(say("check.not_a_function", presentation.language))
    levels, name = presentation.assignment.levels(), getattr(agent, "__name__", "")
    if level or len(levels) == 1:
        return level_named(presentation.assignment, level, presentation.language)
    for known in levels:
        if any(function in name for function in known.functions):
            return known
    raise UsageError(
        say("check.which_level", presentation.language, choices=", ".join(known.key for known in levels))
    )


def _image(picture: Picture) -> str:
    content = base64.b64encode(picture.content).decode()
    return f'<img alt="" style="max-width:100%" src="data:image/{picture.suffix[1:]};base64,{content}">'
