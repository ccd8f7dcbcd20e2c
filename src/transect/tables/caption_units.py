"""Apply a unit that is stated once beside a table, such as "(in millions)", to the columns that it is meant for."""

import re
from collections.abc import Sequence

from transect.cells import with_unit
from transect.cells.column import read_header
from transect.cells.lexicon import word_pattern
from transect.tables.extract import Caption
from transect.tables.gold import PreparedGold

_LABELLED = word_pattern(r"<tables.unit_labels:word>[*_]*\s*[:：]?\s*([^()（）\[\]\n。]{1,60})", re.IGNORECASE)
_BRACKETED = re.compile(r"[(（\[]([^()（）\[\]]{1,40})[)）\]]")
_BETWEEN_UNITS = re.compile(r"[,，、;；]|\.(?!\d)")
_SAMPLE_SIZE = 30  # values


def stated_units(gold: PreparedGold, caption: Caption) -> list[str]:
    """The units and multipliers that a caption states, as it writes them. The nearest above the table win."""
    for line in (*reversed(caption.lines), caption.heading, caption.below):
        notes = _LABELLED(gold.lexicon).findall(line)
        if not notes and line is not caption.below:
            notes = [note for note in _BRACKETED.findall(line) if not any(map(str.isdigit, note))]
        parts = [part.strip("*_ ") for note in notes for part in _BETWEEN_UNITS.split(note)]
        headers = [(part, read_header(f"({part})", gold.lexicon)) for part in parts]
        if units := [part for part, header in headers if header.unit or header.scale > 1]:
            return units
    return []


def header_with_unit(gold: PreparedGold, column: int, header: str, units: Sequence[str], texts: Sequence[str]) -> str:
    """A column's header, with the one of `units` that is meant for it, if any. `texts` are its cells."""
    own, wanted = read_header(header, gold.lexicon), gold.comparators[column].header
    if gold.kind(column) != "number" or column in gold.key or own.unit or own.scale > 1:
        return header
    stated = [(f"{header} ({unit})", read_header(f"({unit})", gold.lexicon)) for unit in units]
    for with_note, note in stated:
        if note.unit and wanted.unit and note.unit.dimension == wanted.unit.dimension:
            return with_note
    for with_note, note in stated:
        if wanted.scale > 1 and not note.unit:
            return with_note
    # The gold's header does not show whether the unit is meant for this column, so the values have to.
    if not gold.mode.pair_by_cells:
        return header
    options = [header, *(with_note for with_note, note in stated if not (note.unit and wanted.unit))]
    return max(options, key=lambda option: _count_in_gold(gold, column, option, texts))


def _count_in_gold(gold: PreparedGold, column: int, header: str, texts: Sequence[str]) -> int:
    """How many of a sample of the cells match a value of the gold with the same digits, when read under `header`."""
    known = gold.members_by_value(column)
    count = 0
    for text in sorted(set(texts))[:_SAMPLE_SIZE]:
        value = with_unit(text[:100], header, gold.names[column], gold.lexicon)
        members = known.get(gold.lookup_form(column, text)) or gold.members[:_SAMPLE_SIZE]
        count += any(gold.compare[column](gold.rows[member][column], value).match for member in members[:_SAMPLE_SIZE])
    return count
