"""Minimal information: you see only your own actions and rewards."""

import random


def minimal_information_agent(env_info):
    """Return the arm to pull: 0 pays with probability p1, and 1 with probability p2.

    env_info = {
        "current_turn": 2,  # counts from 0; at 0 a new game starts, so reset any state
        "history": {
            "actions": [0, 1],  # your earlier pulls in this game
            "rewards": [1.0, 0.0],  # what each of them paid
        },
    }
    """
    return random.choice([0, 1])  # a coin flip: replace it with your rule
