"""What the gridworld and coverage assignments have in common."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from random import Random
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from grader.assignment import Ask, Assignment, Cell, Deal, Level, Metric, Observer, Record, Section, Sighting
from grader.grids.habits import sightings
from grader.grids.maps import Layout, Map, draw_map
from grader.grids.observation import COVERAGE_MESSAGE, TARGET_MESSAGE
from grader.grids.playing import Policy, play, play_policy
from grader.grids.worlds import World
from grader.seeds import derive, uniforms

Maps = tuple[tuple[Annotated[int, Field(ge=3, le=20)], int], ...]  # (size, obstacles or rooms)


class GridRules(Section):
    """The [games] table of assignment.toml."""

    world_type: ClassVar[type[World]]
    maps: Maps

    @field_validator("maps")
    @classmethod
    def _possible(cls, maps: Maps) -> Maps:
        if len(set(maps)) < len(maps):
            raise ValueError("list [size, obstacles] for every cell, and each only once")
        for size, obstacles in maps:
            cls.world_type.layout(size, obstacles)
        return maps

    @model_validator(mode="after")
    def _has_a_cell(self) -> Self:
        if not self.layouts():
            raise ValueError("there are no games: list at least one [size, obstacles] in maps")
        return self

    def layouts(self) -> dict[str, Layout]:
        """The layout of each kind of map, by the name of its cell."""
        return {
            f"{size}x{size}-{blocked}": self.world_type.layout(size, blocked) for size, blocked in self.maps
        }


class GridAssignment(Assignment):
    """An assignment in which one agent moves on a grid. Its rules name the world."""

    public_modules = Assignment.public_modules | {
        "grader.grids.drawing",
        "grader.grids.assignment",
        "grader.grids.habits",
        "grader.grids.maps",
        "grader.grids.observation",
        "grader.grids.playing",
        "grader.grids.presentation",
        "grader.grids.worlds",
    }
    policies: ClassVar[Mapping[str, type[Policy]]]  # of the baselines by name, but for the reference
    rules: GridRules

    @staticmethod
    @abstractmethod
    def reference() -> type[Policy]:
        """The class that plays the reference. Raises ModuleNotFoundError in the kit, which lacks it."""

    def cells(self, level: Level) -> tuple[Cell, ...]:
        """One for each size and number of obstacles or rooms."""
        return tuple(Cell(name, family=name) for name in self.rules.layouts())

    def observer(self, level: Level) -> Observer:
        """Messages become `env_info` in grids/observation.py."""
        has_target = self.rules.world_type.has_target
        size = (TARGET_MESSAGE if has_target else COVERAGE_MESSAGE).size
        return Observer("grader.grids.observation:observer", {"has_target": has_target}, size, actions=4)

    def deal(self, level: Level, cells: Sequence[str], seeds: Sequence[bytes]) -> "GridDeal":
        """A map for each cell and seed."""
        layouts = self.rules.layouts()
        maps = [_hidden_map(layouts[cell], seed) for cell, seed in zip(cells, seeds, strict=True)]
        return GridDeal(self, maps, seeds)

    def label(self, kind: str, key: str, language: str) -> str:
        """A cell is named by its size and its obstacles or rooms, and the rest as usual."""
        if kind != "cell":
            return super().label(kind, key, language)
        layout = self.rules.layouts()[key]
        name = "names.cell_of_rooms" if layout.rooms else "names.cell"
        return self.say(name, language, size=layout.size, obstacles=layout.obstacles, rooms=layout.rooms)


class GridDeal(Deal):
    """Grid games, each on a map of its own."""

    def __init__(self, assignment: GridAssignment, maps: Sequence[Map], seeds: Sequence[bytes]) -> None:
        self.assignment, self.maps, self.seeds = assignment, maps, seeds

    def play(self, game: int, ask: Ask) -> None:
        """Ask for moves until the game is won or runs out of steps."""
        play(self._start(game), ask)

    def measure(self, record: Record) -> dict[str, Metric]:
        """For each game: the reward, success, turns, and the loss, which is the % of steps wasted."""
        return _measure(self.endings(record))

    def measure_baseline(self, name: str) -> dict[str, Metric]:
        """The same metrics for a baseline's moves."""
        return _measure(self.play_baseline(name))

    def habits(self, record: Record) -> list[Sighting]:
        """Those of grids/habits.py."""
        paths = [[world.agent for world in self.replay(game, actions)] for game, actions in enumerate(record)]
        return sightings(self.maps, paths, self.measure(record)["loss"].values)

    def endings(self, record: Record) -> list[World]:
        """Each game's final world. A forfeited one ends as if the agent stood still until time ran out."""
        worlds = [list(self.replay(game, actions))[-1] for game, actions in enumerate(record)]
        for world in worlds:
            while not world.over:
                world.step(None)
        return worlds

    def play_baseline(self, name: str) -> list[World]:
        """Each game's final world after a baseline has played it."""
        kind = self.assignment.reference() if name == "reference" else self.assignment.policies[name]
        policies = (kind(Random(derive(seed, name))) for seed in self.seeds)
        return [play_policy(self._start(game), policy) for game, policy in enumerate(policies)]

    def transcript(self, game: int, actions: Sequence[int]) -> list[dict[str, int | float | str]]:
        """Each turn's position, target or squares visited, action and reward."""
        world = self._start(game)
        rows: list[dict[str, int | float | str]] = []
        for turn, action in enumerate(actions):
            position = str(world.agent)
            goal = (
                str(world.map.target) if world.has_target else f"{len(world.visited)}/{len(world.map.free)}"
            )
            reward = world.step(action)
            rows.append(
                {"turn": turn, "position": position, "goal": goal, "action": action, "reward": reward}
            )
        return rows

    def replay(self, game: int, actions: Sequence[int]) -> Iterator[World]:
        """The world at the start and after each action. It is one object, which changes as it goes."""
        world = self._start(game)
        yield world
        for action in actions:
            world.step(action)
            yield world

    def _start(self, game: int) -> World:
        return self.assignment.rules.world_type(self.maps[game])


def _hidden_map(layout: Layout, seed: bytes) -> Map:
    attempts = count()
    return draw_map(layout, lambda numbers: uniforms([seed], f"map {next(attempts)}", numbers)[0])


def _measure(worlds: Sequence[World]) -> dict[str, Metric]:
    figures = {
        "reward": [world.total_reward for world in worlds],
        "success": [100 if world.succeeded else 0 for world in worlds],
        "turns": [world.steps for world in worlds],
        "loss": [100 * (1 - _useful_steps(world) / world.steps) for world in worlds],
    }
    return {name: Metric(np.array(values, float), np.ones(len(worlds))) for name, values in figures.items()}


def _useful_steps(world: World) -> int:
    """The steps not wasted. With a target, the loss is thus 1 − SPL (success weighted by path length)."""
    if world.has_target:
        return world.map.fewest_steps if world.succeeded else 0
    return len(world.visited) - 1
