"""What runs inside that process, beside the student's code."""
