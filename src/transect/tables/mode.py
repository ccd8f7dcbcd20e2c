"""The two modes of the table scorer. Every difference between them is a field here.

An evaluation gives an answer the benefit of the doubt, and lets a judge correct that. A training reward has no judge,
and the model in training would learn to exploit any guess made in its favour, so the reward makes only those that
cannot be exploited.
"""

from typing import NamedTuple


class GradingMode(NamedTuple):
    """What the scorer is allowed to assume. Search for a field's name to find the code that it switches."""

    # Compare cells with the comparator's ordinary rules. Its strict ones refuse a date coarser than the gold's.
    lenient_cells: bool
    # Count an unsure match as right, and raise a doubt about whatever is unsure. Otherwise only the unsure
    # matches that `safe_matches.py` accepts are right.
    accept_unsure: bool
    # Map a column by a similar header, its values or its position. Otherwise values are no evidence: see
    # `columns_by_header.py`.
    guess_columns: bool
    # Unpivot a grid, restore a column from headings, join tables split by columns, and read a table with no header.
    reshape_tables: bool
    # Drop rows such as `| **Europe** | | |`. As no member is dropped, this would make a wrong guess in bold free.
    drop_group_headings: bool
    # Read a key such as "March" as a month of the one year that all members fall in.
    infer_year: bool
    # Let a row's other cells help to decide which member it is. More guesses would then buy a better pairing.
    pair_by_cells: bool


EVALUATION = GradingMode(
    lenient_cells=True,
    accept_unsure=True,
    guess_columns=True,
    reshape_tables=True,
    drop_group_headings=True,
    infer_year=True,
    pair_by_cells=True,
)
REWARD = GradingMode(
    lenient_cells=False,
    accept_unsure=False,
    guess_columns=False,
    reshape_tables=False,
    drop_group_headings=False,
    infer_year=False,
    pair_by_cells=False,
)
