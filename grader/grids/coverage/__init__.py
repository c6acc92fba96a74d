"""The coverage homework: visit every free square of an unknown map."""
