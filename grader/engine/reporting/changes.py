"""What a regrade changed."""

from grader.core.records.results import Results, SubmissionResult
from grader.engine.reporting.wording import figure


def changed_rules(old: Results, new: Results) -> list[str]:
    """A sentence for each difference between two runs that bears on every agent's score."""
    reasons = []
    if old.secret_fingerprint != new.secret_fingerprint:
        reasons.append("The secret has changed, so the hidden games are different ones.")
    rules = {"assignment", "games"}
    if old.settings.model_dump_json(include=rules) != new.settings.model_dump_json(include=rules):
        reasons.append("The rules of the games have changed.")
    elif old.settings.code_hash != new.settings.code_hash:
        reasons.append(f"The code or data in {new.settings.assignment_name}/ has changed.")
    unplayed = {"agents_weight", "parts", "pass_mark"}
    if old.settings.scoring.model_dump(exclude=unplayed) != new.settings.scoring.model_dump(exclude=unplayed):
        reasons.append("The settings under [scoring] have changed.")
    if old.games != new.games:
        reasons.append(f"--games was {old.games or 'not given'}, and is now {new.games or 'not given'}.")
    return reasons


def changed_grades(old: Results, new: Results) -> list[str]:
    """A line for each submission that is new, gone, or has another ID or grade than before."""
    before = {student.submission: _grades(student) for student in old.students}
    lines = []
    for student in new.students:
        was, now = before.pop(student.submission, None), _grades(student)
        if was is None:
            lines.append(f"{student.submission}: new")
            continue
        changes = [f"{key} {was.get(key, 'empty')} -> {now[key]}" for key in now if was.get(key) != now[key]]
        if changes:
            lines.append(f"{student.submission}: {', '.join(changes)}")
    joined = {name: student.submission for student in new.students for name in student.joined}
    for name in before:
        lines.append(f"{name}: now part of {joined[name]}" if name in joined else f"{name}: gone")
    return lines


def _grades(student: SubmissionResult) -> dict[str, str]:
    numbers = {level: agent.score for level, agent in student.levels.items()}
    numbers |= {"agents": student.agents, "answers": student.total.answers}
    grades = {key: figure(number, "empty") for key, number in numbers.items()}
    totals = " / ".join(figure(member.total.total, "empty") for member in student.members)
    return {"ID": " / ".join(student.ids) or "empty", **grades, "total": totals}
