"""A homework kit and autograder for decision-making agents.

Workers import this package before they run a student's code, so it imports nothing itself.
"""
