"""Why a game was forfeited, or a statement failed to load."""

from dataclasses import dataclass

FORBIDDEN = tuple(f"forbidden_{what}" for what in ("writing", "network", "process", "signal", "input"))
IN_A_RUN = ("no_steps_left", "reset_needed", "no_policy")


@dataclass(frozen=True)
class Fault:
    """What went wrong in an agent, and where.

    In hidden games it holds nothing that the student's code can choose freely: only a kind from a fixed list,
    a built-in exception's name, and a line that exists in their source.
    """

    kind: str  # a table of messages/faults.toml
    exception: str = ""
    place: str = ""
    code: str = ""  # the line at `place`
    message: str = ""  # from practice games only
    loading: bool = False
