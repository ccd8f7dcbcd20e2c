"""Search a passage for a cell's value, in any notation that the comparator knows."""

import re
from fractions import Fraction
from itertools import pairwise

from transect.cells.blanks import is_blank
from transect.cells.column import Header, read_header
from transect.cells.column_kind import kind_of
from transect.cells.lexicon import DEFAULT_LEXICON, Lexicon
from transect.cells.match.lists import items
from transect.cells.match.name_parts import split_name
from transect.cells.match.numbers import NO_TOLERANCE, compare_amounts
from transect.cells.match.places import find_place
from transect.cells.match.urls import read_urls
from transect.cells.parse.amounts import join_parts, scan_amounts
from transect.cells.parse.date_formats import PartialDate, in_digits, scan_dates
from transect.cells.parse.dates import complete_range, read_dates
from transect.cells.parse.notation import date_text, number_text
from transect.cells.parse.quantities import read_quantity
from transect.cells.text import fold, plain, split_asides
from transect.records.tasks import CellKind, Column

_MAX_LENGTH = 2000  # characters: a longer value is only searched for as it stands
_MAX_NUMBER_LENGTH = 60
_MAX_ROUNDING = Fraction(1, 20)


def contains_value(passage: str, value: str, column: Column, lexicon: Lexicon = DEFAULT_LEXICON) -> bool:
    """Whether the value occurs in the passage. No tolerance applies, and a date must be there at its full precision."""
    if not plain(value):
        return False
    if len(value) > _MAX_LENGTH:
        return fold(value) in fold(passage)
    if is_blank(value, lexicon):
        return occurs(fold(value), fold(passage)) if fold(value) else plain(value) in plain(passage).split()
    kind = kind_of(value, read_header(column.name, lexicon), lexicon)
    if kind == "url" or (column.kind == "url" and read_urls(value)):
        return _contains_urls(passage, value, column.host_only)
    if column.kind == "exact" and kind not in ("date", "number"):
        return occurs(fold(value), fold(passage))
    return _contains_kind(passage, value, kind, column, lexicon)


def contains_rounded(passage: str, value: str, column: Column, lexicon: Lexicon = DEFAULT_LEXICON) -> bool:
    """Whether a number in the passage rounds to the value at its last significant digit, and is within 5% of it."""
    quantity = read_quantity(value, lexicon) if len(value) <= _MAX_NUMBER_LENGTH else None
    if not quantity or len(quantity.amounts) != 1 or not quantity.amounts[0].value:
        return False
    significant = f"{float(abs(quantity.amounts[0].value)):.12e}".partition("e")[0].replace(".", "").rstrip("0")
    half_step = min(Fraction(1, 2 * int(significant)), _MAX_ROUNDING)
    return _contains_amounts(passage, value, read_header(column.name, lexicon), lexicon, half_step)


def _contains_kind(passage: str, value: str, kind: CellKind, column: Column, lexicon: Lexicon) -> bool:
    if kind in ("date", "year") and _contains_dates(passage, value, lexicon):
        return True
    if kind in ("number", "year") or (column.kind == "number" and re.search(r"\d", value)):
        return _contains_amounts(passage, value, read_header(column.name, lexicon), lexicon)
    if kind == "date":
        return False
    folded = fold(passage)
    if any(occurs(form, folded) for form in name_forms(value, lexicon)):
        return True
    listed = items(value, lexicon)
    return len(listed) > 1 and all(
        contains_value(passage, item, Column(name=column.name), lexicon) for item in set(listed) - {plain(value)}
    )


def occurs(part: str, whole: str) -> bool:
    """Whether folded text occurs in other folded text, however spaced, and not inside a Latin word or a number."""
    if not part or len(part) > _MAX_LENGTH:
        return bool(part) and part in whole
    before = r"(?<![\d])(?<!\d\.)" if part[0].isdigit() else "(?<![a-z])" if "a" <= part[0] <= "z" else ""
    after = r"(?!\.?\d)" if part[-1].isdigit() else "(?![a-z+#])" if "a" <= part[-1] <= "z" else ""
    letters = re.sub(r"(?<!\d) | (?!\d)", "", part)
    spaces = ["" if a.isdigit() and b.isdigit() else " ?" for a, b in pairwise(letters)]
    body = "".join(re.escape(char) + space for char, space in zip(letters, [*spaces, ""], strict=True))
    return bool(re.search(before + body + after, whole))


def _contains_urls(passage: str, value: str, host_only: bool) -> bool:
    found = {url for word in passage.split() if "." in word for url in read_urls(word)}
    if host_only:
        return {url.host for url in read_urls(value)} <= {url.host for url in found}
    return set(read_urls(value)) <= found


def _contains_amounts(
    passage: str, value: str, header: Header, lexicon: Lexicon, tolerance: Fraction = NO_TOLERANCE
) -> bool:
    quantity = read_quantity(value, lexicon)
    if not quantity:
        return False
    text = number_text(passage, lexicon)
    located = list(scan_amounts(text, lexicon))
    found = [amount for amount, _, _ in located] + join_parts(text, located, lexicon)[0]
    # The header may not apply to the passage: under "(millions)", both its 1,200 and its 1.2 billion count.
    found += [amount._replace(in_full=False) for amount in found if amount.in_full and header.scale > 1]
    if all(
        any(compare_amounts(wanted, given, header, tolerance).match for given in found) for wanted in quantity.amounts
    ):
        return True
    if len(quantity.amounts) == 1:
        return False
    # The amounts of a range or a size share their unit only when they are read together.
    runs = zip(located, located[len(quantity.amounts) - 1 :], strict=False)
    readings = (read_quantity(text[start:end], lexicon) for (_, start, _), (_, _, end) in runs)
    return any(reading and reading.amounts == quantity.amounts for reading in readings)


def _contains_dates(passage: str, value: str, lexicon: Lexicon) -> bool:
    dates = read_dates(value, lexicon)
    if not dates:
        return False
    text = in_digits(date_text(passage, lexicon), lexicon)
    located = list(scan_dates(text, lexicon))
    found = [reading for point, _, _ in located for reading in (point, point.swapped())]
    for (first, _, end), (last, start, _) in pairwise(located):
        if text[end:start].strip() in ("-", "~", *lexicon.words("ranges.to")):
            found += complete_range(first, last)
    return all(any(_falls_within(given, wanted) for given in found) for wanted in dates.points)


def _falls_within(given: PartialDate, wanted: PartialDate) -> bool:
    if wanted.year is None:
        given = given._replace(year=None)
    if given.year is None and (wanted.year is not None or not given.month):
        return False
    return wanted.span()[0] <= given.span()[0] and given.span()[1] <= wanted.span()[1]


def name_forms(value: str, lexicon: Lexicon) -> list[str]:
    """The folded forms in which a passage may have a name, among them a known place's names in other languages."""
    main = split_asides(plain(value))[0]
    forms = [fold(value), fold(main), split_name(main, lexicon).core]
    family, comma, given = main.partition(",")
    if comma:
        forms.append(fold(f"{given} {family}"))
    if place := find_place(main, lexicon):
        forms += [name for name in map(fold, place.names) if len(name) > 3 or not name.isascii()]
    return list(filter(None, dict.fromkeys(forms)))
