"""Long sequences of hand-ins, marks, edits and losses, with each released total compared with a model's."""

import time
import traceback
from collections import Counter

from tests.connectors.stand_in import StandIn
from tests.stateful.machine import run_sequences

SEEDS, SEQUENCES, STEPS = 8, 8, 70  # the second is for each seed, and the third for each sequence


def main() -> None:
    discord, counts, start = StandIn(), Counter(mismatches=0), time.perf_counter()
    try:
        for seed in range(1, SEEDS + 1):
            try:
                run_sequences(discord, SEQUENCES, STEPS, seed, counts)
            except Exception:
                counts["mismatches"] += 1
                traceback.print_exc()  # with the steps that led to it
    finally:
        discord.stop()
    print(f"Sequences of up to {STEPS} steps, in {time.perf_counter() - start:.0f} s")
    for name, count in sorted(counts.items()):
        print(f"  {name:<20}{count:>7,}")
    if counts["mismatches"]:
        raise SystemExit("The grader and the model disagree.")
