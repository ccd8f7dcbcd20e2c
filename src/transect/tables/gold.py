"""A gold table, prepared once for grading many answers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import islice, product

from transect.cells import DEFAULT_LEXICON, Comparator, Lexicon
from transect.errors import InputError
from transect.records import Table
from transect.tables.asked_columns import asked_stems
from transect.tables.extract.raw import MAX_CELLS, MAX_COLUMNS, MAX_ROWS
from transect.tables.header_similarity import parse_header_name
from transect.tables.mode import GradingMode
from transect.tables.rows.key_tokens import TokenIndex

Key = tuple[str, ...]  # the normal form of each part of a row's key; a part is one key column

_NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")
_NOT_WORD = re.compile(r"\W+")
_TIME_OF_DAY = re.compile(r"(?<=-\d\d)t\d+$")  # in a date's normal form
_MAX_ALIAS_KEYS = 256  # combinations for one key, when several of its parts have aliases
_MAX_VALUES_WITH_PIPES = 1_000


class PreparedGold:
    """Everything that depends on the gold alone. Rows and columns are identified by their positions in `table`.

    A member is a distinct row of the gold. An attribute is a column that is not in the key.
    """

    def __init__(self, table: Table, mode: GradingMode, lexicon: Lexicon = DEFAULT_LEXICON, question: str = "") -> None:
        _validate(table)
        self.table = table
        self.mode = mode
        self.lexicon = lexicon
        self.question = question
        self.rows = table.rows
        self.names = table.names

        # Ties are broken with the columns sorted by name, so that their order in the gold cannot change a score.
        self.columns_by_name = tuple(sorted(range(len(self.names)), key=self.names.__getitem__))
        self.key = tuple(column for column in self.columns_by_name if self.names[column] in table.key)
        self.attributes = tuple(column for column in self.columns_by_name if column not in self.key)

        self.comparators = tuple(
            Comparator(column, values, key=position in self.key, strict=not mode.lenient_cells, lexicon=lexicon)
            for position, (column, values) in enumerate(zip(table.columns, zip(*self.rows, strict=True), strict=True))
        )
        # Each comparator's methods, cached: several answers to one task repeat most of their values.
        cached = lru_cache(maxsize=2 * len(self.rows) + 1_000)
        self.normal = [cached(each.normal) for each in self.comparators]
        self.loose = [cached(each.loose) for each in self.comparators]
        self.compare = [lru_cache(maxsize=2_000)(each.compare) for each in self.comparators]

        self.aliases = _cell_aliases(table)
        self.keys = [self.key_of(row) for row in self.rows]
        self.members_by_key = self._group_by_key()
        self.members = sorted(member for members in self.members_by_key.values() for member in members)
        self._value_indexes: dict[int, dict[str, list[int]]] = {}
        self._token_indexes: dict[int, TokenIndex] = {}

    def __reduce__(self) -> tuple[type["PreparedGold"], tuple[Table, GradingMode, Lexicon, str]]:
        # Trainers send reward functions to other processes, and a cache cannot be pickled.
        return PreparedGold, (self.table, self.mode, self.lexicon, self.question)

    @cached_property
    def scored_cells(self) -> int:
        """How many cells of the members have a value. An empty gold cell is unknown, and is not scored."""
        return sum(bool(cell.strip()) for member in self.members for cell in self.rows[member])

    @cached_property
    def fewest_scored_cells(self) -> int:
        """In any one member. A table with fewer columns has no right row."""
        return min(sum(bool(cell.strip()) for cell in self.rows[member]) for member in self.members)

    @cached_property
    def has_attributes(self) -> bool:
        """Whether any cell outside the key is scored."""
        return any(self.rows[member][column].strip() for member in self.members for column in self.attributes)

    @cached_property
    def header_stems(self) -> list[set[str]]:
        """For each column, the stems of its name and of its aliases."""
        names = ((column.name, *column.aliases) for column in self.table.columns)
        return [{parse_header_name(name).stem for name in accepted} - {""} for accepted in names]

    @cached_property
    def asked_stems(self) -> dict[int, str]:
        """For each column that the question calls by another name, the stem of that name."""
        return asked_stems(self.question, self.header_stems)

    @cached_property
    def keys_by_alias(self) -> dict[Key, list[Key]]:
        """For each key that aliases can spell, the gold keys that it may stand for."""
        found: dict[Key, set[Key]] = defaultdict(set)
        for member in {row for row, column in self.aliases if column in self.key}.intersection(self.members):
            parts = (map(self.normal[column], self._accepted_values(member, column)) for column in self.key)
            for key in islice(product(*parts), _MAX_ALIAS_KEYS):
                found[key].add(self.keys[member])
        return {alias: sorted(keys) for alias, keys in found.items()}

    @cached_property
    def values_with_pipes(self) -> list[str]:
        """The values that hold a `|`, which a Markdown answer may leave unescaped. The longest come first."""
        texts = {text.strip().replace("\r\n", "\n") for row in (self.names, *self.rows) for text in row if "|" in text}
        spellings = {text.replace("\n", line_break) for text in texts for line_break in ("\n", " ", "<br>")}
        spellings |= {" ".join(text.split()) for text in texts}
        ordered = sorted((text for text in spellings if text.strip("| ")), key=lambda text: (-len(text), text))
        return ordered[:_MAX_VALUES_WITH_PIPES]

    def kind(self, column: int) -> str:
        """The kind of value that a column is compared as, such as "number" or "name"."""
        return self.comparators[column].kind

    def member_name(self, member: int) -> str:
        """A member's key as the gold writes it, for messages."""
        return " / ".join(self.rows[member][column] for column in sorted(self.key))

    def first_row(self, key: Key) -> tuple[str, ...]:
        """The cells of the first member that has a key."""
        return self.rows[self.members_by_key[key][0]]

    def key_of(self, cells: Sequence[str | None]) -> Key:
        """The key of a row whose cells follow the gold's columns."""
        return tuple([self.normal[column](cells[column] or "") for column in self.key])

    def is_key_value(self, column: int, text: str) -> bool:
        """Whether a text is some member's value in a key column."""
        return self.normal[column](text) in self.members_by_value(column)

    def normal_row(self, cells: Sequence[str | None]) -> tuple[str, ...]:
        """A form that two rows share if they are equal after normalisation."""
        return tuple([self.normal[column](cells[column] or "") for column in self.columns_by_name])

    def sort_key(self, cells: Sequence[str | None]) -> tuple[str, ...]:
        """Sorts rows in an order that does not depend on the order of the rows or columns of either table."""
        return tuple(cells[column] or "" for column in self.columns_by_name)

    def members_by_value(self, column: int) -> dict[str, list[int]]:
        """The members that have each value of a column, aliases included, indexed by the value's `lookup_form`."""
        if column not in self._value_indexes:
            by_text = defaultdict(list)
            for member in self.members:
                by_text[self.rows[member][column]].append(member)
                for alias in self.aliases.get((member, column), ()) if self.aliases else ():
                    by_text[alias].append(member)
            index: dict[str, list[int]] = defaultdict(list)
            for text, members in by_text.items():
                index[self.lookup_form(column, text)] += members
            self._value_indexes[column] = dict(index)
        return self._value_indexes[column]

    def lookup_form(self, column: int, text: str) -> str:
        """A form that equal values share. For a key it is the normal form; for an attribute, a quicker, rougher one."""
        if column in self.key:
            return self.normal[column](text)
        kind, text = self.comparators[column].kind, text[:200]
        if kind in ("number", "year") and (number := _NUMBER.search(text)):
            digits = number[0].replace(",", "").replace(".", "").strip("0")  # "94" for 9.4 million and 9,400,000
            return digits if len(digits) > 1 else number[0]
        if kind == "date":  # a spreadsheet writes midnight after every day
            return _TIME_OF_DAY.sub("", self.normal[column](text))
        return _NOT_WORD.sub("", text).casefold()

    def token_index(self, part: int) -> TokenIndex:
        """The tokens of the values in one part of the key."""
        if part not in self._token_indexes:
            column = self.key[part]
            texts = dict(sorted((self.keys[member][part], self.rows[member][column]) for member in self.members))
            loose_forms = {value: self.loose[column](text) for value, text in texts.items()}
            self._token_indexes[part] = TokenIndex(loose_forms, self.lexicon)
        return self._token_indexes[part]

    def _accepted_values(self, member: int, column: int) -> tuple[str, ...]:
        return (self.rows[member][column], *self.aliases.get((member, column), ()))

    def _group_by_key(self) -> dict[Key, list[int]]:
        groups: dict[Key, list[int]] = {}
        for row, key in enumerate(self.keys):
            if any(cell.strip() for cell in self.rows[row]):
                groups.setdefault(key, []).append(row)
        return {key: rows if len(rows) == 1 else self._merge_duplicates(rows) for key, rows in groups.items()}

    def _merge_duplicates(self, rows: Iterable[int]) -> list[int]:
        """Of rows that are equal after normalisation, keep the fullest, and give it the aliases of the others."""
        kept: dict[tuple[str, ...], int] = {}
        for row in sorted(rows, key=lambda row: (self.rows[row].count(""), self.sort_key(self.rows[row]))):
            first = kept.setdefault(self.normal_row(self.rows[row]), row)
            for column in self.columns_by_name:
                if first != row and (row, column) in self.aliases:
                    self.aliases[first, column] = self.aliases.get((first, column), ()) + self.aliases[row, column]
        return list(kept.values())


