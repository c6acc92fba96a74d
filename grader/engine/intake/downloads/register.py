"""Whose each download is, and which of them make one submission."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from graphlib import CycleError, TopologicalSorter

from grader.assignment import Level
from grader.core.errors import UsageError
from grader.core.records.decisions import Override, Roster
from grader.core.records.notes import Kind, Note, translated
from grader.core.records.results import Member
from grader.core.settings import Settings
from grader.core.text import decode
from grader.engine.intake.answers.finding import ATTACHMENTS, find_answers
from grader.engine.intake.downloads.containers import REPORT_ATTACHMENT, first_pages
from grader.engine.intake.downloads.download import Download, FirstReading, download_hash
from grader.engine.intake.downloads.folders import read_parts
from grader.engine.intake.downloads.hashes import code_hash, content_hash, joined_hash, work_hash
from grader.engine.intake.downloads.identity import Identity, identify
from grader.engine.intake.downloads.receipt import find_receipt
from grader.engine.intake.downloads.repositories import NEEDS_SIGN_IN, URL, without_password
from grader.engine.intake.notebooks import is_notebook
from grader.engine.intake.sheets.overrides import OVERRIDES_FILE
from grader.messages import say

LINK_FILES = (".md", ".txt", ".tex", ".html", ".url", ".webloc", "student.toml")
DOCUMENTS = (".docx", ".doc", ".odt", ".rtf", ".html", ".htm")
CODE_HOST = re.compile(r"git(hub|lab)\.|bitbucket\.|codeberg\.|\.git$")


def with_first_reading(
    download: Download, first_reading_of: Callable[[Download, str], FirstReading]
) -> Download:
    """The download with its hash and its first reading. `first_reading_of` is given it and that hash."""
    sha256 = download_hash(download)
    return replace(download, sha256=sha256, first_reading=first_reading_of(download, sha256))


def look_into(download: Download, settings: Settings, questions: Sequence[str]) -> FirstReading:
    """The download's first reading. Never raises, since one submission must not stop the class."""
    with suppress(Exception):
        return _first_reading(download, settings, questions)
    return unread(download, settings, questions)


def unread(
    download: Download, settings: Settings, questions: Sequence[str], refusal: Note | None = None
) -> FirstReading:
    """The first reading of a download that cannot be read, and so could hold any agent or answer."""
    return FirstReading(
        identify(download.title, {}, settings.course.id_digits),
        frozenset(level.key for level in settings.load_assignment().levels()),
        frozenset(questions),
        refusal=refusal,
    )


def _first_reading(download: Download, settings: Settings, questions: Sequence[str]) -> FirstReading:
    assignment, read = settings.load_assignment(), read_parts(download.name, download.parts)
    identity = identify(download.title, read.files, settings.course.id_digits)
    if any(note.needs_a_look for note in read.notes) or not download.parts:
        return replace(
            unread(download, settings, questions), identity=identity, content_hash=content_hash(read.files)
        )
    agents = _possible_agents(read.files, assignment.levels())
    shipped = list(assignment.questions(settings.language))
    found = frozenset(questions).intersection(find_answers(read.files, questions, shipped=shipped))
    has_attachments = any(path.lower().endswith(ATTACHMENTS) for path in read.files)
    return FirstReading(
        identity,
        agents,
        frozenset(questions) if has_attachments and not found else found,
        _link_to_code(read.files),
        content_hash=content_hash(read.files),
        code_hash=code_hash(read.files, identity) if agents else "",
        work_hash=work_hash(read.files, has_all_answers=found.issuperset(questions)),
        why_no_code=None if agents else _why_no_code(read.files),
        homework=receipt.homework if (receipt := find_receipt(read.files)) else "",
    )


def _why_no_code(files: Mapping[str, bytes]) -> Note | None:
    """A report's first page names its attachment, which printing or merging the PDF drops."""
    causes = [(name, "lost_attachment") for name, page in first_pages(files) if REPORT_ATTACHMENT in page]
    causes += [(name, "document") for name in files if name.lower().endswith(DOCUMENTS)]
    for name, cause in causes:
        words = translated("cause", partial(say, f"notes.why_no_code.{cause}"))
        return Note(Kind.UNREADABLE, {"file": name, **words})
    return None


def _possible_agents(files: Mapping[str, bytes], levels: Sequence[Level]) -> frozenset[str]:
    code = [content for path, content in files.items() if _is_code(path.lower(), content)]
    text = b"\n".join(code)
    named = frozenset(level.key for level in levels for name in level.functions if name.encode() in text)
    if not named and (b"env_info" in text or any(map(is_notebook, code))):  # they may have other names
        return frozenset(level.key for level in levels)
    return named


