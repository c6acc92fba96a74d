"""The agent that scores 10. This file stays out of the students' kit."""


def best_guess(low: int, high: int) -> int:
    """The middle of what is still possible."""
    return (low + high) // 2
