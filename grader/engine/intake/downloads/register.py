"""Whose each download is, and which of them make one submission."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial, reduce

from grader.assignment import Level
from grader.core.errors import UsageError
from grader.core.records.decisions import Override, Roster
from grader.core.records.notes import Kind, Note, translated
from grader.core.records.results import Member
from grader.core.settings import Settings
from grader.core.text import decode
from grader.engine.intake.answers.finding import ATTACHMENTS, find_answers
from grader.engine.intake.downloads.download import Download, FirstReading, download_hash
from grader.engine.intake.downloads.folders import read_parts
from grader.engine.intake.downloads.hashes import code_hash, content_hash, joined_hash, work_hash
from grader.engine.intake.downloads.identity import Identity, identify
from grader.engine.intake.downloads.repositories import NEEDS_SIGN_IN, URL, without_password
from grader.engine.intake.notebooks import is_notebook
from grader.engine.intake.sheets.overrides import OVERRIDES_FILE
from grader.messages import say

LINK_FILES = (".md", ".txt", ".tex", ".html", ".url", ".webloc", "student.toml")
CODE_HOST = re.compile(r"git(hub|lab)\.|bitbucket\.|codeberg\.|\.git$")


def look_into(download: Download, settings: Settings, questions: Sequence[str]) -> FirstReading:
    """The download's first reading. Never raises, since one submission must not stop the class."""
    try:
        return _first_reading(download, settings, questions)
    except Exception:
        return unread(download, settings, questions)


def unread(
    download: Download, settings: Settings, questions: Sequence[str], refusal: Note | None = None
) -> FirstReading:
    """The first reading of a download that cannot be read, and so could hold any agent or answer."""
    assignment = settings.load_assignment()
    return FirstReading(
        identify(download.title, {}, settings.course.id_digits),
        frozenset(level.key for level in assignment.levels()),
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
    found = frozenset(questions).intersection(find_answers(read.files, questions))
    has_attachments = any(path.lower().endswith(ATTACHMENTS) for path in read.files)
    return FirstReading(
        identity,
        agents,
        frozenset(questions) if has_attachments and not found else found,
        _link_to_code(read.files),
        content_hash=content_hash(read.files),
        code_hash=code_hash(read.files, identity) if agents else "",
        work_hash=work_hash(read.files, has_all_answers=found.issuperset(questions)),
    )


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
    downloads: Sequence[Download],
    first_reading_of: Callable[[Download, str], FirstReading],
    roster: Roster,
    overrides: Mapping[str, Override],
    deadline: date | None = None,
    team_size: int = 1,
) -> list[Download]:
    """One download for each submission, in order of name, with its student and its parts joined to it.

    `first_reading_of` is given a download and its hash. `deadline`, or else today, says which numbers in a
    file's name may be dates.
    """
    year = (deadline or date.today()).year
    by_name: dict[str, Download] = {}
    for download in downloads:
        sha256 = download_hash(download)
        download = replace(download, sha256=sha256, first_reading=first_reading_of(download, sha256))
        override = overrides.get(download.name, Override())
        by_name[download.name] = _identified(download, roster, override, year, team_size)
    wholes = {
        name: override.part_of
        for name, override in overrides.items()
        if name in by_name and override.part_of and override.part_of in by_name
    }
    # The far end of a chain goes first, so that each part is complete when it is joined.
    for name in sorted(wholes, key=lambda name: -len(_chain(name, wholes))):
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


def _chain(name: str, wholes: Mapping[str, str]) -> list[str]:
    """The download, what it is part of, what that is part of, and so on."""
    chain = [name]
    while whole := wholes.get(chain[-1]):
        if whole in chain:
            circle = " is part of ".join(f'"{part}"' for part in [*chain[chain.index(whole) :], whole])
            raise UsageError(f"{OVERRIDES_FILE}: {circle}. Remove one part_of line.")
        chain.append(whole)
    return chain


