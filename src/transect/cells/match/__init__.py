"""Decide whether two cells of one kind hold the same value."""