def _is_code(path: str, content: bytes) -> bool:
    if path.endswith((".py", ".ipynb")) or is_notebook(content):
        return True
    return path.endswith(".txt") and bool(re.search(rb"def \w+\(\s*env_", content))


def _link_to_code(files: Mapping[str, bytes]) -> str:
    texts = (decode(content).text for path, content in files.items() if path.lower().endswith(LINK_FILES))
    links = (url.rstrip(").,") for text in texts for url in URL.findall(text))
    link = next((url for url in links if NEEDS_SIGN_IN.match(url) or CODE_HOST.search(url)), "")
    return without_password(link)[:300]


def register(
    downloads: Sequence[Download], roster: Roster, overrides: Mapping[str, Override], team_size: int = 1
) -> list[Download]:
    """One download for each submission, in order of name, with its student and its parts joined to it.

    Each of the `downloads` has been through `with_first_reading`.
    """
    by_name = {
        download.name: _identified(download, roster, overrides.get(download.name, Override()), team_size)
        for download in downloads
    }
    wholes = {
        name: override.part_of
        for name, override in overrides.items()
        if name in by_name and override.part_of and override.part_of in by_name
    }
    for name in _parts_first(wholes):
        by_name[wholes[name]] = _join(by_name[wholes[name]], by_name.pop(name))

    registered = []
    by_id: dict[tuple[str, ...], list[Download]] = {}
    for name, download in by_name.items():
        is_set_aside = overrides.get(name, Override()).counts is False
        if download.student_id and not download.register_notes and not is_set_aside:
            by_id.setdefault(download.ids, []).append(download)
        else:
            registered.append(download)
    for group in by_id.values():
        registered += _paired(_without_repeats(group))
    return sorted(map(_with_gaps_noted, registered), key=lambda download: download.name)


def _parts_first(wholes: Mapping[str, str]) -> list[str]:
    """The parts, in an order in which each is complete when it is joined."""
    parts = {whole: [part for part in wholes if wholes[part] == whole] for whole in wholes}
    try:
        return list(TopologicalSorter(parts).static_order())
    except CycleError as error:
        circle = " is part of ".join(f'"{part}"' for part in error.args[1])
        raise UsageError(f"{OVERRIDES_FILE}: {circle}. Remove one part_of line.") from None


def _identified(download: Download, roster: Roster, override: Override, team_size: int) -> Download:
    identity = download.first_reading.identity
    ids, doubt = (override.ids, None) if override.ids else _whose(download, roster, team_size)
    lines = [line for line in identity.lines if len(line.ids) == len(line.names) and not line.slips]
    typed = {i: name for line in lines for i, name in zip(line.ids, line.names, strict=True)}
    team = tuple(Member(i, roster.names.get(i) or typed.get(i)) for i in sorted(ids))
    named = [member.name for member in team if member.name]
    names = ("; " if "," in "".join(named) else ", ").join(named)  # Canvas writes "Surname, Name"
    return replace(
        download,
        student_id=min(ids, default=None),
        student_name=override.name or names or identity.name or download.student_name,
        team=team if len(team) > 1 else (),
        register_notes=(doubt,) if doubt else (),
    )


def _whose(download: Download, roster: Roster, team_size: int) -> tuple[Sequence[str], Note | None]:
    """Its students' IDs, and the question to ask if they are not sure."""
    identity, mentions = download.first_reading.identity, roster.mentions(download.title)
    named = [student_id for mention in mentions for student_id in mention.ids]
    ids = [*filter(None, [download.given_id]), *identity.ids]
    fits_all = [i for i in named if all(i in mention.ids for mention in mentions)]
    if len(set(fits_all)) == 1 and any(mention.is_whole for mention in mentions):
        ids += fits_all
    elif any(set(line.ids) == set(named) for line in identity.lines):
        ids += named
    if not ids:
        suggested = [*named, *identity.mentioned, *identity.inside]
        suggested.sort(key=lambda student_id: student_id not in roster.names)
        return [], _about(Kind.WEAK_ID, suggested) if suggested else None

    # Of namesakes, the one whom it states is meant.
    others = [i for mention in mentions if set(ids).isdisjoint(mention.ids) for i in mention.ids]
    if len(set(ids)) < team_size:  # a teammate must not be left out in silence
        others += [i for i in identity.mentioned if i in roster.names or not roster.students]
        others += [i for line in identity.lines if not set(ids).isdisjoint(line.ids) for i in line.ids]
    doubt = _doubt(identity, ids, others, team_size)
    return ids[:1] if doubt else sorted(set(ids)), doubt


