"""Grades work on the public practice games, for `check`, `play` and the notebook."""
