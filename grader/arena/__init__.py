"""From a program and games to actions: the referee, the worker, its sandbox and its limits."""
