"""Find the unit that a spreadsheet states once for its whole table, as in `(Unit: thousand tonnes)`."""

import re
import unicodedata
from collections.abc import Sequence

from transect.build.language import ALL_LANGUAGES
from transect.build.spreadsheet.area import any_word_of
from transect.cells.column import Header, read_header

_UNIT_LABEL = any_word_of("unit_labels")
_LABELLED = re.compile(rf"(?:^|[(\[<【,/ ] ?){_UNIT_LABEL}(?: ?\[\w+\])? ?[:=] ?(.+)", re.IGNORECASE)
_LABEL = re.compile(rf"{_UNIT_LABEL}(?: ?[(\[]\w+[)\]])? ?:?", re.IGNORECASE)
_BRACKETED = re.compile(r"[(\[<【（](.+)[)\]>】）]")
_LAST_BRACKETS = re.compile(r"[(\[【]([^()\[\]【】]+)[)\]】]$")
_SEVERAL = re.compile(r",(?!\d{3})|[;、·]")
_THOUSANDS = re.compile(r"(?:\w\w )?1[ .,']?000(?![\d.,])")
_MULTIPLIER = re.compile(rf"\b{any_word_of('multipliers')}\b|(?:\b(?:x|in|en)|×) ?1[ .,']?000\b|'000", re.IGNORECASE)
_DATE = re.compile(r"\d\d ?\D ?\d\d? ?\D ?\d\d?(?!\d)")
_MAX_LENGTH = 60
_MAX_TITLE_LENGTH = 150
_MAX_BARE_WORDS = 4


def find_unit(rows: Sequence[Sequence[str]]) -> str:
    """The unit that these rows above or below a table state, or "". One with a label counts first."""
    texts = [[_normal(cell) for cell in row if cell] for row in rows]
    for read in (_labelled_unit, _unlabelled_unit):
        for cells in reversed(texts):
            if unit := _without_dates(read(cells)):
                return unit
    return ""


def find_labelled_unit(rows: Sequence[Sequence[str]]) -> str:
    """Like `find_unit`, but only for a unit that follows a word such as "Unit"."""
    units = (_labelled_unit([_normal(cell) for cell in row if cell]) for row in rows)
    return _without_dates(next(filter(None, units), ""))


def find_remark(rows: Sequence[Sequence[str]]) -> str:
    """The last line above a header that may state a unit, or "": it is wholly in brackets, or has a multiplier."""
    for line in reversed([_normal(" ".join(row)) for row in rows]):
        if is_bracketed(line) and len(line) <= _MAX_LENGTH:
            return line[1:-1]
        if _MULTIPLIER.search(line) and len(line) <= _MAX_TITLE_LENGTH:
            return line
    return ""


def lists_units(cells: Sequence[str]) -> bool:
    """Whether a row with these filled cells is labelled as one of units, and has several."""
    return len(set(cells[1:])) > 1 and bool(_LABEL.fullmatch(_normal(cells[0])))


def is_unit_line(cells: Sequence[str]) -> bool:
    """Whether a row with these filled cells states the whole table's unit."""
    cells = [_normal(cell) for cell in cells]
    return bool(_labelled_unit(cells) or (len(cells) == 1 and is_bracketed(cells[0])))


def names_several(unit: str) -> bool:
    """Whether a unit line lists several units, and so does not say which column has which."""
    return bool(_SEVERAL.search(unit))


def takes_unit(name: str, cells: Sequence[str]) -> bool:
    """Whether the table's unit applies to a column of numbers: it has none of its own, and holds no ranks or years."""
    header = read_header(name, ALL_LANGUAGES)
    has_own = header.unit or header.scale > 1 or "%" in name or any(cell.endswith("%") for cell in cells)
    is_label = header.role in ("rank", "code") or (header.role in ("year", "date") and not re.search(r"\d", name))
    return not (has_own or is_label or _ends_in_short_word(name))


def is_bracketed(text: str) -> bool:
    """Whether the whole text is in brackets."""
    return bool(_BRACKETED.fullmatch(text))


def is_unit(text: str) -> bool:
    """Whether the comparator reads a text as a unit or a multiplier."""
    header = _as_header(text)
    if re.search(r"\d{3}", text) and not header.unit:  # "Top 1000" multiplies nothing
        return bool(_THOUSANDS.match(text) or text.lstrip("'").startswith("000"))
    return bool(header.unit or header.scale > 1)


def is_multiplier_or_percent(text: str) -> bool:
    """Whether a short text is a unit that can be nothing else."""
    is_short = len(text.split()) <= 2 and not text[0].isdigit()
    return text == "%" or (is_short and len(text) > 1 and _as_header(text).scale > 1)


def _without_dates(unit: str) -> str:
    """A unit line may also give the date of the data."""
    parts = [part.strip() for part in _SEVERAL.split(unit)]
    undated = [part for part in parts if not _DATE.search(part)]
    return unit if undated == parts else ", ".join(undated)


def _ends_in_short_word(name: str) -> bool:
    """Whether a name's last brackets hold one short word, which is likely a unit that the comparator does not know."""
    found = _LAST_BRACKETS.search(name)
    return bool(found and found[1].isalpha() and not found[1].isascii() and len(found[1]) <= 2)


def _as_header(text: str) -> Header:
    return read_header(f"x ({text})", ALL_LANGUAGES)


def _normal(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


def _labelled_unit(cells: Sequence[str]) -> str:
    if len(set(cells[1:])) == 1 and _LABEL.fullmatch(cells[0]):
        return cells[1]
    for cell in cells:
        if found := _LABELLED.search(cell):
            unit = found[1].strip()
            is_closing = unit[-1] in ")]>】" and not _LAST_BRACKETS.search(unit)
            return unit[:-1].strip() if is_closing else unit
    return ""


def _unlabelled_unit(cells: Sequence[str]) -> str:
    """A unit in the last brackets of a title, after a label in any language, or on a short line of its own."""
    for cell in cells:
        found = _LAST_BRACKETS.search(cell)
        text = (found[1] if found else cell).rpartition(":")[2].strip().partition(". ")[0]
        if (text == "%" or 1 < len(text) <= _MAX_LENGTH) and is_unit(text) and (found or _is_only_a_unit(text)):
            return text
    return ""


def _is_only_a_unit(text: str) -> bool:
    """ "Millions of tonnes" and "in 1000" are units. "Million Dollar Club" and "GDP in millions" are titles."""
    first, *rest = text.split()
    starts_with_unit = len(first) <= 2 or is_unit(first)
    return (
        starts_with_unit and len(rest) < _MAX_BARE_WORDS and not any(word.istitle() and len(word) > 4 for word in rest)
    )
