"""A sample submission: UCB1, straight from class."""

import math
from itertools import compress


def minimal_information_agent(env_info):
    turn, history = env_info["current_turn"], env_info["history"]
    if turn < 2:
        return turn
    pulls_1, wins_1 = sum(history["actions"]), sum(compress(history["rewards"], history["actions"]))
    arms = [(sum(history["rewards"]) - wins_1, turn - pulls_1), (wins_1, pulls_1)]
    bounds = [wins / pulls + math.sqrt(2 * math.log(turn + 1) / pulls) for wins, pulls in arms]
    return bounds.index(max(bounds))
