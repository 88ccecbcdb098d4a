"""Who found which object: matching, groups, fusion and what follows from them."""
