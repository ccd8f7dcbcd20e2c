"""Read the tables of a file, with an account of what was read and what was left out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from transect.build.spreadsheet.area import (
    Area,
    CellRange,
    LeftOut,
    cut_area,
    header_text,
    number_columns,
)
from transect.build.spreadsheet.body import is_plain, member_rows
from transect.build.spreadsheet.columns import MissingKey, counts_rows, redundant_columns, table_columns
from transect.build.spreadsheet.header import Header, find_key_cell, locate_header
from transect.build.spreadsheet.marks import clean_numbers, defined_marks, keys_that_may_have_marks, without_marks
from transect.build.spreadsheet.totals import find_totals
from transect.build.spreadsheet.units import (
    find_labelled_unit,
    find_remark,
    find_unit,
    lists_units,
    names_several,
    takes_unit,
)
from transect.errors import InputError
from transect.files.decimals import with_decimal_points
from transect.files.rows import Row, split_sheet
from transect.files.sheets import Sheet, read_sheets
from transect.files.values import find_name, listed, quoted
from transect.formats.gold import MAX_GOLD, Grid, grid_from_rows, read_grid


@dataclass(frozen=True)
class Layout:
    """What the user says about the tables' layout."""

    key: Sequence[str]  # with the column of --group-by, which also has to be there
    named: Sequence[str] = ()  # other columns that an option names, which are never left out
    cells: CellRange | None = None
    header_rows: int | None = None
    keep_totals: bool = False


@dataclass(frozen=True)
class SheetTable:
    """The table of one sheet."""

    grid: Grid
    sheet: str = ""
    header_lines: tuple[int, ...] = ()
    unit: str = ""
    without_unit: dict[str, str] = field(default_factory=dict)  # each name that the unit was added to, by its old one
    context: tuple[str, ...] = ()  # what the question has to say, since no column does
    kept_totals: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    warnings: tuple[str, ...] = ()

    def find_column(self, name: str) -> str | None:
        """The column that a user means by a name, which need not include the table's unit or a footnote mark."""
        header = self.grid.header
        without_unit = find_name(name, self.without_unit)
        return (
            find_name(name, header) or self.without_unit.get(without_unit or "") or find_name(header_text(name), header)
        )


def read_tables(path: Path, layout: Layout) -> tuple[list[SheetTable], list[str]]:
    """The table of a CSV or JSON file, or of each sheet that has the key; and notes on the sheets that were skipped."""
    expect = [*layout.key, *layout.named]
    sheets = read_sheets(path, expect=expect, limit=MAX_GOLD)
    if sheets is None:
        if layout.cells or layout.header_rows:
            raise InputError("--range and --header-rows are for spreadsheets, and this is JSON", path=path)
        return [SheetTable(read_grid(path, expect=expect))], []
    file = split_sheet(path)[0]
    areas = [
        (sheet, cut_area(sheet, file.with_name(f"{file.name}#{sheet.name}") if sheets[1:] else path, layout.cells))
        for sheet in sheets
    ]
    areas = [(sheet, area) for sheet, area in areas if any(map(any, area.rows))]
    if not areas:
        raise _no_rows(path)
    # Where some sheets name the key, the others hold notes or other tables.
    chosen = [(sheet, area) for sheet, area in areas if find_key_cell(area, layout.key)] or areas
    tables, errors = [], []
    for sheet, area in chosen:
        try:
            tables.append(_read_table(sheet, area, layout))
        except MissingKey as error:
            errors.append((len(area.rows), error))
    if not tables:
        raise max(errors, key=lambda each: each[0])[1]
    skipped = [sheet.name for sheet, _ in areas if all(table.sheet != sheet.name for table in tables)]
    notes = [f"{file.name}: left out the sheets with no column {quoted(layout.key[0])}: {listed(skipped)}."]
    return tables, notes if skipped else []


def _no_rows(path: Path) -> MissingKey:
    return MissingKey("the data has no rows", path=path, remedy="It needs a header and a row for each member.")


