"""The ledger agent's table, which takes no value without a quote that the model was shown."""

from collections.abc import Sequence
from dataclasses import dataclass

from transect.records import Column, Source
from transect.systems.evidence import Evidence, Quote, UnsupportedError
from transect.tables.cells import comparator, fold, is_blank
from transect.tables.render import to_markdown

_ROWS_SHOWN = 60


@dataclass(frozen=True)
class Entry:
    value: str
    source: Source


Row = dict[str, Entry | None]  # by column: None is a cell given up as blank, and an absent one remains to be found


class Ledger:
    """Every method that changes the table raises `UnsupportedError` and changes nothing when it refuses."""

    def __init__(self, columns: Sequence[str], key: Sequence[str], evidence: Evidence) -> None:
        self.columns = tuple(columns)
        self.key = tuple(key) or self.columns[:1]
        self._attributes = tuple(name for name in self.columns if name not in self.key)
        self._evidence = evidence
        self._normal = {name: comparator(Column(name=name), key=True).normal for name in self.key}
        self._rows: dict[tuple[str, ...], Row] = {}

    @property
    def rows(self) -> list[dict[str, Entry]]:
        """Each member's filled cells, keys included, by column."""
        return [{name: entry for name in self.columns if (entry := row.get(name))} for row in self._rows.values()]

    @property
    def remaining(self) -> int:
        return sum(len(self.columns) - len(row) for row in self._rows.values())

    def add(self, key: Sequence[str], url: str, quote: str, facts: Sequence[str] = ()) -> None:
        """The quote must bear a part of the key. Its other parts may stand elsewhere on the page or in the table."""
        identity = self._identity(key)
        if identity in self._rows:
            return
        places = self._evidence.find(url, quote)
        parts = {name: _one_line(part) for name, part in zip(self.key, key, strict=True)}
        sources = {name: _support(places, part, name) for name, part in parts.items()}
        if not any(sources.values()) and not (facts and _support(places, key[0], self.key[0], facts)):
            raise UnsupportedError("the quote does not name this member")
        row: Row = {}
        for name, part in parts.items():
            source = (
                sources[name]
                or self._known(name, part)
                or self._evidence.line_bearing(url, part, Column(name=name))
                or _support(places, part, name, facts)
            )
            if source is None:
                raise UnsupportedError(f"nothing that this page showed you bears the {name} {part!r}")
            row[name] = Entry(part, source)
        self._rows[identity] = row

    def fill(
        self, key: Sequence[str], column: str, value: str, url: str, quote: str, facts: Sequence[str] = ()
    ) -> None:
        """Set or correct a cell. A blank value gives the cell up."""
        row = self._rows[self._member(key)]
        names = [column] if column in self._attributes else [n for n in self._attributes if fold(n) == fold(column)]
        if len(names) != 1:
            raise UnsupportedError(f"the columns to fill are: {', '.join(self._attributes) or 'none'}")
        if is_blank(value):
            row[names[0]] = None
            return
        source = _support(self._evidence.find(url, quote), _one_line(value), names[0], facts)
        if source is None:
            raise UnsupportedError("the quote bears neither the value nor every fact in derived_from")
        row[names[0]] = Entry(_one_line(value), source)

    def remove(self, key: Sequence[str]) -> None:
        del self._rows[self._member(key)]

    def render(self) -> str:
        rows = [[row[name].value if name in row else "" for name in self.columns] for row in self.rows]
        return to_markdown(self.columns, rows)

    def status(self) -> str:
        """The table as the model sees it each turn: unfinished members first, and beyond a screenful only keys."""
        if not self._rows:
            return "The table has no members yet."
        rows = sorted(self._rows.values(), key=lambda row: len(row) == len(self.columns))
        lines = [
            f"The table has {len(rows)} members, and {self.remaining} cells remain (marked ?).",
            to_markdown(self.columns, [[_show(row, name) for name in self.columns] for row in rows[:_ROWS_SHOWN]]),
        ]
        for label, finished in (("More members with cells remaining", False), ("More finished members", True)):
            rest = [row for row in rows[_ROWS_SHOWN:] if (len(row) == len(self.columns)) == finished]
            if rest:
                lines.append(f"{label}: " + "; ".join(" / ".join(_show(row, n) for n in self.key) for row in rest))
        return "\n".join(lines)

    def _identity(self, key: Sequence[str]) -> tuple[str, ...]:
        if len(key) != len(self.key) or not all(fold(part) for part in key):
            raise UnsupportedError(f"a key has one value for each of: {', '.join(self.key)}")
        return tuple(self._normal[name](part) or fold(part) for name, part in zip(self.key, key, strict=True))

    def _member(self, key: Sequence[str]) -> tuple[str, ...]:
        identity = self._identity(key)
        if identity not in self._rows:
            raise UnsupportedError("the table has no such member; use add_members first")
        return identity

    def _known(self, name: str, part: str) -> Source | None:
        entries = (row[name] for row in self._rows.values())
        return next((entry.source for entry in entries if entry and entry.value == part), None)


def _support(places: Sequence[Quote], value: str, column: str, facts: Sequence[str] = ()) -> Source | None:
    return next((source for place in places if (source := place.support(value, Column(name=column), facts))), None)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _show(row: Row, name: str) -> str:
    entry = row.get(name)
    return entry.value if entry else "" if name in row else "?"
