"""Spot checks: a few questions for a person, and what the answers say of the raters."""
