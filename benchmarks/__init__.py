"""Benchmarks and long statistical runs: `make bench`, or `make bench ARGS=name` for some."""
