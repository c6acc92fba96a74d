"""The Jinja templates that the class page and the marking pages share."""

import hashlib
from base64 import b64encode
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from grader.core.text import printable
from grader.engine.reporting import wording
from grader.engine.reporting.markup import ANSWER_STYLE
from grader.messages import say

PARTS = Path(__file__).parent / "page_parts"
STYLE = (PARTS / "page.css").read_text("utf-8") + ANSWER_STYLE.read_text("utf-8")
SCRIPT = (PARTS / "page.js").read_text("utf-8")
# What a Content-Security-Policy needs under script-src to let the class page's script run.
SCRIPT_SOURCE = f"'sha256-{b64encode(hashlib.sha256(SCRIPT.encode()).digest()).decode()}'"


@cache
def environment(language: str, *more_template_folders: Path) -> Environment:
    """The templates of page_parts/ and of the other folders. They escape whatever is not marked safe.

    In them, `t("file.key", **values)` is that message of messages/instructor/, in `language`.
    """

    def t(key: str, /, **values: object) -> str:
        return say(f"instructor/{key}", language, **values)

    templates = Environment(
        loader=FileSystemLoader([PARTS, *more_template_folders]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # which takes longer than it saves
    )
    templates.filters |= {"figure": wording.figure, "printable": printable}
    templates.globals |= {"t": t, "language": language, "wording": wording, "style": STYLE}
    return templates
