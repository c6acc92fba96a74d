"""Pictures of a grid world. Only `Window` needs a display."""

import io
import math
from collections.abc import Iterable
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from grader.grids.maps import Place, all_places
from grader.grids.worlds import World

BOARD, HEADER = 400, 36  # pixels
FRAMES_A_SECOND = 5
AGENT, TARGET, VISITED, OBSTACLE, FREE, LINE = "blue", "red", "lightgreen", "black", "white", "gray"


def picture(world: World) -> Image.Image:
    """The world as it stands. A cube is drawn as its layers, from z = 0, in reading order."""
    size, flat = world.map.layout.size, world.dimensions == 2
    across = 1 if flat else math.ceil(size**0.5)
    down = 1 if flat else math.ceil(size / across)
    width, height = (layers * (size + 1) - 1 for layers in (across, down))
    side = max(BOARD // width, 6)

    def box(place: Place, inset: int = 0) -> tuple[int, int, int, int]:
        row, column = divmod(0 if flat else place[2], across)
        left, top = side * (place[0] + column * (size + 1)), HEADER + side * (place[1] + row * (size + 1))
        return left + inset, top + inset, left + side - inset, top + side - inset

    image = Image.new("RGB", (side * width + 1, HEADER + side * height + 1), FREE)
    pen = ImageDraw.Draw(image)
    for place in all_places(size, world.dimensions):
        pen.rectangle(box(place), _colour(world, place), LINE)
    pen.ellipse(box(world.agent, inset=side // 6), AGENT)
    # Figures alone, so that it reads the same in every language.
    steps = "/".join(str(count) for count in (world.steps, world.map.layout.max_steps) if count is not None)
    pen.text((4, HEADER // 2), f"t = {steps}", "black", _font(), anchor="lm")
    if not world.has_target:
        covered = f"{len(world.visited)}/{len(world.map.free)} = {math.floor(100 * world.coverage)}%"
        pen.text((image.width - 4, HEADER // 2), covered, "black", _font(), anchor="rm")
    return image


def gif(pictures: Iterable[Image.Image]) -> bytes:
    """The pictures as a looping GIF, which rests on the last before it starts again."""
    frames = [image.quantize(32, Image.Quantize.FASTOCTREE) for image in pictures]
    durations = [1000 // FRAMES_A_SECOND] * (len(frames) - 1) + [2000]
    content = io.BytesIO()
    frames[0].save(content, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return content.getvalue()


class Window:
    """A window that shows pictures of the size of `first`. It is not `visible` where there is no display."""

    def __init__(self, first: Image.Image) -> None:
        from matplotlib import pyplot

        with pyplot.rc_context({"toolbar": "none"}):
            self.figure = pyplot.figure(figsize=(first.width / 100, first.height / 100))
        axes = self.figure.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        self.shown = axes.imshow(first)
        self.visible = self.figure.canvas.required_interactive_framework is not None
        if self.visible:
            self.figure.show()

    def show(self, image: Image.Image) -> None:
        """Show a picture for the length of one frame, if the window is visible and still open."""
        from matplotlib import pyplot

        if self.visible and pyplot.fignum_exists(self.figure.number):  # the user may have closed it
            self.shown.set_data(np.asarray(image))
            self.figure.canvas.draw_idle()
            self.figure.canvas.start_event_loop(1 / FRAMES_A_SECOND)

    def close(self) -> None:
        """Close the window and free its figure."""
        from matplotlib import pyplot

        pyplot.close(self.figure)


def _colour(world: World, place: Place) -> str:
    if place not in world.map.free:
        return OBSTACLE
    if place == world.map.target:
        return TARGET
    shows_trail = world.map.layout.rooms or not world.has_target
    return VISITED if shows_trail and place in world.visited else FREE


@cache
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(20)
