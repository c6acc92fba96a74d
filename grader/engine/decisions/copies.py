"""What was decided about each suspected pair, and about each text that many share."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from grader.core.records.decisions import Override
from grader.core.records.entries import UNKNOWN, Basis, Entries, Entry, Key, Topic, added
from grader.core.records.matches import Match, Pair, SharedText
from grader.core.records.notes import Kind
from grader.core.records.results import Results
from grader.core.records.work import Work
from grader.core.text import digest
from grader.engine.decisions.own_file import OwnFile
from grader.engine.decisions.record import Record
from grader.engine.intake.sheets.overrides import OVERRIDES_FILE
from grader.messages import mistake

SAMPLE = 32  # pieces by which a text is known again, since every late hand-in may change it a little


def copy_entry(results: Results, line: str, value: object, source: str = "") -> Entry:
    """The entry that decides the pair or answers for the text with that `line`. None takes that back."""
    pieces = (piece for text in results.shared_texts if text.line == line for piece in text.pieces[:SAMPLE])
    return Entry(Key(Topic.COPY, line, source=source), value, Basis(line, others=tuple(map(str, pieces))))


def answered(texts: Sequence[SharedText], entries: Entries) -> tuple[SharedText, ...]:
    """The texts, each with the latest answer that holds for it."""
    answers = [entry for entry in _said(entries) if (entry.made_on or UNKNOWN).others]
    return tuple(replace(text, given=_answer(text, answers)) for text in texts)


def with_copies(
    results: Results, works: Mapping[str, Work], entries: Entries, overrides: Mapping[str, Override]
) -> Results:
    """The results with their `pairs`, and their `shared_texts` as answered. `works` are by submission."""
    results = replace(results, shared_texts=answered(results.shared_texts, entries))
    decided = {entry.key.name: entry.value for entry in _said(entries)}
    aside = {student.submission for student in results.students if student.is_superseded}
    pairs = []
    for (first, second), evidence in _evidence(results, works, aside).items():
        both = sorted((works[name].key, works[name].content) for name in (first, second))
        pair = Pair(digest(both, len(evidence.get("texts", ())))[:10], first, second, **evidence)
        if decided.get(pair.line):
            pair = replace(pair, decision=decided[pair.line])
        else:  # `reviewed.copy` speaks for one submission, of all the matches that it had
            reviews = {n: overrides[n].reviewed.get(Kind.COPY) for n in pair.names if n in overrides}
            seen = {name: text for name, text in reviews.items() if text is not None and not pair.texts}
            waiting = tuple(name for name in pair.names if name not in seen)
            pair = replace(pair, decision="\n".join(dict.fromkeys(seen.values())), waiting=waiting)
        pairs.append(pair if aside.isdisjoint(pair.names) else replace(pair, waiting=(), is_set_aside=True))
    return replace(results, pairs=tuple(pairs))


def from_copy_lines(
    lines: Mapping[str, str | bool], results: Results, works: Mapping[str, Work], entries: Entries
) -> OwnFile:
    """The entries and the problems of the lines of overrides.toml that are about a pair or a text."""
    file = OwnFile(Record(entries, ()), f"{OVERRIDES_FILE}, on copies")
    source = file.source("all")
    new = {
        line: copy_entry(results, line, value, source) for line, value in file.changed(source, lines).items()
    }
    then = with_copies(results, works, added(entries, new.values()), {})
    unknown = new.keys() - {each.line for each in then.pairs} - {each.line for each in then.shared_texts}
    file.problems += [
        ("", mistake("no_such_copy", file=OVERRIDES_FILE, line=line)) for line in sorted(unknown)
    ]
    file.take_in(source, {line: value for line, value in lines.items() if line not in unknown})
    file.entries += [replace(e, marker=OVERRIDES_FILE) for line, e in new.items() if line not in unknown]
    return file


def _said(entries: Entries) -> list[Entry]:
    """Those about copies that stand, the latest last."""
    own = (entry for key, entry in entries.items() if key.topic == Topic.COPY and entry.made_on)
    return sorted(own, key=lambda entry: entry.version)


def _answer(text: SharedText, answers: Sequence[Entry]) -> bool | None:
    """A "yes" holds for a text with little that is new. A "no" holds for any with a good part of the old."""
    pieces, sample = set(text.pieces if answers else ()), text.pieces[:SAMPLE]
    for entry in reversed(answers):
        seen = set(map(int, (entry.made_on or UNKNOWN).others))
        if len(seen.intersection(sample)) >= 0.75 * len(sample):
            return None if entry.value is None else bool(entry.value)
        if entry.value is False and len(seen & pieces) >= 0.25 * len(seen):
            return False
    return None


def _evidence(
    results: Results, works: Mapping[str, Work], aside: set[str]
) -> dict[tuple[str, ...], dict[str, Any]]:
    """For each two submissions that there is something against, those fields of their Pair."""
    found: dict[tuple[str, ...], dict[str, Any]] = {}
    for match in results.matches:
        names = tuple(sorted([match.first.submission, match.second.submission]))
        found.setdefault(names, {})["code" if isinstance(match, Match) else "answers"] = match
    for text in results.shared_texts:
        for names in _chain(text, works, aside) if text.given is False else ():
            evidence = found.setdefault(names, {})
            evidence["texts"] = (*evidence.get("texts", ()), text.key)
    return found


def _chain(text: SharedText, works: Mapping[str, Work], aside: set[str]) -> Iterator[tuple[str, ...]]:
    """Each holder with the next, which is as few pairs as take in everyone."""
    for one, other in pairwise(name for name in text.holders if name not in aside):
        if set(works[one].ids).isdisjoint(works[other].ids):
            yield tuple(sorted([one, other]))
