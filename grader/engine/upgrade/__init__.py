"""Starts the record of a course that an earlier version graded, or whose record was lost."""
