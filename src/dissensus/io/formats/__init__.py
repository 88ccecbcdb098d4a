"""One module for each family of file formats. They decode; `io.views.masks` decides what is marked."""
