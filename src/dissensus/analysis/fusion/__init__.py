"""One labelling out of several."""
