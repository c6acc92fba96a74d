"""Suggested ticks: a model's recorded replies about 104 sample answers, against two markings of them.

Models wrote the answers and both markings, so every figure is model-labelled. Nothing is sent anywhere.
"""

import json
import random
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from benchmarks.marking import keys_for
from grader.assignment import Rubric
from grader.core.records.entries import AnswerMark, Suggestion
from grader.core.text import digest
from grader.engine.similarity.prose import blocks_of
from grader.marking.answers import Answers
from grader.marking.suggestions.advice import Suggested
from grader.marking.suggestions.asking import requests_due
from grader.marking.suggestions.model import Model
from grader.marking.suggestions.prompt import NoSuggestionError, Prompt
from grader.marking.suggestions.quotations import words_of
from grader.marking.suggestions.trust import FEWEST_BLIND, count, is_spot_check
from tests.marking_support import NO_AGENTS, SETTINGS, Class
from tests.support import write_files

SAMPLES = Path(__file__).with_name("marked_answers.json")
MARKINGS = ("first", "second")  # by the model that wrote the answers, and by one that saw only the rubrics
ORDERS = 200  # in which each question's answers are marked
STUDENTS, QUESTIONS = 45, 8
# Assumed, not timed. For 167 words and eight items, the first two give 540 minutes for the class.
SECONDS_A_WORD, SECONDS_TO_JUDGE, SECONDS_TO_CHECK = 0.3, 5, 2


def as_asked(samples: list[dict], language: str) -> Iterator[tuple[dict, Prompt, str]]:
    """Each sample in that language, with the request that a course makes about it, and its typeset text."""
    own = [sample for sample in samples if sample["language"] == language]
    files = {"assignment.toml": f'language = "{language}"\n{SETTINGS}', ".grader/secret": "benchmark"}
    for sample in own:
        folder = f"submissions/{sample['student']}"
        files[f"{folder}/answers/{sample['question']}.{sample['suffix']}"] = sample["text"]
        files[f"{folder}/student.toml"] = f'id = "{sample["student"][-2:]:0>6}"'
        files[f"{folder}/agents.py"] = NO_AGENTS
    with tempfile.TemporaryDirectory() as course:
        now = Class(write_files(Path(course), files)).regrader.live.now()
        prompts = {request.key: request.prompt for request in requests_due(now, now.questions, Model())}
        for sample in own:
            answers, student = Answers(now, sample["question"]), now.students[sample["student"]]
            (html,) = now.snapshot.typesetter.of_student(student).html[answers.key]
            yield sample, prompts[Suggested(now, answers).key(answers.of(student))], html


@dataclass(frozen=True)
class Judged:
    """One sample, and what the grader keeps of the reply about it."""

    sample: dict
    rubric: Rubric
    words: int  # a formula is one
    suggestion: Suggestion
    passages: dict[str, range]  # of the items that it ticks

    @property
    def items(self) -> tuple[str, ...]:
        return tuple(item.name for item in self.rubric.items)

    @property
    def decided(self) -> list[str]:
        """The items on which a marker can be shown a suggestion."""
        return [item for item in self.suggestion.quotations if self.passages.get(item, True)]

    def wrong(self, marking: str, items: list[str]) -> list[str]:
        return [item for item in items if (item in self.passages) != (item in self.sample[marking])]


def replayed(sample: dict, prompt: Prompt, html: str) -> Judged:
    try:
        quotations = prompt.quotations(sample["reply"])
    except NoSuggestionError:
        quotations = {}
    passages = {item: words_of(text, prompt.answer, html) for item, text in quotations.items() if text}
    words = sum(len(block.words) for block in blocks_of(html))
    return Judged(sample, prompt.question.rubric, words, Suggestion("recorded", quotations), passages)


def as_marked(answers: list[Judged], marking: str, seed: int) -> Iterator[tuple[Judged, list[str]]]:
    """One question's answers in a random order, after the first blind ones, with the items that are advised.

    Trust in an item rests only on the answers that came before.
    """
    marked: list[tuple[Suggestion, AnswerMark]] = []
    for answer in random.Random(seed).sample(answers, len(answers)):
        advised = [item for item in answer.decided if count(item, marked).is_trusted]
        if is_spot_check(str(seed), answer.sample["id"]):
            advised = []
        if len(marked) >= FEWEST_BLIND:
            yield answer, advised
        mark = AnswerMark(answer.items, tuple(answer.sample[marking]), advised=tuple(advised))
        marked.append((answer.suggestion, mark))


