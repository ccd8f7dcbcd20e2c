"""Find the table in a spreadsheet that was laid out for people, such as a statistical office's export.

Start at `read.read_tables`. It takes each sheet through these steps, none of which has a rule for one publisher:

- `area.py` cuts out `--range`, and tells numbers from words.
- `header.py` finds the header's rows, and `names.py` makes one name for each column from them.
- `body.py` tells members from metadata, headings, footnotes and totals.
- `columns.py` names a key that has no header, leaves out flags and constants, and cleans the values.
- `units.py` finds the unit line. `words.toml` has the few words that these steps look for.

A step that cannot tell raises `area.UnclearLayout`, and whatever a step leaves out is reported.
"""
