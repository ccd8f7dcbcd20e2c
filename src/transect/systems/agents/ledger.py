"""The ledger agent's table, which takes no value without a quote that the model was shown."""

from collections.abc import Sequence
from dataclasses import dataclass

from transect.cells import bears, comparator, fold, is_blank
from transect.records import Column, Source
from transect.systems.agents.evidence import Evidence, Quote, UnsupportedError
from transect.tables.render import to_markdown
from transect.web.pages.mentions import Member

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
        self._members: dict[tuple[str, ...], Member] = {}
        self._links: dict[tuple[str, ...], str] = {}

    @property
    def rows(self) -> list[dict[str, Entry]]:
        """Each member's filled cells, keys included, by column."""
        return [{name: entry for name in self.columns if (entry := row.get(name))} for row in self._rows.values()]

    @property
    def remaining(self) -> int:
        return sum(len(self.columns) - len(row) for row in self._rows.values())

    @property
    def links(self) -> list[str]:
        """Where the names of unfinished members led. The page that listed them soon leaves the model's context."""
        unfinished = (identity for identity, row in self._rows.items() if len(row) < len(self.columns))
        return list(dict.fromkeys(link for identity in unfinished if (link := self._links[identity])))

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
        self._members[identity] = Member((Column(name=name), [part]) for name, part in parts.items())
        self._links[identity] = self._evidence.link_of(url, list(parts.values()))

    def fill(
        self,
        key: Sequence[str],
        column: str,
        value: str,
        url: str,
        quote: str,
        facts: Sequence[str] = (),
        called: str = "",
    ) -> None:
        """Set or correct a cell. A blank value gives the cell up. `called` is the page's own name for the member."""
        identity = self._member(key)
        row = self._rows[identity]
        names = [column] if column in self._attributes else [n for n in self._attributes if fold(n) == fold(column)]
        if len(names) != 1:
            raise UnsupportedError(f"the columns to fill are: {', '.join(self._attributes) or 'none'}")
        if is_blank(value):
            row[names[0]] = None
            return
        value, name = _one_line(value), names[0]
        places = [place for place in self._evidence.find(url, quote) if _support([place], value, name, facts)]
        if not places:
            raise UnsupportedError("the quote bears neither the value nor every fact in derived_from")
        own = (place for place in places if self._concerns(place, identity, value, name))
        source = _support(list(own), value, name, facts)
        if source is None and fold(called) and self._evidence.names(url, Member([(Column(name=""), [called])])):
            source = _support(places, value, name, facts)
            source = source and source.replace(derived=True)  # that the two names are one is the model's word
        if source is None:
            raise UnsupportedError(
                "the quote is not about this member. Quote its own row or sentence, or give the page's name for it "
                "as `called`"
            )
        row[name] = Entry(value, source)

    def remove(self, key: Sequence[str]) -> None:
        identity = self._member(key)
        del self._rows[identity], self._members[identity], self._links[identity]

    def render(self) -> str:
        rows = [[row[name].value if name in row else "" for name in self.columns] for row in self.rows]
        return to_markdown(self.columns, rows)

    def status(self) -> str:
        """The table as the model sees it each turn: a screenful of unfinished members, and the others' keys."""
        if not self._rows:
            return "The table has no members yet."
        unfinished = [row for row in self._rows.values() if len(row) < len(self.columns)]
        finished = [row for row in self._rows.values() if len(row) == len(self.columns)]
        lines = [f"The table has {len(self._rows)} members, and {self.remaining} cells remain (marked ?)."]
        if shown := unfinished[:_ROWS_SHOWN]:
            lines.append(to_markdown(self.columns, [[_show(row, name) for name in self.columns] for row in shown]))
        for label, rest in (("More with cells remaining", unfinished[_ROWS_SHOWN:]), ("Finished", finished)):
            if rest:
                lines.append(f"{label}: " + "; ".join(" / ".join(_show(row, n) for n in self.key) for row in rest))
        return "\n".join(lines)

    def _concerns(self, place: Quote, identity: tuple[str, ...], value: str, column: str) -> bool:
        """The value's line is about this member; or it is about no other, and the page names this one."""
        member, members = self._members[identity], list(self._members.values())
        lines = [line for line in place.lines if bears(line.text, value, Column(name=column))] or place.lines
        if any(member.owns(line, members) for line in lines):
            return True
        if any(other.is_named(line.framed) for line in lines for other in members):
            return False
        parts = [(name, _show(self._rows[identity], name)) for name in self.key]
        words = [(name, part) for name, part in parts if any(map(str.isalpha, part))] or parts  # a year names nobody
        return any(self._evidence.names(place.url, Member([(Column(name=name), [part])])) for name, part in words)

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