def _doubt(identity: Identity, ids: list[str], others: list[str], team_size: int) -> Note | None:
    """Why its sure IDs cannot be taken as its students'. Only a line that lists them all makes a team."""
    lines = [line for line in identity.lines if set(line.ids) <= set(ids)]
    for line in lines:
        if len(line.ids) > team_size:
            return _about(Kind.TOO_MANY_IDS, line.ids, line=line.text, most=str(team_size))
        if line.slips and team_size > 1:
            return _about(Kind.MISTYPED_MEMBER, line.ids, line=line.text, typed=line.slips[0])
    teams = [set(line.ids) for line in lines] or [{ids[0]}]
    agree = all(team == {*ids, *others} == set(identity.in_form or ids) for team in teams)
    return None if agree else _about(Kind.CONFLICTING_IDS, ids + others)


def _about(kind: Kind, ids: Sequence[str], **values: str) -> Note:
    return Note(kind, {"ids": ", ".join(dict.fromkeys(ids)), **values})


def _without_repeats(group: list[Download]) -> list[Download]:
    """Where several members of a team hand in the same work, the first download takes in the others."""
    kept: dict[object, Download] = {}
    for download in group:
        work = (download.team and download.first_reading.work_hash) or download.name
        repeat = replace(download, parts=(), repeats=download.names)
        kept[work] = _join(kept[work], repeat) if work in kept else download
    return list(kept.values())


def _paired(group: list[Download]) -> list[Download]:
    """Downloads with one ID are one submission only where neither could be a newer version of the other."""
    extras = [d for d in group if d.loose and not d.first_reading.agents]
    mains = sorted((d for d in group if d not in extras), key=lambda d: d.loose) or [extras.pop(0)]
    fetched = [d for d in mains if any(note.kind == Kind.COMMIT for note in d.notes)]
    linking = [d for d in mains if d.first_reading.link and d not in fetched]
    if len(mains) == 2 and fetched and linking:
        mains = [_join(linking[0], fetched[0])]
    elif all(d.loose for d in mains[1:]) and _complementary(mains):
        mains = [reduce(_join, mains)]
    if all(_complementary([main, *extras]) for main in mains):
        return [reduce(_join, extras, main) for main in mains]
    return mains + extras


def _complementary(group: list[Download]) -> bool:
    """Whether no two of them may hold the same agent or the same answer."""
    agents = [level for download in group for level in download.first_reading.agents]
    answers = [question for download in group for question in download.first_reading.answers]
    return len(set(agents)) == len(agents) and len(set(answers)) == len(answers)


def _join(whole: Download, part: Download) -> Download:
    one, other = whole.first_reading, part.first_reading
    notes = whole.register_notes + part.register_notes
    if whole.student_id or part.student_id:
        notes = tuple(note for note in notes if note.kind != Kind.WEAK_ID)
    owner = part if set(whole.ids) < set(part.ids) else whole
    if not set(part.ids) <= set(owner.ids):
        notes = (_about(Kind.CONFLICTING_IDS, whole.ids + part.ids),)
    return replace(
        whole,
        parts=whole.parts + tuple((name or part.name, path) for name, path in part.parts),
        notes=whole.notes + part.notes,
        sha256=joined_hash(whole.sha256, part.sha256),
        first_reading=FirstReading(
            one.identity,
            one.agents | other.agents,
            one.answers | other.answers,
            one.link or other.link,
            one.refusal or other.refusal,
            why_no_code=one.why_no_code or other.why_no_code,
        ),
        student_id=owner.student_id,
        student_name=owner.student_name if owner.team else whole.student_name or part.student_name,
        team=owner.team,
        register_notes=notes,
        joined=whole.joined + part.names,
        repeats=whole.repeats + part.repeats,
    )


def _with_gaps_noted(download: Download) -> Download:
    notes, reading = list(download.register_notes), download.first_reading
    if download.joined:
        notes.append(Note(Kind.JOINED, {"others": ", ".join(download.joined)}))
    if not reading.agents and not reading.link:
        notes += filter(None, [reading.why_no_code])
        is_report = reading.why_no_code and reading.why_no_code.values["file"].lower().endswith(".pdf")
        if download.loose and not is_report:  # which is a whole submission, and no part of one
            notes.append(Note(Kind.UNPAIRED))
    return replace(download, register_notes=tuple(notes))
