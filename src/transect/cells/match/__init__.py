"""Decide whether two cells hold the same value.

`typed` and `textual` hold the two ordered lists of rules that a `Comparator` tries. They call the module for each kind
of value: `numbers`, `dates`, `hours`, `urls`, `lists`, `names` and `prose`.

`names` handles notes and second names around the rules of `name_rules`, which use `name_parts`, `people`, `places`,
`romanisation` and `spelling`. `contradictions` finds negation and opposites for every kind.
"""
