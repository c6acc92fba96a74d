"""How an assignment is shown to students: its lesson, its hints and its pictures.

An assignment may have a module `presentation` with a subclass of `Presentation` under the same name. Without
one it gets these defaults, and its lesson is the tables of its messages/handout.toml.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import zip_longest

import numpy as np

from grader.assignment import Cell, Deal, Floats, Level, Record
from grader.core.records.faults import Fault
from grader.core.settings import Settings
from grader.messages import SHARED, catalogue, say

YOU = "you"  # the student's agent, beside the baselines' names
FEWEST_GAMES = 10  # that must have reached a turn for its mean to be drawn


@dataclass(frozen=True)
class Topic:
    """A section of the handout."""

    title: str
    text: str  # Markdown, with $maths$


@dataclass(frozen=True)
class Picture:
    """The content of an image file."""

    suffix: str  # ".png" or ".gif"
    content: bytes


class Presentation:
    """An assignment's texts and pictures, in the course's language."""

    running_total = "reward"  # the column of a transcript that is summed and plotted over time

    def __init__(self, settings: Settings) -> None:
        self.settings, self.language = settings, settings.language
        self.assignment = settings.load_assignment()

    def say(self, key: str, /, **values: object) -> str:
        """One of the assignment's own messages, with its fields filled in."""
        return self.assignment.say(key, self.language, **values)

    def label(self, kind: str, key: str) -> str:
        """The name that people read for a "level", "cell", "metric", "baseline" or "column"."""
        return self.assignment.label(kind, key, self.language)

    def title(self) -> str:
        """The title of the homework: as set, or else the handout's, or else the first level's name."""
        if self.settings.course.title:
            return self.settings.course.title
        if "title" in self.assignment.tables("handout"):
            return self.say("handout.title")
        return self.label("level", self.assignment.levels()[0].key)

    def allowed(self) -> str:
        """What help and methods students may use: the handout's [allowed], or else the usual rule."""
        if "allowed" in self.assignment.tables("handout"):
            return self.say("handout.allowed", **self.numbers())
        return say("handout.rules.allowed", self.language)

    def numbers(self) -> dict[str, object]:
        """What the texts of messages/handout.toml may cite in braces."""
        return self.settings.games.model_dump()

    def topics(self, part: str) -> list[Topic]:
        """The handout's "lesson" (before the rules), "hints" (before the questions) or "closing".

        They are the tables [PART.NAME.title] and [PART.NAME.text], in order.
        """
        numbers = self.numbers()
        return [
            Topic(
                title=self.say(f"handout.{part}.{name}.title", **numbers),
                text=self.say(f"handout.{part}.{name}.text", **numbers),
            )
            for name in self.assignment.tables("handout").get(part, {})
        ]

    def handout_picture(self) -> Picture | None:
        """A PNG as wide as the page, which a topic shows with `![Caption](handout.png)`."""
        return None

    def hint(self, level: Level, fault: Fault) -> str | None:
        """Advice for a fault in practice, where this assignment has better than the general one."""
        return None

    def cell_hint(self, level: Level, cell: str) -> str | None:
        """Advice for an agent that loses most in this cell, and shows none of `Deal.habits`.

        By default it is from the assignment's messages/hints.toml, if any: the cell's table, or [any_cell].
        """
        hints = self.assignment.tables("hints")
        return next((self.say(f"hints.{name}") for name in (cell, "any_cell") if name in hints), None)

    def by_turn(self, deal: Deal, record: Record) -> dict[str, Floats]:
        """`running_total` as [game, turn], NaN where there is no such turn: for YOU, and any baselines."""
        games = [
            [row[self.running_total] for row in deal.transcript(game, actions)]
            for game, actions in enumerate(record)
        ]
        turns = np.array(list(zip_longest(*games, fillvalue=np.nan)), float)
        return {YOU: turns.reshape(-1, len(games)).T}  # reshaped for when no turn was played

    def reference_by_turn(self, deal: Deal) -> Floats | None:
        """The same for the reference, if it is to be plotted. This is never called in the kit."""
        return None

    def curve(self, values: Floats) -> Floats:
        """The line for what `by_turn` gave: the sum of each turn's mean over the games that reached it."""
        reached = (~np.isnan(values)).sum(axis=0)
        enough = reached >= max(min(FEWEST_GAMES, reached.max(initial=0)), 1)
        return np.concatenate([[0], np.cumsum(np.nansum(values, axis=0)[enough] / reached[enough])])

    def curve_title(self) -> str:
        """What the plot over time shows, such as "Cumulative regret"."""
        quantity, language = self.running_total, self.language
        if quantity in catalogue(SHARED, "report")["cumulative"]:  # in Spanish the word agrees with its noun
            return say(f"report.cumulative.{quantity}", language)
        return say("report.running", language, quantity=self.label("column", quantity))

    def curve_caption(self) -> str:
        """What the report says under that plot."""
        return say(
            "report.over_time_caption", self.language, quantity=self.label("column", self.running_total)
        )

    def slopes(self, cell: Cell) -> dict[str, float]:
        """The metrics whose long-run mean follows from the loss, and how far each moves for a unit of it."""
        return {}

    def draw_game(self, deal: Deal, game: int, actions: Sequence[int]) -> Picture:
        """A picture of one game with these actions. By default, each numeric column over the turns."""
        from grader.core.plots import as_png, columns_over_time

        rows = deal.transcript(game, actions)
        columns = {
            self.label("column", name): [float(row[name]) for row in rows]
            for name, value in rows[0].items()
            if name != "turn" and not isinstance(value, str)
        }
        return Picture(".png", as_png(columns_over_time(columns, self.label("column", "turn"))))


def presentation_of(settings: Settings) -> Presentation:
    """The course's presentation: its assignment's own, or else the default."""
    assignment = settings.load_assignment()
    has_own = (assignment.folder / "presentation.py").exists()
    module = f"{assignment.package}.presentation" if has_own else assignment.presented_by
    found: Presentation = import_module(module).Presentation(settings)
    return found
