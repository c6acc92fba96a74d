"""From actions to scores, and from scores and marks to totals. Pure functions."""
