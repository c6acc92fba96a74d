"""One generated program, graded and compared with the oracle."""

from dataclasses import dataclass

from tests.grading_support import grade_files
from tests.oracle.programs import make_program
from tests.oracle.reference import true_actions


@dataclass(frozen=True)
class Comparison:
    is_same: bool  # the actions are those that the oracle's agent took
    looks: tuple[str, ...]
    is_unclear: bool


def compare(seed, in_a_kernel=False):
    program = make_program(seed)
    graded = grade_files(program.files)
    record = graded.outcomes["full"].record if "full" in graded.outcomes else None
    looks = tuple(note.kind.value for note in graded.agents["full"].notes if note.needs_a_look)
    return Comparison(record == true_actions(program, in_a_kernel), looks, program.is_unclear)
