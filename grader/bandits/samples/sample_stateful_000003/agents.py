"""A sample submission in one file: agents that keep fading counts from turn to turn."""


class FadingCounts:
    def __init__(self, keep):
        self.keep = keep

    def means(self, env_info):
        if env_info["current_turn"] == 0:
            self.wins, self.pulls = [0.0, 0.0], [0.0, 0.0]
        else:
            self.wins = [self.keep * self.wins[0], self.keep * self.wins[1]]
            self.pulls = [self.keep * self.pulls[0], self.keep * self.pulls[1]]
            arm = env_info["history"]["actions"][-1]
            self.wins[arm] += env_info["history"]["rewards"][-1]
            self.pulls[arm] += 1
        return (self.wins[0] + 1) / (self.pulls[0] + 2), (self.wins[1] + 1) / (self.pulls[1] + 2)


slow, quick = FadingCounts(0.9), FadingCounts(0.75)


def full_information_agent(env_info):
    return int(slow.means(env_info)[1] > env_info["p1"])


def partial_information_agent(env_info):
    return int(quick.means(env_info)[1] > env_info["p1"])


def minimal_information_agent(env_info):
    first, second = quick.means(env_info)
    return int(second > first)
