"""Where a table's points were lost: in retrieval, in reading or in writing down. The trace tells."""

from collections.abc import Sequence

from transect.cells import bears, fold, is_blank
from transect.records import CellVerdict, Column, Step, Table
from transect.web.pages.mentions import Member, page_lines
from transect.web.tools import is_web_step, shown_texts


def attribute_cells(table: Table, verdicts: Sequence[CellVerdict], trace: Sequence[Step]) -> tuple[CellVerdict, ...]:
    """Set `origin` on wrong and blank cells, and `supported` on filled ones, where the trace can tell.

    A value counts as shown only on a line about its member.
    """
    if not _tells_all(trace):
        return tuple(verdicts)
    texts = dict.fromkeys(text for step in trace for text in shown_texts(step))
    read = ([line for line in page_lines(text) if line.text.strip()] for text in texts)
    pages = [("\n".join(fold(line.text) for line in page), page) for page in read]
    columns = {column.name: column for column in table.columns}
    aliases = {(note.row, note.column): note.aliases for note in table.notes}
    answered = {(cell.row, cell.column): (cell.answer,) for cell in verdicts}

    def spellings(row: int, name: str) -> tuple[Column, set[str]]:
        gold = table.rows[row][table.names.index(name)]
        return columns[name], {gold, *answered.get((row, name), ()), *aliases.get((row, name), ())}

    members = [Member(spellings(row, name) for name in table.key) for row in range(len(table.rows))]

    def passages(member: Member) -> str:
        lines = (line for words, page in pages if member.may_be_in(words) for line in page)
        return "\n".join(dict.fromkeys(line.text for line in lines if member.owns(line, members)))

    shown = {row: passages(members[row]) for row in {cell.row for cell in verdicts}}
    attributed = []
    for cell in verdicts:
        column, text = columns[cell.column], shown[cell.row]
        if not is_blank(cell.answer):
            cell = cell.replace(supported=bool(text) and (cell.column in table.key or bears(text, cell.answer, column)))
        if cell.status in ("wrong", "blank") and not is_blank(cell.gold):
            golds = (cell.gold, *aliases.get((cell.row, cell.column), ()))
            lost = "retrieved but misread" if cell.status == "wrong" else "retrieved but left out"
            cell = cell.replace(origin=lost if any(bears(text, gold, column) for gold in golds) else "never retrieved")
        attributed.append(cell)
    return tuple(attributed)


def _tells_all(trace: Sequence[Step]) -> bool:
    """A hosted agent's steps, steps without their output, or only unknown tools: "never retrieved" would be a guess."""
    calls = [step for step in trace if step.tool != "model"]
    web = [step for step in calls if is_web_step(step)]
    partial = any(step.tool.startswith("hosted-") or not (step.output or step.error) for step in web)
    return not partial and bool(web or not calls)
