"""The instructor's own files: the roster, the marks and the overrides."""
