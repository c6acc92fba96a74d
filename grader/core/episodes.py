"""What every Gymnasium environment here checks before it takes a step."""

from gymnasium.error import ResetNeeded

from grader.core.actions import BadActionError, as_action


def checked_action(action: object, actions: int, playing: bool) -> int:
    """The action as the grader takes it. Raises ValueError for a bad one, or ResetNeeded if not `playing`."""
    if not playing:
        raise ResetNeeded("No game is in progress: call reset() first.")
    try:
        return as_action(action, actions)
    except BadActionError as error:
        raise ValueError(f"An action is a whole number from 0 to {actions - 1}, not {error}.") from None
