"""Analyses: a function for one case, one that combines the cases, and a result."""
