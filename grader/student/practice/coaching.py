"""Advice on how an agent plays: where its points went, which habits lost them, and a game that shows it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from grader.assignment import GameId, Level, Record
from grader.core.records.results import Play
from grader.engine.playing.batches import level_batches, level_games, with_actions
from grader.engine.playing.job import RunSetup
from grader.engine.reporting.habits import habit_part, habit_text
from grader.engine.scoring.stakes import is_behind, points_by_cell
from grader.messages import say
from grader.presentation import Presentation
from grader.student.practice.advice import Advice

MOST_CELLS = 3


@dataclass(frozen=True)
class Coach:
    """Advises on one agent, from its practice games."""

    setup: RunSetup
    presentation: Presentation
    level: Level
    play: Play
    record: Record

    def advice(self, replay: Callable[[GameId], str]) -> list[Advice]:
        """Nothing if it forfeited a game, or is level with the reference. `replay` words a game's command."""
        ladder, language = self.setup.ladders[self.level.key], self.presentation.language
        lacking = ladder.rungs[-1].score - self.play.score
        if self.play.forfeits or not is_behind(self.play, ladder):
            return []
        points = points_by_cell(self.play, ladder)
        worst = sorted(points, key=lambda cell: -points[cell])[:MOST_CELLS]
        cells = [f"{self.presentation.label('cell', c)} ({points[c]:.2f})" for c in worst if points[c]]
        where = say("check.points_went", language, points=lacking, cells="; ".join(cells))
        if not self.play.habits:
            see = say("check.see_worst", language, command=replay(self._worst_game(worst[0])))
            return [Advice("note", where, self.presentation.cell_hint(self.level, worst[0]), see)]

        advice, assignment = [Advice("note", where)], self.presentation.assignment
        for habit in self.play.habits:
            see = say("check.see_habit", language, turn=habit.turn, command=replay(habit.game))
            hint = habit_part(habit, "hint", assignment, language)
            advice.append(Advice("advice", habit_text(habit, assignment, language), hint, see))
        return advice

    def actions(self, game: GameId) -> list[int]:
        """What the agent did in a game that it played."""
        setup = self.setup
        played = zip(
            level_games(setup.settings, self.level, setup.seed, setup.games), self.record, strict=False
        )
        return list(dict(played)[game])

    def _worst_game(self, cell: str) -> GameId:
        """The game of the cell in which it was furthest behind the best of the simple baselines."""
        batches = level_batches(self.setup.settings, self.level, self.setup.seed, self.setup.games)
        batch, record = next(with_actions(batches, self.record))
        best = np.min([loss.values for loss in batch.baseline_losses.values()], axis=0)
        own = batch.deal.measure(record)["loss"]
        behind = dict(zip(batch.games, own.weights * (own.values - best), strict=True))
        return max((game for game in batch.games if game.cell == cell), key=behind.__getitem__)
