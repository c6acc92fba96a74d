"""A course's own report.tex.j2."""

import hashlib
from pathlib import Path

from grader.core.text import read_text
from grader.course.folder import REPORT_TEMPLATE, Course, starter

# `grader new` copies the template, and a copy is not the course's own. Keep a hash of each that has shipped.
SHIPPED = {"a8ad0a3ef9edabd9", "65ba8a8021e165a7"}


def has_own_template(course: Course) -> bool:
    """Whether the course has a template, and has changed it by more than its spaces and line ends."""
    path = course.folder / REPORT_TEMPLATE
    return path.is_file() and template_hash(path) not in SHIPPED


def template_of(course: Course) -> Path:
    """The path of the course's own template, or else of the one that ships today."""
    return course.folder / REPORT_TEMPLATE if has_own_template(course) else starter(REPORT_TEMPLATE)


def template_hash(path: Path) -> str:
    """A short hash of a template's words."""
    words = read_text(path).text.split()
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:16]
