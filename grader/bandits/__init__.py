"""The two-armed bandit homework: games, what agents see, baselines, references and exact optima."""
