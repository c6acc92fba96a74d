"""The frames of a Gymnasium environment that has no board: its latest turns, and what the agent sees now."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont

METADATA = {"render_modes": ["rgb_array"], "render_fps": 4}
COLUMNS = 16
CELL_WIDTH, ROW_HEIGHT, LABEL_WIDTH, EDGE = 46, 32, 192, 16  # pixels
WIDTH = LABEL_WIDTH + COLUMNS * CELL_WIDTH + EDGE
WHITE, POSITIVE, NEGATIVE = np.array([[255, 255, 255], [110, 170, 235], [245, 160, 90]])

Frame = NDArray[np.uint8]
Cell = tuple[str, float]  # its text, and its shade from −1 to 1


def check_render_mode(render_mode: str | None) -> None:
    """Raises ValueError for a mode in which these environments cannot draw."""
    if render_mode not in (None, "rgb_array"):
        raise ValueError(f'render_mode must be "rgb_array" or None, not {render_mode!r}')


class Display:
    """Draws one game. It is told only what the agent is told, so a frame can give nothing away."""

    def __init__(self) -> None:
        self.latest: deque[tuple[int, int, float]] = deque(maxlen=COLUMNS)
        self.seen: Mapping[str, ArrayLike] | None = None
        self.turn, self.total_reward = 0, 0.0

    def start(self, seen: Mapping[str, ArrayLike]) -> None:
        """Begin a game, with its first observation."""
        self.latest.clear()
        self.seen, self.turn, self.total_reward = seen, 0, 0.0

    def add(self, action: int, reward: float, seen: Mapping[str, ArrayLike]) -> None:
        """Note a turn, with the observation that followed it."""
        self.latest.append((self.turn, action, reward))
        self.seen, self.turn, self.total_reward = seen, self.turn + 1, self.total_reward + reward

    def rows(self) -> list[tuple[str, list[Cell]]]:
        """Each row's label and cells. Raises ResetNeeded before the first game."""
        if self.seen is None:
            raise ResetNeeded("There is nothing to draw: call reset() first.")
        rows = [
            ("turn", [(str(turn), 0.0) for turn, _, _ in self.latest]),
            ("action", [(str(action), 0.0) for _, action, _ in self.latest]),
            ("reward", [_cell(reward) for _, _, reward in self.latest]),
            ("", []),
            ("total_reward", [_cell(self.total_reward, shaded=False)]),
            ("current_turn", [(str(self.turn), 0.0)]),
        ]
        for name, values in self.seen.items():
            array = np.atleast_1d(values)
            cells = [_cell(value, shaded=array.dtype.kind == "f") for value in array.ravel().tolist()]
            width = min(array.shape[-1], COLUMNS)  # a matrix keeps its rows, and a long vector wraps
            for row in range(math.ceil(len(cells) / width)):
                rows.append(("" if row else name, cells[row * width : (row + 1) * width]))
        return rows

    def frame(self) -> Frame:
        """The rows as a picture, [y, x, colour]. Its size is the same throughout an environment's games."""
        rows = self.rows()
        image = Image.new("RGB", (WIDTH, 2 * EDGE + len(rows) * ROW_HEIGHT), "white")
        pen = ImageDraw.Draw(image)
        for number, (label, cells) in enumerate(rows):
            _draw_row(pen, EDGE + number * ROW_HEIGHT, label, cells)
        return np.array(image)


def _cell(value: float, shaded: bool = True) -> Cell:
    decimals = 0 if value % 1 == 0 or abs(value) >= 100 else 1 if abs(value) >= 10 else 2
    return f"{value:.{decimals}f}", float(np.clip(np.nan_to_num(value), -1, 1)) if shaded else 0.0


def _draw_row(pen: ImageDraw.ImageDraw, top: int, label: str, cells: Sequence[Cell]) -> None:
    middle = top + ROW_HEIGHT // 2
    pen.text((LABEL_WIDTH - 8, middle), label, "black", _font(), anchor="rm")
    for column, (text, shade) in enumerate(cells):
        left = LABEL_WIDTH + column * CELL_WIDTH
        colour = WHITE + abs(shade) * ((POSITIVE if shade > 0 else NEGATIVE) - WHITE)
        pen.rectangle((left, top, left + CELL_WIDTH, top + ROW_HEIGHT), tuple(map(int, colour)), "gray")
        pen.text((left + CELL_WIDTH // 2, middle), text, "black", _font(), anchor="mm")


@cache
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(15)
