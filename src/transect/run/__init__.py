"""Run a system on a benchmark."""
