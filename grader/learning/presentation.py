"""How a homework with training runs is worded and drawn."""

import io
import os
from collections.abc import Sequence

import gymnasium
import numpy as np

from grader import presentation
from grader.assignment import Deal, Floats, Level, Record
from grader.core.records.faults import Fault
from grader.learning.homework import Homework, Runs
from grader.learning.run import POINTS, Account, longest_episode
from grader.messages import SHARED, catalogue, say
from grader.presentation import YOU, Picture, Topic
from grader.seeds import PRACTICE_SEED

HINTS_ON_TURNS = ("AttributeError", "IndexError", "TypeError", "ValueError", "ZeroDivisionError")
MOST_FRAMES = 100
LAST_FRAME_MILLISECONDS = 1500


class Presentation(presentation.Presentation):
    """All of it follows from the homework's attributes and its spaces."""

    assignment: Homework

    def title(self) -> str:
        """As set, or else the names of the environments."""
        if self.settings.course.title or "title" in self.assignment.tables("handout"):
            return super().title()
        names = ", ".join(self.label("cell", name) for name in self.assignment.environments)
        return self._say("title", environments=names)

    def allowed(self) -> str:
        """Learning is the point here, so the usual rule against it does not apply."""
        return super().allowed() if "allowed" in self.assignment.tables("handout") else self._say("allowed")

    def numbers(self) -> dict[str, object]:
        """The budget, and the episodes."""
        steps = self.assignment.steps
        return {"steps": steps, "episodes": self.assignment.episodes, "longest": longest_episode(steps)}

    def topics(self, part: str) -> list[Topic]:
        """The lesson ends with what a run is, and with each environment's spaces."""
        if part != "lesson":
            return super().topics(part)
        lines = [self._say(f"scored.{self._scored}", **self.numbers()), "", self._say("stand_in"), ""]
        for name in self.assignment.environments:
            run = Runs(self.assignment, [name], [PRACTICE_SEED]).start(0)
            spaces = {"observations": run.observations.space, "actions": run.actions.space}
            in_a_line = {key: " ".join(str(space).split()) for key, space in spaces.items()}
            lines.append(self._say("spaces", name=self.label("cell", name), **in_a_line))
        return [*super().topics(part), Topic(self._say("task"), "\n".join(lines))]

    def hint(self, level: Level, fault: Fault) -> str | None:
        """These replace the general hints, which speak of turns and `env_info`."""
        is_usual = fault.loading and fault.exception not in HINTS_ON_TURNS
        if fault.kind in catalogue(SHARED, "learning")["hints"] and not is_usual:
            return self._say(f"hints.{fault.kind}")
        return None

    def by_turn(self, deal: Deal, record: Record) -> dict[str, Floats]:
        """Each run's learning curve."""
        return {YOU: np.array([Account.of(numbers).curve for numbers in record])}

    def reference_by_turn(self, deal: Deal) -> Floats | None:
        """The same for the reference, if it is an agent."""
        assert isinstance(deal, Runs)
        if not isinstance(name := self.assignment.reference, str):
            return None
        return np.array([deal.played_by(name, game).curve for game in range(len(deal.seeds))])

    def curve(self, values: Floats) -> Floats:
        """The mean over the runs, at each percentage of the budget up to the last that has one."""
        runs = (~np.isnan(values)).sum(axis=0)
        if not runs.any():
            return np.zeros(0)
        places = (np.flatnonzero(runs) + 0.5) * 100 / POINTS
        means = np.nansum(values, axis=0)[runs > 0] / runs[runs > 0]
        line: Floats = np.interp(np.arange(places[-1] + 50 / POINTS + 1), places, means)
        return line

    def curve_title(self) -> str:
        """What the learning curve is a mean of."""
        return self._say(f"curve.{self._scored}")

    def curve_caption(self) -> str:
        """What the report says under it."""
        return self._say("curve.caption")

    def slopes(self, cell: object) -> dict[str, float]:
        """The loss is minus the return."""
        return {"reward": -1}

    def draw_game(self, deal: Deal, game: int, actions: Sequence[int]) -> Picture:
        """A film of the episode if the environment can draw itself, and otherwise a plot of its numbers."""
        from grader.core.plots import as_png, columns_over_time

        assert isinstance(deal, Runs)
        title = self.label("column", "step")
        try:
            if film := _film(deal, game, actions):
                return Picture(".gif", film)
        except gymnasium.error.DependencyNotInstalled:
            title += f"\n{self._say('cannot_draw')}"
        rows = deal.transcript(game, actions)
        columns = {
            self.label("column", name): [float(row[name]) for row in rows]
            for name in ("observation", "action", "reward")
            if not any(isinstance(row[name], str) for row in rows)
        }
        return Picture(".png", as_png(columns_over_time(columns, title)))

    @property
    def _scored(self) -> str:
        return "policy" if self.assignment.episodes else "training"

    def _say(self, key: str, /, **values: object) -> str:
        return say(f"learning.{key}", self.language, **values)


def _film(deal: Runs, game: int, actions: Sequence[int]) -> bytes | None:
    from PIL import Image

    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")  # or pygame looks for a screen
    os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
    frames = []
    for env in deal.scenes(game, actions):
        if "rgb_array" not in env.metadata.get("render_modes", ()):
            return None
        env.unwrapped.render_mode = "rgb_array"  # the instructor's function need not ask for it
        frames.append(Image.fromarray(np.asarray(env.unwrapped.render())))
    every = -(-len(frames) // MOST_FRAMES)
    first, *rest = frames[:-1:every] + frames[-1:]
    milliseconds = [every * 1000 / env.metadata.get("render_fps", 10)] * len(rest) + [LAST_FRAME_MILLISECONDS]
    content = io.BytesIO()
    first.save(content, "GIF", save_all=True, append_images=rest, duration=milliseconds, loop=0)
    return content.getvalue()
