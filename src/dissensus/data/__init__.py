"""The types that reading gives and analyses take."""
