"""Make one name for each column from a header of several rows: `2019` above `Population` gives `2019 Population`."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

from transect.build.spreadsheet.area import Area, header_text
from transect.build.spreadsheet.header import Header
from transect.build.spreadsheet.units import is_bracketed, is_multiplier_or_percent, is_unit

_NO_NAME = re.compile(r"Unnamed: \d+(?:_level_\d+)?")  # what pandas writes for an empty header


def own_texts(area: Area, header: Header, column: int) -> list[str]:
    """What stands in a column's own cells of the header, from the top. An empty cell gives an empty text."""
    texts = [header_text(area.rows[row][column]) for row in header.rows]
    return ["" if _NO_NAME.fullmatch(text) else text for text in texts]


def column_names(area: Area, header: Header, columns: Sequence[int]) -> dict[int, str]:
    """The name of each of these columns. It is empty for a column that has no header of its own."""
    own = {column: own_texts(area, header, column) for column in range(area.width)}
    levels = [_spread(area, header, level, own) for level in range(len(header.rows))]
    for upper, lower in pairwise(range(len(levels))):
        _check_alignment(
            area, header.rows[upper], [(own[c][upper], own[c][lower]) for c in columns if c in header.numbers]
        )
    if len(levels) > 1:
        _spread_lone_unit(levels[-2], levels[-1], [column for column in columns if column in header.numbers])
    for level in levels[1:]:
        _bracket_units(level, header.numbers)
    names = {}
    for column in columns:
        parts = list(dict.fromkeys(level[column] for level in levels if level[column]))
        has_header = any(own[column]) or _follows_flags(area, header, column, columns)
        names[column] = " ".join(sorted(parts, key=is_bracketed)) if has_header else ""
    return names


def _follows_flags(area: Area, header: Header, column: int, columns: Collection[int]) -> bool:
    """Whether a column shares a merged header with one on its left that is not the table's."""
    spans = (area.merges.get((row, column - 1)) for row in header.rows)
    return column - 1 not in columns and any(span and span.right == column for span in spans)


def _spread(area: Area, header: Header, level: int, own: dict[int, list[str]]) -> list[str]:
    """One row of the header, with each text repeated over the columns that it stands above.

    A merged cell says how far it reaches. Any other reaches to the next text in its own row or in a higher one.
    """
    row = header.rows[level]
    texts = [own[column][level] for column in range(area.width)]
    current, end = "", 0
    for column in range(area.width):
        if texts[column]:
            current, end = texts[column], area.width
            if span := area.merges.get((row, column)):
                end = span.right
            elif column <= header.label_column or not any(own[column][level + 1 :]):
                end = column
        elif column > end or any(own[column][:level]):
            current = ""
        else:
            texts[column] = current
    return texts


def _check_alignment(area: Area, row: int, pairs: Sequence[tuple[str, str]]) -> None:
    """Refuse a text that is centred above its group of columns without being merged: it would name the wrong ones."""
    lower = [below for _, below in pairs]
    starts = [index for index, (above, _) in enumerate(pairs) if above]
    if len(starts) < 2 or len(lower) % len(starts) or not starts[0]:
        return
    size = len(lower) // len(starts)
    if size > 1 and all(lower) and lower == lower[:size] * len(starts):
        raise area.unclear("it is unclear which columns each of these headers stands above", row, "Merge their cells.")


def _spread_lone_unit(upper: Sequence[str], lower: list[str], numbers: Sequence[int]) -> None:
    """Under a row of periods, a unit that stands only in the first column is that of them all."""
    texts = [lower[column] for column in numbers]
    is_alone = bool(texts and texts[0]) and not any(texts[1:])
    if is_alone and is_unit(texts[0]) and all(re.search(r"\d{4}", upper[column]) for column in numbers):
        for column in numbers:
            lower[column] = texts[0]


def _bracket_units(level: list[str], numbers: Collection[int]) -> None:
    """Put a header row's units in brackets, where the comparator looks for them. A lone W or L is no unit."""
    texts = [level[column] for column in numbers if level[column]]
    is_unit_row = all(is_unit(text) or len(text) == 1 for text in texts) and any(
        text == "%" or len(text) > 1 for text in texts
    )
    for column in numbers:
        text = level[column]
        if text and "(" not in text and not is_bracketed(text) and (is_unit_row or is_multiplier_or_percent(text)):
            level[column] = f"({text})"
