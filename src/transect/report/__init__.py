"""Pages for people, from saved records only."""
