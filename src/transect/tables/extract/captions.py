"""The text around each table of a reply, which may say what the table is, or give its unit or a part of its key."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_REACH = 2_000  # characters above a table that are read
_MAX_LINE = 400  # characters of a line that are kept
_HEADING = re.compile(
    r"^ {0,3}(?:(?P<marks>#{1,6}) *(?P<title>[^\n]{1,300})|(?:\d{1,2}\. )?\*\*(?P<bold>[^*|\n]{1,200})\*\*[:： ]*)$"
    r"|<h(?P<level>[1-6])[^<>]{0,200}>(?P<html>[^<>]{1,300})",
    re.MULTILINE,
)
_BOLD_LEVEL = 7  # a line in bold is a heading below all others
_HTML_CAPTION = re.compile(r"<table[^<>]{0,300}>\s{0,100}<caption[^<>]{0,200}>(.{1,400}?)</caption", re.I | re.DOTALL)
_TAG = re.compile(r"</?[a-zA-Z][^<>]{0,200}>")
_FENCE = re.compile(r"\s*(?:```|~~~)")
_TABLE_LINE = re.compile(r"[|｜│].*[|｜│]|</table|^\s*[\]}],?\s*$", re.IGNORECASE)
_END_OF_TABLE = re.compile(r"</table>|\n(?![ \t]*[|｜│<])", re.IGNORECASE)


class Caption(NamedTuple):
    """The text that goes with one table."""

    heading: str = ""  # the last heading between the table before and this one
    lines: tuple[str, ...] = ()  # the text between that heading, or the table before, and this table
    sections: tuple[str, ...] = ()  # the headings of the sections that the table is in, the innermost first
    below: str = ""  # the first line after the table, if no other table follows
    row_headings: tuple[str, ...] = ()  # if headings stand between its rows: for each row, the last one above it

    @property
    def title(self) -> str:
        return self.heading or (self.lines[-1] if self.lines else "")

    @property
    def text(self) -> str:
        return " ".join((self.heading, *self.lines)).strip()


def heading_text(line: str) -> str:
    """The text of a line that is a heading or all bold. Otherwise ""."""
    found = _HEADING.match(line)
    return _title(found) if found else ""


def _title(heading: re.Match[str]) -> str:
    return (heading["title"] or heading["bold"] or heading["html"]).strip("*#:： ")


def read_captions(text: str, offsets: Sequence[int]) -> Iterator[Caption]:
    """The caption of each table. `offsets` are where the tables start, in order."""
    sections: list[tuple[int, str]] = []
    previous = None
    for offset in offsets:
        heading, start = "", previous or 0
        for found in _HEADING.finditer(text, start, offset):
            level = len(found["marks"] or "") or int(found["level"] or _BOLD_LEVEL)
            heading, start = _title(found), found.end()
            sections = [*(section for section in sections if section[0] < level), (level, heading)]
        lines = _last_lines(text[max(start, offset - _REACH) : offset], after_table=start == previous)
        titles = [title for _, title in reversed(sections)]
        if own := _HTML_CAPTION.match(text, offset):
            heading = _TAG.sub("", own[1]).strip()
            titles.insert(0, heading)
        yield Caption(heading, lines, tuple(titles), _line_below(text, offset) if offset == offsets[-1] else "")
        previous = offset


def _last_lines(text: str, *, after_table: bool) -> tuple[str, ...]:
    """The lines of prose at the end of a text. If `after_table`, the text starts with the lines of another table."""
    lines: list[str] = []
    fences = 0
    paragraph_start = 0  # the number of lines read when the last blank line was met
    for line in reversed(text.split("\n")):
        is_fence = bool(_FENCE.match(line))
        fences += is_fence
        if _TABLE_LINE.search(line[-_MAX_LINE:]) or (is_fence and after_table and (lines or fences > 1)):
            return tuple(reversed(lines))
        if not line.strip():
            paragraph_start = len(lines)
        elif not is_fence and (prose := _TAG.sub("", line[-_MAX_LINE:]).strip("-=_*> \t")):
            lines.append(prose)
    return tuple(reversed(lines[:paragraph_start] if after_table else lines))


def _line_below(text: str, offset: int) -> str:
    end = _END_OF_TABLE.search(text, offset)
    lines = text[end.end() : end.end() + _MAX_LINE].split("\n") if end else []
    return next((line.strip() for line in lines if line.strip() and not _FENCE.match(line)), "")
