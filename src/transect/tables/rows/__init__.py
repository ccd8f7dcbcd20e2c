"""Pair an answer's rows with the gold's members, one to one, by their keys. Start at `match.py`.

Equal keys are paired first. For the rows that are left:

1. `fuzzy_keys.py` finds the gold keys that each could mean, among the few that `candidates.py` proposes.
   If the rows are thousands, `screening.py` first narrows them.
2. `key_evidence.py` revises unsure verdicts with what the whole table shows, using `key_tokens.py`.
3. `row_check.py` rejects a fuzzy match if the row's other cells disagree with the member's.
4. `assignment.py` picks the best one-to-one set of pairs.
5. `leftovers.py` lists what no sure rule paired, for a judge to pair and for the bounds.

A key has one part for each key column. A grid is a table whose key has several parts, such as region and year.
"""
