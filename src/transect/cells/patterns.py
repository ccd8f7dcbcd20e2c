"""Helpers for the comparator's regular expressions."""

import re
from typing import cast


class _Lazy:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        value = self.__dict__[name] = getattr(re.compile(self._source, self._flags), name)
        return value


def lazy(source: str, flags: int = 0) -> re.Pattern[str]:
    """A pattern that is compiled on first use. CJK ranges are slow to compile, and a table needs few of them."""
    return cast(re.Pattern[str], _Lazy(source, flags))


def either(words: str) -> str:
    """A pattern for any of the words, longest first. `_` stands for a space; Latin words must stand alone."""
    options = []
    for word in sorted(set(words.split()), key=lambda word: (-len(word), word)):
        before, after = ("(?<![a-z])" * _is_latin(word[0]), "(?![a-z])" * _is_latin(word[-1]))
        options.append(before + re.escape(word).replace("_", " ?") + after)
    return f"(?:{'|'.join(options)})"


def _is_latin(char: str) -> bool:
    return char.isascii() and char.isalpha()
