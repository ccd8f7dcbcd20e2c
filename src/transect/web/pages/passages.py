"""Reading a long page: in parts, or at the places that match."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from transect.web.protocol import Page, PageError

PART_SIZE = 12_000
LINK = re.compile(r"\[([^\[\]\n]*)\]\((https?://[^\s()]*)\)")
_RULE = re.compile(r"\|?\s*:?-+:?\s*(\|\s*:?-+:?\s*)*\|\s*")
_CONTEXT = 300


class Part(NamedTuple):
    text: str
    number: int  # from 1
    total: int


class Passage(NamedTuple):
    text: str
    part: int


class _Line(NamedTuple):
    text: str
    part: int
    head: str  # for a table's row, the table's header and rule


def without_links(text: str) -> str:
    """The text as a person sees it: each link's words, without its address."""
    return LINK.sub(r"\1", text)


def part(page: Page, number: int = 1, *, size: int = PART_SIZE) -> Part:
    """About `size` characters, cut between lines. A part that starts inside a table repeats its header."""
    lines = list(_lines(page.text, size))
    total = lines[-1].part
    if not 1 <= number <= total:
        raise PageError(f"there is no part {number}: the page has {total}")
    kept = [line for line in lines if line.part == number]
    return Part((kept[0].head + "\n".join(line.text for line in kept)).strip("\n"), number, total)


def find(page: Page, pattern: str, *, size: int = PART_SIZE) -> list[Passage]:
    """Where `pattern` occurs, as plain text in any case and spacing; failing that, lines with all of its words.

    A table's row comes with its header, and other text with what surrounds it.
    """
    lines = [line for line in _lines(page.text, size) if line.text.strip() and not _RULE.fullmatch(line.text)]
    squeezed = [_squeeze(without_links(line.text)) for line in lines]
    for words in ([_squeeze(pattern)], [_squeeze(word) for word in pattern.split()]):
        matches = [at for at, text in enumerate(squeezed) if any(words) and all(word in text for word in words)]
        if matches:
            return [Passage(text, lines[at].part) for at in matches for text in _passages(lines, at, words[0])]
    return []


def _squeeze(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def _passages(lines: list[_Line], at: int, word: str) -> list[str]:
    line = lines[at]
    if line.head:
        return [line.head + line.text]
    text = without_links(line.text)
    if len(text) > 3 * _CONTEXT:
        spaced = re.compile(r"\s*".join(map(re.escape, word)), re.IGNORECASE)
        windows, end = [], 0
        for match in spaced.finditer(text):
            if match.end() > end:
                start, end = max(match.start() - _CONTEXT, 0), match.end() + _CONTEXT
                windows.append(("… " if start else "") + text[start:end] + (" …" if end < len(text) else ""))
        return windows or [text]
    before = without_links(lines[at - 1].text)[-_CONTEXT:] if at else ""
    after = without_links(lines[at + 1].text)[:_CONTEXT] if at + 1 < len(lines) else ""
    return ["\n".join(filter(None, (before, line.text, after)))]


def _lines(text: str, size: int) -> Iterator[_Line]:
    number, used, head, previous = 1, 0, "", ""
    for line in text.split("\n"):
        if not line.startswith("|"):
            head = ""
        is_rule = not head and previous.startswith("|") and bool(_RULE.fullmatch(line))
        for piece in _pieces(line, size):
            if used and piece and used + len(piece) > size and not is_rule:
                number, used = number + 1, 0
            used += len(piece) + 1
            yield _Line(piece, number, head)
        if is_rule:
            head = f"{previous}\n{line}\n"
        previous = line


def _pieces(line: str, size: int) -> Iterator[str]:
    start = 0
    while len(line) - start > size:
        end = line.rfind(" ", start + size // 2, start + size) + 1 or start + size
        yield line[start:end]
        start = end
    yield line[start:]
