"""What makes the comparator fast: cached readings of cells, and patterns that are compiled on first use."""

import re
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeVar, cast

Reader = TypeVar("Reader", bound=Callable[..., Any])

_MAX_CHARACTERS = 2_000_000  # that one cache holds
_ENTRY_OVERHEAD = 50  # characters that each entry counts as, besides its text


def cached(read: Reader) -> Reader:
    """`functools.cache` for a function whose first argument is a text. The cache is emptied when it holds too much.

    `lru_cache` limits entries and not their size, and the same functions read both short cells and whole web pages.
    """
    size = 0

    @cache
    @wraps(read)
    def wrapper(text: str, *arguments: Any, **options: Any) -> Any:
        nonlocal size
        if size > _MAX_CHARACTERS:
            wrapper.cache_clear()
            size = 0
        size += len(text) + _ENTRY_OVERHEAD
        return read(text, *arguments, **options)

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
