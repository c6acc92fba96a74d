"""The agent that scores 10. It sees only what a student's agent sees, and stays out of the kit."""

import math

from grader.grids.maps import all_places, around, distances
from grader.grids.playing import EnvInfo, Policy


class Replanner(Policy):
    """Keeps a map on which unseen squares count as free, and plans the shortest route again on every turn.

    Among equal routes it stays near the diagonal, where an obstacle still leaves a second way to get closer.
    """

    def act(self, env_info: EnvInfo) -> int:
        """Add the obstacles next door to the map, and take the first step of a shortest route."""
        position, target = env_info["position"], env_info["target"]
        if not env_info["current_turn"]:
            self.maybe_free = set(all_places(env_info["size"]))
        ends = around(position)
        self.maybe_free -= {end for end, blocked in zip(ends, env_info["blocked"], strict=True) if blocked}
        steps = distances(target, self.maybe_free, until=position)
        best = min(ends, key=lambda end: (steps.get(end, math.inf), math.dist(end, target)))
        return ends.index(best)
