"""The two ways in which a command fails. What a student's code does is never one of them."""


class UsageError(Exception):
    """A wrong call, setting or file; the message names the cause and the fix. Exit status 2."""


class GraderError(Exception):
    """A fault of the grader's own. It never becomes a score. Exit status 3."""
