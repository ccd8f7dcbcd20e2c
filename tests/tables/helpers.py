from transect.records import Column, Table
from transect.tables.grade import grade_table, prepare
from transect.tables.render import to_markdown


def split(text):
    """Rows from a compact form: `;` between rows and `,` between cells."""
    return [tuple(cell.strip() for cell in row.split(",")) for row in text.split(";")]


def table(text, key=1, notes=(), **columns):
    """A gold whose first `key` columns are its key. `columns` holds the settings of some."""
    header, *rows = split(text) if isinstance(text, str) else text
    named = tuple(Column(name=name, **columns.get(name, {})) for name in header)
    return Table(columns=named, key=tuple(header[:key]), rows=tuple(map(tuple, rows)), notes=tuple(notes))


def markdown(text):
    header, *rows = split(text)
    return to_markdown(header, rows)


def grade(gold, reply, rulings=None, strict=False):
    return grade_table(prepare(table(gold) if isinstance(gold, str) else gold, strict=strict), reply, rulings)
