"""Scores of one mask against another, and the human range."""