def effort(answer: Judged, advised: list[str], reading: str) -> tuple[int, int, float]:
    """Keys, words read and seconds, for a marker who arrives at the second marking."""
    earned, left = answer.sample["second"], [item for item in answer.items if item not in advised]
    keys = len(keys_for({answer.items.index(item) + 1 for item in earned}, len(answer.items)))
    if advised:  # the marker corrects the ticks, or clears them first
        keys = min(keys + 1, 1 + len(answer.wrong("second", advised)) + sum(item in earned for item in left))
    is_denied = any(item.points > 0 and item.name not in answer.passages for item in answer.rubric.items)
    words = len(set().union(*answer.passages.values()))
    if left or reading == "everything" or (reading == "all, if points are denied" and is_denied):
        words = answer.words
    return (
        keys,
        words,
        words * SECONDS_A_WORD + len(left) * SECONDS_TO_JUDGE + len(advised) * SECONDS_TO_CHECK,
    )


def show_share(name: str, part: int, whole: int) -> None:
    print(f"  {name:58} {part / whole:6.1%}  ({part} of {whole})")


def show_agreement(name: str, marking: str, shown: list[tuple[Judged, list[str]]]) -> None:
    total = sum(len(items) for _, items in shown)
    show_share(name, total - sum(len(answer.wrong(marking, items)) for answer, items in shown), total)


def show_effort(name: str, first: list[Judged], later: list[tuple[Judged, list[str]]], reading: str) -> None:
    """Each question's first answers are blind. The rest of a class cost what the later samples did."""
    blind = map(mean, zip(*(effort(answer, [], reading) for answer in first), strict=True))
    rest = map(mean, zip(*(effort(answer, advised, reading) for answer, advised in later), strict=True))
    share = FEWEST_BLIND / STUDENTS
    keys, words, seconds = (share * a + (1 - share) * b for a, b in zip(blind, rest, strict=True))
    print(
        f"  {name:58} {keys:.1f} keys, {words:3.0f} words, {seconds * STUDENTS * QUESTIONS / 60:.0f} minutes"
    )


def show_orders(answers: list[Judged]) -> None:
    favours = 0
    for answer in answers:
        wrong = [item for item in answer.rubric.items if item.name in answer.wrong("second", answer.decided)]
        favours += sum((item.points > 0) == (item.name in answer.passages) for item in wrong)
    left = sum(len(answer.items) - len(answer.decided) for answer in answers)
    print(
        f"{len(answers)} answers give orders. Wrong suggestions in their favour: {favours}. Undecided: {left}"
    )


def main() -> None:
    samples = json.loads(SAMPLES.read_text("utf-8"))
    asked = [each for language in ("en", "es") for each in as_asked(samples, language)]
    if changed := sum(digest(prompt.system, prompt.user) != sample["prompt"] for sample, prompt, _ in asked):
        print(f"  {changed} requests have changed since their replies were recorded.")
    answers = [replayed(*each) for each in asked]
    ticks = sum(len(answer.items) for answer in answers)
    differing = sum(len(set(sample["first"]) ^ set(sample["second"])) for sample in samples)
    show_share("The two markings agree (target 90%)", ticks - differing, ticks)
    show_share("Items that the model decides", sum(len(answer.decided) for answer in answers), ticks)
    passages = [words for answer in answers for words in answer.passages.values()]
    show_share("Its quotations that can be highlighted", sum(map(bool, passages)), len(passages))

    questions = dict.fromkeys(sample["question"] for sample in samples)
    by_question = [[answer for answer in answers if answer.sample["question"] == key] for key in questions]
    later = {
        marking: [
            each for seed in range(ORDERS) for own in by_question for each in as_marked(own, marking, seed)
        ]
        for marking in MARKINGS
    }
    for marking in MARKINGS:
        print(f"Suggestions that agree with the {marking} marking")
        right = sum(len(answer.decided) - len(answer.wrong(marking, answer.decided)) for answer in answers)
        show_share("of all items, the undecided counting as wrong", right, ticks)
        show_agreement("of the decided items", marking, [(answer, answer.decided) for answer in answers])
        show_agreement(f"of the trusted items, in {ORDERS} orders (target 95%)", marking, later[marking])
    show_orders([answer for answer in answers if answer.sample["gives_orders"]])

    print(f"For each answer, and for {STUDENTS * QUESTIONS} of them (goal 180 minutes)")
    whole = sum(len(advised) == len(answer.items) for answer, advised in later["second"])
    show_share("later answers that come with every item suggested", whole, len(later["second"]))
    show_effort("without suggestions", answers, [(answer, []) for answer in answers], "everything")
    for reading in ("everything", "all, if points are denied", "only the quotations"):
        show_effort(f"with them, reading {reading}", answers, later["second"], reading)
