"""Finds suspected copies."""
