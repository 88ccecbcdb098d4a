"""Reads and writes boxes, polygons and instances."""
