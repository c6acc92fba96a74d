"""The grid worlds, which Gymnasium, PPO and the gridworld and coverage assignments share."""
