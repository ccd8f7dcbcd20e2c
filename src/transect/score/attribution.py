"""Where a table's points were lost: in retrieval, in reading or in writing down. The trace tells."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from transect.records import CellVerdict, Step, Table
from transect.tables.cells import bears, fold, is_blank
from transect.web.reading import without_links


class _Line(NamedTuple):
    text: str
    context: str  # what the line is about: its page's title, its heading, and its table's header or the line before


def attribute_cells(table: Table, verdicts: Sequence[CellVerdict], trace: Sequence[Step]) -> tuple[CellVerdict, ...]:
    """Set `origin` on wrong and blank cells, and `supported` on filled ones.

    A value counts as shown only where its member is named too, since a "3" or a "2019" is on almost any page.
    """
    lines = [(line, fold(line.text + "\n" + line.context)) for line in dict.fromkeys(_lines(trace))]
    columns = {column.name: column for column in table.columns}
    aliases = {(note.row, note.column): note.aliases for note in table.notes}
    names: dict[int, list[tuple[str, set[str]]]] = {}
    for cell in verdicts:
        if cell.column in table.key:
            spellings = {cell.gold, cell.answer, *aliases.get((cell.row, cell.column), ())}
            names.setdefault(cell.row, []).append((cell.column, {text for text in spellings if fold(text)}))

    def passages(row: int) -> str:
        found = lines
        for column, spellings in names.get(row, ()):
            for_search = [(text, fold(text)) for text in spellings]
            found = (
                [
                    (line, folded)
                    for line, folded in found
                    # The cheap test first: `bears` then rules out a name inside a longer word or number.
                    if any(
                        key in folded and bears(f"{line.text}\n{line.context}", text, columns[column])
                        for text, key in for_search
                    )
                ]
                if spellings
                else found
            )
        return "\n".join(line.text for line, _ in found)

    shown = {row: passages(row) for row in {cell.row for cell in verdicts}}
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


def _lines(trace: Sequence[Step]) -> Iterator[_Line]:
    for step in trace:
        if step.urls and not step.error:
            text = without_links(step.output)
            for page in text.split("\n\n") if step.tool == "search" else [text]:
                yield from _page_lines([line for line in page.splitlines() if line.strip() not in step.urls])


def _page_lines(lines: Sequence[str]) -> Iterator[_Line]:
    title = heading = near = ""
    in_table = False
    for line in lines:
        title = title or line
        if not line.strip():
            near, in_table = "", False
            continue
        is_row = line.lstrip().startswith("|")
        if line.startswith("#"):
            heading = line
        yield _Line(line, f"{title}\n{heading}\n{near if is_row == in_table else ''}")
        if not (is_row and in_table):  # a table's rows keep its header, and never each other
            near, in_table = line, is_row
