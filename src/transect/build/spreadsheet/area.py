"""The rectangle of cells in which a table is looked for, and what a single cell looks like."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from transect.build.language import ALL_LANGUAGES
from transect.cells import is_blank
from transect.cells.lexicon import any_text
from transect.errors import InputError
from transect.files.sheets import Sheet, Span
from transect.records import Record

LAYOUT_REMEDY = "Give the table's cells with --range, as in A4:N30, and its header's height with --header-rows."
_RANGE = re.compile(r"([A-Z]{1,3})([1-9]\d*):([A-Z]{1,3})([1-9]\d*)?")
_NUMBER = re.compile(r"[-+−△▲(<>~]? ?[$€£¥₩]? ?\.?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?\)? ?(?:%|\*+|[(\[]?[a-z]{1,2}[)\]]?)?")
_YEAR = r"(?:1[89]|20|21)\d\d"
_PERIOD = re.compile(
    rf"{_YEAR}(?:[./] ?(?:0\d|1[0-2]))?(?: ?[(\[]?[a-z*][)\]]?)?|\d\d?\.\d\d?\.{_YEAR}|{_YEAR}\.\d\d?\.\d\d?"
)
_SYMBOL_FOR_MISSING = re.compile(r"[.…·*]+|:(?: ?[a-z]{1,2})?|[xX]|[(\[][A-Za-z]{1,2}[)\]]")
_LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ⁽⁾"
# A unit of area or volume, and a power of ten, end in raised digits that are no footnote mark.
_POWER = re.compile(rf"(?<![A-Za-z])(?:[kcdmh]?m|ft|mi|in|yd|[Rr])[²³]$|(?:(?<![\d.,])10|⁻)[{_RAISED}]+$")
_FOOTNOTE_MARK = re.compile(
    rf"(?<=\S)(?:\s?\[[a-z]+ \d+\]|\s?[{_RAISED}][{_RAISED}, ]*|\s\\\d\d?|(?<=[^\d\s])\s\d/|\s?(?:\.\s?){{4,}})$"
)
_MARK_WITH_ONE_BRACKET = re.compile(r"(?:\s[注주]\d|(?<=[^\d\s])\s?\d|(?<=\d)\s?[a-z]|(?<=\d)\s\d)\)(?:\d\))*$")


class UnclearLayout(InputError):
    """A sheet that could be read in several ways."""


class LeftOut(Record):
    """Something in a sheet that is not part of the gold."""

    what: str  # "title", "footnote", "totals row", "flag column" and so on
    line: int | None = None  # None for a column
    text: str


class CellRange(NamedTuple):
    """The value of --range, counted from 0. With no `bottom`, it reaches to the sheet's end."""

    top: int
    left: int
    bottom: int | None
    right: int


def parse_range(text: str) -> CellRange:
    """A range such as A4:N30, or A4:N."""
    found = _RANGE.fullmatch(text.upper().replace("$", "").strip())
    if found:
        top, bottom = int(found[2]) - 1, int(found[4]) - 1 if found[4] else None
        left, right = _column_index(found[1]), _column_index(found[3])
        if left <= right and (bottom is None or top < bottom):
            return CellRange(top, left, bottom, right)
    raise InputError(f"--range is {text!r}", remedy="Give the table's first and last cell, header included: A4:N30.")


def _column_index(letters: str) -> int:
    index = 0
    for letter in letters:
        index = 26 * index + ord(letter) - ord("A") + 1
    return index - 1


@dataclass
class Area:
    """A sheet's cells within the range. All rows are equally long, and rows and columns are counted from 0."""

    path: Path  # with the sheet's name, for messages
    rows: list[list[str]]
    lines: list[int]  # each row's line in the file
    merges: dict[tuple[int, int], Span]  # by their first cell in each row
    origin: tuple[int, int]  # the sheet's row and column of the first cell
    has_fixed_end: bool  # --range says where the table ends
    indented: set[tuple[int, int]]  # the cells whose text starts with spaces or dots
    left_out: list[LeftOut] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def width(self) -> int:
        """The number of columns."""
        return len(self.rows[0]) if self.rows else 0

    def filled(self, row: int) -> list[int]:
        """The columns in which a row has text."""
        return [column for column, text in enumerate(self.rows[row]) if text]

    def text(self, row: int) -> str:
        """A row's cells on one line."""
        return " ".join(" ".join(self.rows[row]).split())

    def leave_out(self, what: str, row: int) -> None:
        """Record that a row is not part of the gold."""
        if text := self.text(row):
            self.left_out.append(LeftOut(what=what, line=self.lines[row], text=text))

    def letter(self, column: int) -> str:
        """A column's name in a spreadsheet program: A, B, ... AA."""
        letters, number = "", self.origin[1] + column + 1
        while number:
            number, rest = divmod(number - 1, 26)
            letters = chr(ord("A") + rest) + letters
        return letters

    def unclear(self, problem: str, row: int, remedy: str = "") -> UnclearLayout:
        """The error for a layout that cannot be read with confidence."""
        return UnclearLayout(problem, path=self.path, line=self.lines[row], remedy=f"{remedy} {LAYOUT_REMEDY}".strip())


