"""Sort a wrong cell into one of Ko-WideSearch's four kinds of error. The kind explains a verdict, and changes none."""

from typing import Literal

from transect.cells.column import Header
from transect.cells.column_kind import kind_of, may_be_typed
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.match.places import find_place, is_region
from transect.cells.parse.notation import header_text
from transect.cells.result import Rule
from transect.cells.text import split_asides
from transect.cells.values import read_yes_no
from transect.records import CellVerdict

ErrorKind = Literal["another entity", "wrong region", "wrong value", "wrong category"]

_PLACE_HEADER = word_pattern(r"<header.places:word>$")
_CATEGORY_HEADER = word_pattern(r"<header.categories:word>$")
_WORD_KINDS = ("name", "enum", "list", "text", "exact")


def error_kind(cell: CellVerdict, lexicon: Lexicon) -> ErrorKind:
    """The kind of a wrong cell's error, from its column's kind and header, and from the two texts."""
    if cell.kind not in _WORD_KINDS or cell.rule == Rule.UNEXPECTED_VALUE:
        return "wrong value"
    header = split_asides(header_text(cell.column, lexicon).casefold())[0].strip()
    are_places = all(find_place(text, lexicon) or is_region(text, lexicon) for text in (cell.gold, cell.answer))
    if are_places or cell.rule == Rule.DIFFERENT_PLACE or _PLACE_HEADER(lexicon).search(header):
        return "wrong region"
    if _CATEGORY_HEADER(lexicon).search(header):
        return "wrong category"
    if may_be_typed(cell.gold, lexicon):
        return "wrong value"
    if cell.rule == Rule.DIFFERENT_PERSON:
        return "another entity"
    if cell.kind == "enum" or read_yes_no(cell.gold, "cell", lexicon) is not None:
        return "wrong category"
    # Published benchmarks call most columns of names "text" or "exact".
    is_name = cell.kind in ("name", "list") or kind_of(cell.gold, Header(), lexicon) in ("name", "list")
    return "another entity" if is_name else "wrong value"
