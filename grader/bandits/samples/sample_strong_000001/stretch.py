"""A sample submission's helper: what is known of arm 1 since p1 last changed."""


class Stretch:
    def __init__(self):
        self.p1, self.wins, self.pulls, self.changes = None, 0, 0, []

    def choose(self, env_info):
        turn, history = env_info["current_turn"], env_info["history"]
        if turn == 0:
            self.changes, self.wins, self.pulls = [], 0, 0
        elif env_info["p1"] != self.p1:  # both arms were redrawn
            self.changes.append(turn)
            self.wins = self.pulls = 0
        elif history["actions"][-1] == 1:
            self.pulls += 1
            self.wins += history["rewards"][-1]
        self.p1 = env_info["p1"]

        mean = (self.wins + 1) / (self.pulls + 2)
        spread = (mean * (1 - mean) / (self.pulls + 3)) ** 0.5
        ahead = min(self.turns_until_change(turn), env_info["total_turns"] - turn)
        return int(mean + 1.2 * (1 - ahead**-0.35) * spread > self.p1)

    def turns_until_change(self, turn):
        if not self.changes:
            return 5 + 2 * turn
        if len(self.changes) == turn:
            return 1
        if len(self.changes) == turn // 10 and self.changes[-1] % 10 == 0:
            return 10 - turn % 10
        return 20
