"""Ticks that a language model suggests, and a marker confirms."""
