"""The blocks of an answer that a marker has read elsewhere. One that differs in a word or sign is not one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from grader.engine.similarity.prose import Block

FEWEST_WORDS = 8  # fewer are read as quickly as the line that would stand for them

Source = Literal["question", "handout", "many"] | int  # a number is of the question whose answer has it


@dataclass(frozen=True)
class Repeat:
    """Neighbouring blocks that all come from one source."""

    start: int  # in the HTML
    end: int
    words: int
    source: Source


def sentences_of(blocks: Sequence[Block]) -> str:
    """A given text as `repeats_in` takes it."""
    return "".join(f"\n{block.wording}" for block in blocks) + "\n"


def repeats_in(
    blocks: Sequence[Block], question: str, handout: str, earlier: Mapping[str, int]
) -> Iterator[Repeat]:
    """The blocks that are whole sentences of the question or the handout, or a block of an earlier answer.

    `earlier` has the number of the question for the wording of each block of the student's earlier answers.
    """

    def source_of(block: Block) -> Source | None:
        sentences = f"\n{block.wording}\n"
        if sentences in question:
            return "question"
        return "handout" if sentences in handout else earlier.get(block.wording)

    for source, group in groupby(blocks, source_of):
        run = list(group)
        words = sum(len(block.words) for block in run)
        if source and words >= FEWEST_WORDS:
            yield Repeat(run[0].start, run[-1].end, words, source)
