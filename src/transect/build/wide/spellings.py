"""Put a gold table's words in the task's language, and give them aliases: the page's wording, and other spellings.

Numbers, dates and codes are left alone. The comparator reads their notations, and a page may use another unit.
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from transect.build.prompts import prompt
from transect.build.wide.research import SourcedRow
from transect.cells import fold, is_blank, table_lexicon
from transect.models.prompts import fence
from transect.models.protocol import Message, Model, Request
from transect.models.structured import ask_for
from transect.records import Column, Record, Table, Task, Usage
from transect.systems.agents.ledger import SourcedValue

WORD_KINDS = ("name", "enum", "text", "list")
_VALUES_PER_CALL = 100
_TOKENS_PER_VALUE = 50

_Value = tuple[str, str]  # a column's name, and one of its distinct values


class _Spelling(Record):
    id: int
    value: str
    aliases: tuple[str, ...] = ()


class _SpellingsReply(Record):
    values: tuple[_Spelling, ...]


class _Forms(NamedTuple):
    value: str
    aliases: tuple[str, ...]


def page_aliases(entry: SourcedValue, column: Column) -> tuple[str, ...]:
    """The page's own wording of a value, if the column holds words and the wording is another text."""
    return (entry.wording,) if column.kind in WORD_KINDS and fold(entry.wording) not in ("", fold(entry.value)) else ()


async def with_spellings(task: Task, rows: Sequence[SourcedRow], model: Model) -> tuple[Table, Usage]:
    """The task's gold with its words in their usual form, and their aliases. `rows` are those it was made from."""
    table = task.gold
    assert isinstance(table, Table)
    lexicon = table_lexicon(table, task.language)
    wordings: dict[_Value, list[str]] = defaultdict(list)
    for column in table.columns:
        for row in rows:
            entry = row.get(column.name)
            if entry and column.kind in WORD_KINDS and not is_blank(entry.value, lexicon):
                wordings[column.name, entry.value] += page_aliases(entry, column)
    spellings, usage = await _ask_for_spellings(task, wordings, model)
    forms = {
        cell: _Forms(" ".join(spelling.value.split()), (cell[1], *wordings[cell], *spelling.aliases))
        for cell, spelling in spellings.items()
    }
    return _apply(table, _unambiguous(forms, table.key)), usage


async def _ask_for_spellings(
    task: Task, wordings: Mapping[_Value, Sequence[str]], model: Model
) -> tuple[dict[_Value, _Spelling], Usage]:
    cells, usage = list(wordings), Usage()
    spellings: dict[_Value, _Spelling] = {}
    for start in range(0, len(cells), _VALUES_PER_CALL):
        batch = dict(enumerate(cells[start : start + _VALUES_PER_CALL], 1))
        lines = "\n".join(
            f"{number}. {json.dumps([*cell, (wordings[cell] or cell)[-1]], ensure_ascii=False)}"
            for number, cell in batch.items()
        )
        text = f"Language: {task.language}\n{fence('question', task.prompt)}\n{fence('values', lines)}"
        messages = (Message("system", prompt("spellings")), Message("user", text))
        request = Request(messages, scope="build/spellings", expected_output=_TOKENS_PER_VALUE * len(batch))

        def is_complete(reply: _SpellingsReply, numbers: Sequence[int] = tuple(batch)) -> bool:
            return sorted(one.id for one in reply.values if one.value.strip()) == [*numbers]

        said, reply = await ask_for(_SpellingsReply, model, request, is_complete)
        spellings |= {batch[one.id]: one for one in said.values if one.value.strip()}
        usage += reply.worth
    return spellings, usage


def _unambiguous(forms: Mapping[_Value, _Forms], key: Sequence[str]) -> dict[_Value, _Forms]:
    """Two members never get one name, and an alias that also stands for another value of its column is left out."""
    originals: dict[_Value, set[str]] = defaultdict(set)
    for (name, original), (value, _) in forms.items():
        originals[name, fold(value)].add(fold(original))
    values = {
        (name, original): original if name in key and len(originals[name, fold(value)]) > 1 else value
        for (name, original), (value, _) in forms.items()
    }
    meanings: dict[_Value, set[str]] = defaultdict(set)
    for cell, (value, aliases) in forms.items():
        for text in (values[cell], value, *aliases):
            meanings[cell[0], fold(text)].add(fold(values[cell]))
    kept = {}
    for cell, value in values.items():
        distinct = {fold(alias): " ".join(alias.split()) for alias in forms[cell].aliases}
        own = [form for form in distinct if form not in ("", fold(value)) and len(meanings[cell[0], form]) == 1]
        kept[cell] = _Forms(value, tuple(distinct[form] for form in own))
    return kept


def _apply(table: Table, forms: Mapping[_Value, _Forms]) -> Table:
    """Each filled cell has one note, which holds its source."""
    cells = [
        {name: forms.get((name, value), _Forms(value, ())) for name, value in zip(table.names, row, strict=True)}
        for row in table.rows
    ]
    return table.replace(
        rows=tuple(tuple(form.value for form in row.values()) for row in cells),
        notes=tuple(note.replace(aliases=cells[note.row][note.column].aliases) for note in table.notes),
    )
