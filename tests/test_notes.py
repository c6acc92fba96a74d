from dataclasses import replace

import pytest

from grader.core.records.decisions import Override
from grader.core.records.notes import Kind, Note
from grader.engine.reporting.store import load_results
from grader.engine.scoring.policy import agent_score, with_scores
from grader.messages import SHARED, catalogue
from tests.support import ROOT

TABLES = catalogue(SHARED, "notes") | catalogue(SHARED, "instructor/notes")
STUDENT = load_results(ROOT / "tests/engine/reporting/format_1").students[0]
PLAY = STUDENT.levels["full"].play


def test_every_kind_has_its_words_and_a_status_exactly_if_it_needs_a_look():
    assert {kind: "status" in TABLES[kind] for kind in Kind} == {kind: kind.needs_a_look for kind in Kind}


@pytest.mark.parametrize(
    ("play", "notes", "score"),
    [
        (PLAY, [Note(Kind.LIBRARY), Note(Kind.DAMAGED)], PLAY.score),
        (PLAY, [Note(Kind.PACKAGE)], None),
        (PLAY, [Note(Kind.PACKAGE, settled=True)], PLAY.score),
        (None, [Note(Kind.MISSING)], 0),
        (None, [Note(Kind.MISSING), Note(Kind.DAMAGED)], None),
        (None, [], None),
    ],
)
def test_a_score_is_a_number_only_when_no_note_puts_it_in_doubt(play, notes, score):
    assert agent_score(play, notes) == score


def test_a_score_for_every_agent_settles_only_the_notes_about_scores():
    answered = [Kind.TOO_LARGE, Kind.DAMAGED, Kind.OTHER_RULES]
    still_open = [Kind.WEAK_ID, Kind.CONFLICTING_IDS, Kind.LIBRARY, Kind.NOT_TYPESET]
    student = replace(STUDENT, notes=tuple(map(Note, answered + still_open)))
    scored = with_scores(student, Override(scores=dict.fromkeys(student.levels, (7.0, "Why"))))
    assert [note.kind for note in scored.notes if note.needs_a_look] == still_open
