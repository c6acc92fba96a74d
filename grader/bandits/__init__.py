"""The two-armed bandit assignment: games, what agents see, baselines, references and exact optima."""
