"""Homeworks in which an agent learns in a Gymnasium environment. See docs/own-assignment.md."""
