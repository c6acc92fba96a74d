"""Practice games: what `check`, `play`, the notebook and the report have in common."""
