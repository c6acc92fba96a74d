"""Plays one agent until its score is precise enough, and says what is in doubt."""
