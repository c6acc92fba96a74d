"""The recommender: a user whose taste moves with what they are shown, as an environment and an assignment."""
