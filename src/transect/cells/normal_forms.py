"""Forms of a cell that can be looked up or sorted, so that keys are matched without comparing each with each."""

from functools import lru_cache

from transect.cells.blanks import is_marker
from transect.cells.caching import cached_per_lexicon
from transect.cells.column_kind import may_be_typed
from transect.cells.match.dates import normal_date
from transect.cells.match.hanja import ReadingIndex
from transect.cells.match.lists import items, normal_list
from transect.cells.match.marks import is_tonal, marked_words
from transect.cells.match.name_parts import split_name
from transect.cells.match.numbers import normal_number
from transect.cells.match.places import find_place
from transect.cells.match.urls import read_urls
from transect.cells.parse.dates import from_serial, is_date
from transect.cells.parse.quantities import is_quantity
from transect.cells.parse.words import words
from transect.cells.settings import ColumnSettings, notation_matters
from transect.cells.text import has_cjk, plain, split_asides, squash
from transect.records.tasks import CellKind


@cached_per_lexicon
def normal_form(text: str, settings: ColumnSettings) -> str:
    """A form that two cells of a column share only if they are surely the same value."""
    lexicon = settings.lexicon
    if settings.is_blank(text):
        return "n/a" if is_marker(text, lexicon) else "?" if plain(text) else ""
    kind = settings.kind_of(text)
    if kind == "url" and (urls := read_urls(text)):
        return " ".join(sorted(url.host + url.page for url in urls))
    if kind == "list" and len(items(text, lexicon)) > 1 and not is_date(text, lexicon):
        return normal_list(text, lexicon)
    if typed := _normal_date_or_number(text, kind, settings):
        return typed
    place = None if settings.header.names_language or kind == "exact" else find_place(text, lexicon)
    if not place and is_tonal(text, lexicon):  # bán and bàn are two words
        return squash(text) + "/".join(marked_words(text).values())
    return squash(place.name if place else text)


def _normal_date_or_number(text: str, kind: CellKind, settings: ColumnSettings) -> str | None:
    lexicon, holds_dates = settings.lexicon, kind in ("date", "year")
    if not (holds_dates or settings.header.role in ("date", "year") or may_be_typed(text, lexicon)):
        return None
    written = from_serial(text) if settings.column.kind == "date" else text
    if settings.is_dated(text, kind) and (date := normal_date(written, settings.day_first, lexicon)):
        return date
    is_label = kind != "number" or (settings.header.role == "code" and "." in text)  # version 3.10 is not 3.1
    if holds_dates or (is_label and notation_matters(text)) or not is_quantity(text, lexicon):
        return None
    return normal_number(text, settings.header, lexicon)


def loose_form(text: str, settings: ColumnSettings) -> str:
    """A form in which cells that may match look alike, for finding candidates by string similarity."""
    lexicon = settings.lexicon
    main = split_asides(plain(text))[0] or text
    if settings.kind in ("number", "year", "date", "url") or (
        may_be_typed(text, lexicon) and (is_quantity(text, lexicon) or is_date(text, lexicon))
    ):
        return normal_form(main, settings)
    core = split_name(main, lexicon).core
    if has_cjk(core):
        core = _gold_names(settings).spelling(core)
    place = find_place(main, lexicon) or find_place(core, lexicon)
    return " ".join(words(place.name if place else core, lexicon)) or squash(text)


@lru_cache(maxsize=256)
def _gold_names(settings: ColumnSettings) -> ReadingIndex:
    mains = (split_asides(plain(value))[0] for value in settings.gold_values if has_cjk(value))
    return ReadingIndex(split_name(main, settings.lexicon).core for main in mains)
