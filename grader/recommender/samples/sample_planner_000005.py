"""A sample: a normal belief about the user, and a look at what each item's reward would teach."""

import numpy as np

# For each type of reward: its value at affinity 0, its slope, its variance, and how long a doubt lasts.
REWARDS = {"continuous": (0, 1, 1 / 4, 2), "binary": (1 / 2, 1 / 4, 1 / 4, 6)}
SIGHT_SLOPE, SIGHT_VARIANCE = 3 / 8, 3 / 4  # of a clipped observation


class Planner:
    def __init__(self, items, reward_type):
        self.items, self.eye = np.array(items), np.eye(len(items[0]))
        self.offset, self.slope, self.noise, self.patience = REWARDS[reward_type]
        self.guess, self.doubt = np.zeros(len(self.eye)), self.eye / len(self.eye)

    def look(self, observation):
        precision = np.linalg.inv(self.doubt)
        self.doubt = np.linalg.inv(precision + SIGHT_SLOPE**2 / SIGHT_VARIANCE * self.eye)
        self.guess = self.doubt @ (precision @ self.guess + SIGHT_SLOPE / SIGHT_VARIANCE * observation)

    def choose(self, turns_left):
        today = self.items @ self.guess
        shortlist = np.argsort(today)[-12:]
        shown, today = self.items[shortlist], today[shortlist]
        lean = shown @ self.doubt
        unsure = np.vecdot(lean, shown)
        news = 0.8 * lean / np.sqrt(unsure + self.noise / self.slope**2)[:, None]  # of a typical reward
        guesses = self.guess + np.array([news, -news])
        guesses += np.vecdot(guesses, shown)[..., None] * shown
        tomorrow = (guesses @ self.items.T).max(axis=2).sum(axis=0) / np.sqrt(4 + 12 * (today**2 + unsure))
        return shortlist[(today + min(turns_left, self.patience) * tomorrow).argmax()]

    def hear(self, action, reward):
        shown = self.items[action]
        lean = self.doubt @ shown
        step = lean / (lean @ shown + self.noise / self.slope**2)
        self.guess += step * ((reward - self.offset) / self.slope - shown @ self.guess)
        self.doubt -= step[:, None] * lean
        move = self.eye + shown[:, None] * shown
        self.guess, self.doubt = move @ self.guess, move @ self.doubt @ move
        length = self.guess @ self.guess + self.doubt.trace()
        self.guess, self.doubt = self.guess / length**0.5, self.doubt / length


def recommender_agent(env_info):
    global planner
    turn, past = env_info["current_turn"], env_info["history"]
    if turn:
        planner.hear(past["actions"][-1], past["rewards"][-1])
    else:
        planner = Planner(env_info["items"], env_info["reward_type"])
    planner.look(np.array(env_info["observation"]))
    return planner.choose(env_info["total_turns"] - turn - 1)


# Student ID: 000005
