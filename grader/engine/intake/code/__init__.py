"""Finds the agents in a submission's code, and plans which statements load them."""
