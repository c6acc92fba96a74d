"""Grading itself: from downloads to published results."""
