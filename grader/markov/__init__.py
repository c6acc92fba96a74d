"""The Markov homework: two arms, each in a hidden state that moves on every turn."""
