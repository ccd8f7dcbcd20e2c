"""Everything about a column that its cells' comparison depends on, worked out once."""

from collections.abc import Sequence
from fractions import Fraction

from transect.cells.blanks import is_blank
from transect.cells.caching import lazy
from transect.cells.column import read_header
from transect.cells.column_kind import DECIMAL, infer_kind, is_year, sample, typed_kind
from transect.cells.column_values import are_letter_codes, common_words, is_measurement, role_from_values
from transect.cells.lexicon import Lexicon
from transect.cells.match.dates import compare_dates
from transect.cells.match.numbers import DEFAULT_TOLERANCE, NO_TOLERANCE, compare_numbers
from transect.cells.match.rounding import compare_rounded
from transect.cells.parse.dates import are_months, is_date, is_day_first
from transect.cells.result import Match, Rule
from transect.cells.text import plain
from transect.records.tasks import CellKind, Column

_LATIN_WORDS = lazy(r"[A-Za-z ]+")
_NOTATION_MATTERS = lazy(r"0\d+|\d+\.\d*[1-9]0+|\(\d+\)")


def notation_matters(cell: str) -> bool:
    """Outside a column of numbers, 007 is not 7, version 1.10 is not 1.1, and (1) is not negative."""
    return bool(_NOTATION_MATTERS.fullmatch(plain(cell)))


class ColumnSettings:
    """A column's kind, header, tolerance and lexicon. The rules get it with each pair of cells."""

    def __init__(
        self, column: Column, gold_values: Sequence[str], *, key: bool, strict: bool, lexicon: Lexicon
    ) -> None:
        self.column, self.key, self.strict, self.lexicon = column, key, strict, lexicon
        self.gold_values = gold_values
        self.header = read_header(column.name, lexicon)
        self.kind: CellKind = infer_kind(column.name, gold_values, lexicon) if column.kind == "auto" else column.kind
        # With no gold values to go by, each gold cell decides its own kind, and more results are unsure.
        self.kind_is_guessed = column.kind == "auto" and not gold_values
        sampled = sample(gold_values, lexicon)
        tolerance = DEFAULT_TOLERANCE if column.tolerance is None else column.tolerance
        self.tolerance = NO_TOLERANCE if key or self.header.role in ("rank", "code") else Fraction(str(tolerance))
        self.is_measured = bool(self.header.unit or self.header.scale > 1 or self.header.role in ("amount", "duration"))
        self.looks_exact = False  # its values have the pattern of years, ranks or codes
        if self.kind == "number" and gold_values:
            self.header = self.header._replace(words=f"{self.header.words} {common_words(sampled, lexicon)}")
            self.is_measured = self.is_measured or any(is_measurement(value, lexicon) for value in sampled)
            if not (self.is_measured or self.header.names_period):
                self.looks_exact = bool(
                    role_from_values([value for value in gold_values if not is_blank(value, lexicon)])
                )
        self.holds_letter_codes = are_letter_codes(sampled) or self.header.has_letter_codes
        if are_months(gold_values):
            self.header = self.header._replace(role="date")
        self.day_first = self.header.day_first
        if self.day_first is None and self.kind == "date":
            self.day_first = is_day_first(sampled)

    def kind_of(self, cell: str) -> CellKind:
        """The kind that a gold cell is compared as."""
        if not self.kind_is_guessed:
            return self.kind
        # One cell of words cannot show whether its column holds names, lists or prose.
        return typed_kind(cell, self.header, self.lexicon) or "text"

    def is_blank(self, cell: str) -> bool:
        """Whether a cell gives no value. In a key, a word such as NA, None or Unknown may be a member's name."""
        if self.holds_letter_codes and plain(cell) == "NA":
            return False
        return is_blank(cell, self.lexicon) and not (self.key and _LATIN_WORDS.fullmatch(plain(cell)))

    def is_dated(self, cell: str, kind: CellKind) -> bool:
        """Whether a cell of some kind is to be read as a date or a year."""
        header, lexicon = self.header, self.lexicon
        if kind != "number":
            return kind in ("date", "year") or typed_kind(cell, header, lexicon) in ("date", "year")
        if header.unit and header.role != "year":
            return False
        if header.role in ("year", "date") or header.mentions_year:
            return is_year(cell, header, lexicon) or is_date(cell, lexicon)
        return is_date(cell, lexicon) and not DECIMAL.fullmatch(plain(cell))

    def compare_dates(self, gold: str, answer: str, *, years: bool = False, strict: bool = False) -> Match | None:
        """`match.dates.compare_dates`, with this column's settings."""
        days, strict = 0 if self.key else self.column.days, self.strict or strict
        found = compare_dates(
            gold,
            answer,
            self.lexicon,
            days=days,
            strict=strict,
            years=years,
            day_first=self.day_first,
            context=self.header.words,
        )
        return found and found.doubted((self.key or self.kind_is_guessed) and found.rule == Rule.COARSER_DATE)

    def compare_numbers(self, gold: str, answer: str, tolerance: Fraction = NO_TOLERANCE) -> Match | None:
        """`match.numbers.compare_numbers`, with this column's settings."""
        found = compare_numbers(gold, answer, self.header, tolerance, self.lexicon, self.strict)
        if found and not found.match and self.column.rounded and not self.key:
            return compare_rounded(gold, answer, self.header, self.lexicon, self.strict) or found
        return found
