"""Guess renamed columns from the header row alone, for a training reward.

If values helped to map columns, a model could write two columns of guesses and be graded on the better one.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from transect.tables.gold import PreparedGold
from transect.tables.header_similarity import SIMILAR, conflict, parse_header_name, similarity


def guess_by_header(
    gold: PreparedGold, header: Sequence[str], unmapped: Sequence[int], unused: Sequence[int]
) -> dict[int, tuple[int, Literal["similar name", "position"]]]:
    """The position of each `unmapped` gold column that a similar name gives, or else the order of the columns."""
    names = {column: parse_header_name(gold.names[column]) for column in unmapped}
    headers = {position: parse_header_name(header[position]) for position in unused}
    allowed = {
        (column, at) for column in names for at in headers if not conflict(names[column], headers[at], gold.lexicon)
    }

    similar = sorted((column, at) for column, at in allowed if similarity(names[column], headers[at]) >= SIMILAR)
    by_column, by_position = Counter(column for column, _ in similar), Counter(at for _, at in similar)
    found = {column: at for column, at in similar if by_column[column] == by_position[at] == 1}

    columns, positions = sorted(names.keys() - found.keys()), sorted(headers.keys() - found.values())
    if len(columns) == len(positions):
        in_order = list(zip(columns, positions, strict=True))
    else:
        in_order = [(column, column) for column in columns if column in positions]
    found |= dict(pair for pair in in_order if pair in allowed)
    return {column: (at, "similar name" if (column, at) in similar else "position") for column, at in found.items()}
