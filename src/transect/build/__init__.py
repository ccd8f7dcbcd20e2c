"""Build private benchmarks."""
