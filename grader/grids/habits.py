"""The habits that waste turns on a grid.

A move is judged only by what the agent had seen when it made it. tests/grids/test_habits.py plants each.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from grader.assignment import Floats, Sighting
from grader.grids.maps import Map, Place, all_places, around, distances

OFTEN = 2  # earlier visits after which one more is going round in circles
THERE_AND_BACK = 2  # the turns that a step the wrong way wastes


class Slip(NamedTuple):
    """A turn that shows a habit."""

    habit: str
    turn: int
    wasted: int  # turns


def sightings(maps: Sequence[Map], paths: Sequence[Sequence[Place]], losses: Floats) -> list[Sighting]:
    """The habits in some games. A path is where the agent stood at the start and after each turn."""
    names = ("bumps", "circles", "no_plan") if maps[0].target else ("bumps", "long_way", "leaves_behind")
    judge = _slips_to_a_target if maps[0].target else _slips_in_covering
    slips = [list(judge(map, path)) for map, path in zip(maps, paths, strict=True)]
    turns = np.array([len(path) - 1 for path in paths])
    found = []
    for name in names:
        own = [[slip for slip in game if slip.habit == name] for game in slips]
        costs = np.minimum(
            100 * np.array([sum(slip.wasted for slip in game) for game in own]) / turns, losses
        )
        losses = losses - costs
        first = {number: game[0].turn for number, game in enumerate(own) if game}
        values = {"slips": sum(map(len, own)), "turns": float(turns.sum()), "games": len(paths)}
        found.append(Sighting(name, values, costs, first))
    return found


def _slips_to_a_target(map: Map, path: Sequence[Place]) -> Iterator[Slip]:
    """Bumps, and steps that lead further from the target even if every unseen square is free."""
    assert map.target
    maybe_free = set(all_places(map.layout.size))
    steps: dict[Place, int] = {}
    visits: Counter[Place] = Counter()
    for turn, (here, there) in enumerate(pairwise(path)):
        visits[here] += 1
        if here == there:
            yield Slip("bumps", turn, 1)
        if (walls := maybe_free.intersection(around(here)) - map.free) or here not in steps:
            maybe_free -= walls
            steps = distances(map.target, maybe_free, until=here)
        if steps.get(there, np.inf) > steps[here]:
            yield Slip("circles" if visits[there] >= OFTEN else "no_plan", turn, THERE_AND_BACK)


def _slips_in_covering(map: Map, path: Sequence[Place]) -> Iterator[Slip]:
    """Bumps, needless steps on the way to a new square, and trips back to a nook that it had passed."""
    left = set(all_places(map.layout.size)) - {map.start}  # neither visited nor seen to be blocked
    visited, last_new = {map.start}, 0
    passed: dict[Place, int] = {}  # each nook, and the turn on which the agent went another way
    for turn, (here, there) in enumerate(pairwise(path)):
        left -= {(here[0] + dx, here[1] + dy) for dx, dy in product((-1, 0, 1), repeat=2)} - map.free
        if here == there:
            yield Slip("bumps", turn, 1)
        elif there in visited:
            if (lost := 1 + _nearest(there, left, visited) - _nearest(here, left, visited)) > 0:
                yield Slip("long_way", turn, lost)
        else:
            ways_on = {
                place: len(left.intersection(around(place))) for place in left.intersection(around(here))
            }
            passed |= {place: turn for place, ways in ways_on.items() if ways <= 1 and ways < ways_on[there]}
            if there in passed and turn > last_new:
                yield Slip("leaves_behind", passed[there], _nearest(path[last_new], {there}, visited) - 1)
            left.remove(there)
            visited.add(there)
            last_new = turn + 1


def _nearest(start: Place, goals: set[Place], visited: set[Place]) -> int:
    """The fewest steps over visited squares to one of `goals`, of which one must border on them."""
    ring, seen, steps = {start}, {start}, 0
    while goals.isdisjoint(ring):
        ring = {place for inner in ring & visited for place in around(inner)} - seen
        seen |= ring
        steps += 1
    return steps
