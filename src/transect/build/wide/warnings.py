"""What would bend the scores on a user's own data. The data is taken as it is, so the user is only told."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from transect.build.wide.candidate import Candidate, filled
from transect.build.wide.checks import names_members, weak_columns
from transect.cells import comparator
from transect.files.values import listed, quoted
from transect.records import Column

_SHORTEST_COUNT = 5


def column_cautions(attributes: Sequence[Column], values: Mapping[str, Sequence[str]]) -> list[str]:
    notes, loose = [], {}
    for column in attributes:
        cells = values[column.name]
        compared = comparator(column, cells)
        is_count = len(cells) >= _SHORTEST_COUNT and list(cells) == [str(at + 1) for at in range(len(cells))]
        if is_count and compared.header.role != "rank":
            notes.append(
                f"{quoted(column.name)} counts the rows. If no agent can know it, choose others with --column."
            )
        if column.kind == "number" and column.tolerance is None and compared.tolerance:
            loose[column.name] = float(compared.tolerance)
    if loose:
        notes.append(
            f"A number within {max(loose.values()):.0%} of the gold counts as right in: {listed(loose)}. "
            "For exact values, give --tolerance 0."
        )
    return notes


def task_cautions(candidates: Collection[Candidate], least_filled: float) -> list[str]:
    """One line for each fault, however many tasks have it."""
    faults: Counter[tuple[str, str]] = Counter()
    for candidate in candidates:
        table = candidate.table
        if names_members(candidate):
            faults["The question gives the members away", ""] += 1
        for name in weak_columns(candidate, least_filled):
            if filled(table, name) / len(table.rows) < least_filled:
                faults[f"{quoted(name)} is under {least_filled:.0%} filled", " An empty cell is not scored."] += 1
            else:
                faults[f"The question gives {quoted(name)} away", ""] += 1
    return [f"{fault} in {count:,} task{'s' * (count != 1)}.{more}" for (fault, more), count in faults.items()]
