"""`grader release`."""

from pathlib import Path

from grader.core.errors import UsageError
from grader.core.files import write_atomically
from grader.course.folder import Course
from grader.course.question_folder import record_edition
from grader.engine.scoring.lateness import time_zone
from grader.student.pdf.engine import Engine
from grader.student.release import release_files


def release_kit(out: Path, engine: Engine | None) -> None:
    """Write the kit and the handouts into the folder `out`, and list them."""
    course = Course.here()
    if out.exists() and not out.is_dir():
        raise UsageError(f"{out} is not a folder.")
    time_zone(course.settings)  # the handout prints its name
    files = release_files(course, engine, warn=print)
    record_edition(course, course.edition)  # students will answer these, whatever a later grader asks
    for name, content in files.items():
        write_atomically(out / name, content)
        print(f"Wrote {out / name} ({len(content) / 1024:.0f} KiB)")
    if not course.settings.course.deadline:
        print("The handout announces no deadline. Set one under [course] in assignment.toml.")
