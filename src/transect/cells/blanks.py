"""Recognise a cell that holds no value: it is empty, says that none exists, or says that the value is unknown."""

from functools import cache
from typing import Literal

from transect.cells.caching import cached_per_lexicon, lazy
from transect.cells.lexicon import DEFAULT_LEXICON, Lexicon
from transect.cells.text import plain, split_asides

_MAX_LENGTH = 120
_IGNORED = lazy(r"[\s.。\"]+")
_DASHES = lazy(r"[-/\\_ーㅡ∅]+")


@cache
def _unspaced(name: str, lexicon: Lexicon) -> frozenset[str]:
    return frozenset(word.replace(" ", "").rstrip(".") for word in lexicon.words(name))


@cached_per_lexicon
def _kind_of_blank(text: str, lexicon: Lexicon) -> Literal["empty", "marker", "unknown"] | None:
    text = plain(text)
    if not text:
        return "empty"
    if len(text) > _MAX_LENGTH or text[0].isdigit() or text in lexicon.word_set("blanks.not_blank"):
        return None
    main, asides = split_asides(text)
    text = (main or " ".join(asides)).casefold()
    word = _IGNORED.sub("", text)
    spellings = {word, text.replace(" ", "").rstrip(".")}  # "n. d." needs its full stops, or ND would be blank
    if spellings & _unspaced("blanks.no_value", lexicon) or _DASHES.fullmatch(word):
        return "marker"
    if not word.strip("?") or spellings & _unspaced("blanks.unknown", lexicon):
        return "unknown"
    return None


def is_marker(text: str, lexicon: Lexicon = DEFAULT_LEXICON) -> bool:
    """Whether a cell says that no value exists: `N/A`, `-`, `/`, `无`, `없음`, `なし`."""
    return _kind_of_blank(text, lexicon) == "marker"


def is_blank(text: str, lexicon: Lexicon = DEFAULT_LEXICON) -> bool:
    """Whether a cell offers no value: it is empty, a marker (see `is_marker`), or says "unknown"."""
    return _kind_of_blank(text, lexicon) is not None
