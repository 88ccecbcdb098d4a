"""The Berkeley benchmark of boundary detectors, and the matched F of two boundary maps."""
