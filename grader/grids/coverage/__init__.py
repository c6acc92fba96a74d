"""The coverage assignment: visit every free square of an unknown map."""
