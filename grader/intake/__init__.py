"""From files to submissions and programs. Nothing here runs a student's code."""
