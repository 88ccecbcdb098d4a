"""Masks and raters that deserve a second look."""
