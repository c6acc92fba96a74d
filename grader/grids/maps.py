"""Maps, drawn at random, that can always be finished."""

import math
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from operator import sub

from grader.assignment import Floats

Place = tuple[int, ...]  # (x, y) or (x, y, z); x grows to the right and y downwards, as on a screen
Room = tuple[range, range]  # its x and its y
Draw = Callable[[int], Floats]  # count -> new numbers on [0, 1)

# By action: right, up, left, down, and the two ways along z.
MOVES = ((1, 0, 0), (0, -1, 0), (-1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 0, -1))
MOST_PLACES = 10_000
ATTEMPTS = 50


@dataclass(frozen=True)
class Layout:
    """What all the maps of one kind have in common."""

    size: int
    obstacles: int
    max_steps: int | None
    dimensions: int
    has_target: bool  # without one, the goal is to visit every free place
    rooms: int = 0  # that walls divide it into, in place of scattered obstacles

    def __post_init__(self) -> None:
        places = self.size**self.dimensions
        if self.size < 2 or places > MOST_PLACES:
            largest = int(MOST_PLACES ** (1 / self.dimensions))
            raise ValueError(f"the size must be from 2 to {largest}, not {self.size}")
        if not 0 <= self.obstacles <= places - 2:
            raise ValueError(
                f"size {self.size} has room for 0 to {places - 2} obstacles, not {self.obstacles}"
            )
        most_rooms = math.ceil(self.size / 2) ** 2
        if self.rooms > most_rooms:
            raise ValueError(
                f"size {self.size} can be divided into 2 to {most_rooms} rooms, not {self.rooms}"
            )
        # Depth-first search visits any connected map in two steps a place.
        needed = 1 if self.has_target else 2 * (places - self.obstacles - 1)
        if self.rooms:  # their target may lie anywhere
            needed = places
        if self.max_steps is not None and self.max_steps < needed:
            raise ValueError(
                f"max_steps = {self.max_steps} may not be enough to finish a map of size {self.size}; "
                f"allow at least {needed}"
            )


@dataclass(frozen=True)
class Map:
    """One game's free places, start and target."""

    layout: Layout
    free: frozenset[Place]
    start: Place
    target: Place | None
    fewest_steps: int  # to the target; without one, a step for every other free place


@cache
def around(place: Place) -> tuple[Place, ...]:
    """Where each action leads if nothing is in the way."""
    return tuple(tuple(map(sum, zip(place, move, strict=False))) for move in MOVES[: 2 * len(place)])


@cache
def all_places(size: int, dimensions: int = 2) -> tuple[Place, ...]:
    """Every place of a square or cube with this side, in a fixed order."""
    return tuple(product(range(size), repeat=dimensions))


def distances(start: Place, free: Container[Place], until: Place | None = None) -> dict[Place, int]:
    """The steps to every place that can be reached, nearest first. It may stop once `until` is among them."""
    steps, queue = {start: 0}, [start]
    for place in queue:
        if until in steps:
            break
        for neighbour in around(place):
            if neighbour in free and neighbour not in steps:
                steps[neighbour] = steps[place] + 1
                queue.append(neighbour)
    return steps


def manhattan(one: Place, other: Place) -> int:
    """The steps between two places if nothing is in the way."""
    return sum(map(abs, map(sub, one, other)))


def draw_map(layout: Layout, draw: Draw) -> Map:
    """A random map that can be finished."""
    return _room_map(layout, draw) if layout.rooms else _scattered_map(layout, draw)


def _room_map(layout: Layout, draw: Draw) -> Map:
    """A map of rooms on which a wall forces a detour from the start to the target."""
    free = frozenset(all_places(layout.size)) - _walls(layout, draw)
    starts, targets = (_shuffled(sorted(free), draw) for _ in range(2))
    for start in starts:
        steps = distances(start, free)
        for target in targets:
            if steps[target] > manhattan(start, target):
                return Map(layout, free, start, target, steps[target])
    raise AssertionError("some two places face each other across a wall")


def _walls(layout: Layout, draw: Draw) -> set[Place]:
    """Divides the largest room across its longer side, again and again, by a wall with one door.

    Walls stand at odd coordinates and doors at even ones, so no wall closes an earlier door.
    """
    rooms: list[Room] = [(range(layout.size), range(layout.size))]
    walls: set[Place] = set()
    for turn, where, opening in draw(3 * (layout.rooms - 1)).reshape(-1, 3).tolist():
        divisible = [room for room in rooms if max(map(len, room)) >= 3]
        xs, ys = max(divisible, key=lambda room: len(room[0]) * len(room[1]))
        rooms.remove((xs, ys))
        upright = len(xs) > len(ys) or (len(xs) == len(ys) and turn < 1 / 2)
        across, along = (xs, ys) if upright else (ys, xs)
        line, door = _pick(across[1:-1:2], where), _pick(along[::2], opening)
        walls |= {(line, at) if upright else (at, line) for at in along if at != door}
        for side in (range(across.start, line), range(line + 1, across.stop)):
            rooms.append((side, ys) if upright else (xs, side))
    return walls


def _shuffled(places: Sequence[Place], draw: Draw) -> list[Place]:
    return [places[index] for index in draw(len(places)).argsort().tolist()]


def _pick(choices: range, uniform: float) -> int:
    return choices[int(uniform * len(choices))]


def _scattered_map(layout: Layout, draw: Draw) -> Map:
    """Uniform among the maps that can be finished, unless they are so rare that one is grown."""
    places = all_places(layout.size, layout.dimensions)
    for _ in range(ATTEMPTS):
        free = _shuffled(places, draw)[layout.obstacles :]
        if finishable := _finishable(layout, frozenset(free), start=free[0], target=free[1]):
            return finishable
    return _grow_map(layout, draw)


def _finishable(layout: Layout, free: frozenset[Place], start: Place, target: Place) -> Map | None:
    if not layout.has_target:
        connected = len(distances(start, free)) == len(free)
        return Map(layout, free, start, None, len(free) - 1) if connected else None
    steps = distances(start, free, until=target).get(target)
    if steps is None or steps > (layout.max_steps or math.inf):
        return None
    return Map(layout, free, start, target, steps)


def _grow_map(layout: Layout, draw: Draw) -> Map:
    """A map whose free places spread out from the start, one random neighbour at a time."""
    places = all_places(layout.size, layout.dimensions)
    first, last, *choices = draw(len(places) - layout.obstacles + 2).tolist()
    start = places[int(first * len(places))]
    free, edge, untouched = set(), [start], set(places) - {start}
    for choice in choices:
        place = edge.pop(int(choice * len(edge)))
        free.add(place)
        edge += [neighbour for neighbour in around(place) if neighbour in untouched]
        untouched.difference_update(around(place))
    reach = layout.max_steps or math.inf
    near = [place for place, steps in distances(start, free).items() if 0 < steps <= reach]
    grown = _finishable(layout, frozenset(free), start, near[int(last * len(near))])
    assert grown
    return grown
