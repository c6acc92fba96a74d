"""Marks and overrides remember the work that they were made on, and need a look when it changes.

A new mark or override is taken to be about the work that the last run showed. `memory` keeps what that was,
and `ledger` what each one is tied to. `marks` and `overrides` compare that with the work as it is now.
"""
