"""A sample: goes to the nearest new square, and first to those that have the fewest ways out."""

MOVES = [(1, 0), (0, -1), (-1, 0), (0, 1)]
known = {}  # square -> 0 new, 1 blocked, 2 visited


def neighbours(square):
    return [(square[0] + dx, square[1] + dy) for dx, dy in MOVES]


def coverage_agent(env_info):
    if env_info["current_turn"] == 0:
        known.clear()
    x, y = env_info["position"]
    for dy, row in enumerate(env_info["neighbourhood"], start=-1):
        for dx, value in enumerate(row, start=-1):
            known[x + dx, y + dy] = value

    def ways_out(square):
        inside = [other for other in neighbours(square) if min(other) >= 0 and max(other) < env_info["size"]]
        return sum(known.get(other, 0) == 0 for other in inside)

    first_move = {square: move for move, square in enumerate(neighbours((x, y))) if known[square] != 1}
    layer = list(first_move)
    while not (new := [square for square in layer if known[square] == 0]):
        steps = {other: first_move[square] for square in layer for other in neighbours(square)}
        layer = [square for square in steps if known[square] != 1 and square not in first_move]
        first_move = steps | first_move
    return first_move[min(new, key=ways_out)]
