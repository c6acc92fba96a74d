"""A sample: remembers obstacles, and follows a shortest route on which unseen squares count as free."""

MOVES = [(1, 0), (0, -1), (-1, 0), (0, 1)]
obstacles = set()


def neighbours(square):
    return [(square[0] + dx, square[1] + dy) for dx, dy in MOVES]


def gridworld_agent(env_info):
    if env_info["current_turn"] == 0:
        obstacles.clear()
    options = neighbours(env_info["position"])
    obstacles.update(square for square, blocked in zip(options, env_info["blocked"], strict=True) if blocked)

    queue = [env_info["target"]]
    seen = set(queue)
    for square in queue:
        if square in options:
            return options.index(square)
        for other in neighbours(square):
            if (
                min(other) >= 0
                and max(other) < env_info["size"]
                and not (other in seen or other in obstacles)
            ):
                seen.add(other)
                queue.append(other)
    return 0
