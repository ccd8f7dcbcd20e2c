"""Read the tables in a reply's JSON: records, arrays of rows, columns, JSON Lines, and objects keyed by member."""

from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest

from transect.cells.lexicon import Lexicon
from transect.tables.extract.json_values import JsonValue, find_values
from transect.tables.extract.raw import MAX_TABLES, TableCollector

# Field names of common JSON layouts, such as pandas' "split". They are the same in every language.
_HEADER_FIELDS = ("columns", "headers", "header", "fields", "cols")
_ROWS_FIELDS = ("rows", "data", "values")
_VALUE_FIELDS = ("value", "text", "answer")
_MAX_WRAPPER_FIELDS = 20  # an object with more objects in it is a list of members

FieldPath = tuple[str, ...]  # the names that lead to a field
FlatRecord = dict[FieldPath, str]


def read_json(text: str, collector: TableCollector) -> tuple[str, list[str]]:
    """Add the JSON tables of `text` to `collector`.

    Returns the text with the JSON blanked out, and the JSON strings that may themselves hold a table.
    """
    remaining, strings, position = [], [], 0
    for start, end, values in _adjacent_values(text)[-MAX_TABLES:]:
        value = values[0] if len(values) == 1 else values
        _read(value, start, collector)
        strings += [string for string in _strings(value) if "\n" in string or "</t" in string]
        if start == 0 or text[start - 1] == "\n" or "\n" in text[start:end]:  # otherwise it may be a cell of a CSV
            remaining += [text[position:start], " " * (end - start)]
            position = end
    return "".join([*remaining, text[position:]]), strings


def _adjacent_values(text: str) -> list[tuple[int, int, list[JsonValue]]]:
    """The start, end and values of each run of JSON Lines. Any other value is a run of one."""
    runs: list[tuple[int, int, list[JsonValue]]] = []
    for start, end, value in find_values(text):
        if runs:
            run_start, run_end, values = runs[-1]
            if not text[run_end:start].strip(", \t\n") and _is_next_json_line(value, values[-1]):
                values.append(value)
                runs[-1] = (run_start, end, values)
                continue
        runs.append((start, end, [value]))
    return runs


def _is_next_json_line(value: JsonValue, previous: JsonValue) -> bool:
    if isinstance(value, dict) and isinstance(previous, dict):
        return not value.keys().isdisjoint(previous) and not _has_records(value)
    return _is_flat(value) and _is_flat(previous)


def _is_records(value: JsonValue) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _is_flat(value: JsonValue) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _strings(value: JsonValue) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for item in value.values():
            yield from _strings(item)


def _read(value: JsonValue, offset: int, collector: TableCollector) -> None:
    if isinstance(value, list):
        _read_array(value, offset, collector)
    elif isinstance(value, dict) and value and not _read_split(value, offset, collector):
        _read_object(value, offset, collector)


def _read_array(items: list[JsonValue], offset: int, collector: TableCollector) -> None:
    records = [item for item in items if isinstance(item, dict)]
    rows = [[_text(cell) for cell in item] for item in items if isinstance(item, list)]
    if records:
        _add_records(records, offset, collector)
    elif len(rows) > 1:
        collector.add(offset, rows[0], rows[1:], loose=True)
    elif len(items) > 1 and not rows:
        collector.add(offset, [""], [[_text(item)] for item in items], loose=True)


def _read_split(value: dict[str, JsonValue], offset: int, collector: TableCollector) -> bool:
    """Add `{"columns": [...], "rows": [[...], ...]}`. Returns whether the object has that layout."""
    fields = {name.lower(): item for name, item in value.items()}
    header = next((fields[name] for name in _HEADER_FIELDS if name in fields), None)
    rows = next((fields[name] for name in _ROWS_FIELDS if name in fields), None)
    if not isinstance(header, list) or not isinstance(rows, list) or _is_records(rows):
        return False
    names = [_text(name.get("name", name) if isinstance(name, dict) else name) for name in header]
    collector.add(offset, names, [[_text(cell) for cell in row] for row in rows if isinstance(row, list)])
    return True


def _read_object(value: dict[str, JsonValue], offset: int, collector: TableCollector) -> None:
    """An object can be read in several ways. Each is added as a loose table, and the gold's columns decide."""
    objects = {name: item for name, item in value.items() if isinstance(item, dict)}
    groups = {name: item for name, item in value.items() if isinstance(item, list) and _is_records(item)}
    columns = {name: item for name, item in value.items() if isinstance(item, list) and item and _is_flat(item)}
    if len(groups) == len(value) > 1:
        _add_groups(groups, offset, collector)
    if len(objects) == len(value) and not any(map(_has_records, objects.values())):  # {"Ash": {"Height": 30}, ...}
        _add_records([_as_record(name, item) for name, item in objects.items()], offset, collector, loose=True)
        if len(objects) > _MAX_WRAPPER_FIELDS:
            return
    if columns:
        _add_columns(columns, offset, collector)
    if not objects and not groups and len(columns) < len(value):
        _add_flat_object(value, offset, collector)
    for item in value.values():  # it may only be a wrapper around the table
        if not (len(objects) > 1 and _is_flat_object(item)):
            _read(item, offset, collector)


