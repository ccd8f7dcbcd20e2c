"""Read the Markdown pipe tables in a reply, tolerating the many ways in which models get them wrong.

A separator is the line of dashes under a header. A framed line is one that begins with a pipe.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Literal

from transect.cells.lexicon import word_pattern
from transect.tables.extract.captions import heading_text
from transect.tables.extract.raw import MAX_COLUMNS, TableCollector, same_header

_PIPE = re.compile(r"(?<!\\)\|")
_SPACED_PIPE = re.compile(r"(?<![^ \t])\||(?<!\\)\|(?![^ \t])")
_CODE_OR_LINK = re.compile(r"`[^`\n]{1,300}`|\[[^\[\]\n]{1,300}\]\([^()\s]{1,500}\)|\[\[[^\[\]\n]{1,300}\]\]")
_OTHER_PIPES = str.maketrans(dict.fromkeys("｜│┃║", "|"))
_ANY_PIPE = re.compile("[|｜│┃║]")
_SEPARATOR = re.compile(r"[-–—－=─━═:：+|｜│├┼┤┌┬┐└┴┘┏┳┓┡╇┩╞╪╡╭╮╰╯\s]+")
_DASH = re.compile("[-–—－=─━═]")
_LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_WRAPPER = r"```+(?:markdown|md|text|table)?|</?(?:answer|markdown|final_answer|result|output)>"
_LEADING_WRAPPERS = re.compile(rf"(?:[>\s\ufeff\u200b]|{_WRAPPER}|(?:[-*]|\d{{1,3}}\.) (?=\|))*+", re.IGNORECASE)
_TRAILING_WRAPPERS = re.compile(rf"(?:\s|{_WRAPPER})++", re.IGNORECASE)
_INLINE_SEPARATOR = re.compile(r"\|[ \t]*(?=\|[ \t]*:?-{3,}:?[ \t]*\|)")
_FOOTNOTE = word_pattern(r"[*_※ ]*<tables.footnote_labels>[*_]*[:：]", re.IGNORECASE)
_MAX_CELL_LINES = 500


@dataclass
class _PipeTable:
    offset: int
    header: list[str]
    has_separator: bool
    framed: bool
    rows: list[list[str]] = field(default_factory=list)
    headings: dict[int, str] = field(default_factory=dict)  # between its rows, by the position of the row below

    @property
    def may_be_prose(self) -> bool:
        return not (self.has_separator or self.framed)


def read_markdown(text: str, collector: TableCollector, values_with_pipes: Collection[str] = ()) -> str:
    """Add the pipe tables of `text` to `collector`. Returns the text with the lines of sure tables blanked out."""
    if not _ANY_PIPE.search(text):
        return text
    return _MarkdownReader(text, collector, values_with_pipes).read()


class _MarkdownReader:
    def __init__(self, text: str, collector: TableCollector, values_with_pipes: Collection[str]) -> None:
        self.collector, self.values_with_pipes = collector, values_with_pipes
        self.raw_lines = text.split("\n")
        self.lines = [_strip_wrappers(line) for line in self.raw_lines]
        self.offsets = list(accumulate((len(line) + 1 for line in self.raw_lines), initial=0))
        self.table: _PipeTable | None = None  # the one being read
        self.gap: Literal["none", "blank lines", "prose"] = "none"  # what has come since its last line
        self.table_lines: set[int] = set()

    def read(self) -> str:
        number = 0
        while number < len(self.lines):
            number = self._read_line(number)
        _collect(self.table, self.collector)
        return "\n".join(
            " " * len(line) if number in self.table_lines else line for number, line in enumerate(self.raw_lines)
        )

    def _read_line(self, number: int) -> int:
        """Read the header, row or other text that starts on a line. Returns the number of the line after it."""
        line, end = self.lines[number], number + 1
        if _is_separator(line):
            return end
        if not _ANY_PIPE.search(line):
            self.gap = "prose" if line.strip(".… ") or self.gap == "prose" else "blank lines"
            if self.table and (heading := heading_text(line)):
                self.table.headings[len(self.table.rows)] = heading
            return end
        below = self.lines[end] if end < len(self.lines) else ""
        has_separator = _is_separator(below) and bool(_ANY_PIPE.search(below) or "+" in below)
        cells, framed = _split(line), bool(_ANY_PIPE.match(line))
        if self.table and self._continues(self.table, cells, has_separator=has_separator, framed=framed):
            end = self._add_row(self.table, number, cells)
        elif has_separator or framed or len(_split(below)) == len(cells) > 1:
            _collect(self.table, self.collector)
            if has_separator:
                cells, framed = _split_header(line, len(_split(below)), self.values_with_pipes)
            self.table = _PipeTable(self.offsets[number], cells, has_separator, framed)
        else:
            self.gap = "prose"
            return end
        self.gap = "none"
        if not self.table.may_be_prose:
            self.table_lines.update(range(number, end))
        return end

    def _continues(self, table: _PipeTable, cells: list[str], *, has_separator: bool, framed: bool) -> bool:
        """Whether a line is a row of the table above it, and not prose or the header of a new table."""
        same_width = len(cells) == len(table.header)
        if not framed and _FOOTNOTE(self.collector.lexicon).match(cells[0]):
            return False
        if self.gap == "none":
            if has_separator and not (same_width and table.has_separator):
                return False
            return framed or same_width or not table.framed
        if has_separator or same_header(cells, table.header) or framed != table.framed:
            return False
        well_formed = framed and table.has_separator
        if self.gap == "blank lines":
            return same_width or (well_formed and len(cells) > 1)
        return well_formed and same_width

    def _add_row(self, table: _PipeTable, number: int, cells: list[str]) -> int:
        """Add the row that starts on a line. Returns the number of the line after it."""
        line, end, width = self.lines[number], number + 1, len(table.header)
        if len(cells) <= width and table.framed and not _ANY_PIPE.match(line[-1]):
            line, end = self._join_lines(number, width)
            cells = _split(line)
        table.rows.append(cells if len(cells) == width else _split_to_width(line, width, self.values_with_pipes))
        self.collector.check_size(len(table.rows), 0)
        return end

    def _join_lines(self, first: int, width: int) -> tuple[str, int]:
        """A row whose cells hold real line breaks, and the number of the next line. A cut-off row stays as it is."""
        raw, lines = self.raw_lines, self.lines
        pipes = len(_PIPE.findall(lines[first]))
        opening = raw[first][: raw[first].find("|") + 1]
        if not opening:
            return lines[first], first + 1
        for last in range(first + 1, min(len(lines), first + _MAX_CELL_LINES)):
            if raw[last].startswith((opening, "```")):
                break
            pipes += len(_PIPE.findall(raw[last]))
            if pipes > width and lines[last].endswith("|"):
                return "\n".join([raw[first][len(opening) - 1 :], *raw[first + 1 : last + 1]]).rstrip(), last + 1
        return lines[first], first + 1


def restore_line_breaks(text: str) -> str:
    """Split up any table that was written on one line, with a literal `\\n` between its rows or with nothing."""
    if "|\\n|" not in text and "| \\n|" not in text and not _INLINE_SEPARATOR.search(text):
        return text
    return "\n".join(map(_restore_line_breaks, text.split("\n")))


def _restore_line_breaks(line: str) -> str:
    if not line.lstrip().startswith(("{", "[", '"')) and re.search(r"\| ?\\n\|[ :]*-", line):
        return line.replace("\\n", "\n")
    separator = _INLINE_SEPARATOR.search(line)
    if not separator or not re.search(r"\|[^|]*\w", line[: separator.start()][-2_000:]):
        return line
    lead, _, rest = line.partition("|")
    cells = _PIPE.split(rest)
    width = len(_PIPE.findall(line[: separator.start()]))
    if len(cells) < 2 * width + 1 or any(between.strip() for between in cells[width : -1 : width + 1]):
        return line
    if not _is_separator("|".join(cells[width + 1 : 2 * width + 1])):
        return line
    rows = ("|" + "|".join(cells[at : at + width]) + "|" for at in range(0, len(cells) - 1, width + 1))
    return "\n".join([lead, *rows])


def _strip_wrappers(line: str) -> str:
    """A line without the blockquote marks, list markers, code fences and tags at its ends."""
    lead = _LEADING_WRAPPERS.match(line)
    line = line[lead.end() if lead else 0 :].rstrip()
    if line.endswith(("`", ">")):
        body, pipe, tail = line.rpartition("|")
        if pipe and _TRAILING_WRAPPERS.fullmatch(tail):
            return body + pipe
    return line


def _is_separator(line: str) -> bool:
    return bool(_SEPARATOR.fullmatch(line) and _DASH.search(line))


def _split(line: str, pipe: re.Pattern[str] = _PIPE) -> list[str]:
    if "|" not in line or line[0] in "｜│┃║":
        line = line.translate(_OTHER_PIPES)
    cells = line.split("|") if pipe is _PIPE and "\\" not in line else pipe.split(line)
    if len(cells) > 1 and not cells[-1]:
        cells.pop()
    if len(cells) > 1 and not cells[0]:
        del cells[0]
    if "\\" in line or "<" in line:
        return [_LINE_BREAK.sub("\n", cell.replace("\\|", "|")) for cell in cells]
    return cells


def _split_header(line: str, width: int, values_with_pipes: Collection[str]) -> tuple[list[str], bool]:
    """The cells of a header above a separator of `width` cells, and whether they are framed."""
    cells = _split(line)
    framed = bool(_ANY_PIPE.match(line))
    if not framed and len(cells) == width + 1 and _ANY_PIPE.match(line[-1]):
        return cells[1:], True  # a sentence runs into the header
    escaped = _split(_escape_pipes(line, values_with_pipes)) if width < len(cells) <= MAX_COLUMNS else cells
    return escaped if len(escaped) == width else cells, framed


def _escape_pipes(line: str, values_with_pipes: Collection[str]) -> str:
    for value in values_with_pipes:
        line = line.replace(value, _PIPE.sub(r"\\|", value)) if value in line else line
    return line


def _split_to_width(line: str, width: int, values_with_pipes: Collection[str]) -> list[str]:
    """Split a row that has too many or too few cells in whichever way gives `width` of them."""
    cells = _split(line)
    if len(cells) < width:
        wider = _split(line.translate(_OTHER_PIPES))
        return wider if len(wider) == width else cells
    if len(cells) == width or len(cells) > 2 * MAX_COLUMNS:
        return cells
    line = _escape_pipes(line, values_with_pipes)
    enclosed = _CODE_OR_LINK.sub(lambda found: _PIPE.sub(r"\\|", found[0]), line)
    for other in (_split(line), _split(enclosed), _split(enclosed, _SPACED_PIPE)):
        if len(other) == width:
            return other
    return cells


def _rows_on_one_line(cells: list[str]) -> list[list[str]]:
    """Split `| a | b | | c | d |` at the empty cells between its rows, if they come at even intervals."""
    width = next((at for at, cell in enumerate(cells) if not cell.strip()), 0)
    if width < 2 or (len(cells) + 1) % (width + 1) or any(cell.strip() for cell in cells[width :: width + 1]):
        return [cells]
    return [cells[at : at + width] for at in range(0, len(cells), width + 1)]


def _collect(table: _PipeTable | None, collector: TableCollector) -> None:
    if table is None:
        return
    header, rows = table.header, table.rows
    if not (table.has_separator or rows):
        if table.framed and len(header) > 1:  # it may be one row with no header, or a whole table on one line
            header, *rows = _rows_on_one_line(header)
            collector.add(table.offset, header, rows, loose=True)
        return
    headings = {position: text for position, text in table.headings.items() if position < len(rows)}
    if rows and not "".join(header).strip():
        header, rows = rows[0], rows[1:]
        headings = {position - 1: text for position, text in headings.items()}
    collector.add(table.offset, header, rows, loose=table.may_be_prose, headings=headings)
