"""A wide task on its way through the stages, and helpers for its table."""

import re
from collections.abc import Collection, Mapping, Sequence

from pydantic import JsonValue

from transect.build.wide.question import fill_template, join_names, placeholders, sentences
from transect.cells import infer_kind, lexicon_for
from transect.records import Column, Record, Table, Task, digest


class Dispute(Record):
    """A gold cell for which the third gate found another value: an entry of `task.meta["disputed"]`."""

    key: tuple[str, ...]
    column: str
    found: str
    url: str = ""
    quote: str = ""
    gold: str = ""  # the cell's value, which is left out of the table until a person settles the dispute


class WideCandidate(Record):
    """A question template, its table, and what the stages have measured so far. It is stored in the journals."""

    id: str
    template: str
    table: Table  # it has no rows until the gold is built
    language: str
    as_of: str = ""
    category: str = ""
    topic: str = ""
    target: str = ""  # the tier that was asked for
    fields: dict[str, str] = {}  # the values of the template's other placeholders
    date_sentence: str = ""  # added to the template while a column is volatile
    formats: dict[str, str] = {}  # how to write each column's values; listed under the question
    sources: dict[str, str] = {}  # for each column, a page on which the designer saw it; no gate is shown these
    holders: dict[str, tuple[str, ...]] | None = None  # for each attribute, the pages that hold all of its values
    dropped: dict[str, str] = {}  # the reason for each dropped column; fingerprinted, and shown to the designing model
    recalled: dict[str, int] | None = None  # gate 1: for each attribute, the cells that were right with no web
    overlap: float | None = None  # gate 2: the Item-F1 of an independent list of the members
    agreement: dict[str, float] | None = None  # gate 3: for each attribute, the share of cells that were confirmed
    disputed: tuple[Dispute, ...] = ()

    @property
    def attributes(self) -> tuple[str, ...]:
        """The names of the columns that are not part of the key."""
        return tuple(name for name in self.table.names if name not in self.table.key)

    @property
    def is_volatile(self) -> bool:
        """Whether its members or any of its values can change over time."""
        return any(column.volatile for column in self.table.columns)

    @property
    def question_text(self) -> str:
        """What the question says besides its columns and its date."""
        return fill_template(self.template, dict.fromkeys(placeholders(self.template), " ") | self.fields)

    @property
    def task(self) -> Task:
        """The task as it would be saved now."""
        values = {
            "columns": join_names(self.table.names, self.language),
            "key": join_names(self.table.key, self.language),
            "as_of": self.as_of,
        }
        template = self.template
        if self.date_sentence and self.is_volatile:
            template += sentences(self.language).space + self.date_sentence
        formats = "\n".join(f"- {name}: {self.formats[name]}" for name in self.table.names if name in self.formats)
        return Task(
            id=self.id,
            prompt="\n\n".join(filter(None, [fill_template(template, self.fields | values), formats])),
            gold=without_disputed(self.table, self.disputed),
            language=self.language,
            as_of=self.as_of if "as_of" in placeholders(template) else "",
            category=self.category,
            tier=self.table.tier,
            cross_source=self._is_cross_source(),
            meta=self._meta(),
        )

    def memorised_share(self, names: Collection[str]) -> float:
        """The share of these columns' gold cells that the first gate's model had right."""
        cells = sum(count_filled(self.table, name) for name in names)
        return sum((self.recalled or {}).get(name, 0) for name in names) / cells if cells else 0.0

    def drop_columns(self, reasons: Mapping[str, str]) -> "WideCandidate":
        """A copy without these attribute columns. `reasons` maps each one's name to why it is dropped."""
        return self.replace(
            table=select_columns(self.table, [name for name in self.table.names if name not in reasons]),
            dropped=self.dropped | dict(reasons),
            disputed=tuple(dispute for dispute in self.disputed if dispute.column not in reasons),
        )

    def _is_cross_source(self) -> bool | None:
        """Whether no single page holds the whole table. None if its sources are not known."""
        if self.holders is None or not self.attributes:
            return None
        return not set.intersection(*(set(self.holders.get(name, ())) for name in self.attributes))

    def _meta(self) -> dict[str, JsonValue]:
        gates: dict[str, JsonValue] = {}
        if self.recalled is not None:
            gates["memorised"] = self.memorised_share(self.attributes)
        if self.overlap is not None:
            gates["overlap"] = self.overlap
        if self.agreement:
            gates["agreement"] = {name: self.agreement[name] for name in self.attributes}
        meta: dict[str, JsonValue] = {
            "gates": gates,
            "dropped_columns": dict(self.dropped),
            "disputed": dispute_entries(self.table, self.disputed),
        }
        return {name: value for name, value in meta.items() if value}


def column_values(table: Table, name: str) -> list[str]:
    """The cells of one column."""
    index = table.names.index(name)
    return [row[index] for row in table.rows]


def row_keys(table: Table) -> list[tuple[str, ...]]:
    """The key cells of each row."""
    return list(zip(*(column_values(table, name) for name in table.key), strict=True))


def key_text(key: Sequence[str]) -> str:
    """A key's parts on one line, for people and for prompts."""
    return " / ".join(key)


def count_filled(table: Table, name: str) -> int:
    """How many cells of a column are not empty."""
    return sum(bool(value.strip()) for value in column_values(table, name))


def select_columns(table: Table, names: Sequence[str]) -> Table:
    """The table with only these columns, in this order."""
    indexes = [table.names.index(name) for name in names]
    return table.replace(
        columns=tuple(table.columns[index] for index in indexes),
        rows=tuple(tuple(row[index] for index in indexes) for row in table.rows),
        notes=tuple(note for note in table.notes if note.column in names),
    )


def without_disputed(table: Table, disputes: Collection[Dispute]) -> Table:
    """The table with its disputed cells empty, so that they are not scored. Their aliases and sources stay."""
    if not disputes:
        return table
    cells = {(dispute.key, dispute.column) for dispute in disputes}
    rows = (
        tuple("" if (key, name) in cells else value for name, value in zip(table.names, row, strict=True))
        for key, row in zip(row_keys(table), table.rows, strict=True)
    )
    return table.replace(rows=tuple(rows))


def dispute_entries(table: Table, disputes: Collection[Dispute]) -> list[JsonValue]:
    """The disputes as they stand in a task's `meta`, each with the value that `without_disputed` takes out."""
    rows = dict(zip(row_keys(table), table.rows, strict=True)) if disputes else {}
    return [
        dispute.replace(gold=rows[dispute.key][table.names.index(dispute.column)]).model_dump(mode="json")
        for dispute in disputes
    ]


def with_inferred_kind(column: Column, values: Sequence[str], language: str = "") -> Column:
    """Store the inferred kind, so that people can see and correct it, and later changes of values do not alter it."""
    return column.replace(kind=infer_kind(column.name, values, lexicon_for(language, (column.name, *values))))


def make_task_id(text: str, *, unique: bool = True) -> str:
    """An id that is easy to read and type, and safe as a file name. With `unique`, it ends in a hash of the text."""
    slug = re.sub(r"[\W_]+", "-", text.casefold()).strip("-")
    if slug and len(slug) <= 48 and not unique:
        return slug
    return f"{slug[:40].strip('-') or 'task'}-{digest(text)[:6]}"
