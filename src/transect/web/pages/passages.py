"""Reading a long page: in parts, or at the places that match."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from transect.web.protocol import Page, PageError

PART_SIZE = 12_000
LINK = re.compile(r"\[([^\[\]\n]*)\]\((https?://[^\s()]*)\)")
_TABLE_RULE = re.compile(r"\|?\s*:?-+:?\s*(\|\s*:?-+:?\s*)*\|\s*")
_HEADING = re.compile(r"#{1,6} ")
_CONTEXT = 300  # characters shown on each side of a match


class PagePart(NamedTuple):
    """One numbered part of a page."""

    text: str
    number: int  # from 1
    total: int


class Passage(NamedTuple):
    """A match with its context, and the number of the part that holds it."""

    text: str
    part: int


class _PartLine(NamedTuple):
    text: str
    part: int
    table_header: str  # for a table's row, the table's header and separator line
    heading: str  # of the line's section; empty for a heading itself


def without_links(text: str) -> str:
    """The text as a person sees it: each link's words, without its address."""
    return LINK.sub(r"\1", text)


def read_part(page: Page, number: int = 1, *, size: int = PART_SIZE) -> PagePart:
    """One part: about `size` characters, cut between lines. A part that starts inside a table repeats its header."""
    lines = list(_split_into_parts(page.text, size))
    total = lines[-1].part
    if not 1 <= number <= total:
        raise PageError(f"there is no part {number}: the page has {total}")
    kept = [line for line in lines if line.part == number]
    return PagePart((kept[0].table_header + "\n".join(line.text for line in kept)).strip("\n"), number, total)


def find(page: Page, pattern: str, *, size: int = PART_SIZE) -> list[Passage]:
    """Where `pattern` occurs, as plain text in any case and spacing; failing that, lines with all of its words.

    If no line has them all, some may be in its heading.
    Each match comes under its section's heading. A table's row has its header, and other text its context.
    """
    lines = [
        line
        for line in _split_into_parts(page.text, size)
        if line.text.strip() and not _TABLE_RULE.fullmatch(line.text)
    ]
    keys = [_match_key(without_links(line.text)) for line in lines]
    whole, words = _match_key(pattern), [_match_key(word) for word in pattern.split()]
    if not whole:
        return []
    matches = [(index, whole) for index, text in enumerate(keys) if whole in text]
    if not matches:
        matches = [(index, words[0]) for index, text in enumerate(keys) if all(word in text for word in words)]
    if not matches:
        matches = list(_matches_with_heading(lines, keys, words))
    return [Passage(text, lines[index].part) for index, word in matches for text in _passages(lines, index, word)]


def _matches_with_heading(lines: list[_PartLine], keys: list[str], words: list[str]) -> Iterator[tuple[int, str]]:
    """The lines that hold all the words which their heading lacks, each with the first of those words."""
    for index, line in enumerate(lines):
        heading = _match_key(line.heading)
        others = [word for word in words if word not in heading]
        if others and all(word in keys[index] for word in others):
            yield index, others[0]


def _match_key(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def _passages(lines: list[_PartLine], index: int, word: str) -> list[str]:
    line = lines[index]
    text = without_links(line.text)
    if line.table_header:
        passages = [line.table_header + line.text]
    elif len(text) > 3 * _CONTEXT:
        passages = _windows(text, word) or [text]
    elif _HEADING.match(line.text):
        passages = [_join_lines(line.text, _start_of_section(lines, index))]
    else:
        before, after = _neighbour(lines, index - 1), _neighbour(lines, index + 1)
        passages = [_join_lines(before[-_CONTEXT:], line.text, after[:_CONTEXT])]
    return [_join_lines(line.heading, passage) for passage in passages]


def _neighbour(lines: list[_PartLine], index: int) -> str:
    """A line beside a match. Not a heading: that of the next section would seem to name the match."""
    if not 0 <= index < len(lines) or _HEADING.match(lines[index].text):
        return ""
    return without_links(lines[index].text)


def _start_of_section(lines: list[_PartLine], heading: int) -> str:
    """The first line after a heading, and as many more as fit whole."""
    shown = [_neighbour(lines, heading + 1)[:_CONTEXT]]
    while shown[-1] and (text := _neighbour(lines, heading + 1 + len(shown))):
        if sum(map(len, shown)) + len(text) > _CONTEXT:
            break
        shown.append(text)
    return _join_lines(*shown)


def _join_lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))


def _windows(text: str, word: str) -> list[str]:
    """The text around each occurrence of a word in a long line."""
    spaced = re.compile(r"\s*".join(map(re.escape, word)), re.IGNORECASE)
    windows, end = [], 0
    for match in spaced.finditer(text):
        if match.end() > end:
            start, end = max(match.start() - _CONTEXT, 0), match.end() + _CONTEXT
            windows.append(("… " if start else "") + text[start:end] + (" …" if end < len(text) else ""))
    return windows


def _split_into_parts(text: str, size: int) -> Iterator[_PartLine]:
    number, used, table_header, heading, previous = 1, 0, "", "", ""
    for line in text.split("\n"):
        is_heading = bool(_HEADING.match(line))
        if is_heading:
            heading = without_links(line)[:_CONTEXT]
        if not line.startswith("|"):
            table_header = ""
        is_rule = not table_header and previous.startswith("|") and bool(_TABLE_RULE.fullmatch(line))
        for piece in _split_long_line(line, size):
            if used and piece and used + len(piece) > size and not is_rule:
                number, used = number + 1, 0
            used += len(piece) + 1
            yield _PartLine(piece, number, table_header, "" if is_heading else heading)
        if is_rule:
            table_header = f"{previous}\n{line}\n"
        previous = line


def _split_long_line(line: str, size: int) -> Iterator[str]:
    start = 0
    while len(line) - start > size:
        end = line.rfind(" ", start + size // 2, start + size) + 1 or start + size
        yield line[start:end]
        start = end
    yield line[start:]
