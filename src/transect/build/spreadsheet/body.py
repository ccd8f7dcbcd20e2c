"""Tell the rows of members from the other rows under a header: metadata, headings and footnotes."""

import re
from collections.abc import Sequence

from transect.build.spreadsheet.area import Area, is_figure, is_number, is_period, is_value
from transect.build.spreadsheet.header import Header, holds_no_values
from transect.build.spreadsheet.units import find_unit, is_unit_line
from transect.files.values import listed, quoted

# A sign or a number that refers to a footnote, a ruled line, or an address.
_NOTE = re.compile(r"[※*#©†‡○◦•¹²³]|[_=-]{3}|[(\[]?\w{1,2}[)\]] ?\D|[a-z\d][./] |https?:|.*[:：]$")
_LABELLED = re.compile(r"[^:：]{1,30}(?:：|:\s|:[^\x00-\x7f])")  # "Source: ...", or a name such as a film's
_NO_LIMIT = 10**6
_MIN_SENTENCE_BYTES = 30


def member_rows(area: Area, header: Header) -> list[int]:
    """The rows that hold members or totals. The others are recorded as left out."""
    rows = [row for row in range(header.end, len(area.rows)) if area.filled(row)]
    rows = _without_metadata(area, header, rows)
    rows = _without_repeated_headers(area, header, rows)
    if len({column for row in [*header.rows, *rows] for column in area.filled(row)}) < 2:
        return rows
    rows = _without_footnotes(area, header, rows)
    _check_one_table(area, header, rows)
    return _without_headings(area, header, rows)


def is_plain(area: Area, header: Header) -> bool:
    """Whether the table has one header row and nothing above it, as a list that a program wrote has."""
    return len(header.rows) == 1 and not any(area.filled(row) for row in range(header.rows[0]))


def _without_metadata(area: Area, header: Header, rows: list[int]) -> list[int]:
    """Metadata is a unit line, or a run of rows at the top with labels of their own and words in place of numbers."""
    count = 0
    for row in rows:
        if any(is_value(area.rows[row][column]) for column in header.numbers):
            break
        count += 1
    leading = rows[:count]
    worded = [row for row in leading if holds_no_values(area.rows[row], header.numbers)]
    has_only_numbers = all(set(area.filled(row)) <= {header.label_column, *header.numbers} for row in leading)
    if not (len(worded) >= 2 and has_only_numbers and rows[count:] and _stand_apart(area, header, worded, rows[count])):
        leading = [row for row in leading[:1] if is_unit_line([cell for cell in area.rows[row] if cell])]
    for row in leading:
        area.leave_out("metadata", row)
    return rows[len(leading) :]


def _stand_apart(area: Area, header: Header, worded: Sequence[int], first_member: int) -> bool:
    """In a single column, words may be members' values. Then the labels have to differ too, or one to state a unit."""
    has_digit = [area.rows[row][header.label_column][:1].isdigit() for row in (first_member, *worded)]
    states_unit = any(is_unit_line([cell for cell in area.rows[row] if cell]) for row in worded)
    return len(header.numbers) > 1 or states_unit or (has_digit[0] and not any(has_digit[1:]))


def _without_repeated_headers(area: Area, header: Header, rows: list[int]) -> list[int]:
    """A header is repeated after a page break, or where two files were joined. After a title, it starts a new table."""
    header_cells = [area.rows[row] for row in header.rows]
    kept: list[int] = []
    for row in rows:
        if area.rows[row] not in header_cells:
            kept.append(row)
        elif kept and len(area.filled(kept[-1])) == 1 < len(area.filled(row)):
            raise area.unclear("a second table seems to start here", row)
        else:
            area.leave_out("repeated header", row)
    return kept


def _without_footnotes(area: Area, header: Header, rows: list[int]) -> list[int]:
    last = max((index for index, row in enumerate(rows) if _is_surely_data(area, header, row)), default=-1)
    keys = [area.rows[row][header.label_column] for row in rows[: last + 1]]
    longest = max((len(key.encode()) for key in keys), default=_NO_LIMIT)
    has_bare_members = any(len(area.filled(row)) == 1 for row in rows[1 : last + 1])
    has_labelled_keys = any(map(_LABELLED.match, keys))
    for index in range(last + 1, len(rows)):
        row, text = rows[index], area.text(rows[index])
        follows_gap = index > 0 and row - rows[index - 1] > 1
        is_note = follows_gap or _looks_like_note(area, header, row, longest)
        if not is_note and keys and len(area.filled(row)) == 1 and not area.has_fixed_end:
            is_labelled = bool(_LABELLED.match(text)) and not has_labelled_keys
            is_note = is_labelled or not (has_bare_members or is_plain(area, header) or is_number(text))
            is_unlike_keys = len(text.encode()) > longest and (" " in text or len(text.encode()) > 2 * longest)
            if not is_note and not has_bare_members and is_unlike_keys:
                raise area.unclear(f"{quoted(text)} may be a footnote, or a member with no values", row)
        if is_note:
            for note in rows[index:]:
                area.leave_out("footnote", note)
            return rows[:index]
    return rows


