"""Views of a decoded file: what its values mean as masks, or as a picture."""
