"""The report and the handout, through LaTeX."""
