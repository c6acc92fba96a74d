"""How often the loader differs from Python itself in silence, and how often it asks."""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from tests.oracle.comparison import Comparison, compare
from tests.oracle.programs import make_program

SEEDS = range(200_000, 205_000)  # none of them is in `make test`
KERNEL_EVERY = 20  # a notebook with such a seed runs in a kernel of its own, and the others in its shell


def _in_a_kernel(seed: int) -> bool:
    return seed % KERNEL_EVERY == 0 and make_program(seed).main.endswith(".ipynb")


def _compare(seed: int) -> Comparison:
    return compare(seed, _in_a_kernel(seed))


def main() -> None:
    with ProcessPoolExecutor(mp_context=get_context("fork")) as pool:
        results = dict(zip(SEEDS, pool.map(_compare, SEEDS, chunksize=25), strict=True))
    silent = [seed for seed, result in results.items() if not result.is_same and not result.looks]
    print(f"  {len(results)} programs, {sum(map(_in_a_kernel, SEEDS))} of them in a kernel")
    print(f"  Silent mismatches: {len(silent)} {silent or ''}")
    for name, is_unclear in (("Clear programs", False), ("Programs with a planted doubt", True)):
        group = {seed: result for seed, result in results.items() if result.is_unclear == is_unclear}
        asked = [seed for seed, result in group.items() if result.looks]
        kinds = Counter(group[seed].looks[0] for seed in asked)
        print(
            f"  {name}: a look for {len(asked)} of {len(group)} {dict(kinds) or ''}",
            *asked[:10] * (not is_unclear),
        )
