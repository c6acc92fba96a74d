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
    questions were always the assignment's own, in their first edition.
    """
    results = json.loads(from_format_2(content), object_hook=_record_from_format_1)
    settings = Settings.model_validate(results["settings"])
    questions = shipped_questions(settings, edition=1)
    results["questions"] = {key: asdict(question) for key, question in questions.items()}
    return json.dumps(results).encode()


def from_format_2(content: bytes) -> bytes:
    """Convert a results.json of format 2.

    There some of a program's statements were not run, a team's members had only their exams to themselves,
    and there were more kinds of doubt about marks and decisions.
    """
    results = json.loads(content)
    for absence in results.get("absences", {}).values():
        absence["notes"] = list(map(_as_one_doubt, absence["notes"]))
    for student in results["students"]:
        student["flags"] = list(map(_as_one_doubt, student["flags"]))
        for member in student.get("team", ()):
            member["extras"] = {} if member["exam"] is None else {"exam": member["exam"]}
        for agent in student["levels"].values():
            agent["notes"] = [note for note in agent["notes"] if note["kind"] != "left_out"]
            for note in agent["notes"]:
                if note["kind"] in ("needs_skipped", "too_heavy"):
                    note.update(kind="too_heavy", values={"place": agent["file"]} | note["values"])
    return json.dumps(results).encode()


def _as_one_doubt(note: dict[str, Any]) -> dict[str, Any]:
    kind, values = note["kind"], note["values"]
    if kind == "superseded":
        return note | {"values": {"who": "the instructor", "who.es": "quien califica"}}
    if kind in ("stale_marks", "mark_again") or (kind == "clash" and values["topic"] != "decision"):
        names = values.get("questions") or values["name"]
        return note | {"kind": "stale_marks", "values": {"questions": names, "what": names, "made_on": ""}}
    if kind in ("clash", "orphaned_override", "unseen_override"):
        return note | {
            "kind": "stale_override",
            "values": {"keys": values.get("name"), "made_on": ""} | values,
        }
    return note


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
