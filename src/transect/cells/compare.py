"""The comparator of one column. It settles equal text and blanks itself, and passes other pairs to `match.typed`."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import cast, get_args

from transect.cells.blanks import is_marker
from transect.cells.caching import lazy
from transect.cells.hedges import adds_hedge, is_vague
from transect.cells.language import lexicon_for, require_language
from transect.cells.lexicon import DEFAULT_LEXICON, Lexicon
from transect.cells.match.choices import compare_choices
from transect.cells.match.contradictions import has_negation
from transect.cells.match.equivalents import compare_equivalents, says_none
from transect.cells.match.marks import check_marks
from transect.cells.match.textual import is_part_of_gold
from transect.cells.match.typed import compare_by_kind
from transect.cells.match.unit_doubts import differ_by_case
from transect.cells.match.urls import compare_urls
from transect.cells.normal_forms import loose_form, normal_form
from transect.cells.parse.date_formats import whole_day
from transect.cells.parse.dates import is_date
from transect.cells.parse.quantities import is_quantity
from transect.cells.result import Match, Rule
from transect.cells.settings import ColumnSettings
from transect.cells.text import plain, split_asides, squash
from transect.cells.values import as_text
from transect.errors import InputError
from transect.records.tasks import CellKind, Column

_MAX_LENGTH = 20_000  # characters: longer cells are only tested for being the same text
_MAY_HOLD_CHOICES = ("auto", "enum", "name", "text")
_IDENTICAL = Match(True, True, Rule.IDENTICAL)
_SAME_TEXT = Match(True, True, Rule.SAME_TEXT)
_SAME_NUMBER = Match(True, True, Rule.SAME_NUMBER)
_SAME_DATE = Match(True, True, Rule.SAME_DATE)
_WITH_COMMAS = lazy(r"[1-9]\d{0,2}(?:,\d{3})+")


class Comparator:
    """Compares the cells of one column. Get one from `comparator`.

    `kind` is the column's kind, inferred if it was `auto`, and `tolerance` the share by which its numbers may differ.
    """

    def __init__(
        self,
        column: Column,
        gold_values: Sequence[str],
        *,
        key: bool,
        strict: bool,
        lexicon: Lexicon = DEFAULT_LEXICON,
    ) -> None:
        self._settings = settings = ColumnSettings(column, gold_values, key=key, strict=strict, lexicon=lexicon)
        self.column, self.key, self.strict, self.lexicon = column, key, strict, lexicon
        self.kind, self.header, self.tolerance = settings.kind, settings.header, settings.tolerance

    def compare(self, gold: str, answer: str) -> Match:
        """Whether the answer gives the gold's value."""
        if gold == answer:
            return _IDENTICAL
        if found := self._common_notations(gold, answer) or self._choices(gold, answer) or self._blanks(gold, answer):
            return found
        kind = self._settings.kind_of(gold)
        if kind == "url" and (found := compare_urls(gold, answer, self.column.host_only and not self.key)):
            return found.doubted(self._settings.kind_is_guessed and not found.match)
        if plain(gold).casefold() == plain(answer).casefold():
            return _SAME_TEXT.doubted(differ_by_case(gold, answer, self.lexicon))
        if len(gold) > _MAX_LENGTH or len(answer) > _MAX_LENGTH:
            return _SAME_TEXT if squash(gold) == squash(answer) else Match(False, False, Rule.DIFFERENT_TEXT)
        found = compare_by_kind(gold, answer, kind, self._settings)
        if not found.match:
            found = self._after_mismatch(gold, answer) or found
        if found.match:
            found = check_marks(gold, answer, found, self.lexicon)
        if found.match and found.sure and found.rule != Rule.PART_OF_GOLD:
            return found.doubted(self._is_noncommittal(gold, answer) or differ_by_case(gold, answer, self.lexicon))
        return found

    def is_blank(self, text: str) -> bool:
        """Whether a cell of this column gives no value. Among codes, NA is one."""
        return self._settings.is_blank(text)

    def normal(self, text: str) -> str:
        """A form that two cells share only if they are surely the same value."""
        return normal_form(text, self._settings)

    def loose(self, text: str) -> str:
        """A form in which cells that may match look alike, for finding candidates by string similarity."""
        return loose_form(text, self._settings)

    def _common_notations(self, gold: str, answer: str) -> Match | None:
        """A shortcut for the commonest unequal pairs: 1234 and 1,234, or one day in two plain notations."""
        if self.lexicon.uses_cldr:  # a comma may be its decimal point
            return None
        if self.kind == "number" and self.header.role in (None, "amount"):
            bare, grouped = (gold, answer) if len(gold) < len(answer) else (answer, gold)
            return _SAME_NUMBER if grouped.replace(",", "") == bare and _WITH_COMMAS.fullmatch(grouped) else None
        if self.kind == "date" and (day := whole_day(gold, self.lexicon)) and day == whole_day(answer, self.lexicon):
            return _SAME_DATE
        return None

    def _choices(self, gold: str, answer: str) -> Match | None:
        """Yes and no come before blanks, since 없음 is both, and before numbers, since ○ is also a zero."""
        if self.column.kind not in _MAY_HOLD_CHOICES or gold[:1].isdigit():
            return None
        found = compare_choices(gold, answer, self._settings)
        if found and found.match and plain(gold).casefold() == plain(answer).casefold():
            return _SAME_TEXT
        return found and found.doubted(found.match and self._is_noncommittal(gold, answer))

    def _blanks(self, gold: str, answer: str) -> Match | None:
        """The result when either cell gives no value."""
        if self._settings.is_blank(gold):
            return self._blank_gold(gold, answer)
        if not self._settings.is_blank(answer):
            return None
        if gold.startswith("0") and (zero := compare_equivalents(gold, answer, self._settings)):
            return zero
        # "No sponsor", or "Alive" in a column of dates, may be the gold's own way to say that there is no value.
        is_word_for_none = self.kind in ("date", "year", "number") and not re.search(r"\d", gold)
        may_agree = (is_word_for_none and is_marker(answer, self.lexicon)) or has_negation(gold, self.lexicon)
        may_agree = may_agree or squash(gold) in map(squash, split_asides(plain(answer))[1])  # "None (independent)"
        return Match(False, not may_agree, Rule.BLANK)

    def _blank_gold(self, gold: str, answer: str) -> Match:
        lexicon, answer_is_blank = self.lexicon, self._settings.is_blank(answer)
        if not plain(gold):
            return Match(answer_is_blank, True, Rule.NO_GOLD)
        if not answer_is_blank:
            if is_marker(answer, lexicon) or says_none(answer, self._settings):  # a marker here is NA in a key
                return Match(True, False, Rule.NO_VALUE)
            # "Not released" or "0" may be another way to say that there is no value.
            is_value = is_date(answer, lexicon) or (is_quantity(answer, lexicon) and re.search("[1-9]", answer))
            return Match(False, bool(is_value), Rule.UNEXPECTED_VALUE)
        if not is_marker(gold, lexicon):  # the gold says "unknown"
            return Match(True, not is_marker(answer, lexicon), Rule.NO_VALUE)
        if is_marker(answer, lexicon) or not plain(answer):
            return Match(True, not re.search(r"\d", plain(answer)), Rule.NO_VALUE)  # "N/A (1900)" also gives a value
        return Match(False, False, Rule.BLANK)

    def _after_mismatch(self, gold: str, answer: str) -> Match | None:
        """The ways to match that hold for every kind."""
        # 1948 and 昭和23年 are one value, even in a column of numbers or of exact text.
        may_be_same = is_date(gold, self.lexicon) != is_date(answer, self.lexicon) or squash(gold) == squash(answer)
        if may_be_same and self.normal(gold) == self.normal(answer):
            return _SAME_TEXT
        if self.column.contains and not self.key and is_part_of_gold(gold, answer, self._settings):
            return Match(True, not self.strict, Rule.PART_OF_GOLD)
        return None if self.column.kind == "exact" else compare_equivalents(gold, answer, self._settings)

    def _is_noncommittal(self, gold: str, answer: str) -> bool:
        """Whether the answer hedges where the gold does not. For a reward, "about" and "etc." count too."""
        if self.strict and is_vague(answer, self.lexicon) and not is_vague(gold, self.lexicon):
            return True
        return adds_hedge(gold, answer, self.lexicon)


