"""Search and open, live or frozen."""
