"""Turn a document into text, and read that text in parts."""