def comparator(
    column: Column,
    gold_values: Sequence[str] = (),
    *,
    key: bool = False,
    strict: bool = False,
    language: str | None = None,
) -> Comparator:
    """The comparator of a column. `gold_values` settle an `auto` kind; without them each gold cell does.

    A key gets no tolerance. `strict` is for training rewards: a date must reach the gold's precision. `language` is
    a BCP 47 tag, such as "ko" or "de". With none, the script of the header and the gold values decides.
    """
    require_language(language)
    lexicon = lexicon_for(language, (column.name, *gold_values))
    return Comparator(column, gold_values, key=key, strict=strict, lexicon=lexicon)


@lru_cache(maxsize=256)
def _cached_comparator(kind: CellKind, name: str, tolerance: float | None, lexicon: Lexicon) -> Comparator:
    return Comparator(Column(name=name, kind=kind, tolerance=tolerance), (), key=False, strict=False, lexicon=lexicon)


def compare_cell(
    gold: object,
    answer: object,
    *,
    kind: str = "auto",
    column: str = "",
    tolerance: float | None = None,
    language: str | None = None,
) -> Match:
    """Compare one answer with its gold. `column` is the header, which may carry a unit or say "year".

    `language` is a BCP 47 tag, such as "ko" or "de". With none, the script of the gold and the header decides.
    """
    require_language(language)
    if kind not in get_args(CellKind):
        raise InputError(f"there is no cell kind {kind!r}", remedy=f"Use one of: {', '.join(get_args(CellKind))}.")
    if tolerance is not None and not (isinstance(tolerance, int | float) and 0 <= tolerance < math.inf):
        raise InputError(f"the tolerance {tolerance!r} is not a share of 0 or more", remedy="Write 5% as 0.05.")
    gold_text, header = as_text(gold), as_text(column)
    rules = _cached_comparator(cast(CellKind, kind), header, tolerance, lexicon_for(language, (header, gold_text)))
    return rules.compare(gold_text, as_text(answer))
