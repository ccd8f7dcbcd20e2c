"""A gold table made ready for grading many answers."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache, partial
from itertools import islice, product

from transect.cells import comparator
from transect.errors import InputError
from transect.records import Table
from transect.tables.extract.raw import MAX_CELLS, MAX_COLUMNS, MAX_ROWS
from transect.tables.header_similarity import read_name
from transect.tables.rows.key_words import Vocabulary

Key = tuple[str, ...]  # the normal form of each part

_NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")
_NOT_WORD = re.compile(r"\W+")
_MOST_SPELLINGS = 256  # of one key, when several of its parts have aliases


class Prepared:
    """Holds all that depends on the gold alone. Columns and rows go by their positions in `table`."""

    def __init__(self, table: Table, *, strict: bool = False) -> None:
        _check(table)
        self.table = table
        self.strict = strict
        self.rows = table.rows
        self.names = table.names
        self.stems = [{read_name(name).stem for name in (own.name, *own.aliases)} - {""} for own in table.columns]
        # Whatever breaks a tie reads the columns in the order of their names, so that their own order changes nothing.
        self.order = tuple(sorted(range(len(self.names)), key=self.names.__getitem__))
        self.key = tuple(at for at in self.order if self.names[at] in table.key)
        self.attributes = tuple(at for at in self.order if at not in self.key)
        self.comparators = tuple(
            comparator(column, values, key=at in self.key, strict=strict)
            for at, (column, values) in enumerate(zip(table.columns, zip(*self.rows, strict=True), strict=True))
        )
        remembered = lru_cache(maxsize=2 * len(self.rows) + 1_000)
        self.normal = [remembered(compared.normal) for compared in self.comparators]
        # Several answers to one task repeat most of their pairs.
        self.compare = [lru_cache(maxsize=2_000)(compared.compare) for compared in self.comparators]
        self.loose = [remembered(compared.loose) for compared in self.comparators]
        self.aliases: dict[tuple[int, int], tuple[str, ...]] = {}
        for note in table.notes:
            if note.aliases and note.column in self.names:
                cell = (note.row, self.names.index(note.column))
                self.aliases[cell] = self.aliases.get(cell, ()) + note.aliases
        self.keys = [self.key_of(row) for row in self.rows]
        self.by_key = self._group()
        self.members = sorted(row for rows in self.by_key.values() for row in rows)
        self.cells = sum(bool(cell.strip()) for row in self.members for cell in self.rows[row])
        self.has_attributes = any(self.rows[row][at].strip() for row in self.members for at in self.attributes)
        self._indexes: dict[int, dict[str, list[int]]] = {}
        self._vocabularies: dict[int, Vocabulary] = {}

    def __reduce__(self) -> tuple[Callable[..., "Prepared"], tuple[Table]]:
        # Trainers send reward functions to other processes, and a cache cannot be pickled.
        return partial(Prepared, strict=self.strict), (self.table,)

    def key_of(self, cells: Sequence[str | None]) -> Key:
        return tuple([self.normal[at](cells[at] or "") for at in self.key])

    def normal_row(self, cells: Sequence[str | None]) -> tuple[str, ...]:
        return tuple([self.normal[at](cells[at] or "") for at in self.order])

    def sort_key(self, cells: Sequence[str | None]) -> tuple[str, ...]:
        return tuple(cells[at] or "" for at in self.order)

    def index(self, column: int) -> dict[str, list[int]]:
        """The members that hold each value of a column, by its `trace`."""
        if column not in self._indexes:
            by_text = defaultdict(list)
            for row in self.members:
                by_text[self.rows[row][column]].append(row)
                for alias in self.aliases.get((row, column), ()) if self.aliases else ():
                    by_text[alias].append(row)
            index: dict[str, list[int]] = defaultdict(list)
            for text, rows in by_text.items():
                index[self.trace(column, text)] += rows
            self._indexes[column] = dict(index)
        return self._indexes[column]

    def trace(self, column: int, text: str) -> str:
        """A key's normal form. For an attribute, which is only evidence, something quicker that equal values share."""
        if column in self.key:
            return self.normal[column](text)
        kind, text = self.comparators[column].kind, text[:200]
        if kind in ("number", "year") and (number := _NUMBER.search(text)):
            digits = number[0].replace(",", "").replace(".", "").strip("0")  # 9.4 million, 940만 and 9,400,000
            return digits if len(digits) > 1 else number[0]
        return self.normal[column](text) if kind == "date" else _NOT_WORD.sub("", text).casefold()

    def vocabulary(self, part: int) -> Vocabulary:
        """The words of one part of the key."""
        if part not in self._vocabularies:
            column = self.key[part]
            texts = dict(sorted((self.keys[row][part], self.rows[row][column]) for row in self.members))
            loose = self.loose[column]
            self._vocabularies[part] = Vocabulary({value: loose(text) for value, text in texts.items()})
        return self._vocabularies[part]

    @cached_property
    def by_alias(self) -> dict[Key, list[Key]]:
        """The keys that each other spelling of a key may stand for."""
        found: dict[Key, set[Key]] = defaultdict(set)
        for row in {row for row, column in self.aliases if column in self.key}.intersection(self.members):
            parts = (map(self.normal[at], (self.rows[row][at], *self.aliases.get((row, at), ()))) for at in self.key)
            for key in islice(product(*parts), _MOST_SPELLINGS):
                found[key].add(self.keys[row])
        return {alias: sorted(keys) for alias, keys in found.items()}

    @cached_property
    def piped(self) -> list[str]:
        """Values with a pipe, which a careless writer of Markdown leaves unescaped. The longest come first."""
        texts = {text.strip().replace("\r\n", "\n") for row in (self.names, *self.rows) for text in row if "|" in text}
        spellings = {text.replace("\n", joint) for text in texts for joint in ("\n", " ", "<br>")}
        spellings |= {" ".join(text.split()) for text in texts}
        return sorted((text for text in spellings if text.strip("| ")), key=lambda text: (-len(text), text))[:1_000]

    def _group(self) -> dict[Key, list[int]]:
        groups: dict[Key, list[int]] = {}
        for row, key in enumerate(self.keys):
            if any(cell.strip() for cell in self.rows[row]):
                groups.setdefault(key, []).append(row)
        return {key: rows if len(rows) == 1 else self._distinct(rows) for key, rows in groups.items()}

    def _distinct(self, rows: Iterable[int]) -> list[int]:
        """Rows equal after normalisation count once. The fullest stands for them, with the aliases of all."""
        kept: dict[tuple[str, ...], int] = {}
        for row in sorted(rows, key=lambda row: (self.rows[row].count(""), self.sort_key(self.rows[row]))):
            first = kept.setdefault(self.normal_row(self.rows[row]), row)
            for at in self.order:
                if first != row and (row, at) in self.aliases:
                    self.aliases[first, at] = self.aliases.get((first, at), ()) + self.aliases[row, at]
        return list(kept.values())


def _check(table: Table) -> None:
    names, rows = table.names, len(table.rows)
    if not table.key:
        raise InputError("The gold table has no key", remedy="Name the columns that tell its members apart.")
    if absent := [name for name in table.key if name not in names]:
        raise InputError(f"The key {absent[0]!r} is not a column of the gold", remedy=f"It has: {', '.join(names)}.")
    if len(set(names)) < len(names):
        raise InputError("Two columns of the gold have one name", remedy="Rename one of them.")
    if rows > MAX_ROWS or len(names) > MAX_COLUMNS or rows * len(names) > MAX_CELLS:
        raise InputError(
            f"The gold table has {rows:,} rows of {len(names):,} columns",
            remedy=f"The limits are {MAX_ROWS:,} rows, {MAX_COLUMNS} columns and {MAX_CELLS:,} cells. Split the task.",
        )
    if any(len(row) != len(names) for row in table.rows):
        raise InputError("A row of the gold is not as wide as its header", remedy="Give each row one cell a column.")
    if not any(cell.strip() for row in table.rows for cell in row):
        raise InputError("The gold table has no rows", remedy="Add its members, or remove the task.")
