"""Plays games against an agent, which runs in a confined process of its own."""
