"""Tables in JSON's usual shapes."""

from collections import Counter
from collections.abc import Iterator

from transect.tables.extract.json_values import Value, find_values
from transect.tables.extract.raw import MAX_TABLES, Shelf

_HEADER_NAMES = ("columns", "headers", "header", "fields", "cols")
_ROW_NAMES = ("rows", "data", "values")
_VALUE_NAMES = ("value", "text", "answer")

Path = tuple[str, ...]  # the names that lead to a field
Fields = dict[Path, str]


def read_json(text: str, shelf: Shelf) -> tuple[str, list[str]]:
    """Add the JSON tables of `text`. Return it with spaces in their place, and the strings that may hold a table."""
    runs: list[tuple[int, int, list[Value]]] = []  # values that follow one another are JSON Lines
    for start, end, value in find_values(text):
        if runs and not text[runs[-1][1] : start].strip(", \t\n") and _is_line(value, runs[-1][2][-1]):
            runs[-1][2].append(value)
            runs[-1] = (runs[-1][0], end, runs[-1][2])
        else:
            runs.append((start, end, [value]))
    rest, inner, at = [], [], 0
    for start, end, values in runs[-MAX_TABLES:]:
        whole = values[0] if len(values) == 1 else values
        _read(whole, start, shelf)
        inner += [string for string in _strings(whole) if "\n" in string or "</t" in string]
        if start == 0 or text[start - 1] == "\n" or "\n" in text[start:end]:  # otherwise it may be a CSV's cell
            rest += [text[at:start], " " * (end - start)]
            at = end
    return "".join([*rest, text[at:]]), inner


def _is_line(value: Value, previous: Value) -> bool:
    if isinstance(value, dict) and isinstance(previous, dict):
        return not value.keys().isdisjoint(previous) and not any(map(_is_records, value.values()))
    return _is_flat(value) and _is_flat(previous)


def _is_records(value: Value) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _is_flat(value: Value) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _strings(value: Value) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for item in value.values():
            yield from _strings(item)


def _read(value: Value, offset: int, shelf: Shelf) -> None:
    if isinstance(value, list):
        records = [item for item in value if isinstance(item, dict)]
        rows = [[_text(cell) for cell in item] for item in value if isinstance(item, list)]
        if records:
            _add_records(records, offset, shelf)
        elif len(rows) > 1:
            shelf.add(offset, rows[0], rows[1:], loose=True)
        elif len(value) > 1 and not rows:
            shelf.add(offset, [""], [[_text(item)] for item in value], loose=True)
    elif isinstance(value, dict) and value and not _read_split(value, offset, shelf):
        _read_object(value, offset, shelf)


def _read_split(value: dict[str, Value], offset: int, shelf: Shelf) -> bool:
    """`{"columns": [...], "rows": [[...], ...]}`"""
    fields = {name.lower(): item for name, item in value.items()}
    header = next((fields[name] for name in _HEADER_NAMES if name in fields), None)
    rows = next((fields[name] for name in _ROW_NAMES if name in fields), None)
    if not isinstance(header, list) or not isinstance(rows, list) or _is_records(rows):
        return False
    names = [_text(name.get("name", name) if isinstance(name, dict) else name) for name in header]
    shelf.add(offset, names, [[_text(cell) for cell in row] for row in rows if isinstance(row, list)])
    return True


