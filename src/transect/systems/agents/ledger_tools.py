"""The ledger agent's toolboxes. What it finds is kept outside the conversation, so old pages can leave the context."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from transect.models.protocol import Tool, ToolCall
from transect.records import Question, object_schema
from transect.systems.agents.evidence import RejectedEntryError, ShownPages
from transect.systems.agents.ledger import Ledger
from transect.systems.agents.notes import Notebook
from transect.systems.agents.support import Basis, Claim
from transect.systems.agents.toolbox import WebToolbox, tool_error
from transect.web.tools import ToolResult, WebTools

MEMORY = 2  # past turns that stay in the context
_LOG_LENGTH = 40
_LINKS_SHOWN = 30
_REPEATED = "You have made this search before. Other words may find more."
_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}
_BASES: dict[str, Basis] = {"cells": "stated", "translated": "translated", "derived": "derived"}

Item = Mapping[str, Any]


def _array(items: dict[str, Any], description: str = "") -> dict[str, Any]:
    return {"type": "array", "items": items} | ({"description": description} if description else {})


_ROW = object_schema(
    "names",
    "url",
    *_BASES,
    key=_array(_TEXT, "Its value in each key column."),
    names=_array(_TEXT, "What the page calls each part of the key, if that differs. Remembered: give it once."),
    url={"type": "string", "description": "Leave out if the same as the row before."},
    cells=_array(
        _TEXTS,
        "[column, value] for a value that the page states, in any notation or rounded. For a yes, no, none or single "
        "digit outside a table, add a third item: a few words quoted exactly (… may skip some). "
        "The start of a column's name is enough.",
    ),
    translated=_array(_TEXTS, "[column, value, the page's exact words for that value alone]. Also for a paraphrase."),
    derived=_array(
        _TEXTS,
        "[column, value, quote] for a value that you worked out from the quote. For a no because a list lacks the "
        "member, quote the list.",
    ),
)
_FILL = Tool(
    "fill_rows",
    "Add members, and set or correct their cells. One entry holds all that one page gives for one member. "
    "Put at most 12 entries in a call, and make several calls in a turn.",
    object_schema("done", rows=_array(_ROW), done={"type": "boolean", "description": "End the task if all is well."}),
)
_REMOVE = Tool(
    "remove_rows", "Remove members that do not belong.", object_schema(rows=_array(object_schema(key=_TEXTS)))
)
_SHOW = Tool("show_table", "See the whole table, and why any value is unsupported.", object_schema())
_NOTE = Tool(
    "add_notes",
    "Keep facts for the report.",
    object_schema(notes=_array(object_schema(claim=_TEXT, url=_TEXT, quote=_TEXT))),
)


class _RecordingToolbox(WebToolbox):
    """The web, and a record of what it showed."""

    memory = MEMORY

    def __init__(self, web: WebTools) -> None:
        super().__init__(web)
        self.evidence = ShownPages()
        self._searches: dict[str, str] = {}  # the words of a query -> the query
        self._opened: dict[str, None] = {}
        self._objected = False

    async def call(self, call: ToolCall) -> ToolResult:
        arguments, repeated = call.arguments or {}, False
        # Logged before the wait, so that the order, and with it the next request's cache key, never depends on timing.
        if call.name == "search" and (query := _text(arguments, "query")):
            repeated = _sorted_words(query) in self._searches
            self._searches[_sorted_words(query)] = query
        elif call.name == "open" and (url := _text(arguments, "url")):
            self._opened[url + (f" (part {_text(arguments, 'part')})" if arguments.get("part") else "")] = None
        result = await super().call(call)
        return result._replace(text=f"{_REPEATED}\n\n{result.text}") if repeated else result

    def shown(self, call: ToolCall, result: ToolResult) -> None:
        asked_as = _text(call.arguments or {}, "url")
        for url, text in result.passages:
            if call.name == "search":  # a snippet joins a table's rows into one line
                self.evidence.add(url, text.replace("| |", "|\n\n|"))
            elif call.name == "find":  # the first passage is the page's title, which says whose values the others are
                self.evidence.add(url, f"{result.passages[0][1]}\n{text}", asked_as)
            else:
                self.evidence.add(url, text, asked_as)

    def status(self) -> str:
        logs = {"Your last searches": list(self._searches.values()), "The last pages you opened": list(self._opened)}
        return "\n".join(f"{name}: {'; '.join(log[-_LOG_LENGTH:])}" for name, log in logs.items() if log)

    def _object_once(self, objection: str) -> str:
        repeated, self._objected = self._objected, True
        return "" if repeated else objection


class TableToolbox(_RecordingToolbox):
    """For a wide task: the web, and tools that edit the table."""

    tools = (*WebToolbox.tools, _FILL, _REMOVE, _SHOW)
    closing_tools = (_FILL, _REMOVE)
    last_turn = "This is your last turn, and the web is closed. Enter what you have read and not yet recorded."

    def __init__(self, web: WebTools, question: Question, *, strict: bool) -> None:
        super().__init__(web)
        self.ledger = Ledger(question, self.evidence, strict=strict)
        self._url = ""  # of the last entry
        self._entered: dict[str, bool] = {}  # in this turn: a page -> whether an entry from it drew a remark
        self._wants_to_end = False

    async def call(self, call: ToolCall) -> ToolResult:
        if call.name == _SHOW.name:
            return ToolResult(self.ledger.review())
        if call.name not in (_FILL.name, _REMOVE.name):
            return await super().call(call)
        rows = _items(call, "rows")
        if rows is None:
            self._entered[""] = True
            return tool_error("`rows` must be a list of objects")
        if call.name == _REMOVE.name:
            return _write_each(rows, lambda row: self.ledger.remove(_texts(row, "key")))
        self._wants_to_end |= (call.arguments or {}).get("done") is True
        return self._fill(rows)

    def is_done(self) -> bool:
        wanted, self._wants_to_end = self._wants_to_end, False
        return wanted and bool(self.ledger.rows) and not self.ledger.remaining and not any(self._entered.values())

    def pages_to_keep(self) -> dict[str, bool]:
        entered, self._entered = self._entered, {}
        return entered | {self.evidence.page(url): True for url in self.ledger.refused_pages}

    def status(self) -> str:
        links = [link for link in self.ledger.links if link not in self._opened][:_LINKS_SHOWN]
        unopened = f"Unopened links from members' names: {'; '.join(links)}" if links else ""
        return "\n".join(filter(None, (self.ledger.status(), unopened, super().status())))

    def objection(self, reply: str) -> str:
        if self.ledger.rows and not self.ledger.remaining:
            return ""
        return self._object_once(
            "The table is not finished, and only the table is read. Go on, or reply again to stop here."
        )

    def response(self, reply: str) -> str:
        return self.ledger.render()

    def _fill(self, rows: list[Item]) -> ToolResult:
        remarks = _Remarks()
        added = []
        for row in rows:  # members first: a value's owner is chosen among all of them
            url = self._url = _text(row, "url") or self._url
            key = _texts(row, "key")
            self._entered.setdefault(self.evidence.page(url), False)
            with remarks.about(" / ".join(key), url) as texts:
                texts += self.ledger.add(key, url, _texts(row, "names"))
                added.append((key, url, row))
        for key, url, row in added:
            for basis, cell in _cells(row):
                with remarks.about(f"{' / '.join(key)}, {_scalar(cell[0])}", url) as texts:
                    texts.append(self.ledger.fill(key, url, _claim(cell, basis)))
        self._entered |= dict.fromkeys(map(self.evidence.page, remarks.urls), True)
        summary = f"{len(added)} of {len(rows)} rows entered" + (", except as follows." if remarks.lines else ".")
        error = f"{remarks.refused} refused" if remarks.refused else ""
        return ToolResult("\n".join([summary, *remarks.lines]), error=error)


class _Remarks:
    """What the model is told about one call. Entries with the same remark share a line."""

    def __init__(self) -> None:
        self._entries: dict[str, list[str]] = {}
        self.urls: list[str] = []
        self.refused = 0

    @property
    def lines(self) -> list[str]:
        return [f"{'; '.join(entries)}: {text}." for text, entries in self._entries.items()]

    @contextmanager
    def about(self, entry: str, url: str) -> Iterator[list[str]]:
        """Collect the texts that the block adds to the list, or its refusal."""
        texts: list[str] = []
        try:
            yield texts
        except RejectedEntryError as reason:
            texts.append(f"refused: {reason}")
            self.refused += 1
        for text in filter(None, texts):
            self._entries.setdefault(text, []).append(entry)
            self.urls.append(url)


class NotesToolbox(_RecordingToolbox):
    """For a deep task: the web, and a tool that adds notes."""

    tools = (*WebToolbox.tools, _NOTE)
    last_turn = "You have no tool calls left. Write the report now, from your notes."
    no_notes = "You have no notes, so the report can cite nothing. Add notes first, or write it again as it is."

    def __init__(self, web: WebTools) -> None:
        super().__init__(web)
        self.notebook = Notebook(self.evidence)

    async def call(self, call: ToolCall) -> ToolResult:
        if call.name != _NOTE.name:
            return await super().call(call)
        notes = _items(call, "notes")
        return tool_error("`notes` must be a list of objects") if notes is None else _write_each(notes, self._note)

    def status(self) -> str:
        return f"{self.notebook.status()}\n{super().status()}".rstrip()

    def objection(self, reply: str) -> str:
        return super().objection(reply) or ("" if self.notebook.notes else self._object_once(self.no_notes))

    def response(self, reply: str) -> str:
        return self.notebook.cite(reply)

    def _note(self, item: Item) -> None:
        self.notebook.add(_text(item, "claim"), _text(item, "url"), _text(item, "quote"))


class ShortNotesToolbox(NotesToolbox):
    """The same for a short answer."""

    last_turn = "You have no tool calls left. Give your answer now, from your notes."
    no_notes = "You have no notes, so nothing supports the answer. Add notes first, or give it again as it is."


def _items(call: ToolCall, name: str) -> list[Item] | None:
    items = (call.arguments or {}).get(name)
    return items if isinstance(items, list) and all(isinstance(item, dict) for item in items) else None


def _write_each(items: list[Item], write: Callable[[Item], None]) -> ToolResult:
    refused = []
    for number, item in enumerate(items, 1):
        try:
            write(item)
        except RejectedEntryError as reason:
            refused.append(f"Entry {number} was refused: {reason}.")
    summary = f"{len(items) - len(refused)} of {len(items)} accepted."
    return ToolResult("\n".join([summary, *refused]), error=f"{len(refused)} refused" if refused else "")


def _cells(row: Item) -> Iterator[tuple[Basis, list[Any]]]:
    """An entry's cells, each as a list that is not empty, whatever the model sent."""
    for name, basis in _BASES.items():
        given = row.get(name) or []
        if isinstance(given, dict):
            given = [[column, value] for column, value in given.items()]
        elif not isinstance(given, list) or (given and isinstance(given[0], str)):  # one cell, without the outer list
            given = [given]
        yield from ((basis, cell if isinstance(cell, list) and cell else [cell]) for cell in given)


def _claim(cell: list[Any], basis: Basis) -> Claim:
    if len(cell) not in (2, 3) or any(isinstance(item, list | dict) for item in cell):
        raise RejectedEntryError("a cell is [column, value] or [column, value, quote], each a text")
    column, value, quote = map(_scalar, [*cell, ""][:3])
    return Claim(column, value, quote, basis)


def _text(item: Item, name: str) -> str:
    return _scalar(item.get(name))


def _texts(item: Item, name: str) -> list[str]:
    value = item.get(name)
    return [_scalar(part) for part in value] if isinstance(value, list) else [_scalar(value)] if _scalar(value) else []


def _scalar(value: object) -> str:
    return str(value).encode("utf-8", "replace").decode().strip() if isinstance(value, str | int | float) else ""


def _sorted_words(query: str) -> str:
    return " ".join(sorted(query.casefold().split()))
