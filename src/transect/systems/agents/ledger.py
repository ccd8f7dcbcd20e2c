"""The ledger agent's table, which accepts a value only with a quote from a page that the model was shown."""

from collections.abc import Sequence
from dataclasses import dataclass

from transect.cells import comparator, fold, is_blank, lexicon_for
from transect.cells.search import contains_value
from transect.records import Column, Source
from transect.systems.agents.evidence import Quote, RejectedEntryError, ShownPages
from transect.tables.render import to_markdown
from transect.web.pages.mentions import Member

_ROWS_SHOWN = 60


@dataclass(frozen=True)
class SourcedValue:
    """A cell's value, with the page and the quote that support it."""

    value: str
    source: Source
    wording: str = ""  # the page's own words for a translated or paraphrased value, or its own name for a member


_LedgerRow = dict[
    str, SourcedValue | None
]  # by column: None is a cell given up as blank, and an absent one remains to be found


class Ledger:
    """Every method that changes the table raises `RejectedEntryError` and changes nothing when it refuses."""

    def __init__(self, columns: Sequence[str], key: Sequence[str], evidence: ShownPages, language: str = "") -> None:
        self._lexicon = lexicon_for(language, columns)
        self.columns = tuple(columns)
        self.key = tuple(key) or self.columns[:1]
        self._attributes = tuple(name for name in self.columns if name not in self.key)
        self._evidence = evidence
        self._normal = {
            name: comparator(Column(name=name), key=True, language=self._lexicon.tag).normal for name in self.key
        }
        self._rows: dict[tuple[str, ...], _LedgerRow] = {}
        self._members: dict[tuple[str, ...], Member] = {}
        self._links: dict[tuple[str, ...], str] = {}

    @property
    def rows(self) -> list[dict[str, SourcedValue]]:
        """Each member's filled cells, keys included, by column."""
        return [{name: entry for name in self.columns if (entry := row.get(name))} for row in self._rows.values()]

    @property
    def remaining(self) -> int:
        """How many cells are still to be found."""
        return sum(len(self.columns) - len(row) for row in self._rows.values())

    @property
    def links(self) -> list[str]:
        """The links on unfinished members' names. The page that listed them soon leaves the model's context."""
        unfinished = (identity for identity, row in self._rows.items() if len(row) < len(self.columns))
        return list(dict.fromkeys(link for identity in unfinished if (link := self._links[identity])))

    def add(self, key: Sequence[str], url: str, quote: str, facts: Sequence[str] = ()) -> None:
        """Add a member. The quote must contain part of the key; the rest may be elsewhere on the page or table."""
        identity = self._identity(key)
        if identity in self._rows:
            return
        quotes = self._evidence.find(url, quote)
        parts = {name: _one_line(part) for name, part in zip(self.key, key, strict=True)}
        sources = {name: self._find_source(quotes, part, name) for name, part in parts.items()}
        if not any(sources.values()) and not (facts and self._find_source(quotes, key[0], self.key[0], facts)):
            raise RejectedEntryError("the quote does not name this member")
        row: _LedgerRow = {}
        for name, part in parts.items():
            source = (
                sources[name]
                or self._known_source(name, part)
                or self._evidence.line_containing(url, part, Column(name=name), self._lexicon)
                or self._find_source(quotes, part, name, facts)
            )
            if source is None:
                raise RejectedEntryError(f"nothing that this page showed you bears the {name} {part!r}")
            row[name] = SourcedValue(part, source)
        self._rows[identity] = row
        self._members[identity] = Member([(Column(name=name), [part]) for name, part in parts.items()], self._lexicon)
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
        identity = self._existing_identity(key)
        row = self._rows[identity]
        name = self._attribute(column)
        if is_blank(value, self._lexicon):
            row[name] = None
            return
        value = _one_line(value)
        supporting = [one for one in self._evidence.find(url, quote) if self._find_source([one], value, name, facts)]
        if not supporting:
            raise RejectedEntryError("the quote bears neither the value nor every fact in derived_from")
        about_member = [one for one in supporting if self._is_about(one, identity, value, name)]
        source = self._find_source(about_member, value, name, facts)
        if (
            source is None
            and fold(called)
            and self._evidence.mentions(url, Member([(Column(name=""), [called])], self._lexicon))
        ):
            source = self._find_source(supporting, value, name, facts)
            source = source and source.replace(derived=True)  # only the model says that the two names are the same
        if source is None:
            raise RejectedEntryError(
                "the quote is not about this member. Quote its own row or sentence, or give the page's name for it "
                "as `called`"
            )
        row[name] = SourcedValue(value, source)

    def remove(self, key: Sequence[str]) -> None:
        """Remove a member's row."""
        identity = self._existing_identity(key)
        del self._rows[identity], self._members[identity], self._links[identity]

    def render(self) -> str:
        """The table in Markdown, which is the agent's answer."""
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
            lines.append(to_markdown(self.columns, [[_cell_text(row, name) for name in self.columns] for row in shown]))
        for label, rest in (("More with cells remaining", unfinished[_ROWS_SHOWN:]), ("Finished", finished)):
            if rest:
                lines.append(f"{label}: " + "; ".join(" / ".join(_cell_text(row, n) for n in self.key) for row in rest))
        return "\n".join(lines)

    def _attribute(self, column: str) -> str:
        """The non-key column that the model means."""
        if column in self._attributes:
            return column
        names = [name for name in self._attributes if fold(name) == fold(column)]
        if len(names) != 1:
            raise RejectedEntryError(f"the columns to fill are: {', '.join(self._attributes) or 'none'}")
        return names[0]

    def _is_about(self, quote: Quote, identity: tuple[str, ...], value: str, column: str) -> bool:
        """The value's line is about this member; or it is about no other, and the page names this one."""
        member, members = self._members[identity], list(self._members.values())
        lines = [
            line for line in quote.lines if contains_value(line.text, value, Column(name=column), self._lexicon)
        ] or quote.lines
        if any(member.owns(line, members) for line in lines):
            return True
        if any(other.is_named(line.framed) for line in lines for other in members):
            return False
        parts = [(name, _cell_text(self._rows[identity], name)) for name in self.key]
        words = [
            (name, part) for name, part in parts if any(map(str.isalpha, part))
        ] or parts  # a year alone identifies no member
        return any(
            self._evidence.mentions(quote.url, Member([(Column(name=name), [part])], self._lexicon))
            for name, part in words
        )

    def _identity(self, key: Sequence[str]) -> tuple[str, ...]:
        if len(key) != len(self.key) or not all(fold(part) for part in key):
            raise RejectedEntryError(f"a key has one value for each of: {', '.join(self.key)}")
        return tuple(self._normal[name](part) or fold(part) for name, part in zip(self.key, key, strict=True))

    def _existing_identity(self, key: Sequence[str]) -> tuple[str, ...]:
        identity = self._identity(key)
        if identity not in self._rows:
            raise RejectedEntryError("the table has no such member; use add_members first")
        return identity

    def _known_source(self, name: str, part: str) -> Source | None:
        entries = (row[name] for row in self._rows.values())
        return next((entry.source for entry in entries if entry and entry.value == part), None)

    def _find_source(
        self, quotes: Sequence[Quote], value: str, column: str, facts: Sequence[str] = ()
    ) -> Source | None:
        sources = (quote.support(value, Column(name=column), facts, self._lexicon) for quote in quotes)
        return next(filter(None, sources), None)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _cell_text(row: _LedgerRow, name: str) -> str:
    entry = row.get(name)
    return entry.value if entry else "" if name in row else "?"
