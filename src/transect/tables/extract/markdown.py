"""Pipe tables, in all the ways that models write them."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import accumulate

from transect.tables.extract.raw import MAX_COLUMNS, Shelf, same_header

_PIPE = re.compile(r"(?<!\\)\|")
_SPACED_PIPE = re.compile(r"(?<![^ \t])\||(?<!\\)\|(?![^ \t])")
_ENCLOSED = re.compile(r"`[^`\n]{1,300}`|\[[^\[\]\n]{1,300}\]\([^()\s]{1,500}\)|\[\[[^\[\]\n]{1,300}\]\]")
_OTHER_PIPES = str.maketrans(dict.fromkeys("｜│┃║", "|"))
_ANY_PIPE = re.compile("[|｜│┃║]")
_RULE = re.compile(r"[-–—－=─━═:：+|｜│├┼┤┌┬┐└┴┘┏┳┓┡╇┩╞╪╡╭╮╰╯\s]+")
_DASH = re.compile("[-–—－=─━═]")
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_WRAPPER = r"```+(?:markdown|md|text|table)?|</?(?:answer|markdown|final_answer|result|output)>"
_LEAD = re.compile(rf"(?:[>\s\ufeff\u200b]|{_WRAPPER}|(?:[-*]|\d{{1,3}}\.) (?=\|))*+", re.IGNORECASE)
_TAIL = re.compile(rf"(?:\s|{_WRAPPER})++", re.IGNORECASE)
_FIRST_RULE = re.compile(r"\|[ \t]*(?=\|[ \t]*:?-{3,}:?[ \t]*\|)")
_FOOTNOTE = re.compile(
    r"[*_※ ]*(?:sources?|notes?|출처|참고|비고|주|(?:数据|资料)?来源|备注|注|出典)[*_]*[:：]", re.IGNORECASE
)
_LONGEST_CELL = 500  # lines


@dataclass
class _Table:
    offset: int
    header: list[str]
    ruled: bool
    framed: bool  # its lines begin with a pipe
    rows: list[list[str]] = field(default_factory=list)


def read_markdown(text: str, shelf: Shelf, whole: Collection[str] = ()) -> str:
    """Add the pipe tables of `text`. Return it with spaces in place of the lines that are surely theirs."""
    if not _ANY_PIPE.search(text):
        return text
    raw = text.split("\n")
    offsets = list(accumulate((len(line) + 1 for line in raw), initial=0))
    lines = [_bare(line) for line in raw]
    taken: set[int] = set()
    table: _Table | None = None
    gap = ""  # what came since the table's last line: nothing, "space" or "prose"
    at = 0
    while at < len(lines):
        line, first = lines[at], at
        at += 1
        if _is_rule(line):
            continue
        if not _ANY_PIPE.search(line):
            gap = "prose" if line.strip(".… ") or gap == "prose" else "space"
            continue
        ruled = at < len(lines) and _is_rule(lines[at]) and bool(_ANY_PIPE.search(lines[at]) or "+" in lines[at])
        cells = _split(line)
        framed = bool(_ANY_PIPE.match(line))
        if table and _continues(table, cells, gap, ruled=ruled, framed=framed):
            if len(cells) <= len(table.header) and table.framed and not _ANY_PIPE.match(line[-1]):
                line, at = _join_lines(raw, lines, first, len(table.header))
                cells = _split(line)
            table.rows.append(cells if len(cells) == len(table.header) else _mend(line, len(table.header), whole))
            shelf.check(len(table.rows), 0)
        elif ruled or framed or (at < len(lines) and len(_split(lines[at])) == len(cells) > 1):
            _shelve(table, shelf)
            if ruled:
                cells, framed = _header(line, len(_split(lines[at])), whole)
            table = _Table(offsets[first], cells, ruled, framed)
        else:
            gap = "prose"
            continue
        gap = ""
        if table.ruled or table.framed:
            taken.update(range(first, at))
    _shelve(table, shelf)
    return "\n".join(" " * len(line) if at in taken else line for at, line in enumerate(raw))


def unfold(text: str) -> str:
    """Give its line breaks back to a table that was written on one line, with `\\n` spelt out or with none."""
    if "|\\n|" not in text and "| \\n|" not in text and not _FIRST_RULE.search(text):
        return text
    return "\n".join(map(_unfold_line, text.split("\n")))


def _unfold_line(line: str) -> str:
    if not line.lstrip().startswith(("{", "[", '"')) and re.search(r"\| ?\\n\|[ :]*-", line):
        return line.replace("\\n", "\n")
    rule = _FIRST_RULE.search(line)
    if not rule or not re.search(r"\|[^|]*\w", line[: rule.start()][-2_000:]):
        return line
    lead, _, rest = line.partition("|")
    cells = _PIPE.split(rest)
    width = len(_PIPE.findall(line[: rule.start()]))
    if len(cells) < 2 * width + 1 or any(between.strip() for between in cells[width : -1 : width + 1]):
        return line
    if not _is_rule("|".join(cells[width + 1 : 2 * width + 1])):
        return line
    rows = ("|" + "|".join(cells[at : at + width]) + "|" for at in range(0, len(cells) - 1, width + 1))
    return "\n".join([lead, *rows])


def _bare(line: str) -> str:
    """A line without the quote marks, fences and tags that stick to its ends."""
    lead = _LEAD.match(line)
    line = line[lead.end() if lead else 0 :].rstrip()
    if line.endswith(("`", ">")):
        body, pipe, tail = line.rpartition("|")
        if pipe and _TAIL.fullmatch(tail):
            return body + pipe
    return line


def _is_rule(line: str) -> bool:
    return bool(_RULE.fullmatch(line) and _DASH.search(line))


def _split(line: str, pipe: re.Pattern[str] = _PIPE) -> list[str]:
    if "|" not in line or line[0] in "｜│┃║":
        line = line.translate(_OTHER_PIPES)
    cells = line.split("|") if pipe is _PIPE and "\\" not in line else pipe.split(line)
    if len(cells) > 1 and not cells[-1]:
        cells.pop()
    if len(cells) > 1 and not cells[0]:
        del cells[0]
    if "\\" in line or "<" in line:
        return [_BREAK.sub("\n", cell.replace("\\|", "|")) for cell in cells]
    return cells


def _header(line: str, width: int, whole: Collection[str]) -> tuple[list[str], bool]:
    """The cells of a header above a rule of `width` cells, and whether they are framed."""
    cells = _split(line)
    framed = bool(_ANY_PIPE.match(line))
    if not framed and len(cells) == width + 1 and _ANY_PIPE.match(line[-1]):
        return cells[1:], True  # a sentence runs into the header
    mended = _split(_escape(line, whole)) if width < len(cells) <= MAX_COLUMNS else cells
    return mended if len(mended) == width else cells, framed


def _escape(line: str, whole: Collection[str]) -> str:
    for value in whole:
        line = line.replace(value, _PIPE.sub(r"\\|", value)) if value in line else line
    return line


def _continues(table: _Table, cells: list[str], gap: str, *, ruled: bool, framed: bool) -> bool:
    """Whether a line is a row of the table above it, rather than prose or the header of a new one."""
    as_wide = len(cells) == len(table.header)
    if not framed and _FOOTNOTE.match(cells[0]):
        return False
    if not gap:
        if ruled and not (as_wide and table.ruled):
            return False
        return framed or as_wide or not table.framed
    if ruled or same_header(cells, table.header):
        return False
    if gap == "space":
        return framed == table.framed and (as_wide or (framed and table.ruled and len(cells) > 1))
    return table.ruled and table.framed and framed and as_wide


def _join_lines(raw: list[str], lines: list[str], first: int, width: int) -> tuple[str, int]:
    """A row whose cells hold real line breaks, and the line after it. A row that was only cut short stays as it is."""
    pipes = len(_PIPE.findall(lines[first]))
    opening = raw[first][: raw[first].find("|") + 1]
    if not opening:
        return lines[first], first + 1
    for at in range(first + 1, min(len(lines), first + _LONGEST_CELL)):
        if raw[at].startswith((opening, "```")):
            break
        pipes += len(_PIPE.findall(raw[at]))
        if pipes > width and lines[at].endswith("|"):
            return "\n".join([raw[first][len(opening) - 1 :], *raw[first + 1 : at + 1]]).rstrip(), at + 1
    return lines[first], first + 1


def _mend(line: str, width: int, whole: Collection[str]) -> list[str]:
    """Split a row that has too many or too few cells in whichever way gives `width` of them."""
    cells = _split(line)
    if len(cells) < width:
        wider = _split(line.translate(_OTHER_PIPES))
        return wider if len(wider) == width else cells
    if len(cells) == width or len(cells) > 2 * MAX_COLUMNS:
        return cells
    line = _escape(line, whole)
    enclosed = _ENCLOSED.sub(lambda found: _PIPE.sub(r"\\|", found[0]), line)
    for other in (_split(line), _split(enclosed), _split(enclosed, _SPACED_PIPE)):
        if len(other) == width:
            return other
    return cells


def _shelve(table: _Table | None, shelf: Shelf) -> None:
    if table is None or not (table.ruled or table.rows):
        return
    header, rows = table.header, table.rows
    if rows and not "".join(header).strip():
        header, rows = rows[0], rows[1:]
    shelf.add(table.offset, header, rows, loose=not (table.ruled or table.framed))
