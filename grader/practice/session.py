"""A student's work, graded as it will be, but on the public practice games."""

from dataclasses import dataclass

from grader.arena.grants import grants
from grader.arena.loading import Manner
from grader.arena.sandbox import why_unavailable
from grader.course import Course
from grader.errors import GraderError, UsageError
from grader.grading.calibration import ladders_of, load_calibration, load_shipped
from grader.grading.pool import available_cores, local_pool
from grader.grading.run import Graded, Run, agents_files
from grader.grading.unit import RECORDED_GAMES, Terms, Unit, probe
from grader.intake.submission import Submission
from grader.messages import say
from grader.notes import Kind
from grader.reporting.terminal import progress_bar
from grader.seeds import PRACTICE_SEED


@dataclass(frozen=True)
class Practice:
    terms: Terms
    graded: Graded
    remembering: tuple[str, ...] = ()  # levels whose agent carries one game into the next


def practice_terms(course: Course, games: int | None = None) -> Terms:
    if not (course.settings.homework().folder / "references.py").exists():  # a kit cannot measure a ladder
        shipped = load_shipped(course.settings)
        if not shipped.is_for(course.settings):
            raise UsageError(say("check.rules_changed", course.settings.language))
    with progress_bar() as progress:
        calibration = load_calibration(course.settings, course.cache(), available_cores(), progress)
    ladders = ladders_of(calibration, course.settings)
    return Terms(course.settings, PRACTICE_SEED, games, why_unavailable() is None, ladders)


def practise(course: Course, work: Submission, games: int | None = None) -> Practice:
    grants(course.settings.limits.packages)  # a package that is not installed is not the agent's fault
    terms, cache = practice_terms(course, games), course.cache()
    levels = course.settings.homework().levels()
    with local_pool(min(available_cores(), len(levels))) as pool:
        (graded,) = Run(terms, cache).grade([work], pool, ahead=len(levels))
        for _, note in graded.result.all_notes():
            if note.kind == Kind.GRADER_FAULT:
                raise GraderError(note.values["cause"])
        verdicts, asked = {}, {}
        for level in levels:
            program, outcome = graded.findings[level.key].program, graded.outcomes.get(level.key)
            if program and outcome and not outcome.play.forfeits:
                key = cache.key("remembers", program, outcome)
                verdicts[level.key] = cache.get(key, bool)
                if verdicts[level.key] is None:
                    unit = Unit(terms, level, program, agents_files(work.files))
                    asked[level.key] = key, pool.submit(_remembers, unit)
        for name, (key, future) in asked.items():
            verdicts[name] = future.result()
            cache.put(key, bool, future.result())
    return Practice(terms, graded, tuple(name for name, verdict in verdicts.items() if verdict))


def _remembers(unit: Unit) -> bool:
    """Finds state that is not reset, by experiment: the same games, twice, with the same random numbers."""
    hashes = probe(unit, Manner(), rounds=2)
    first, second = hashes[:RECORDED_GAMES], hashes[RECORDED_GAMES : 2 * RECORDED_GAMES]
    return len(second) == RECORDED_GAMES and first != second
