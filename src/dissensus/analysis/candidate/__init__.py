"""A candidate beside the raters: its scores, the human range and the alt-test."""