def _cell_aliases(table: Table) -> dict[tuple[int, int], tuple[str, ...]]:
    """The other right answers that the gold lists, by row and column."""
    aliases: dict[tuple[int, int], tuple[str, ...]] = {}
    for note in table.notes:
        if note.aliases and note.column in table.names:
            cell = (note.row, table.names.index(note.column))
            aliases[cell] = aliases.get(cell, ()) + note.aliases
    return aliases


def _validate(table: Table) -> None:
    names, rows = table.names, len(table.rows)
    if not table.key:
        raise InputError("The gold table has no key", remedy="Name the columns that tell its members apart.")
    if absent := [name for name in table.key if name not in names]:
        raise InputError(f"The key {absent[0]!r} is not a column of the gold", remedy=f"It has: {', '.join(names)}.")
    if len(set(names)) < len(names):
        raise InputError("Two columns of the gold have the same name", remedy="Rename one of them.")
    if rows > MAX_ROWS or len(names) > MAX_COLUMNS or rows * len(names) > MAX_CELLS:
        raise InputError(
            f"The gold table has {rows:,} rows of {len(names):,} columns",
            remedy=f"The limits are {MAX_ROWS:,} rows, {MAX_COLUMNS} columns and {MAX_CELLS:,} cells. Split the task.",
        )
    if any(len(row) != len(names) for row in table.rows):
        raise InputError("A row of the gold is not as wide as its header", remedy="Give every row one cell per column.")
    if not any(cell.strip() for row in table.rows for cell in row):
        raise InputError("The gold table has no rows", remedy="Add its members, or remove the task.")
