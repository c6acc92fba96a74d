"""Makes the `Work` of each submission, as more becomes known of it, and the entries that say it was shown."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import permutations

from grader.core.records.entries import DAYS_LATE, Entry, Key, Topic
from grader.core.records.matches import AnswerMatch
from grader.core.records.notes import Kind
from grader.core.records.results import Results, SubmissionResult
from grader.core.records.work import CONTENT, Work
from grader.core.text import digest
from grader.engine.decisions.answers import AnswerHashes
from grader.engine.decisions.record import Record
from grader.engine.intake.answers.finding import ATTACHMENTS, TEXT
from grader.engine.intake.code.data_files import DOCUMENT
from grader.engine.intake.downloads.download import Download


def download_keys(downloads: Sequence[Download], shown: Sequence[Entry]) -> dict[str, str]:
    """Each download's key, by its name. It is the content's, so it outlasts a new name.

    Identical downloads each keep a key of their own, which passes to a new name only if there is no choice.
    """
    contents = {
        d.name: (d.first_reading.content_hash or d.sha256 or digest(d.name))[:CONTENT] for d in downloads
    }
    last_names = {key: name for entry in shown for name, key in entry.value.downloads.items()}
    keys = {name: key for key, name in last_names.items() if contents.get(name) == key[:CONTENT]}
    free, wanting = defaultdict(list), defaultdict(list)
    for key in last_names.keys() - keys.values():
        free[key[:CONTENT]].append(key)
    for name in contents.keys() - keys.keys():
        wanting[contents[name]].append(name)
    for content, names in wanting.items():
        is_renamed = len(names) == len(free[content]) == 1
        keys |= {
            name: free[content][0] if is_renamed else content + digest(name, len(shown))[:8] for name in names
        }
    return keys


def work_of(submission: Download, parts: Mapping[str, Download], keys: Mapping[str, str]) -> Work:
    """What is known of a submission before it is played. `parts` are the downloads before any was joined."""
    with_code = [parts[name] for name in submission.names if _may_hold_code(parts[name])] or [submission]
    return Work(
        {name: keys[name] for name in submission.names},
        submission.ids,
        submission.sha256,
        digest(sorted(part.first_reading.code_hash or part.sha256 for part in with_code)),
    )


def _may_hold_code(download: Download) -> bool:
    name, reading = download.name, download.first_reading
    is_document = bool(DOCUMENT.search(name)) or name.lower().endswith(TEXT + ATTACHMENTS)
    return bool(reading.agents) or not (reading.answers or (download.loose and is_document))


def with_rivals(works: Mapping[str, Work]) -> dict[str, Work]:
    """Each work with the others of its students, which choosing it sets aside."""
    by_id = defaultdict(list)
    for work in works.values():
        for student in work.ids:
            by_id[student].append(work.key[:CONTENT])
    return {
        name: replace(work, others={"counts": tuple(sorted({key for i in work.ids for key in by_id[i]}))})
        for name, work in works.items()
    }


def as_played(works: Mapping[str, Work], results: Results, answers: AnswerHashes) -> dict[str, Work]:
    """The works, by submission, with their answers and all else that the played `results` show of them."""
    partners: dict[str, set[str]] = defaultdict(set)
    for match in results.matches:
        shared = []
        if isinstance(match, AnswerMatch):
            shared = [*match.first.answers.values(), *match.second.answers.values()]
        for own, other in permutations([works[match.first.submission], works[match.second.submission]]):
            whose = " ".join(other.ids) or other.key
            partners[own.name] |= {whose, *(f"{whose} {answer}" for answer in shared)}
    settings = results.settings
    weighing = {"agents_weight" if settings.scoring.parts == "weighted" else "parts"}
    rules = digest(
        settings.model_dump(mode="json", include={"scoring": weighing, "late": True, "exam": True}),
        [(key, question.weight, question.rubric.out_of) for key, question in results.questions.items()],
        [
            {item.name: item.points for item in question.rubric.items}
            for question in results.questions.values()
        ],
    )
    on_code = [key for key, question in results.questions.items() if question.shows_code]

    def complete(student: SubmissionResult) -> Work:
        name, work = student.submission, works[student.submission]
        others = work.others | {
            f"reviewed.{Kind.COPY}": tuple(sorted(partners[name])),
            DAYS_LATE: ("late",) * any(note.kind == Kind.CANVAS_LATE for note in student.notes),
        }
        # The same files show other code once another agent is chosen, and the marker has not read that.
        others |= {f"{Topic.MARK}.{key}": (answers[name].get(key, ""),) for key in on_code}
        scores = {level: round(agent.play.score, 2) for level, agent in student.levels.items() if agent.play}
        own, days = dict(answers[name]), student.days_by_posts
        return replace(
            work,
            answers=own,
            others=others,
            scores=scores,
            days_late=days,
            rules=rules,
            details=student.details,
        )

    return {student.submission: complete(student) for student in results.students}


def newly_shown(record: Record, folder: str) -> list[Entry]:
    """An entry for each of the record's works that the results in `folder` did not last show as it is."""
    last = {work.key: entry.value for work in record.works for entry in record.showings(work)[-1:]}
    here = {name: e.value for e in record.shown if e.key.source == folder for name in e.value.downloads}
    new = [work for work in record.works if not work == last.get(work.key) == here.get(work.name)]
    return [
        Entry(Key(Topic.SHOWN, str(number), " ".join(work.ids), work.key, folder), work)
        for number, work in enumerate(new, start=len(record.shown))
    ]