def _read_table(sheet: Sheet, area: Area, layout: Layout) -> SheetTable:
    header = locate_header(area, layout.key, layout.header_rows)
    if header is None:
        raise _no_rows(area.path)
    for row in range(header.rows[0]):
        area.leave_out("title", row)
    rows = member_rows(area, header)
    if not rows:
        raise _no_rows(area.path)
    units = [row for row in range(header.end, rows[0]) if lists_units([cell for cell in area.rows[row] if cell])]
    for row in units:  # among the metadata, a unit for each column
        area.rows[row] = [
            f"({cell})" if cell and column in header.numbers else "" for column, cell in enumerate(area.rows[row])
        ]
    header = header._replace(rows=header.rows + units, numbers=number_columns([area.rows[row] for row in rows]))
    names = table_columns(area, header, rows, layout.key)
    by_name = {name: column for column, name in names.items()}
    key = [by_name[find_name(name, by_name) or find_name(header_text(name), by_name) or ""] for name in layout.key]
    numbers = [column for column in header.numbers if column in names and column not in key]
    sheet.require_known(area.origin, range(header.rows[0], rows[-1] + 1), range(area.width), area.path)

    _remove_marks(area, header, rows, key, numbers)
    _give_decimal_points(sheet, area, rows)
    totals = _totals_rows(area, rows, key, numbers)
    kept_totals = {row for row in totals if layout.keep_totals and all(area.rows[row][column] for column in key)}
    for row in sorted(totals - kept_totals):
        area.leave_out("totals row", row)
    if len(key) > 1 and (totals or not is_plain(area, header)):
        _fill_down(area, rows, sorted(key)[:-1])
    members = [row for row in rows if row not in totals or row in kept_totals]

    columns = {name: [area.rows[row][column] for row in members] for column, name in names.items()}
    wanted = {find_name(name, columns) or "" for name in layout.named} | {names[column] for column in key}
    constants, repeats = redundant_columns(
        area, columns, [names[column] for column in key], wanted, is_plain=is_plain(area, header)
    )
    columns = {name: values for name, values in columns.items() if name not in constants and name not in repeats}
    context = [f"{name}: {value}" for name, value in constants.items()]

    unit = _table_unit(area, header, rows, constants)
    if not unit and (remark := find_remark(area.rows[: header.rows[0]])):
        context.append(remark)
    measured = [names[column] for column in numbers if names[column] in columns]
    if measured and numbers[0] < key[0] and counts_rows(columns[measured[0]]):
        del measured[0]
    renamed = {name: f"{name} ({unit})" for name in measured if unit and takes_unit(name, columns[name])}
    if renamed and names_several(unit):
        area.warnings.append(
            f"The unit line {quoted(unit)} does not say which column has which. Only the question has it."
        )
        context.append(unit)
        renamed = {}
    titles = [renamed.get(name, name) for name in columns]
    records = (
        Row(area.lines[row], dict(zip(titles, cells, strict=True)))
        for row, cells in zip(members, zip(*columns.values(), strict=True), strict=True)
    )
    return SheetTable(
        grid=grid_from_rows(records, titles, area.path),
        sheet=sheet.name,
        header_lines=tuple(area.lines[row] for row in header.rows),
        unit=unit,
        without_unit=renamed,
        context=tuple(context),
        kept_totals=tuple(" / ".join(area.rows[row][column] for column in key) for row in sorted(kept_totals)),
        left_out=tuple(area.left_out),
        warnings=tuple(area.warnings),
    )


def _remove_marks(area: Area, header: Header, rows: Sequence[int], key: Sequence[int], numbers: Sequence[int]) -> None:
    """Remove flags, footnote marks and signs for missing values, and record each different one."""
    notes = [each.text for each in area.left_out if each.what == "footnote"]
    defined = defined_marks(notes)
    has_marked_keys = bool(notes) or not is_plain(area, header)  # in a plain list, they are part of a name
    removed: dict[tuple[str, str], int] = {}
    for column in [*key, *numbers]:
        cells = [area.rows[row][column] for row in rows]
        if column in key:
            cleaned = [without_marks(cell, defined) for cell in cells] if has_marked_keys else cells
            if doubtful := keys_that_may_have_marks(cleaned, defined):
                area.warnings.append(
                    f"These keys may end in a footnote's number: {listed(doubtful)}. If so, delete it."
                )
        else:
            cleaned = clean_numbers(cells, defined, is_plain=is_plain(area, header))
        for row, old, new in zip(rows, cells, cleaned, strict=True):
            area.rows[row][column] = new
            if new != old:
                what = "flag or footnote mark" if new else "sign for a missing value"
                removed.setdefault((what, old.replace(new, "").strip()), area.lines[row])
    area.left_out += [LeftOut(what=what, line=line, text=text) for (what, text), line in removed.items()]


def _totals_rows(area: Area, rows: Sequence[int], key: Sequence[int], numbers: Sequence[int]) -> set[int]:
    """The rows that surely sum up others. The user is warned of those that may."""
    unindented = [index for index, row in enumerate(rows) if (row, key[-1]) not in area.indented]
    if 2 * len(unindented) >= len(rows):  # stray spaces, or no indentation at all
        unindented = []
    found = find_totals([area.rows[row] for row in rows], key, numbers, unindented)
    if found.doubtful:
        names = listed([area.rows[rows[index]][key[-1]] for index in found.doubtful])
        area.warnings.append(f"Kept as members, though they may sum up other rows: {names}. Delete any that does.")
    return {rows[index] for index in found.sure}


def _give_decimal_points(sheet: Sheet, area: Area, rows: Sequence[int]) -> None:
    """Rewrite decimal commas in the numbers that the sheet holds as text."""
    top, left = area.origin
    texts = []
    for row in rows:
        cells = enumerate(area.rows[row])
        texts.append(["" if (top + row, left + column) in sheet.stored_numbers else text for column, text in cells])
    lines = [area.lines[row] for row in rows]
    for row, cleaned in zip(
        rows, with_decimal_points(texts, lines, area.path, delimiter=sheet.delimiter or ","), strict=True
    ):
        area.rows[row] = [new or old for new, old in zip(cleaned, area.rows[row], strict=True)]


def _fill_down(area: Area, rows: Sequence[int], columns: Sequence[int]) -> None:
    """A printed table names a group only in its first row. A group ends where one on its left does."""
    for level, column in enumerate(columns):
        empty = [
            (above, row)
            for above, row in pairwise(rows)
            if not area.rows[row][column] and all(area.rows[row][c] == area.rows[above][c] for c in columns[:level])
        ]
        for above, row in empty:
            area.rows[row][column] = area.rows[above][column]
        if empty:
            area.warnings.append(f"An empty cell in column {area.letter(column)} is read as the value above it.")


def _table_unit(area: Area, header: Header, rows: Sequence[int], constants: dict[str, str]) -> str:
    return (
        find_unit(area.rows[: header.rows[0]])
        or find_labelled_unit([*area.rows[header.end : rows[0]], *constants.items(), *area.rows[rows[-1] + 1 :]])
        or find_unit([area.rows[row] for row in range(header.end, rows[0]) if len(area.filled(row)) == 1])
        or find_unit([[value] for value in constants.values() if value.endswith((")", "]", "】", "）"))])
    )
