"""Guess the number: a small assignment to rewrite as your own. Students get this file too."""
