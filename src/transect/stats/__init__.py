"""Statistics over tasks. Pure, with fixed seeds."""
