"""Finds a submission's written answers."""
