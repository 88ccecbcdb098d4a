"""Finds the files of a study, and which case, rater and structure each one is."""