def _identified(
    download: Download, roster: Roster, override: Override, year: int, team_size: int
) -> Download:
    identity = download.first_reading.identity
    known = download.given_id or roster.id_of(download.canvas_id, download.given_name)
    ids, weak = identity.weigh(known, roster.names, year)
    notes: tuple[Note, ...] = ()
    if override.ids:
        ids = list(override.ids)
    elif doubt := _team_doubt(identity, ids, team_size):
        ids, notes = ids[:1], (doubt,)
    elif 0 < len(ids) < team_size and (others := identity.may_be_members(ids, roster.names, year)):
        notes = (Note(Kind.CONFLICTING_IDS, {"ids": ", ".join(dict.fromkeys(ids + others))}),)
    elif weak:
        sources = translated("source", partial(_in_words, weak.values()))
        notes = (Note(Kind.WEAK_ID, {"ids": ", ".join(weak), **sources}),)

    typed = {i: name for line in identity.lines for i, name in zip(line.ids, line.names, strict=False)}
    team = tuple(Member(i, roster.names.get(i) or typed.get(i)) for i in sorted(ids))
    named = [member.name for member in team if member.name]
    names = ("; " if "," in "".join(named) else ", ").join(named)  # Canvas writes "Surname, Name"
    return replace(
        download,
        student_id=min(ids, default=None),
        student_name=override.name or names or identity.name or download.given_name,
        team=team if len(team) > 1 else (),
        register_notes=notes,
    )


def _team_doubt(identity: Identity, ids: Sequence[str], team_size: int) -> Note | None:
    """Why its sure IDs cannot all be taken as its students'. Only a line that lists them makes a team."""
    lines = identity.team_lines(ids)
    for line in lines:
        values = {"ids": ", ".join(line.ids), "line": line.text}
        if len(line.ids) > team_size:
            return Note(Kind.TOO_MANY_IDS, values | {"most": str(team_size)})
        if line.slips and team_size > 1:
            return Note(Kind.MISTYPED_MEMBER, values | {"typed": line.slips[0]})
    stated = [set(line.ids) for line in lines] + [set(identity.in_form or ids)]
    if len(ids) > 1 and not (lines and all(each == set(ids) for each in stated)):
        return Note(Kind.CONFLICTING_IDS, {"ids": ", ".join(ids)})
    return None


def _without_repeats(group: list[Download]) -> list[Download]:
    """Where several members of a team hand in the same work, the first download takes in the others."""
    kept: dict[object, Download] = {}
    for download in group:
        work = (download.team and download.first_reading.work_hash) or download.name
        first = kept.get(work)
        kept[work] = replace(_join(first, download), parts=first.parts) if first else download
    return list(kept.values())


def _paired(group: list[Download]) -> list[Download]:
    """Downloads with one ID are one submission only where neither could be a newer version of the other."""
    extras = [d for d in group if d.loose and not d.first_reading.agents]
    mains = [d for d in group if d not in extras]
    if not mains:
        return [reduce(_join, extras)] if _complementary(extras) else extras
    fetched = [d for d in mains if any(note.kind == Kind.COMMIT for note in d.notes)]
    linking = [d for d in mains if d.first_reading.link and d not in fetched]
    packed, loose = [d for d in mains if not d.loose], [d for d in mains if d.loose]
    if len(mains) == 2 and fetched and linking:
        mains = [_join(linking[0], fetched[0])]
    elif len(packed) <= 1 and _complementary(mains):
        mains = [reduce(_join, packed + loose)]
    if not all(_complementary([main, *extras]) for main in mains):
        mains += [d for d in extras if d.first_reading.answers]
        extras = [d for d in extras if not d.first_reading.answers]
    return [reduce(_join, extras, main) for main in mains]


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
        notes = (Note(Kind.CONFLICTING_IDS, {"ids": ", ".join(dict.fromkeys(whole.ids + part.ids))}),)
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
        ),
        student_id=owner.student_id,
        student_name=owner.student_name if owner.team else whole.student_name or part.student_name,
        team=owner.team,
        register_notes=notes,
        joined=whole.joined + part.names,
    )


def _with_gaps_noted(download: Download) -> Download:
    notes, reading = list(download.register_notes), download.first_reading
    if download.joined:
        notes.append(Note(Kind.JOINED, {"others": ", ".join(download.joined)}))
    if download.loose and not reading.agents and not reading.link:
        notes.append(Note(Kind.UNPAIRED))
    return replace(download, register_notes=tuple(notes))


def _in_words(id_sources: Iterable[str], language: str) -> str:
    words = (say(f"notes.id_source.{source}", language) for source in dict.fromkeys(id_sources))
    return f" {say('notes.id_source.and', language)} ".join(words)
