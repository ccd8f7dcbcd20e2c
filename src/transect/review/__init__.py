"""Everything that a person reviews: samples of verdicts, pairs of answers, and a benchmark's tasks."""
