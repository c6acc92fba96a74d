"""Runs the checks of an assignment's games, in order."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from grader.core.errors import GraderError, UsageError
from grader.core.own_assignment import as_in_course, authors_traceback
from grader.core.processes import Progress
from grader.course.folder import Course
from grader.course.questions import load_questions
from grader.engine.playing.calibration import ladders_of, load_calibration
from grader.engine.playing.pool import available_cores
from grader.engine.soundness import fairness, interface, repeats, runs, secrecy
from grader.engine.soundness.trial import Trial

Check = Callable[[Trial], Iterable[str]]
OF_TURNS: list[Check] = [
    interface.declarations,
    interface.games,
    interface.transcripts,
    interface.tape,
    interface.in_a_worker,
]


@dataclass(frozen=True)
class Finding:
    """Something that must hold of an assignment, and each way in which it does not."""

    promise: str
    problems: tuple[str, ...]


def check_games(course: Course, progress: Progress) -> Iterator[Finding]:
    """A finding for each promise. If the games cannot be played, the first is the only one."""
    settings, trials = course.settings, list[Trial]()

    def trains() -> bool:
        return trials[0].observer.trains

    def fits_the_interface() -> Iterable[str]:
        assignment = settings.load_assignment()
        if problems := list(interface.levels(assignment)):
            return problems
        trials.extend(Trial(settings, level) for level in assignment.levels())
        of_games: list[Check] = [runs.can_be_played, runs.in_a_worker] if trains() else OF_TURNS
        problems = _first_failing(trials, *of_games, interface.texts, interface.stub)
        if not problems:
            load_questions(course.folder, settings)
        return problems

    def games_repeat() -> Iterable[str]:
        if trains():
            return _first_failing(trials, runs.repeat)
        here = _first_failing(trials, repeats.from_their_seeds, repeats.observer_starts_afresh)
        return here or repeats.in_another_process(trials)

    def rungs_are_in_order() -> Iterable[str]:
        if problems := list(fairness.shared_ladders(trials)):
            return problems
        ladders = ladders_of(
            load_calibration(settings, course.cache(), available_cores(), progress), settings
        )
        if trains():  # every baseline is a rung, and is measured just as an agent is
            return ()
        return _first_failing(trials, lambda trial: fairness.rungs(trial, ladders[trial.level.key]))

    first = finding("Games can be played, measured and worded", fits_the_interface)
    yield first
    if first.problems:
        return
    yield finding("Games repeat from their seeds", games_repeat)
    if not trains():
        hidden = partial(_first_failing, trials, secrecy.nothing_unshown, secrecy.nothing_hidden_is_shown)
        yield finding("Messages hold nothing hidden", hidden)
        pays = partial(_first_failing, trials, fairness.forfeits, fairness.averages)
        yield finding("Neither a crash nor luck pays", pays)
    yield finding("The rungs are in order", rungs_are_in_order)


def finding(promise: str, check: Callable[[], Iterable[str]]) -> Finding:
    """What the check finds. If the assignment raises an error, that is the problem."""
    try:
        problems = list(check())
    except (UsageError, GraderError) as error:
        problems = [str(error)]
    except (Exception, SystemExit) as error:
        problems = [authors_traceback(error)]
    return Finding(promise, tuple(dict.fromkeys(map(as_in_course, problems))))


def require_sound(course: Course, progress: Progress) -> None:
    """Raises UsageError if the course's own assignment fails a check. A pass is cached."""
    own = course.settings.own

    def passes() -> bool:
        for found in check_games(course, progress):
            require_none(found.problems)
        return True

    if own:
        course.cache().get_or_compute(bool, ("sound", course.settings, own.source.files), passes)


def require_none(problems: Sequence[str]) -> None:
    """Raises UsageError with these problems of the course's assignment, if there are any."""
    if problems:
        heading = "The course's assignment fails a check. Mend it, and then run: grader check-assignment"
        raise UsageError(as_in_course("\n".join([heading, *problems])))


def _first_failing(trials: Sequence[Trial], *checks: Check) -> list[str]:
    """The problems that the first of these checks finds, at any level. The later ones rest on it."""
    for check in checks:
        levels: dict[str, list[str]] = defaultdict(list)  # that have each problem
        for trial in trials:
            for problem in dict.fromkeys(check(trial)):
                levels[problem].append(trial.level.key)
        if levels:
            return [
                problem if len(keys) == len(trials) else f"{', '.join(keys)}: {problem}"
                for problem, keys in levels.items()
            ]
    return []
