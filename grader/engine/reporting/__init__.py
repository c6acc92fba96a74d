"""From results to the terminal, the class page, the gradebooks and the feedback."""
