import os
import sys
from importlib import import_module

BENCHMARKS = (
    "turns",
    "commands",
    "peers",
    "scale",
    "notebooks",
    "strong",
    "comparing_answers",
    "marking",
    "settling",
    "term",
    "suggestions",
    "feedback",
    "sequences",
    "honesty",
    "markov_margin",
    "recommender_planning",
    "oracle",
    "vector_env",
    "learning_steps",
    "learning_class",
    "learning_margin",
)

if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the command does
    for name in sys.argv[1:] or BENCHMARKS:
        if name not in BENCHMARKS:
            sys.exit(f"There is no benchmark {name}. Choose from: {', '.join(BENCHMARKS)}")
        print(f"\n== {name}", flush=True)
        import_module(f"benchmarks.{name}").main()
