"""A wide task on its way through the stages."""

import re
from collections.abc import Collection, Mapping, Sequence

from pydantic import JsonValue

from transect.build.wide.question import fill, join, placeholders
from transect.cells import infer_kind
from transect.records import Column, Record, Table, Task, digest


class Dispute(Record):
    """A gold cell for which the checker found another value."""

    key: tuple[str, ...]
    column: str
    found: str
    url: str = ""
    quote: str = ""


class Candidate(Record):
    id: str
    template: str
    table: Table  # it has no rows until the gold is built
    language: str
    as_of: str = ""
    category: str = ""
    topic: str = ""
    target: str = ""  # the tier that was asked for
    fields: dict[str, str] = {}  # further placeholders of the template
    holders: dict[str, tuple[str, ...]] | None = None  # for each attribute, the pages that hold all of it
    dropped: dict[str, str] = {}  # columns, with the reason
    recalled: dict[str, int] | None = None  # for each attribute, the cells that a model gave with no web
    overlap: float | None = None
    agreement: dict[str, float] | None = None
    disputed: tuple[Dispute, ...] = ()

    @property
    def attributes(self) -> tuple[str, ...]:
        return tuple(name for name in self.table.names if name not in self.table.key)

    @property
    def wording(self) -> str:
        """What the question says besides its columns and its date."""
        return fill(self.template, dict.fromkeys(placeholders(self.template), " ") | self.fields)

    @property
    def task(self) -> Task:
        table = self.table
        values = {"columns": join(table.names, self.language), "key": join(table.key, self.language)}
        pages = None if self.holders is None else [set(self.holders.get(name, ())) for name in self.attributes]
        gates: dict[str, JsonValue] = {
            "memorised": None if self.recalled is None else self.memorised(self.attributes),
            "overlap": self.overlap,
            "agreement": {name: self.agreement[name] for name in self.attributes} if self.agreement else None,
        }
        meta: dict[str, JsonValue] = {
            "gates": {name: value for name, value in gates.items() if value is not None},
            "dropped_columns": dict(self.dropped),
            "disputed": [one.model_dump(mode="json") for one in self.disputed],
        }
        return Task(
            id=self.id,
            prompt=fill(self.template, self.fields | values | {"as_of": self.as_of}),
            gold=table,
            language=self.language,
            as_of=self.as_of,
            category=self.category,
            tier=table.tier,
            cross_source=not set.intersection(*pages) if pages else None,
            meta={name: value for name, value in meta.items() if value},
        )

    def memorised(self, names: Collection[str]) -> float:
        """The share of these columns' gold cells that the first gate's model had right."""
        cells = sum(filled(self.table, name) for name in names)
        return sum((self.recalled or {}).get(name, 0) for name in names) / cells if cells else 0.0

    def without(self, reasons: Mapping[str, str]) -> "Candidate":
        """The same with these attribute columns dropped."""
        return self.replace(
            table=select(self.table, [name for name in self.table.names if name not in reasons]),
            dropped=self.dropped | dict(reasons),
            disputed=tuple(one for one in self.disputed if one.column not in reasons),
        )


def values_of(table: Table, name: str) -> list[str]:
    at = table.names.index(name)
    return [row[at] for row in table.rows]


def keys_of(table: Table) -> list[tuple[str, ...]]:
    return list(zip(*(values_of(table, name) for name in table.key), strict=True))


def filled(table: Table, name: str) -> int:
    return sum(bool(value.strip()) for value in values_of(table, name))


def select(table: Table, names: Sequence[str]) -> Table:
    places = [table.names.index(name) for name in names]
    return table.replace(
        columns=tuple(table.columns[at] for at in places),
        rows=tuple(tuple(row[at] for at in places) for row in table.rows),
        notes=tuple(note for note in table.notes if note.column in names),
    )


def with_kind(column: Column, values: Sequence[str]) -> Column:
    """Write the inferred kind down, where people can see and mend it, and where no later change of values moves it."""
    return column.replace(kind=infer_kind(column.name, values))


def task_id(text: str, *, unique: bool = True) -> str:
    """An id that can be read, typed, and used as a file's name."""
    slug = re.sub(r"[\W_]+", "-", text.casefold()).strip("-")
    if slug and len(slug) <= 48 and not unique:
        return slug
    return f"{slug[:40].strip('-') or 'task'}-{digest(text)[:6]}"
