"""The PDFs: a student's report, which is the whole hand-in, and the handout."""
