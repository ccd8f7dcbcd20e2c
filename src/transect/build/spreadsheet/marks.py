"""Remove what a table prints beside its keys and numbers: footnote marks, flags and signs for missing values."""

import re
from collections.abc import Collection, Iterable, Sequence

from transect.build.spreadsheet.area import is_number, is_symbol_for_missing, without_footnote_mark
from transect.build.spreadsheet.units import is_multiplier_or_percent

# How a footnote starts, or one of several on a line: "(1) ", "1) ", "1/ ", "1. ", "* ".
_DEFINED_MARK = re.compile(r"(?:^|(?<=[\s(\[（\\:：注주]))(\d\d?(?=[)\]）/])|[*†‡※]+)|^(\d\d?|[a-z])(?=[.):]? \D)")
_TRAILING_MARK = re.compile(r"(.+?)(?: ?[(\[（](\d\d?|[a-z])[)\]）]| (\d\d?)[)/]| ?([*†‡※]+))")
_TRAILING_NUMBER = re.compile(r".*[^\W\d] ?(\d\d?)")
# Letters that are common as flags (break, estimate, provisional, revised) and rare as units.
_COMMON_FLAGS = r"[*†‡]+|[(\[][a-z]{1,2}[)\]]|[bepru]{1,2}\)?"
_FLAGGED_NUMBER = re.compile(rf"(.*\d%?) ?({_COMMON_FLAGS})")
_RARELY_FLAGGED_NUMBER = re.compile(r"(.*\d%?)( [bcdefnprsuz]{1,3}| ?[EPR]| ?\([EPR]\))")
_FLAG_BEFORE_NUMBER = re.compile(r"(?:[*†‡]+|[epr]\)?|\([eprEPR]\)) ?([-+−△▲]? ?\d.*)")
_LETTERS_AFTER_NUMBER = re.compile(r".*\d ?[A-Za-z]+")
_SHORT_SIGN = re.compile(r"[^\w\s]{1,3}|[A-Za-z][./]?(?:[A-Za-z]\.?)?")


def defined_marks(notes: Iterable[str]) -> set[str]:
    """The numbers, letters and signs that these footnotes explain."""
    return {first or second for note in notes for first, second in _DEFINED_MARK.findall(note)}


def without_marks(text: str, defined: Collection[str]) -> str:
    """A cell without its footnote marks. One that could be part of a name, such as `(1)`, has to be `defined`."""
    text = without_footnote_mark(text)
    while (found := _TRAILING_MARK.fullmatch(text)) and (found[2] or found[3] or found[4]) in defined:
        text = found[1].rstrip()
    return text


def keys_that_may_have_marks(keys: Sequence[str], defined: Collection[str]) -> list[str]:
    """The keys that end in a footnote's bare number, if few of them end in a number."""
    numbered = [found for found in map(_TRAILING_NUMBER.fullmatch, keys) if found]
    return [found[0] for found in numbered if found[1] in defined] if 2 * len(numbered) < len(keys) else []


def clean_numbers(values: Sequence[str], defined: Collection[str], *, is_plain: bool) -> list[str]:
    """A column of numbers without its flags. A sign for a missing value becomes an empty cell, which is not scored.

    In a plain list, a dash says that there is no value. In a printed table it may also mean zero, or withheld.
    """
    unmarked = [without_marks(value, defined) for value in values]
    values = [new if is_number(new) else old for old, new in zip(values, unmarked, strict=True)]
    return [
        "" if is_symbol_for_missing(value) or (not is_plain and _SHORT_SIGN.fullmatch(value)) else value
        for value in _without_flags(values)
    ]


def _without_flags(values: Sequence[str]) -> list[str]:
    """Letters are a unit if every number has the same, or if some number has letters that are no flag: 900m, 1.2b."""
    bare = sum(1 for value in values if is_number(value) and not value[-1].isalpha())
    found = [_flagged_number(value, has_bare_numbers=bare > 0) for value in values]
    flags = {each[2] for each in found if each}
    others = [value for value, each in zip(values, found, strict=True) if not each]
    is_unit = len(flags) == 1 and not any(map(is_number, others))
    has_units = any(is_number(value.lower()) and _LETTERS_AFTER_NUMBER.fullmatch(value) for value in others)
    cleaned = []
    for value, each in zip(values, found, strict=True):
        if each and not is_unit and not (has_units and each[2].strip().isalpha()):
            cleaned.append(each[1])
        elif bare and (before := _FLAG_BEFORE_NUMBER.fullmatch(value)) and is_number(before[1]):
            cleaned.append(before[1])
        else:
            cleaned.append(value)
    return cleaned


def _flagged_number(value: str, *, has_bare_numbers: bool) -> re.Match[str] | None:
    """A number and its flag. Most letters count as flags only in a column where other numbers have none."""
    found = _FLAGGED_NUMBER.fullmatch(value)
    if not found and has_bare_numbers:
        found = _RARELY_FLAGGED_NUMBER.fullmatch(value)
        if found and is_multiplier_or_percent(found[2].strip()):
            return None
    return found if found and is_number(found[1]) else None
