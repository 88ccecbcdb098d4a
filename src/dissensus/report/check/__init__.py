"""The page on which a person answers spot checks, and its sheet."""
