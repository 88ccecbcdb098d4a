"""Errors, limits, and where and how work runs."""
