"""Agents for the gridworld, of the kinds that students write. An instance plays one game."""

import heapq
import math
import random
from collections import Counter, deque

MOVES = [(1, 0), (0, -1), (-1, 0), (0, 1)]


def neighbours(square):
    return [(square[0] + dx, square[1] + dy) for dx, dy in MOVES]


def manhattan(a, b):
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


class Agent:
    def __init__(self, env_info):
        self.size, self.target, self.start = env_info["size"], env_info["target"], env_info["position"]
        self.visits, self.walls, self.path = Counter(), set(), []

    def act(self, env_info):
        self.here = env_info["position"]
        self.visits[self.here] += 1
        around = neighbours(self.here)
        self.walls.update(end for end, blocked in zip(around, env_info["blocked"], strict=True) if blocked)
        end = self.choose([end for end in around if end not in self.walls])
        self.path.append(self.here)
        return around.index(end)

    def distance(self, square):
        return math.dist(square, self.target)


class Greedy(Agent):
    """No memory: the free neighbour nearest to the target."""

    def choose(self, free):
        return min(free, key=self.distance)


class VisitCounts(Agent):
    """The least visited neighbour, and among those the nearest to the target."""

    def choose(self, free):
        return min(free, key=lambda end: (self.visits[end], self.distance(end)))


class VisitPenalty(Agent):
    """The distance to the target, plus 2 for each earlier visit."""

    def choose(self, free):
        return min(free, key=lambda end: manhattan(end, self.target) + 2 * self.visits[end])


class Backtracking(Agent):
    """Depth-first search, by Manhattan distance."""

    trail = ()

    def choose(self, free):
        if new := [end for end in free if not self.visits[end]]:
            self.trail += (self.here,)
            return min(new, key=lambda end: manhattan(end, self.target))
        end, self.trail = self.trail[-1], self.trail[:-1]
        return end


class AvoidsVisited(Agent):
    """Greedy among new squares, and a random step if there is none."""

    def choose(self, free):
        new = [end for end in free if not self.visits[end]]
        return min(new, key=self.distance) if new else random.choice(free)


class Tabu(Agent):
    """Greedy among the squares that it has not been on for 30 turns."""

    def choose(self, free):
        recent = self.path[-30:]
        allowed = [end for end in free if end not in recent]
        last_visit = {square: turn for turn, square in enumerate(recent)}
        return min(allowed, key=self.distance) if allowed else min(free, key=last_visit.get)


class LearnedDistances(Agent):
    """LRTA*."""

    def __init__(self, env_info):
        super().__init__(env_info)
        self.learned = {}

    def estimate(self, square):
        return self.learned.get(square, manhattan(square, self.target))

    def choose(self, free):
        best = min(free, key=lambda end: (self.estimate(end), self.distance(end)))
        self.learned[self.here] = 1 + self.estimate(best)
        return best


class WallFollower(Agent):
    """Greedy until it is stuck; then it keeps a hand on the wall until it is nearer than it was."""

    met_at = None

    def choose(self, free):
        best, around = min(free, key=self.distance), neighbours(self.here)
        if self.met_at is None or self.distance(best) < self.met_at:
            if self.distance(best) < self.distance(self.here):
                self.met_at = None
                return best
            self.met_at = self.distance(self.here)
            self.heading = around.index(min(around, key=self.distance))
            turns = (1, 2, 3)
        else:
            turns = (-1, 0, 1, 2)
        self.heading = next(h for turn in turns if around[h := (self.heading + turn) % 4] in free)
        return around[self.heading]


class Planner(Agent):
    """Takes unseen squares to be free."""

    def ways(self, square):
        inside = (end for end in neighbours(square) if min(end) >= 0 and max(end) < self.size)
        return [end for end in inside if end not in self.walls]


class BreadthFirst(Planner):
    """Searches from its own square on every turn."""

    def choose(self, free):
        first, queue = {end: end for end in free}, deque(free)
        while self.target not in first:
            square = queue.popleft()
            for end in self.ways(square):
                if end not in first:
                    first[end] = first[square]
                    queue.append(end)
        return first[self.target]


class AStar(Planner):
    """Follows a route until a wall turns up on it."""

    route = ()

    def choose(self, free):
        if not self.route or self.walls.intersection(self.route):
            queue, seen = [(0, 0, (self.here,))], set()
            while (route := heapq.heappop(queue)[-1])[-1] != self.target:
                if route[-1] not in seen:
                    seen.add(route[-1])
                    for end in self.ways(route[-1]):
                        left = manhattan(end, self.target)
                        heapq.heappush(queue, (len(route) + left, left, (*route, end)))
            self.route = route[1:]
        end, self.route = self.route[0], self.route[1:]
        return end


class Wary(Planner):
    """Searches on every turn, and counts a square that it has not stood on as three steps."""

    new_square = 3

    def choose(self, free):
        queue, seen = [(0, self.here, ())], set()
        while True:
            cost, square, route = heapq.heappop(queue)
            if square == self.target:
                return route[0]
            if square not in seen:
                seen.add(square)
                for end in self.ways(square):
                    step = 1 if end in self.visits else self.new_square
                    heapq.heappush(queue, (cost + step, end, (*route, end)))


class Frontier(Planner):
    """Walks over visited squares to the unvisited one from which the whole trip promises to be shortest."""

    route = ()

    def choose(self, free):
        if not self.route:
            routes, left = self.routes(self.here, self.visits.__contains__), self.steps_left()
            edge = [square for square in routes if square not in self.visits and square in left]
            self.route = routes[
                min(edge, key=lambda s: (len(routes[s]) + left[s], len(routes[s]), self.distance(s)))
            ]
        end, self.route = self.route[0], self.route[1:]
        return end

    def steps_left(self):
        return {square: len(route) for square, route in self.routes(self.target, bool).items()}

    def routes(self, start, passable):
        routes, queue = {start: ()}, [start]
        for square in filter(passable, queue):
            for end in self.ways(square):
                if end not in routes:
                    routes[end] = (*routes[square], end)
                    queue.append(end)
        return routes


class FrontierByEye(Frontier):
    """Plans its way to the frontier, but judges the rest as if there were no walls."""

    def steps_left(self):
        return {end: manhattan(end, self.target) for square in self.visits for end in neighbours(square)}


# The next two were written after the maps and the ladder were fixed.


class EdgeCounts(Agent):
    """Takes the move that it has made least from this square, and turns back only if it must."""

    def choose(self, free):
        onward = [end for end in free if [end] != self.path[-1:]] or free
        best = min(onward, key=lambda end: (self.visits[self.here, end], self.distance(end)))
        self.visits[self.here, best] += 1
        return best


class Scent(Agent):
    """Avoids its own trail, which fades, and fills in each square that has only one way out."""

    def choose(self, free):
        if len(free) == 1:
            self.walls.add(self.here)
        scent = Counter()
        for age, square in enumerate(reversed(self.path)):
            scent[square] += 10 * 0.97**age
        return min(free, key=lambda end: self.distance(end) + scent[end] + random.random() / 10)