def cut_area(sheet: Sheet, path: Path, cells: CellRange | None) -> Area:
    """The part of a sheet that is within the range. A cell that is merged downwards is repeated in each of its rows."""
    widest = max((len(row.texts) for row in sheet.rows), default=0)
    top, left, bottom, right = cells or (0, 0, None, widest - 1)
    width = max(min(right + 1, widest) - left, 0)
    chosen = sheet.rows[top : None if bottom is None else bottom + 1]
    rows = [[text.replace("\u00a0", " ").strip() for text in row.texts[left : left + width]] for row in chosen]
    rows = [row + [""] * (width - len(row)) for row in rows]
    merges = {}
    for span in sheet.merges:
        row, column = span.top - top, span.left - left
        if 0 <= row < len(rows) and 0 <= column < width:
            last_row, last_column = min(span.bottom - top, len(rows) - 1), min(span.right - left, width - 1)
            for each in range(row, last_row + 1):
                rows[each][column] = rows[row][column]
                merges[each, column] = Span(row, column, last_row, last_column)
    indented = {
        (index, column)
        for index, row in enumerate(chosen)
        for column, text in enumerate(row.texts[left : left + width])
        if text[:1].isspace() or text.startswith(".")
    }
    return Area(path, rows, [row.line for row in chosen], merges, (top, left), bottom is not None, indented)


def any_word_of(name: str) -> str:
    """A regular expression for the words that `words.toml` lists under this name, in any language."""
    lists = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))[name]
    return any_text(word for words in lists.values() for word in words)


def is_number(text: str) -> bool:
    """Whether a cell is a number in any notation, perhaps with a flag after it."""
    return bool(_NUMBER.fullmatch(text.rstrip(_RAISED)))


def is_period(text: str) -> bool:
    """Whether a number may be a year, a month or a day, and so may be a column's name."""
    return bool(_PERIOD.fullmatch(text.rstrip(_RAISED)))


def is_figure(text: str) -> bool:
    """Whether a cell is a number that does not look like a period."""
    return is_number(text) and not is_period(text)


def is_symbol_for_missing(text: str) -> bool:
    """Whether a cell is one of the signs that statistical tables print for a missing or withheld value."""
    return bool(_SYMBOL_FOR_MISSING.fullmatch(text))


@lru_cache(maxsize=4096)
def is_value(text: str) -> bool:
    """Whether a cell belongs in a column of numbers: it is a number, or says that there is none."""
    return bool(text) and (is_number(text) or is_symbol_for_missing(text) or is_blank(text, ALL_LANGUAGES))


def number_columns(rows: Sequence[Sequence[str]]) -> list[int]:
    """The columns that hold mostly numbers."""
    found = []
    for column, cells in enumerate(zip(*rows, strict=True)):
        numbers = sum(map(is_number, cells))
        if numbers and numbers >= sum(1 for cell in cells if cell and not is_value(cell)):
            found.append(column)
    return found


def without_footnote_mark(text: str) -> str:
    """A text without what can only be a footnote mark, such as `1)` or `[note 3]`, and without a line of dots."""
    while not _POWER.search(text):
        is_unpaired = text.count(")") > text.count("(") + text.count("（")
        found = _FOOTNOTE_MARK.search(text) or (is_unpaired and _MARK_WITH_ONE_BRACKET.search(text))
        if not found or not any(map(str.isalnum, text[: found.start()])):
            break
        text = text[: found.start()].rstrip()
    return text


def header_text(text: str) -> str:
    """A header's cell on one line."""
    return without_footnote_mark(" ".join(_LINE_BREAK.sub(" ", text).split()))
