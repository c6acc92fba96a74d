"""Which files of a submission its agents may read."""

import re
from collections.abc import Mapping

from grader.engine.intake.downloads.receipt import RECEIPT_FILE
from grader.engine.intake.notebooks import is_notebook

DOCUMENT = re.compile(rf"\.(pdf|tex|md|j2|html|docx?|png|jpe?g)$|(^|/)(student\.toml|{RECEIPT_FILE})$", re.I)


def agents_files(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """An agent gets its data files and no documents, so that editing an answer does not regrade it."""
    return {path: c for path, c in files.items() if not DOCUMENT.search(path) and not is_notebook(c)}
