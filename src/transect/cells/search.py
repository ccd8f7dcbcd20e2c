"""Whether a passage holds a value, in any notation that the comparator knows."""

import re
from itertools import pairwise

from transect.cells.blanks import is_blank
from transect.cells.column import Header, read_header
from transect.cells.column_kind import kind_of
from transect.cells.match.lists import items
from transect.cells.match.names import core
from transect.cells.match.numbers import NO_TOLERANCE, compare_amounts
from transect.cells.match.places import find_place
from transect.cells.match.urls import read_addresses
from transect.cells.parse.dates import Point, complete_range, in_digits, read_dates, scan_dates
from transect.cells.parse.quantities import read_quantity, scan, summed
from transect.cells.text import fold, plain, split_asides
from transect.records.tasks import Column

_LONGEST = 2000  # characters of a value


def occurs(part: str, whole: str) -> bool:
    """Whether folded text occurs in other folded text, however spaced, and not inside a Latin word or a number."""
    if not part or len(part) > _LONGEST:
        return bool(part) and part in whole
    before = r"(?<![\d])(?<!\d\.)" if part[0].isdigit() else "(?<![a-z])" if "a" <= part[0] <= "z" else ""
    after = r"(?!\.?\d)" if part[-1].isdigit() else "(?![a-z+#])" if "a" <= part[-1] <= "z" else ""
    letters = re.sub(r"(?<!\d) | (?!\d)", "", part)
    joints = ["" if a.isdigit() and b.isdigit() else " ?" for a, b in pairwise(letters)]
    body = "".join(re.escape(char) + joint for char, joint in zip(letters, [*joints, ""], strict=True))
    return bool(re.search(before + body + after, whole))


def _bears_amounts(passage: str, value: str, header: Header) -> bool:
    quantity = read_quantity(value)
    if not quantity:
        return False
    text = plain(passage)
    spans = list(scan(text))
    found = [amount for amount, _, _ in spans] + summed(text, spans)[0]
    # The passage does not stand under the header: beneath "(millions)", its 1,200 and its 1.2 billion both count.
    return all(
        any(compare_amounts(wanted, given, header, NO_TOLERANCE).match for given in found)
        for wanted in quantity.amounts
    ) or any(
        (other := read_quantity(text[start:end])) and other.amounts == quantity.amounts
        for (_, start, _), (_, _, end) in zip(spans, spans[len(quantity.amounts) - 1 :], strict=False)
        if len(quantity.amounts) > 1
    )


def _bears_dates(passage: str, value: str) -> bool:
    dates = read_dates(value)
    if not dates:
        return False
    text = in_digits(plain(passage))
    spans = list(scan_dates(text))
    points = [reading for point, _, _ in spans for reading in (point, point.swapped())]
    for (first, _, end), (last, start, _) in pairwise(spans):
        if text[end:start].strip() in ("-", "~", "to", "至", "到", "부터", "から"):
            points += complete_range(first, last)

    def inside(given: Point, wanted: Point) -> bool:
        if wanted.year is None:
            given = given._replace(year=None)
        if given.year is None and (wanted.year is not None or not given.month):
            return False
        return wanted.span()[0] <= given.span()[0] and given.span()[1] <= wanted.span()[1]

    return all(any(inside(given, wanted) for given in points) for wanted in dates.points)


def _bears_name(folded: str, value: str) -> bool:
    main = split_asides(plain(value))[0]
    place = find_place(main)
    family, comma, given = main.partition(",")
    forms = [fold(value), fold(main), core(main)[0], *([fold(f"{given} {family}")] if comma else [])]
    forms += [name for name in map(fold, place.names if place else ()) if len(name) > 3 or not name.isascii()]
    return any(occurs(form, folded) for form in dict.fromkeys(forms))


def bears(passage: str, value: str, column: Column) -> bool:
    """Whether the value occurs in the passage. No tolerance applies, and a date must be there at its full precision."""
    header = read_header(column.name)
    if not plain(value):
        return False
    if len(value) > _LONGEST:
        return fold(value) in fold(passage)
    if is_blank(value):
        return occurs(fold(value), fold(passage)) if fold(value) else plain(value) in plain(passage).split()
    kind = kind_of(value, header)
    if kind == "url" or (column.kind == "url" and read_addresses(value)):
        found = {address for word in passage.split() if "." in word for address in read_addresses(word)}
        if column.host_only:
            return {address.host for address in read_addresses(value)} <= {address.host for address in found}
        return set(read_addresses(value)) <= found
    if column.kind == "exact" and kind not in ("date", "number"):
        return occurs(fold(value), fold(passage))
    if kind in ("date", "year") and _bears_dates(passage, value):
        return True
    if kind in ("number", "year") or (column.kind == "number" and re.search(r"\d", value)):
        return _bears_amounts(passage, value, header)
    if kind != "date" and _bears_name(fold(passage), value):
        return True
    listed = set(items(value)) - {plain(value)}
    return (
        kind != "date"
        and len(items(value)) > 1
        and all(bears(passage, item, Column(name=column.name)) for item in listed)
    )
