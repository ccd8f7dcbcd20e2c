"""The ledger agent's table. Each value is checked against a page that the model was shown."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from operator import itemgetter

from transect.cells import comparator, fold, is_blank, is_marker, lexicon_for
from transect.records import Column, Question, Source
from transect.systems.agents.evidence import RejectedEntryError, ShownPages, excerpt
from transect.systems.agents.ownership import Key, KeyNames, Owner
from transect.systems.agents.support import CellCheck, Claim, SourcedValue
from transect.tables.extract import find_tables
from transect.tables.render import to_markdown

__all__ = ["Ledger", "SourcedValue"]

_ROWS_SHOWN = 60


@dataclass
class _Row:
    # By column. None is a cell given up as blank, and an absent one remains to be found.
    cells: dict[str, SourcedValue | None] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)  # a remaining cell's column -> the page of its refused value
    link: str = ""


class Ledger:
    """A table under construction.

    A value that fails its check is kept and marked as unsupported, or refused if the ledger is `strict`. The methods
    that change the table return what the model should be told, and raise `RejectedEntryError` for what they refuse.
    """

    def __init__(self, question: Question, pages: ShownPages, *, strict: bool) -> None:
        self._lexicon = lexicon_for(question.language, question.columns)
        self._prompt = question.text
        self.columns = question.columns
        self.key = question.key or self.columns[:1]
        self._attributes = tuple(name for name in self.columns if name not in self.key)
        self._pages, self._strict = pages, strict
        self._normal = [comparator(Column(name=name), key=True, language=self._lexicon.tag).normal for name in self.key]
        self._names = [KeyNames(name, self._lexicon) for name in self.key]
        self._spellings: list[dict[str, str]] = [{} for _ in self.key]  # a key value's normal form -> as first entered
        self._rows: dict[Key, _Row] = {}

    @property
    def rows(self) -> list[dict[str, SourcedValue]]:
        """Each member's filled cells, keys included, by column."""
        return [{name: cell for name in self.columns if (cell := row.cells.get(name))} for row in self._rows.values()]

    @property
    def remaining(self) -> int:
        """How many cells are still to be found."""
        return sum(len(self.columns) - len(row.cells) for row in self._rows.values())

    @property
    def unsupported(self) -> int:
        """How many values were kept though they failed their check."""
        return sum(bool(cell.problem) for row in self.rows for cell in row.values())

    @property
    def links(self) -> list[str]:
        """The links on unfinished members' names. The page that listed them soon leaves the model's context."""
        return list(dict.fromkeys(row.link for row in self._rows.values() if row.link and not self._is_finished(row)))

    @property
    def refused_pages(self) -> set[str]:
        """The pages from which a value was refused for a cell that still remains."""
        return {url for row in self._rows.values() for url in row.refused.values()}

    def restore(self, reply: str) -> None:
        """Begin with the rows of an earlier answer, if `render` wrote it. Its values are not checked again."""
        for table in find_tables(reply):
            if to_markdown(self.columns, table.rows).split() != reply.split():
                continue
            for values in table.rows:
                cells = dict(zip(self.columns, values, strict=True))
                with suppress(RejectedEntryError):  # a row with no key
                    row = self._open_row(self._key([cells[name] for name in self.key]))
                    row.cells |= {name: SourcedValue(value, Source(url="")) for name, value in cells.items() if value}

    def add(self, parts: Sequence[str], url: str, names: Sequence[str] = ()) -> list[str]:
        """Add a member unless it is there, and learn the page's `names` for the parts of its key."""
        key = self._key(parts)
        is_new = key not in self._rows
        row = self._open_row(key)
        remarks = self._learn_names(key, names, url, is_new=is_new)
        try:
            for name, cell in self._key_cells(key, url).items():
                before = row.cells.get(name)
                if not before or before.problem or (cell.wording and not before.wording):
                    row.cells[name] = cell
        except RejectedEntryError as reason:
            if is_new and self._strict:
                self.remove(key)
                raise RejectedEntryError(". ".join([*remarks, str(reason)])) from None
            if is_new:
                for name, part in zip(self.key, key, strict=True):
                    row.cells[name] = SourcedValue(part, Source(url=url), problem=str(reason))
                remarks.append(f"kept, but unsupported: {reason}")
        if is_new:
            row.link = self._link(key, url)
        return remarks

    def fill(self, parts: Sequence[str], url: str, claim: Claim) -> str:
        """Set or correct a cell. An empty or unknown value gives the cell up. "None" is a value."""
        key = self._existing_key(parts)
        row, name, value = self._rows[key], self._attribute(claim.column), " ".join(claim.value.split())
        before, remark = row.cells.get(name), ""
        if is_blank(value, self._lexicon) and not is_marker(value, self._lexicon):
            row.cells[name] = None
            remark = f"now blank; it was {before.value}" if before else "left blank" if value else ""
        else:
            try:
                row.cells[name] = self._check(key, url, claim._replace(column=name, value=value))
            except RejectedEntryError as reason:
                if before and before.value == value and not before.problem:
                    return ""
                if self._strict:
                    if name not in row.cells:
                        row.refused[name] = url
                    raise
                row.cells[name] = SourcedValue(value, Source(url=url, quote=claim.quote), problem=str(reason))
                remark = f"kept, but unsupported: {reason}"
        row.refused.pop(name, None)
        return remark

    def remove(self, parts: Sequence[str]) -> None:
        """Remove a member's row."""
        key = self._existing_key(parts)
        del self._rows[key]
        for at, part in enumerate(key):
            if all(other[at] != part for other in self._rows):
                self._names[at].remove(part)
                self._spellings[at] = {normal: one for normal, one in self._spellings[at].items() if one != part}

    def render(self) -> str:
        """The table in Markdown, which is the agent's answer."""
        rows = [[row[name].value if name in row else "" for name in self.columns] for row in self.rows]
        return to_markdown(self.columns, rows)

    def status(self) -> str:
        """The table as the model sees it each turn: a screenful of unfinished members, and the others' keys."""
        if not self._rows:
            return "The table has no members yet."
        unfinished = [key for key, row in self._rows.items() if not self._is_finished(row)]
        finished = [key for key, row in self._rows.items() if self._is_finished(row)]
        lines = [f"The table has {len(self._rows)} rows so far. In them, {self.remaining} cells remain (marked ?)."]
        if self.unsupported:
            lines[0] += f" {self.unsupported} values are unsupported (marked !)."
        if unfinished:
            lines.append(self._marked_table(unfinished[:_ROWS_SHOWN]))
        for label, keys in (("More with cells remaining", unfinished[_ROWS_SHOWN:]), ("Finished", finished)):
            if keys:
                lines.append(f"{label}: " + "; ".join(map(" / ".join, keys)))
        return "\n".join(lines)

    def review(self) -> str:
        """The whole table for the model, with the reason for each unsupported value."""
        reasons = [
            f"! {' / '.join(key)}, {name} ({cell.source.url}): {cell.problem}."
            for key, row in self._rows.items()
            for name, cell in row.cells.items()
            if cell and cell.problem
        ]
        return "\n".join([self._marked_table(list(self._rows)), *reasons])

    def _open_row(self, key: Key) -> _Row:
        """The member's row, which is added if it is new."""
        for column, spellings, normal, part in zip(self._names, self._spellings, self._normal, key, strict=True):
            if part not in spellings.values():
                spellings[normal(part) or fold(part)] = part
                column.add(part, part)
        return self._rows.setdefault(key, _Row())

    def _marked_table(self, keys: Sequence[Key]) -> str:
        def text(row: _Row, name: str) -> str:
            cell = row.cells.get(name)
            return cell.value + " !" * bool(cell.problem) if cell else "" if name in row.cells else "?"

        return to_markdown(self.columns, [[text(self._rows[key], name) for name in self.columns] for key in keys])

    def _is_finished(self, row: _Row) -> bool:
        return len(row.cells) == len(self.columns)

    def _check(self, key: Key, url: str, claim: Claim) -> SourcedValue:
        others = (
            cell for name in self._attributes if name != claim.column and (cell := self._rows[key].cells.get(name))
        )
        row_values = [text for cell in others if not cell.problem for text in (cell.value, cell.wording)]
        owner = Owner(self._names, key, claim.value, row_values)
        return CellCheck(claim, url, self._pages, owner, self._lexicon).run()

    def _learn_names(self, key: Key, names: Sequence[str], url: str, *, is_new: bool) -> list[str]:
        parts = list(zip(self._names, key, strict=True))
        if len(names) < len(key):  # a year needs no other name, so models leave it out
            parts = [(column, part) for column, part in parts if not column.is_number(part)]
        remarks = []
        for (column, part), name in zip(parts, names, strict=False):
            if fold(name) not in ("", fold(part)):
                try:
                    column.learn(part, name, self._pages.lines(url)[0].line.title, is_new=is_new)
                except RejectedEntryError as reason:
                    remarks.append(str(reason))
        return remarks

    def _key_cells(self, key: Key, url: str) -> dict[str, SourcedValue]:
        """The page must name a part of the key. Another part may come from another row, or from the question."""
        parts = list(zip(self.key, self._names, key, strict=True))
        lines = sorted(  # those that name most of the key first
            self._pages.lines(url),
            key=lambda shown: -sum(names.is_in(part, shown.line.text) for _, names, part in parts),
        )
        cells = {}
        for name, names, part in parts:
            if shown := next((shown for shown in lines if names.is_in(part, shown.line.text)), None):
                quote = excerpt(shown.line.text, partial(names.is_in, part))
                wording = names.given_name_in(quote, part)
                cells[name] = SourcedValue(part, Source(url=shown.url, quote=quote, derived=bool(wording)), wording)
        on_page = next(iter(cells.values()), None)
        for name, names, part in (one for one in parts if one[0] not in cells):
            others = (row.cells.get(name) for row in self._rows.values())
            known = next((cell for cell in others if cell and cell.value == part and not cell.problem), None)
            if not on_page or not (known or names.is_in(part, self._prompt)):
                raise RejectedEntryError(f"that page does not show {part!r}. Give the page's name for it in `names`")
            cells[name] = known or SourcedValue(part, on_page.source.replace(derived=True))
        return cells

    def _link(self, key: Key, url: str) -> str:
        """Where the member's name links to, on the line that holds most of its key."""
        parts = list(zip(self._names, key, strict=True))
        links = [
            (sum(names.is_in(part, line) for names, part in parts), target)
            for line, words, target in self._pages.links(url)
            if any(part in names.led_by(words) for names, part in parts)
        ]
        return max(links, key=itemgetter(0), default=(0, ""))[1]

    def _attribute(self, column: str) -> str:
        """The non-key column with this name, or the only one that begins with it."""
        if column in self._attributes:
            return column
        names = [name for name in self._attributes if fold(name) == fold(column)] or [
            name for name in self._attributes if fold(column) and fold(name).startswith(fold(column))
        ]
        if len(names) != 1:
            raise RejectedEntryError(f"the columns to fill are: {', '.join(self._attributes) or 'none'}")
        return names[0]

    def _key(self, parts: Sequence[str]) -> Key:
        """The key as it was first entered, in whichever notation it is given now."""
        if len(parts) != len(self.key) or not all(map(fold, parts)):
            raise RejectedEntryError(f"a key has one value for each of: {', '.join(self.key)}")
        return tuple(
            spellings.get(normal(part) or fold(part), " ".join(part.split()))
            for part, normal, spellings in zip(parts, self._normal, self._spellings, strict=True)
        )

    def _existing_key(self, parts: Sequence[str]) -> Key:
        key = self._key(parts)
        if key not in self._rows:
            raise RejectedEntryError("the table has no such member")
        return key
