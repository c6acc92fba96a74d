"""Marks and overrides remember the work that they were made on, and need a look when it changes."""
