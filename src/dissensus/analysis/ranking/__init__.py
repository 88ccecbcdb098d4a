"""Raters in order, with a reference, an imperfect one or none."""
