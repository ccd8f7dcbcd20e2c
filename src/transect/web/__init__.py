"""The web as an agent sees it: search and open, either live or from a frozen corpus.

Start at `protocol.Web`, the interface, and `connect.open_web`, which builds one from `settings`.

- `live/` calls search services and fetches pages, through the client in `http`.
- `corpus/` serves pages from one SQLite file, and records a live web into one.
- `pages/` turns HTML and PDF into text, and splits and searches that text.
- `tools` offers a `Web` to a model. `blocklist` hides pages that hold a benchmark's answers, and `leaks` flags
  answers that may have seen them.
"""
