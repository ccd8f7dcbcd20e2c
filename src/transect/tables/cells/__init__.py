"""The one comparator."""
