"""Runs the steps for a whole class. `grading.grade_class` is the way in."""
