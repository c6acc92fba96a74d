"""Chooses where a class plays: in this machine's sandbox, in a container, or with neither."""

from collections.abc import Callable
from dataclasses import dataclass

from grader.core.errors import UsageError
from grader.course.folder import Course
from grader.engine.arena.worker.sandbox import why_unavailable
from grader.engine.pipeline.request import Request
from grader.engine.playing.container.engines import installed_engines
from grader.engine.playing.container.outside import Container
from grader.messages import say


@dataclass(frozen=True)
class Venue:
    """Where agents play, and the versions that they find there."""

    sandbox: bool
    versions: dict[str, str]
    container: Container | None = None


def choose_venue(
    course: Course,
    request: Request,
    is_sample: bool,
    notify: Callable[[str], None],
    accept_no_sandbox: Callable[[str], bool],
) -> Venue:
    """The safest venue that the request allows. Raises UsageError if it is unsafe and was not accepted.

    The sample class is the instructor's own code, so it may play anywhere.
    """
    cache, language = course.cache(), course.settings.language

    def require_consent(risk: str, reason: str, options: str) -> None:
        warning = say(f"instructor/container.{risk}", language, reason=reason)
        if not is_sample and not accept_no_sandbox(warning):
            way_on = say("instructor/container.not_accepted", language, options=options)
            raise UsageError(f"{warning}\n{way_on}")

    if request.container and request.scheduler:
        raise UsageError(say("instructor/container.or_cluster", language))
    if not request.container:
        if request.no_sandbox:
            return Venue(False, cache.versions)
        reason = None if request.scheduler else why_unavailable()  # on a cluster, nothing plays here
        if reason is None:
            return Venue(True, cache.versions)
        if not installed_engines():
            require_consent("nothing_contained", reason, "--no-sandbox")
            return Venue(False, cache.versions)

    try:
        container = Container(course.settings, cache, notify)
    except UsageError as error:
        if request.container or not is_sample:
            raise
        notify(f"{error}\n{say('instructor/container.sample_outside', language)}")
        return Venue(False, cache.versions)
    if container.description.why_no_sandbox and not request.no_sandbox:
        container.look_again()
        if reason := container.description.why_no_sandbox:
            require_consent("container_only", reason, "--container --no-sandbox")
    sandbox = not request.no_sandbox and not container.description.why_no_sandbox
    notify(say(f"instructor/container.{'contained' if sandbox else 'partly_contained'}", language))
    return Venue(sandbox, container.versions, container)
