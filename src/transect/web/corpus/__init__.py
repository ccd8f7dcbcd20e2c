"""A frozen web in one SQLite file: indexing, searching, recording and replaying."""
