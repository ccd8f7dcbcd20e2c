"""The Python interface. Import its names from `transect`: the modules here may move."""
