"""What `build table` read from each sheet, so that a person can see at once whether it is the table that they meant."""

from collections.abc import Sequence

from transect.build.wide.sources import ColumnRead, TableRead
from transect.cli.output.terminal import print_table, say
from transect.display import count, first_few

_MAX_COLUMNS = 30
_MAX_TEXT = 50
_TOTALS = "totals row"


def print_tables_read(tables: Sequence[TableRead]) -> None:
    """Print each table's header, its first and last row, its unit and tolerances, and what was left out."""
    for table in tables:
        lines = table.header_lines
        header = f", under a header on {_lines(lines[0], lines[-1])}" if lines else ""
        say(f"{table.source}: {count(table.rows, 'row')} on {_lines(table.first_line, table.last_line)}{header}.")
        rows = [[each.name, _comparison(each), _short(each.first), _short(each.last)] for each in table.columns]
        if len(rows) > _MAX_COLUMNS:
            rows[_MAX_COLUMNS - 2 : -1] = [[f"and {len(rows) - _MAX_COLUMNS + 1:,} more", "", "", ""]]
        print_table(["Column", "Compared as", "First row", "Last row"], rows)
        if table.unit:
            say(f"Unit: {table.unit}")
        for what in dict.fromkeys(each.what for each in table.left_out):
            texts = [
                _short(each.text) + (f" (line {each.line})" if each.line else "")
                for each in table.left_out
                if each.what == what
            ]
            option = ". To keep such rows, give --keep-totals." if what == _TOTALS else ""
            say(f"Left out, {what}: {first_few(texts, most=5)}{option}")
        if table.kept_totals:
            say(f"Kept, totals row: {first_few(table.kept_totals, most=5)}")
        elif any(each.what == _TOTALS for each in table.left_out):
            say("Any other row of totals is kept as a member.")
        else:
            say("No totals row was recognised. If there is one, it is kept as a member.")
        say()


def _lines(first: int, last: int) -> str:
    return f"line {first}" if first == last else f"lines {first} to {last}"


def _comparison(column: ColumnRead) -> str:
    if column.key:
        return "key"
    if column.tolerance is None:
        return column.kind
    return f"number, within {100 * column.tolerance:g}%" if column.tolerance else "number, exact"


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _MAX_TEXT else text[: _MAX_TEXT - 3] + "..."
