"""Documents as text. Start at `documents.read_document`.

`html` and `tables` turn HTML into Markdown-like text. `passages` splits that text into parts and finds words in it.
`mentions` tells which member of a gold table a line is about.
"""
