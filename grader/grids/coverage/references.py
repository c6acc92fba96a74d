"""The agent that scores 10. It sees only what a student's agent sees, and stays out of the kit."""

from itertools import product

from grader.grids.maps import Place, all_places, around
from grader.grids.playing import EnvInfo, Policy
from grader.grids.worlds import BLOCKED

Route = list[Place]


class RolloutPlanner(Policy):
    """Keeps a map on which unseen squares count as free, and tries each choice by playing the game out on it.

    A play-out goes to the nearest square that is left, and among those to the one with the fewest such
    neighbours (Warnsdorff's rule), so that few are stranded. The shortest route so far stands until a new
    obstacle comes into view.
    """

    MOST_LEFT = 100  # with more squares left, play-outs are slow, so it chooses only after a surprise

    def act(self, env_info: EnvInfo) -> int:
        """Update the map, plan again if there is a choice or a surprise, and follow the route."""
        position = env_info["position"]
        x, y = position
        if not env_info["current_turn"]:
            self.maybe_free = set(all_places(env_info["size"]))
            self.left = self.maybe_free.copy()
            self.route: Route = []
        self.left.discard(position)
        for row, column in product(range(3), repeat=2):
            place = (x + column - 1, y + row - 1)
            if env_info["neighbourhood"][row][column] == BLOCKED and place in self.left:
                self.maybe_free.remove(place)
                self.left.remove(place)
                self.route = []

        openings = self._ways_on(position, self.left)
        if not self.route or (len(openings) > 1 and len(self.left) < self.MOST_LEFT):
            routes = [self.route, *map(self._play_out, openings)]
            self.route = min((route for route in routes if route), key=len)
        return around(position).index(self.route.pop(0))

    def _play_out(self, opening: Route) -> Route:
        route, left = opening.copy(), self.left - set(opening)
        while left and (ways := self._ways_on(route[-1], left)):
            route += min(ways, key=lambda way: len(left.intersection(around(way[-1]))))
            left.remove(route[-1])
        return route

    def _ways_on(self, start: Place, left: set[Place]) -> list[Route]:
        """A shortest way to each of the nearest squares that are left."""
        if next_door := [[place] for place in around(start) if place in left]:
            return next_door
        ways, seen = [[start]], {start}
        while ways:
            shorter, ways = ways, []
            for way in shorter:
                for place in around(way[-1]):
                    if place in self.maybe_free and place not in seen:
                        seen.add(place)
                        ways.append([*way, place])
            if found := [way[1:] for way in ways if way[-1] in left]:
                return found
        return []
