"""Parse a cell's text into a typed value. Nothing here compares two cells: that is `transect.cells.match`.

- `quantities` reads a cell of numbers. It builds on `amounts` (one number with its sign and unit), which builds on
  `numerals`, `multipliers` and `units`.
- `dates` reads a cell of dates. It builds on `date_formats`, the notations of one date.
- `times` reads a time of day, for both of them and for opening hours.
- `words` splits a name or a phrase into words.

Every parser takes a `Lexicon`, which supplies its words.
"""
