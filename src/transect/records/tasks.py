"""Benchmarks, their tasks and their gold."""

import json
from functools import cached_property
from typing import Literal

from pydantic import JsonValue

from transect.records.base import Record, digest

CellKind = Literal["auto", "name", "text", "exact", "enum", "number", "year", "date", "url", "list"]
TaskKind = Literal["wide", "deep"]


class Column(Record):
    """A column of a gold table, and how its cells compare."""

    name: str
    kind: CellKind = "auto"
    aliases: tuple[str, ...] = ()  # other headers that mean this column
    tolerance: float | None = None  # relative, for numbers; None takes the default
    days: int = 0  # how far apart two dates may be
    host_only: bool = False  # URLs match on their host
    contains: bool = False  # the answer may be any part of the gold (WideSearch's `in_match`)
    instruction: str = ""  # for the judge
    volatile: bool = False  # the values hold only on the task's as-of date


class Source(Record):
    """Where a fact was read."""

    url: str
    quote: str = ""
    derived: bool = False  # the quote bears the facts behind the value, not the value itself


class CellNote(Record):
    """What is known of one gold cell besides its value."""

    row: int
    column: str
    aliases: tuple[str, ...] = ()  # other right answers
    sources: tuple[Source, ...] = ()


class Table(Record):
    """A wide task's gold. Each row holds one text for each column; an empty one is unknown."""

    columns: tuple[Column, ...]
    key: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    notes: tuple[CellNote, ...] = ()
    entity: str = ""  # the hidden subject that a DeepWideSearch answer must be about

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def tier(self) -> str:
        """The difficulty that the table's shape implies."""
        grid = len(self.key) > 1
        if len(self.columns) <= 4 and not grid:
            return "EASY"
        return "HARD" if len(self.columns) >= 6 and grid else "MEDIUM"


class Criterion(Record):
    """One thing that a report does or does not do. A negative weight describes a fault."""

    id: str
    text: str
    weight: float
    axis: str = ""
    sources: tuple[Source, ...] = ()


class ScoreLink(Record):
    """Maps a shortened rubric's score back to the full rubric's scale."""

    intercept: float  # stands for the dropped criteria, and only a report that meets some merit gets it
    slope: float
    low: float = 0  # the range of the linked scores of the reports that it was fitted on
    high: float = 1


class Rubric(Record):
    """A deep task's gold."""

    criteria: tuple[Criterion, ...]
    link: ScoreLink | None = None


class Question(Record):
    """A task without its gold: all that a system may see."""

    task_id: str
    prompt: str
    kind: TaskKind
    language: str = ""
    as_of: str = ""
    columns: tuple[str, ...] = ()
    key: tuple[str, ...] = ()


class Task(Record):
    """A question with its gold. `meta` holds any further fields, which `--by` can group on."""

    id: str
    prompt: str
    gold: Table | Rubric
    language: str = ""
    as_of: str = ""
    category: str = ""  # a deep task's domain
    tier: str = ""
    cross_source: bool | None = None
    approved_by: str = ""  # set only when a person approved the task
    meta: dict[str, JsonValue] = {}

    @property
    def kind(self) -> TaskKind:
        return "wide" if isinstance(self.gold, Table) else "deep"

    @property
    def question(self) -> Question:
        columns, key = (self.gold.names, self.gold.key) if isinstance(self.gold, Table) else ((), ())
        return Question(
            task_id=self.id,
            prompt=self.prompt,
            kind=self.kind,
            language=self.language,
            as_of=self.as_of,
            columns=columns,
            key=key,
        )

    @property
    def facets(self) -> dict[str, str]:
        """The fields that results can be grouped on. None of them gives the gold away."""
        facets = {name: str(value) for name, value in self.meta.items() if isinstance(value, str | int | float)}
        facets |= {"kind": self.kind, "language": self.language, "as_of": self.as_of, "category": self.category}
        facets["tier"] = self.tier
        if isinstance(self.gold, Table):
            size = len(self.gold.rows)
            facets["tier"] = self.tier or self.gold.tier
            facets["size"] = "under 8" if size < 8 else "8-15" if size <= 15 else "16-30" if size <= 30 else "over 30"
            facets["source"] = {None: "", True: "cross-source", False: "single-source"}[self.cross_source]
        return {name: value for name, value in facets.items() if value}

    @property
    def content_hash(self) -> str:
        """Covers what can change an answer or a score: sorting rows or mending a source breaks no comparison."""
        gold = self.gold.model_dump(mode="json", exclude_defaults=True, exclude={"notes", "rows"})
        if isinstance(self.gold, Table):
            rows = self.gold.rows
            gold["rows"] = sorted(rows)
            gold["aliases"] = sorted((rows[n.row], n.column, sorted(n.aliases)) for n in self.gold.notes if n.aliases)
        else:
            gold["criteria"] = sorted((c.id, c.text, c.weight, c.axis) for c in self.gold.criteria)
        return digest(json.dumps([self.id, self.prompt, self.as_of, gold], sort_keys=True))


class Benchmark(Record):
    """A named set of tasks, wide and deep together."""

    name: str
    tasks: tuple[Task, ...]
    version: str = "1"
    description: str = ""
    canary: str = ""  # a string that occurs nowhere else, to detect a leaked copy
    sealed: bool = False  # the gold was opened in memory and must not reach the disk
    meta: dict[str, JsonValue] = {}

    @cached_property
    def content_hash(self) -> str:
        return digest("".join(sorted(task.content_hash for task in self.tasks)))

    @cached_property
    def by_id(self) -> dict[str, Task]:
        return {task.id: task for task in self.tasks}

    def replace(self, **changes: object) -> "Benchmark":
        # A plain copy would carry the cached hash over to the changed tasks.
        return Benchmark(**{**{name: getattr(self, name) for name in Benchmark.model_fields}, **changes})