def _has_records(fields: dict[str, JsonValue]) -> bool:
    return any(map(_is_records, fields.values()))


def _is_flat_object(value: JsonValue) -> bool:
    return isinstance(value, dict) and all(isinstance(item, str) for item in value.values())


def _add_groups(groups: dict[str, list[JsonValue]], offset: int, collector: TableCollector) -> None:
    """`{"2020": [records], "2021": [records]}`. The group's name becomes a column with no header."""
    records = [{"": name, **row} for name, rows in groups.items() for row in rows if isinstance(row, dict)]
    _add_records(records, offset, collector, loose=True)


def _add_columns(columns: dict[str, list[JsonValue]], offset: int, collector: TableCollector) -> None:
    """`{"Tree": ["Ash", "Birch"], "Height": [30, 20]}`, unless the lengths are too unequal."""
    length = max(map(len, columns.values()))
    collector.check_size(length, 0)
    if len(columns) * length <= 2 * sum(map(len, columns.values())):
        rows = list(zip_longest(*(map(_text, column) for column in columns.values()), fillvalue=""))
        collector.add(offset, list(columns), rows, loose=True)


def _add_flat_object(value: dict[str, JsonValue], offset: int, collector: TableCollector) -> None:
    """Either one row, `{"Tree": "Ash", "Height": 30}`, or one value for each member, `{"Ash": 30, "Birch": 20}`."""
    collector.add(offset, list(value), [[_text(item) for item in value.values()]], loose=True)
    collector.add(offset, ["", ""], [[name, _text(item)] for name, item in value.items()], loose=True)


def _as_record(name: str, fields: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """The record of a member that is stored under its name. Its fields may be keyed by a second key column."""
    inner = {
        part: item for part, item in fields.items() if isinstance(item, dict) and item.keys().isdisjoint(_VALUE_FIELDS)
    }
    if len(inner) == len(fields) and len({tuple(item) for item in inner.values()}) < len(inner):
        return {"": name, " ": [{" ": part, **item} for part, item in inner.items()]}
    return {"": name, **fields}


def _add_records(
    records: list[dict[str, JsonValue]], offset: int, collector: TableCollector, *, loose: bool = False
) -> None:
    rows = [row for record in records for row in _flatten(record, collector)]
    paths = list(dict.fromkeys(path for row in rows for path in row))
    if any(len(row) < len(paths) for row in rows):
        rows, paths = _merge_spellings(rows, paths)
    if not paths or (loose and len(paths) * len(rows) > 20 * sum(map(len, rows))):
        return
    collector.check_size(len(rows), 0 if loose else len(paths))
    # A field's own name is its header. Only a name that occurs twice gets its parents' names too.
    leaves = Counter(path[-1] for path in paths)
    header = [path[-1] if leaves[path[-1]] == 1 else " ".join(path).strip() for path in paths]
    collector.add(offset, header, [[row.get(path, "") for path in paths] for row in rows], loose=loose)


def _merge_spellings(rows: list[FlatRecord], paths: list[FieldPath]) -> tuple[list[FlatRecord], list[FieldPath]]:
    """`birth_year` in one record and `Birth Year` in the next are one column, unless some record has both."""
    first: dict[str, FieldPath] = {}
    names = {path: first.setdefault(".".join(path).replace("_", "").replace(" ", "").lower(), path) for path in paths}
    merged = [{names[path]: text for path, text in row.items()} for row in rows]
    return (merged, list(first.values())) if sum(map(len, merged)) == sum(map(len, rows)) else (rows, paths)


def _flatten(record: dict[str, JsonValue], collector: TableCollector, parents: FieldPath = ()) -> list[FlatRecord]:
    """A record's fields by their paths. The first list of records inside it gives one row for each of them."""
    fields: FlatRecord = {}
    inner: list[FlatRecord] = []
    for name, value in record.items():
        path = (*parents, name)
        if isinstance(value, dict):
            cell = next((value[field] for field in _VALUE_FIELDS if field in value), None)
            fields |= _flatten(value, collector, path)[0] if cell is None else {path: _text(cell)}
        elif isinstance(value, list) and _is_records(value) and not inner and not _is_sources(name, collector.lexicon):
            inner = [row for item in value if isinstance(item, dict) for row in _flatten(item, collector, path)]
        else:
            fields[path] = _text(value)
    if inner:
        collector.check_size(len(inner), len(fields))
    return [fields | row for row in inner] or [fields]


def _is_sources(name: str, lexicon: Lexicon) -> bool:
    return name.lower() in lexicon.word_set("tables.source_fields")


def _text(value: JsonValue) -> str:
    if isinstance(value, str):
        return value
    return ", ".join(filter(None, map(_text, value.values() if isinstance(value, dict) else value)))
