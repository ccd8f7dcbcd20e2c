"""What makes the comparator fast: cached readings of cells, and patterns that are compiled on first use."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import cache, wraps
from typing import Any, TypeVar, cast

from transect.cells.lexicon import DEFAULT_LEXICON

Reader = TypeVar("Reader", bound=Callable[..., Any])

# `lru_cache` limits entries and not their size, and the same functions read both short cells and whole web pages. So
# a cache here counts characters, and is emptied when it is full.
_MAX_CHARACTERS = 2_000_000
_ENTRY_OVERHEAD = 50  # characters that each entry counts as, besides its text
_MISSING = object()


def cached(read: Reader) -> Reader:
    """Cache a function of one text."""
    size = 0

    @cache
    @wraps(read)
    def wrapper(text: str) -> Any:
        nonlocal size
        if size > _MAX_CHARACTERS:
            wrapper.cache_clear()
            size = 0
        size += len(text) + _ENTRY_OVERHEAD
        return read(text)

    return cast(Reader, wrapper)


def cached_per_lexicon(read: Reader) -> Reader:
    """Cache a function of a text and a lexicon, or of a text and a column's settings, which hold one.

    `functools.cache` would keep a tuple for each entry, and collecting those slows scoring measurably.
    """
    caches: defaultdict[Hashable, dict[str, Any]] = defaultdict(dict)
    size = 0

    @wraps(read)
    def wrapper(text: str, lexicon: Hashable = DEFAULT_LEXICON) -> Any:
        nonlocal size
        result = caches[lexicon].get(text, _MISSING)
        if result is _MISSING:
            if size > _MAX_CHARACTERS:
                caches.clear()
                size = 0
            size += len(text) + _ENTRY_OVERHEAD
            result = caches[lexicon][text] = read(text, lexicon)
        return result

    return cast(Reader, wrapper)


class _LazyPattern:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        value = self.__dict__[name] = getattr(re.compile(self._source, self._flags), name)
        return value


def lazy(source: str, flags: int = 0) -> re.Pattern[str]:
    """`re.compile`, put off until first use. CJK ranges are slow to compile, and most commands need few of them.

    For a pattern that holds words of a language, use `lexicon.word_pattern`.
    """
    return cast(re.Pattern[str], _LazyPattern(source, flags))
