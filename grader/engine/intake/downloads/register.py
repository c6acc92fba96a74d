"""Whose each entry is, and which loose files belong together."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import reduce

from grader.core.errors import UsageError
from grader.core.records.decisions import Override, Roster
from grader.core.records.notes import Kind, Note
from grader.core.records.submission import Submission
from grader.core.settings import Settings
from grader.core.text import decode
from grader.engine.intake.answers.finding import ATTACHMENTS, find_answers
from grader.engine.intake.downloads.folders import read_parts
from grader.engine.intake.downloads.hashes import code_hash, content_hash, joined_hash
from grader.engine.intake.downloads.identity import Identity, identify
from grader.engine.intake.downloads.listing import Download, download_hash
from grader.engine.intake.downloads.repositories import NEEDS_SIGN_IN, URL, without_password
from grader.engine.intake.notebooks import is_notebook
from grader.engine.intake.sheets.overrides import OVERRIDES_FILE

LINK_FILES = (".md", ".txt", ".tex", ".html", ".url", ".webloc", "student.toml")
CODE_HOST = re.compile(r"git(hub|lab)\.|bitbucket\.|codeberg\.|\.git$")


@dataclass(frozen=True)
class Contents:
    """What a first reading of an entry shows. It is small, and kept by the entry's hash."""

    identity: Identity
    agents: frozenset[str] = frozenset()  # the levels that it may hold
    answers: frozenset[str] = frozenset()  # the questions that it may answer
    link: str = ""  # to code kept elsewhere
    refusal: Note | None = None  # if reading it went past a limit
    content_hash: str = ""  # empty if it could not be read
    code_hash: str = ""  # empty if it has no code, or could not be read


@dataclass(frozen=True)
class HandIn:
    entry: Download
    sha256: str
    contents: Contents
    student_id: str | None
    name: str | None
    notes: tuple[Note, ...] = ()
    joined: tuple[str, ...] = ()

    def read(self, override: Override) -> Submission:
        if refusal := self.contents.refusal:
            read = Submission(self.entry.name, {}, notes=(refusal,))
        else:
            read = read_parts(self.entry.name, self.entry.parts)
        notes = self.entry.notes + read.notes
        return Submission(read.name, read.files, self.student_id, self.name, notes, override.choices)


def look_into(entry: Download, settings: Settings) -> Contents:
    try:
        return _contents(entry, settings)
    except Exception:  # one submission must not stop the class
        return unread(entry, settings)


def unread(entry: Download, settings: Settings, refusal: Note | None = None) -> Contents:
    """An entry that cannot be read could hold anything."""
    assignment = settings.load_assignment()
    return Contents(
        identify(entry.title, {}, settings.course.id_digits),
        frozenset(level.key for level in assignment.levels()),
        frozenset(assignment.questions(settings.language)),
        refusal=refusal,
    )


def _contents(entry: Download, settings: Settings) -> Contents:
    assignment, read = settings.load_assignment(), read_parts(entry.name, entry.parts)
    files, levels, questions = read.files, assignment.levels(), list(assignment.questions(settings.language))
    identity = identify(entry.title, files, settings.course.id_digits)
    everything = Contents(
        identity,
        frozenset(level.key for level in levels),
        frozenset(questions),
        content_hash=content_hash(files),
    )
    if any(note.needs_a_look for note in read.notes) or not entry.parts:  # it could hold anything
        return everything
    code = [c for path, c in files.items() if path.lower().endswith((".py", ".ipynb")) or is_notebook(c)]
    code += [
        c for path, c in files.items() if path.lower().endswith(".txt") and re.search(rb"def \w+\(\s*env_", c)
    ]
    agents = frozenset(
        level.key for level in levels for name in level.functions if any(name.encode() in c for c in code)
    )
    if not agents and any(b"env_info" in c or is_notebook(c) for c in code):
        agents = everything.agents
    answers = everything.answers.intersection(find_answers(files, questions))
    if not answers and any(path.lower().endswith(ATTACHMENTS) for path in files):
        answers = everything.answers
    texts = (decode(c).text for path, c in files.items() if path.lower().endswith(LINK_FILES))
    links = (url.rstrip(").,") for text in texts for url in URL.findall(text))
    link = next((url for url in links if NEEDS_SIGN_IN.match(url) or CODE_HOST.search(url)), "")
    return Contents(
        identity,
        agents,
        answers,
        without_password(link)[:300],
        content_hash=everything.content_hash,
        code_hash=code_hash(files, identity) if agents else "",
    )


