"""Importing this registers the Gymnasium environments. docs/gymnasium.md describes them."""

import gymnasium

from grader.bandits.environments import ENVIRONMENTS
from grader.markov.games import FAMILIES

GRIDS = {
    "GridWorld": "Flat",
    "GridWorld3D": "Cube",
    "Obstacles": "Obstacle",
    "Rooms": "Room",
    "Coverage": "Coverage",
}

for environment in ENVIRONMENTS:
    gymnasium.register(
        f"grader/{environment.title().replace('_', '')}Bandit-v0",
        "grader.bandits.gym:BanditEnv",
        vector_entry_point="grader.bandits.gym:BanditVectorEnv",
        kwargs={"environment": environment},
    )
for level in FAMILIES:
    gymnasium.register(
        f"grader/Markov{level.title()}-v0",
        "grader.markov.gym:MarkovEnv",
        vector_entry_point="grader.markov.gym:MarkovVectorEnv",
        kwargs={"level": level},
    )
gymnasium.register("grader/Recommender-v0", "grader.recommender.gym:RecommenderEnv")
for name, kind in GRIDS.items():
    gymnasium.register(f"grader/{name}-v0", f"grader.grids.gym:{kind}Env")
