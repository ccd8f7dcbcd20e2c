"""Old import paths of the review pages. Import their functions from `transect`."""
