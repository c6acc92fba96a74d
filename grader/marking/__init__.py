"""`grader mark`: the pages on which answers are marked and a class is settled."""
