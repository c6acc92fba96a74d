"""Plays jobs in a Docker or Podman container, for a machine that has no sandbox of its own.

Only the playing happens there. Jobs go in through the container's standard input and outcomes come back
through its output, so it needs no network and none of this machine's folders.
"""
