"""Models that decide verdicts."""
