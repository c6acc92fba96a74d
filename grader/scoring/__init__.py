"""From actions to metrics to scores, and from marks to totals. Pure functions."""
