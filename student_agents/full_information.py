"""Full information: you see p1 now, and its past values."""

import random


def full_information_agent(env_info):
    """Return the arm to pull: 0 pays with probability p1, and 1 with probability p2.

    env_info = {
        "current_turn": 2,  # counts from 0; at 0 a new game starts, so reset any state
        "total_turns": 100,  # the length of this game
        "p1": 0.62,  # arm 0's probability on the pull you are about to make
        "history": {
            "actions": [0, 1],  # your earlier pulls in this game
            "rewards": [1.0, 0.0],  # what each of them paid
            "p1": [0.62, 0.62],  # p1 on each earlier turn
            "p2": [],  # always empty during play
        },
    }
    """
    return random.choice([0, 1])  # a coin flip: replace it with your rule
