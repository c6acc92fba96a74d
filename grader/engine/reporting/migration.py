"""results.json as earlier versions wrote it, brought up to today's format."""

import json
from dataclasses import asdict
from typing import Any

from grader.core.records.notes import Kind
from grader.core.settings import Settings
from grader.course.questions import shipped_questions


def from_format_1(content: bytes) -> bytes:
    """Convert a results.json of format 1.

    There each note said whether it needed a look. Now its kind does, unless it is settled. And the
    questions were always the assignment's own.
    """
    results = json.loads(from_format_2(content), object_hook=_record_from_format_1)
    settings = Settings.model_validate(results["settings"])
    questions = shipped_questions(settings)
    results["questions"] = {key: asdict(question) for key, question in questions.items()}
    return json.dumps(results).encode()


def from_format_2(content: bytes) -> bytes:
    """Convert a results.json of format 2, in which some of a program's statements were not run."""
    results = json.loads(content)
    for student in results["students"]:
        for agent in student["levels"].values():
            agent["notes"] = [note for note in agent["notes"] if note["kind"] != "left_out"]
            for note in agent["notes"]:
                if note["kind"] in ("needs_skipped", "too_heavy"):
                    note.update(kind="too_heavy", values={"place": agent["file"]} | note["values"])
    return json.dumps(results).encode()


def _record_from_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    if "dossier" in fields and "submission" in fields:
        fields["details"] = fields.pop("dossier")
    if fields.keys() != {"kind", "values", "look"}:
        return fields
    kind = Kind(fields["kind"])
    if kind == Kind.NEAR_JUMP:
        fields["values"]["gap"] = "1"
    if kind == Kind.BUILT_COPY and fields["look"]:
        kind = Kind.ONLY_BUILT
    return {"kind": kind, "values": fields["values"], "settled": kind.needs_a_look and not fields["look"]}
