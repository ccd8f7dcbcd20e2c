"""A frozen web in one SQLite file. Start at `database.Corpus`.

`index` builds one from a folder of documents, `frozen` serves or records one as a `Web`, and `terms` tokenises text
for the full-text index.
"""