def register(
    entries: Sequence[Download],
    contents_of: Callable[[Download, str], Contents],
    roster: Roster,
    overrides: Mapping[str, Override],
    deadline: date | None = None,
) -> list[HandIn]:
    """`deadline`, or else today, says which numbers in a file's name may be dates."""
    year = (deadline or date.today()).year
    hand_ins: dict[str, HandIn] = {}
    for entry in entries:
        digest = download_hash(entry)
        override = overrides.get(entry.name, Override())
        hand_ins[entry.name] = _identified(entry, digest, contents_of(entry, digest), roster, override, year)
    wholes = {
        name: override.part_of
        for name, override in overrides.items()
        if name in hand_ins and override.part_of and override.part_of in hand_ins
    }
    # The far end of a chain goes first, so that each part is complete when it is joined.
    for name in sorted(wholes, key=lambda name: -len(_chain(name, wholes))):
        hand_ins[wholes[name]] = _join(hand_ins[wholes[name]], hand_ins.pop(name))

    by_id: dict[str, list[HandIn]] = {}
    for name, hand_in in hand_ins.items():
        alone = not hand_in.student_id or hand_in.notes or overrides.get(name, Override()).counts is False
        by_id.setdefault(f"entry {name}" if alone else str(hand_in.student_id), []).append(hand_in)
    paired = [_with_gaps_noted(hand_in) for group in by_id.values() for hand_in in _paired(group)]
    return sorted(paired, key=lambda hand_in: hand_in.entry.name)


def _chain(name: str, wholes: Mapping[str, str]) -> list[str]:
    """The entry, what it is part of, what that is part of, and so on."""
    chain = [name]
    while whole := wholes.get(chain[-1]):
        if whole in chain:
            circle = " is part of ".join(f'"{part}"' for part in [*chain[chain.index(whole) :], whole])
            raise UsageError(f"{OVERRIDES_FILE}: {circle}. Remove one part_of line.")
        chain.append(whole)
    return chain


def _identified(
    entry: Download, digest: str, contents: Contents, roster: Roster, override: Override, year: int
) -> HandIn:
    known = entry.given_id or roster.id_of(entry.canvas_id, entry.given_name)
    ids, weak = contents.identity.weigh(known, roster.names, year)
    notes: tuple[Note, ...] = ()
    if override.student_id:
        ids = [override.student_id]
    elif len(ids) > 1:
        notes = (Note(Kind.CONFLICTING_IDS, {"ids": ", ".join(ids)}),)
    elif weak:
        sources = " and ".join(dict.fromkeys(weak.values()))
        notes = (Note(Kind.WEAK_ID, {"ids": ", ".join(weak), "source": sources}),)
    student_id = ids[0] if ids else None
    name = override.name or roster.names.get(student_id or "") or contents.identity.name or entry.given_name
    return HandIn(entry, digest, contents, student_id, name, notes)


def _paired(group: list[HandIn]) -> list[HandIn]:
    """Entries with one ID are one hand-in only where neither could be a newer version of the other."""
    extras = [h for h in group if h.entry.loose and not h.contents.agents]
    mains = [h for h in group if h not in extras]
    if not mains:
        return [reduce(_join, extras)] if _complementary(extras) else extras
    fetched = [h for h in mains if any(note.kind == Kind.COMMIT for note in h.entry.notes)]
    linking = [h for h in mains if h.contents.link and h not in fetched]
    if len(mains) == 2 and fetched and linking:
        mains = [_join(linking[0], fetched[0])]
    elif sum(not h.entry.loose for h in mains) <= 1 and _complementary(mains):
        mains = [reduce(_join, sorted(mains, key=lambda h: h.entry.loose))]
    if not all(_complementary([main, *extras]) for main in mains):
        mains += [h for h in extras if h.contents.answers]
        extras = [h for h in extras if not h.contents.answers]
    return [reduce(_join, extras, main) for main in mains]


def _complementary(group: list[HandIn]) -> bool:
    agents = [level for h in group for level in h.contents.agents]
    answers = [question for h in group for question in h.contents.answers]
    return len(set(agents)) == len(agents) and len(set(answers)) == len(answers)


def _join(whole: HandIn, part: HandIn) -> HandIn:
    one, other = whole.contents, part.contents
    parts = tuple((name or part.entry.name, path) for name, path in part.entry.parts)
    entry = replace(whole.entry, parts=whole.entry.parts + parts, notes=whole.entry.notes + part.entry.notes)
    notes = whole.notes + part.notes
    if whole.student_id or part.student_id:
        notes = tuple(note for note in notes if note.kind != Kind.WEAK_ID)
    if whole.student_id and part.student_id and whole.student_id != part.student_id:
        notes = (Note(Kind.CONFLICTING_IDS, {"ids": f"{whole.student_id}, {part.student_id}"}),)
    return HandIn(
        entry,
        joined_hash(whole.sha256, part.sha256),
        Contents(
            one.identity,
            one.agents | other.agents,
            one.answers | other.answers,
            one.link or other.link,
            one.refusal or other.refusal,
        ),
        whole.student_id or part.student_id,
        whole.name or part.name,
        notes,
        (*whole.joined, part.entry.name, *part.joined),
    )


def _with_gaps_noted(hand_in: HandIn) -> HandIn:
    notes, contents = list(hand_in.notes), hand_in.contents
    if hand_in.joined:
        notes.append(Note(Kind.JOINED, {"others": ", ".join(hand_in.joined)}))
    if hand_in.entry.loose and not contents.agents and not contents.link:
        notes.append(Note(Kind.UNPAIRED))
    return replace(hand_in, notes=tuple(notes))
