"""The files and arrays that the boundary benchmark reads, and the files that it writes."""