def _read_object(value: dict[str, Value], offset: int, shelf: Shelf) -> None:
    """An object can be read in several ways. All are offered, and the gold's columns tell which was meant."""
    lists = {name: item for name, item in value.items() if isinstance(item, list)}
    objects = {name: item for name, item in value.items() if isinstance(item, dict)}
    groups = {name: item for name, item in lists.items() if _is_records(item)}
    if len(groups) > 1 and len(groups) == len(value):  # {"2020": [rows], "2021": [rows]}
        members = [{"": name, **row} for name, rows in groups.items() for row in rows if isinstance(row, dict)]
        _add_records(members, offset, shelf, loose=True)
    if len(objects) == len(value) and not any(_is_records(v) for item in objects.values() for v in item.values()):
        _add_records([_named(name, item) for name, item in objects.items()], offset, shelf, loose=True)
        if len(objects) > 20:
            return  # so many are members, not the parts of a wrapper
    if columns := {name: item for name, item in lists.items() if _is_flat(item) and item}:
        length = max(map(len, columns.values()))
        shelf.check(length, 0)
        if len(columns) * length <= 2 * sum(map(len, columns.values())):
            rows = [[_text(item[at]) if at < len(item) else "" for item in columns.values()] for at in range(length)]
            shelf.add(offset, list(columns), rows, loose=True)
    if not objects and not groups and len(columns) < len(value):  # one row, or member: value
        shelf.add(offset, list(value), [[_text(item) for item in value.values()]], loose=True)
        shelf.add(offset, ["", ""], [[name, _text(item)] for name, item in value.items()], loose=True)
    for item in value.values():
        if not (isinstance(item, dict) and len(objects) > 1 and all(isinstance(v, str) for v in item.values())):
            _read(item, offset, shelf)


def _named(name: str, fields: dict[str, Value]) -> dict[str, Value]:
    """A member that an object holds under its name. In a grid, the key's next part is named likewise inside it."""
    inner = {
        part: item for part, item in fields.items() if isinstance(item, dict) and item.keys().isdisjoint(_VALUE_NAMES)
    }
    if len(inner) == len(fields) and len({tuple(item) for item in inner.values()}) < len(inner):
        return {"": name, " ": [{" ": part, **item} for part, item in inner.items()]}
    return {"": name, **fields}


def _add_records(records: list[dict[str, Value]], offset: int, shelf: Shelf, *, loose: bool = False) -> None:
    rows = [row for record in records for row in _unnest(record, shelf)]
    paths = list(dict.fromkeys(path for row in rows for path in row))
    if any(len(row) < len(paths) for row in rows):
        rows, paths = _respelt(rows, paths)
    if not paths or (loose and len(paths) * len(rows) > 20 * sum(map(len, rows))):
        return
    shelf.check(len(rows), 0 if loose else len(paths))
    # A wrapper that holds every nested field ("attrs") says nothing. A field named twice needs its parents.
    leaves = Counter(path[-1] for path in paths)
    header = [path[-1] if leaves[path[-1]] == 1 else " ".join(path).strip() for path in paths]
    shelf.add(offset, header, [[row.get(path, "") for path in paths] for row in rows], loose=loose)


def _respelt(rows: list[Fields], paths: list[Path]) -> tuple[list[Fields], list[Path]]:
    """`birth_year` in one record and `Birth Year` in the next are one column, unless some record has both."""
    first: dict[str, Path] = {}
    names = {path: first.setdefault(".".join(path).replace("_", "").replace(" ", "").lower(), path) for path in paths}
    merged = [{names[path]: text for path, text in row.items()} for row in rows]
    return (merged, list(first.values())) if sum(map(len, merged)) == sum(map(len, rows)) else (rows, paths)


def _unnest(record: dict[str, Value], shelf: Shelf, parents: Path = ()) -> list[Fields]:
    """A record's fields by their paths. One list of records inside it gives a row for each, as a grid's second key."""
    fields: Fields = {}
    inner: list[Fields] = []
    for name, value in record.items():
        path = (*parents, name)
        if isinstance(value, dict):
            said = next((value[field] for field in _VALUE_NAMES if field in value), None)
            fields |= _unnest(value, shelf, path)[0] if said is None else {path: _text(said)}
        elif isinstance(value, list) and _is_records(value) and not inner and not _is_sources(name):
            inner = [row for item in value if isinstance(item, dict) for row in _unnest(item, shelf, path)]
        else:
            fields[path] = _text(value)
    if inner:
        shelf.check(len(inner), len(fields))
    return [fields | row for row in inner] or [fields]


def _is_sources(name: str) -> bool:
    return name.lower().rstrip("s") in ("source", "citation", "reference", "evidence", "link", "출처", "来源", "出典")


def _text(value: Value) -> str:
    if isinstance(value, str):
        return value
    return ", ".join(filter(None, map(_text, value.values() if isinstance(value, dict) else value)))
