"""Reads what people hand in or type. It runs no student's code."""
