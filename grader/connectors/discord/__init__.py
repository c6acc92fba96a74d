"""Collects hand-ins from a Discord channel, and sends each student their feedback."""
