"""Scores that wait for a person, and what a receipt can and cannot settle."""

from dataclasses import replace

import pytest

from grader.core.cache import Cache
from grader.core.records.results import Total
from grader.core.settings import Settings, load_settings
from grader.engine.intake.downloads.receipt import RECEIPT_FILE, Receipt, Seen, rules_fingerprint
from grader.engine.pipeline.submissions import SubmissionGrader
from grader.engine.playing.calibration import ladders_of, load_shipped
from grader.engine.scoring.policy import allowed_total, with_accepted, with_reviews
from tests.grading_support import InProcess, as_submission, grade_files, grade_full, kinds
from tests.playground import CLEAN, FULL, USES_CUT, clean_play
from tests.support import THRESHOLD, function, setup, three_agents

LACKS_A_FILE = "import os\nCUT = 0.4 if os.path.exists('tuned.txt') else 0.5\n" + USES_CUT


def total_after(result, *reviewed):
    reviews = dict.fromkeys(reviewed, "Seen.")
    result = with_reviews(with_accepted(replace(result, total=Total(total=5)), reviews), reviews)
    return allowed_total(result).total


def receipt(score, in_kernel):
    seen = {"full": Seen(score=score, margin=0.1, in_kernel=in_kernel)}
    made = Receipt(python="3.11", numpy="2", rules=rules_fingerprint(Settings()), scores=seen)
    return {RECEIPT_FILE: made.model_dump_json()}


def test_a_failing_agent_is_held_whatever_other_notes_it_has():
    result = grade_files({"a.py": three_agents(full="open('log.txt', 'a').write('.')\n" + THRESHOLD)}).result
    assert (result.levels["full"].score, kinds(result.levels["full"])) == (0, ["forbidden", "hopeless"])
    assert total_after(result) is total_after(result, "forbidden") is None
    assert total_after(result, "forbidden", "hopeless") == 5


def test_accepting_what_failed_only_here_releases_a_score_but_never_a_zero():
    working = grade_files({"a.py": LACKS_A_FILE}).result
    assert with_accepted(working, {"no_file": "."}).levels["full"].score == clean_play().score
    assert with_accepted(working, {"package": "."}).levels["full"].score is None
    broken = grade_files({"a.py": "CUT = float(open('tuned.txt').read())\n" + USES_CUT}).result
    assert (total_after(broken, "no_file"), total_after(broken, "no_file", "hopeless")) == (None, 5)


def test_an_agent_that_crashes_in_many_games_is_held_though_it_passes(tmp_path):
    folder = Settings(assignment="gridworld").load_assignment().folder
    rooms = load_settings(folder)
    run = replace(setup(games=40), settings=rooms, ladders=ladders_of(load_shipped(rooms), rooms))
    files = {"a.py": (folder / "samples/sample_crash_000004.py").read_text()}
    (graded,) = SubmissionGrader(run, Cache(tmp_path)).grade([as_submission(files)], InProcess(), 1)
    (agent,) = graded.agents.values()
    assert (agent.score > 6, kinds(agent)) == (True, ["hopeless"])


@pytest.mark.parametrize(("wild", "expected"), [(0, []), (0.4, ["imprecise"])])
def test_a_margin_that_is_far_from_met_is_held(wild, expected):
    body = "if not env_info['current_turn'] and random.random() < 0.1:\n"
    body += f"    bad[:] = [random.random() < {wild}]\n"
    source = "import random\nbad = [False]\n" + function(
        FULL, body + "return (env_info['p1'] < 0.5) ^ bad[0]"
    )
    result = grade_full(source, games=None, scoring={"max_games": 48})
    assert (result.play.margin > 0.6, [k for k in kinds(result) if k != "hopeless"]) == (bool(wild), expected)


@pytest.mark.parametrize(("sandbox", "expected"), [(False, ["too_good"]), (True, [])])
def test_a_loss_below_the_limit_is_held_unless_the_agent_could_leave_no_hints(tmp_path, sandbox, expected):
    run = setup(games=40, sandbox=sandbox and setup().sandbox)
    ladder = replace(run.ladders["full"], limit=replace(run.ladders["full"].limit, loss=20))
    grader = SubmissionGrader(replace(run, ladders=run.ladders | {"full": ladder}), Cache(tmp_path))
    (graded,) = grader.grade([as_submission({"a.py": CLEAN})], InProcess(), 1)
    assert kinds(graded.agents["full"]) == (expected if graded.outcomes["full"].is_private else ["too_good"])


@pytest.mark.parametrize(
    ("gap", "in_kernel", "expected"), [(0, True, []), (0, False, ["no_file"]), (-1.5, True, ["no_file"])]
)
def test_only_a_real_kernel_that_agrees_answers_what_failed_here(gap, in_kernel, expected):
    played = grade_full(CLEAN, games=10).score
    result = grade_full(LACKS_A_FILE, receipt(played + gap, in_kernel), games=10)
    assert (kinds(result), result.score) == (expected, None if expected else played)
