"""The steps of `grader release`. Only the instructor's command imports this, so it is not in the kit."""

from collections.abc import Callable, Mapping

from grader.core.errors import GraderError, UsageError
from grader.core.records.ladder import Ladder
from grader.course.folder import AGENTS_FOLDER, NOTEBOOK, REPORT_TEMPLATE, Course
from grader.course.question_folder import newer_edition, outdated, rubric_warnings
from grader.engine.playing.calibration import ladders_of, load_calibration
from grader.engine.playing.pool import available_cores
from grader.engine.reporting.terminal import progress_bar
from grader.engine.soundness.checks import require_none, require_sound
from grader.presentation import presentation_of
from grader.student.kit import kit_files, reference_figures
from grader.student.kit_check import check_kit
from grader.student.pdf import tools
from grader.student.pdf.archives import zipped
from grader.student.pdf.engine import Engine
from grader.student.pdf.handout import handout_figures, handout_markdown, handout_pdf
from grader.student.pdf.own_template import has_own_template
from grader.student.pdf.questions import misprints
from grader.student.practice.kernel_run import run_in_kernel


def release_files(course: Course, engine: Engine | None, warn: Callable[[str], None]) -> dict[str, bytes]:
    """The kit's zip and the handouts, by file name. `warn` is told what the instructor should look at.

    The kit's notebook is run first, and GraderError is raised if one of its cells fails.
    """
    if message := outdated(course):
        raise UsageError(message)
    warnings = [*rubric_warnings(course.questions), *misprints(course), newer_edition(course)]
    for warning in filter(None, warnings):
        warn(warning)
    settings, presentation = course.settings, presentation_of(course.settings)
    with progress_bar() as progress:
        require_sound(course, progress)
        calibration = load_calibration(settings, course.cache(), available_cores(), progress)
    ladders = ladders_of(calibration, settings)

    if has_own_template(course):
        warn(f"{REPORT_TEMPLATE} is this course's own, so a student without TeX will need Overleaf.")
    handouts = {
        "handout.md": handout_markdown(course, presentation, ladders).encode(),
        "handout.pdf": _handout_pdf(course, ladders, engine, warn),
        **handout_figures(presentation),
    }
    files = kit_files(course, presentation, calibration) | reference_figures(presentation) | handouts
    if settings.own:
        require_none(list(check_kit(course, files)))
    agents = {name: content for name, content in files.items() if name.startswith(AGENTS_FOLDER)}
    if failure := run_in_kernel(course, agents, NOTEBOOK).failure:
        raise GraderError(failure)

    name = f"{settings.assignment_name}-kit"
    kit = zipped({f"{name}/{path}": content for path, content in files.items()})
    return {f"{name}.zip": kit, **handouts}


def _handout_pdf(
    course: Course, ladders: Mapping[str, Ladder], engine: Engine | None, warn: Callable[[str], None]
) -> bytes:
    """From `engine`, or else from TeX if it works here, or else from Typst."""
    presentation = presentation_of(course.settings)
    if not engine and tools.has_tex():
        try:
            return handout_pdf(course, presentation, ladders, Engine.TEX)
        except UsageError as error:
            warn(f"{error} Typst is used instead.")
    return handout_pdf(course, presentation, ladders, engine or Engine.TYPST)
