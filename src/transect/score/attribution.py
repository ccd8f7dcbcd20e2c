"""Where a table's points were lost, according to the agent's trace: in retrieving a value, reading it or writing it."""

from collections.abc import Sequence

from transect.cells import DEFAULT_LEXICON, Lexicon, Rule, fold, is_blank
from transect.cells.search import contains_value
from transect.records import CellVerdict, Column, Step, Table
from transect.web.pages.mentions import Member, page_lines
from transect.web.tools import is_web_step, shown_texts


def attribute_cells(
    table: Table, verdicts: Sequence[CellVerdict], trace: Sequence[Step], lexicon: Lexicon = DEFAULT_LEXICON
) -> tuple[CellVerdict, ...]:
    """Set `origin` on wrong and blank cells, and `supported` on filled ones, if the trace shows all that was read.

    A value counts as retrieved only if it is on a line about its member.
    """
    if not is_complete(trace):
        return tuple(verdicts)
    columns = {column.name: column for column in table.columns}
    aliases = {(note.row, note.column): note.aliases for note in table.notes}
    retrieved = _retrieved_text(_members(table, verdicts, lexicon), {cell.row for cell in verdicts}, trace)
    attributed = []
    for cell in verdicts:
        column, text = columns[cell.column], retrieved[cell.row]
        if not is_blank(cell.answer, lexicon):
            cell = cell.replace(
                supported=bool(text)
                and (cell.column in table.key or contains_value(text, cell.answer, column, lexicon))
            )
        # Of a column that was not matched, it is unknown whether the answer left the value out.
        if cell.status in ("wrong", "blank") and cell.rule != Rule.MISSING_COLUMN and not is_blank(cell.gold, lexicon):
            right_values = (cell.gold, *aliases.get((cell.row, cell.column), ()))
            cell = cell.replace(origin=_origin(cell, right_values, text, column, lexicon))
        attributed.append(cell)
    return tuple(attributed)


def is_complete(trace: Sequence[Step]) -> bool:
    """Whether the trace holds every text that the agent read. If not, "never retrieved" would be a guess.

    It does not with a hosted agent's steps, with steps that lack their output, or when all its tools are unknown.
    """
    tool_calls = [step for step in trace if step.tool != "model"]
    web_calls = [step for step in tool_calls if is_web_step(step)]
    if tool_calls and not web_calls:
        return False
    return not any(step.tool.startswith("hosted-") or not (step.output or step.error) for step in web_calls)


def _members(table: Table, verdicts: Sequence[CellVerdict], lexicon: Lexicon) -> list[Member]:
    """Each gold row's member, known by its key as the gold, its aliases and the answer spell it."""
    columns = {column.name: column for column in table.columns}
    aliases = {(note.row, note.column): note.aliases for note in table.notes}
    answered = {(cell.row, cell.column): (cell.answer,) for cell in verdicts}

    def spellings(row: int, name: str) -> tuple[Column, set[str]]:
        gold = table.rows[row][table.names.index(name)]
        return columns[name], {gold, *answered.get((row, name), ()), *aliases.get((row, name), ())}

    return [Member([spellings(row, name) for name in table.key], lexicon) for row in range(len(table.rows))]


def _retrieved_text(members: Sequence[Member], rows: set[int], trace: Sequence[Step]) -> dict[int, str]:
    """For each of these gold rows, the lines about its member in the texts that the agent was shown."""
    pages = []
    for text in dict.fromkeys(text for step in trace for text in shown_texts(step)):
        lines = [line for line in page_lines(text) if line.text.strip()]
        pages.append(("\n".join(fold(line.text) for line in lines), lines))

    def text_about(member: Member) -> str:
        candidates = (line for folded, lines in pages if member.may_be_in(folded) for line in lines)
        return "\n".join(dict.fromkeys(line.text for line in candidates if member.owns(line, members)))

    return {row: text_about(members[row]) for row in rows}


def _origin(cell: CellVerdict, right_values: Sequence[str], retrieved: str, column: Column, lexicon: Lexicon) -> str:
    if not any(contains_value(retrieved, value, column, lexicon) for value in right_values):
        return "never retrieved"
    return "retrieved but misread" if cell.status == "wrong" else "retrieved but left out"
