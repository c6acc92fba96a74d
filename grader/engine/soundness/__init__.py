"""Checks that an assignment keeps the promises on which its grades rest. Each check yields its problems."""
