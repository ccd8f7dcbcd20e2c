"""What the table judge is shown. `prompts/table.txt` explains each section to it.

The system message depends only on the task, so that a provider can cache it. The user message holds one answer's text.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from transect.cells.parse.units import unit_name
from transect.judges.ask import prompt
from transect.models.prompts import fence
from transect.records import CellVerdict, Doubt, Task, digest
from transect.tables.cell_verdicts import Cells
from transect.tables.gold import PreparedGold
from transect.tables.grade import TableResult
from transect.tables.select_table import AnswerRow

# The heading for each kind of doubt that is asked as a numbered item, in the order in which they are shown.
SECTIONS = {"subject": "subject", "table": "tables", "header": "headers", "key": "members", "cell": "cells"}
MAX_SHOWN_CELL = 300  # characters of a cell in a row. A numbered item is never shortened
_SUBJECT_ROWS = 20  # a table's subject shows in its first rows
_MAX_SUBJECT_TEXT = 20_000  # characters


class Item(NamedTuple):
    """A doubt that is asked as a yes-or-no question, with the lines that come before it as evidence."""

    doubt: Doubt
    context: str = ""  # shown once for consecutive items that share it
    label: str = ""


class Lists(NamedTuple):
    """Members and rows for the judge to pair: all of an answer's leftovers, or a part of them."""

    members: Sequence[AnswerRow]
    rows: Sequence[AnswerRow]


def table_prompt_hash() -> str:
    """The hash of the table judge's prompt, for the signature."""
    return digest(prompt("table"))[:8]


def system_message(task: Task, gold: PreparedGold) -> str:
    """The instructions, with the whole question, its date, and each column's unit and rule."""
    lines = ["The task:", fence("question", task.full_request)]
    if task.as_of:
        lines.append(f"The gold was true on {task.as_of}.")
    lines.append("Its columns:")
    first_with_rule: dict[str, str] = {}
    for position, column in enumerate(gold.table.columns):
        lines.append("; ".join([f"- {_as_json(column.name)}", *_column_facts(gold, position)]))
        if rule := " ".join(column.instruction.split()):
            first = first_with_rule.setdefault(rule, column.name)
            lines.append(f"  rule: {rule}" if first == column.name else f"  rule: as for {_as_json(first)}")
    return prompt("table").replace("{task}", "\n".join(lines))


def _column_facts(gold: PreparedGold, column: int) -> Iterator[str]:
    comparator = gold.comparators[column]
    if column in gold.key:
        yield "part of the key" if len(gold.key) > 1 else "the key"
    if comparator.header.unit and (unit := unit_name(comparator.header.unit, gold.lexicon)):
        yield f"unit: {unit}"
    if comparator.header.scale > 1:
        yield f"a bare number is in multiples of {comparator.header.scale:,}"
    if comparator.kind == "number" and comparator.tolerance:
        yield f"numbers may differ by {float(100 * comparator.tolerance):g}%"
    if comparator.column.days and column not in gold.key:
        yield f"dates may differ by {comparator.column.days} days"


def subject_doubt(entity: str, reply: str) -> Doubt:
    """Whether a reply is about a task's hidden subject. The judge sees its prose, and the first rows of its tables."""
    lines, rows = [], 0
    for line in reply.splitlines():
        is_row = line.count("|") >= 2
        rows += is_row
        if not is_row or rows <= _SUBJECT_ROWS:
            lines.append(line)
    text = "\n".join(lines)
    if len(text) > _MAX_SUBJECT_TEXT:
        text = f"{text[: _MAX_SUBJECT_TEXT // 2]}…{text[-_MAX_SUBJECT_TEXT // 2 :]}"
    return Doubt("subject", "", entity, text)


def items_for(doubts: Sequence[Doubt], result: TableResult) -> list[Item]:
    """The doubts with their evidence from the answer that raised them, by section and then by row."""
    rows = _rows_by_cell(result.verdicts)
    items = []
    for doubt in doubts:
        if doubt.about in ("key", "cell"):
            # A doubt's gold may be an alias, which no verdict holds.
            row = rows.get((doubt.column, doubt.gold, doubt.answer)) or rows.get((doubt.column, None, doubt.answer))
            items.append(Item(doubt, _row_context(row) if row else "", _column_label(doubt.column, result.headers)))
        elif examples := result.header_examples.get(doubt):
            values = f"gold values {row_text(tuple(examples.gold))}\nanswer values {row_text(tuple(examples.answer))}"
            items.append(Item(doubt, label=values))
        else:
            items.append(Item(doubt))
    return sorted(items, key=lambda item: (list(SECTIONS).index(item.doubt.about), item.context, item.doubt))


def _rows_by_cell(verdicts: Sequence[CellVerdict]) -> dict[tuple[str, str | None, str], list[CellVerdict]]:
    """For each unsure cell, the first row that has it."""
    rows: dict[tuple[str, str | None, str], list[CellVerdict]] = {}
    for _, group in groupby(verdicts, lambda verdict: verdict.row):
        row = list(group)
        for cell in row:
            if not cell.sure:
                rows.setdefault((cell.column, cell.gold, cell.answer), row)
                rows.setdefault((cell.column, None, cell.answer), row)
    return rows


def _row_context(row: Sequence[CellVerdict]) -> str:
    gold, answer = tuple(cell.gold for cell in row), tuple(cell.answer for cell in row)
    return f"gold row {row_text(gold)}\nanswer row {row_text(answer)}"


def _column_label(column: str, headers: Mapping[str, str]) -> str:
    """The answer's own header is shown too, since it may hold another unit."""
    header = headers.get(column, column)
    own = "" if header == column else f", which the answer heads {_as_json(_shortened(header))}"
    return f"column {_as_json(column)}{own}"


def user_message(items: Sequence[Item], lists: Lists | None) -> str:
    """The items, numbered from 1, and the lists to pair."""
    lines, above = [], None
    for number, item in enumerate(items, 1):
        new_section = above is None or above.doubt.about != item.doubt.about
        if new_section:
            lines.append(SECTIONS[item.doubt.about])
        if item.context and (new_section or (above and above.context != item.context)):
            lines.append(item.context)
        if item.label:
            lines.append(item.label)
        lines.append(f"{number}. {_as_json([item.doubt.gold, item.doubt.answer])}")
        above = item
    if lists:
        lines.append("unpaired")
        lines += [f"G{number} {row_text(member.cells)}" for number, member in enumerate(lists.members, 1)]
        lines += [f"A{number} {row_text(row.cells)}" for number, row in enumerate(lists.rows, 1)]
    return "\n".join(lines)


def row_text(cells: Cells) -> str:
    """A row as the judge sees it."""
    return _as_json([cell and _shortened(cell) for cell in cells])


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_SHOWN_CELL else f"{text[:MAX_SHOWN_CELL]}…"


def _as_json(value: object) -> str:
    """JSON keeps a cell on its own line and inside its quotes, whatever it holds."""
    return json.dumps(value, ensure_ascii=False).replace("\u2028", " ").replace("\u2029", " ").replace("\x85", " ")