def _is_surely_data(area: Area, header: Header, row: int) -> bool:
    cells, filled = area.rows[row], area.filled(row)
    if len(filled) < 2:
        return False
    first = cells[filled[0]]
    if len(filled) == 2 and (first.endswith((":", "：")) or _is_legend(area, header, row)):
        return False
    if len(filled) == 2 and _is_dated_remark(area, header, row):
        return False
    has_value = any(is_value(cells[column]) for column in header.numbers if column != filled[0])
    is_full = 2 * len(filled) > len(area.filled(header.rows[-1]))
    return has_value or (is_full and (len(filled) > 2 or not holds_no_values(cells, header.numbers)))


def _is_legend(area: Area, header: Header, row: int) -> bool:
    """A sign and its meaning, such as `..` and `not available`, or a footnote's number and its text."""
    first, second = (area.rows[row][column] for column in area.filled(row))
    is_sign = len(first) <= 3 and (not first.isalnum() or len(first) == 1 or first.islower())
    follows_note = len(area.filled(row - 1)) < 2 or (row - 1 > header.end and not _has_number(area, header, row - 1))
    return is_sign and bool(header.numbers) and follows_note and not is_number(second)


def _is_dated_remark(area: Area, header: Header, row: int) -> bool:
    """After a gap, a label and a year or a day, in a column that holds none: "Updated", "2024"."""
    column = area.filled(row)[1]
    if column not in header.numbers or area.filled(row - 1) or not is_period(area.rows[row][column]):
        return False
    above = [cells[column] for cells in area.rows[header.end : row]]
    return any(map(is_figure, above)) and not any(map(is_period, above))


def _has_number(area: Area, header: Header, row: int) -> bool:
    return any(is_number(area.rows[row][column]) for column in header.numbers)


def _looks_like_note(area: Area, header: Header, row: int, longest_key: int) -> bool:
    filled = area.filled(row)
    text = area.rows[row][filled[0]]
    if len(filled) > 1:
        return text.endswith((":", "：")) or (len(text) <= 2 and not text.isalnum())
    span = area.merges.get((row, filled[0]))
    is_sentence = len(text.encode()) > max(2 * longest_key, _MIN_SENTENCE_BYTES)
    is_elsewhere = filled[0] != header.label_column and not (is_plain(area, header) and len(text) < 20)
    return bool(_NOTE.match(text) or is_sentence or is_elsewhere or (span and span.right > span.left))


def _check_one_table(area: Area, header: Header, rows: Sequence[int]) -> None:
    """Refuse a row that looks like the header of another table, or like a further row of this one's."""
    key_name = area.rows[header.rows[-1]][header.label_column]
    for index, row in enumerate(rows):
        cells = area.rows[row]
        follows_break = index > 0 and (row - rows[index - 1] > 1 or len(area.filled(rows[index - 1])) == 1)
        if not follows_break or len(area.filled(row)) < 2:
            continue
        values = [cells[column] for column in header.numbers if cells[column]]
        earlier = [area.rows[each][column] for each in rows[: min(index, 5)] for column in header.numbers]
        names_periods = len(values) > 1 and all(map(is_period, values)) and not any(map(is_period, earlier))
        if names_periods or holds_no_values(cells, header.numbers) or cells[header.label_column] == key_name != "":
            raise area.unclear("a second table seems to start here", row)


def _without_headings(area: Area, header: Header, rows: list[int]) -> list[int]:
    """A row with one cell is a section's heading or a member with no values. Its place and its form tell which."""
    alone = {row for row in rows if len(area.filled(row)) == 1}
    longest = max(
        (len(area.rows[row][header.label_column].encode()) for row in rows if row not in alone), default=_NO_LIMIT
    )
    # A table that is divided into sections starts with a heading, and has rows of values under each.
    is_divided = (
        bool(alone)
        and rows[0] in alone
        and rows[-1] not in alone
        and not any(row + 1 in alone and row - 1 in alone for row in alone)
        and (not is_plain(area, header) or (len(alone) > 1 and len(area.filled(header.rows[0])) > 2))
    )
    is_spaced = all(not area.filled(row - 1) for row in rows[1:])
    kept, bare = [], []
    for row in rows:
        follows_gap = not area.filled(row - 1) and not is_spaced
        if row in alone and (is_divided or follows_gap or _looks_like_note(area, header, row, longest)):
            if row != rows[0] and _may_state_unit(area, header, row):
                _report_section_unit(area, header, row)
            area.leave_out("heading", row)
            continue
        kept.append(row)
        if row in alone:
            bare.append(area.text(row))
    if bare:
        area.warnings.append(
            f"Kept as members, though they have no values: {listed(bare)}. Delete any that is not one."
        )
    return kept


def _may_state_unit(area: Area, header: Header, row: int) -> bool:
    """Whether a heading is a unit, or takes the place of a header's last row that has one cell too."""
    replaces_header = len(header.rows) > 1 and area.filled(row) == area.filled(header.rows[-1])
    return bool(find_unit([area.rows[row]])) or (replaces_header and area.filled(row)[0] in header.numbers)


def _report_section_unit(area: Area, header: Header, row: int) -> None:
    """A column has one unit. Above the numbers, a heading surely changes it; among the keys, it may."""
    problem = f"the rows under {quoted(area.text(row))} seem to have a unit of their own"
    if area.filled(row)[0] in header.numbers:
        raise area.unclear(problem, row, "Build each section alone.")
    area.warnings.append(f"Line {area.lines[row]}: {problem}, which neither the columns nor the question state.")
