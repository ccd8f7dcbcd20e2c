"""Turn answers into grades and leaderboards."""
