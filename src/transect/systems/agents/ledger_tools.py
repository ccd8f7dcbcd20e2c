"""The ledger agent's toolboxes. What it finds is kept outside the conversation, so old pages can leave the context."""

from collections.abc import Callable, Mapping
from typing import Any

from transect.models.protocol import Tool, ToolCall
from transect.records import Question, object_schema
from transect.systems.agents.evidence import RejectedEntryError, ShownPages
from transect.systems.agents.ledger import Ledger
from transect.systems.agents.notes import Notebook
from transect.systems.agents.toolbox import WebToolbox, tool_error
from transect.web.tools import ToolResult, WebTools

MEMORY = 2  # past turns that stay in the context
_LOG_LENGTH = 40
_LINKS_SHOWN = 12
_REPEATED = "You have made this search before. Other words may find more."
_TEXT = {"type": "string"}
_KEY = {"type": "array", "items": _TEXT, "description": "Its value in each key column."}
_FACTS = {"type": "array", "items": _TEXT}

Item = Mapping[str, Any]


def _list_tool(name: str, description: str, field: str, **properties: dict[str, Any]) -> Tool:
    entry = object_schema("derived_from", "called", **properties)
    return Tool(name, description, object_schema(**{field: {"type": "array", "items": entry}}))


_ADD = _list_tool(
    "add_members", "Add rows to the table.", "members", key=_KEY, url=_TEXT, quote=_TEXT, derived_from=_FACTS
)
_FILL = _list_tool(
    "fill_cells",
    "Set or correct cells. An empty value leaves a cell blank for good, and needs no quote.",
    "cells",
    key=_KEY,
    column=_TEXT,
    value=_TEXT,
    url=_TEXT,
    quote=_TEXT,
    derived_from=_FACTS,
    called=_TEXT,
)
_REMOVE = _list_tool("remove_members", "Remove rows that do not belong in the set.", "members", key=_KEY)
_NOTE = _list_tool("add_notes", "Keep facts for the report.", "notes", claim=_TEXT, url=_TEXT, quote=_TEXT)


class _RecordingToolbox(WebToolbox):
    """The web, a record of what it showed, and tools that each take a list of entries."""

    memory = MEMORY

    def __init__(self, web: WebTools, *writers: tuple[Tool, Callable[[Item], None]]) -> None:
        super().__init__(web)
        self.tools = (*WebToolbox.tools, *(tool for tool, _ in writers))
        self.evidence = ShownPages()
        self._writers = {tool.name: (tool.parameters["required"][0], write) for tool, write in writers}
        self._searches: dict[str, str] = {}  # the words of a query -> the query
        self._opened: dict[str, None] = {}
        self._objected = False

    async def call(self, call: ToolCall) -> ToolResult:
        if call.name in self._writers:
            return self._write(call)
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
        asked_as = "" if call.name == "search" else _text(call.arguments or {}, "url")
        for url, text in result.passages:
            self.evidence.add(url, text, asked_as)

    def status(self) -> str:
        logs = {"Your last searches": list(self._searches.values()), "The last pages you opened": list(self._opened)}
        return "\n".join(f"{name}: {'; '.join(log[-_LOG_LENGTH:])}" for name, log in logs.items() if log)

    def _object_once(self, objection: str) -> str:
        repeated, self._objected = self._objected, True
        return "" if repeated else objection

    def _write(self, call: ToolCall) -> ToolResult:
        field, write = self._writers[call.name]
        items = (call.arguments or {}).get(field)
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            return tool_error(f"`{field}` must be a list of objects")
        refused = []
        for number, item in enumerate(items, 1):
            try:
                write(item)
            except RejectedEntryError as reason:
                what = " / ".join(filter(None, (*_texts(item, "key"), _text(item, "column"))))
                refused.append(f"Entry {number}{f' ({what})' if what else ''} was refused: {reason}.")
        summary = f"{len(items) - len(refused)} of {len(items)} accepted."
        return ToolResult("\n".join([summary, *refused]), error=f"{len(refused)} refused" if refused else "")


class TableToolbox(_RecordingToolbox):
    """For a wide task: the web, and tools that edit the table."""

    closing_tools = (_ADD, _FILL, _REMOVE)
    last_turn = "This is your last turn, and the web is closed. Enter what you have read and not yet recorded."

    def __init__(self, web: WebTools, question: Question) -> None:
        super().__init__(web, (_ADD, self._add), (_FILL, self._fill), (_REMOVE, self._remove))
        self.ledger = Ledger(question.columns, question.key, self.evidence, question.language)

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

    def _add(self, item: Item) -> None:
        self.ledger.add(_texts(item, "key"), *_citation(item))

    def _fill(self, item: Item) -> None:
        if isinstance(
            item.get("value", []), list | dict
        ):  # otherwise a malformed entry would blank a cell that was right
            raise RejectedEntryError("`value` must be a text")
        cell = _texts(item, "key"), _text(item, "column"), _text(item, "value")
        self.ledger.fill(*cell, *_citation(item), called=_text(item, "called"))

    def _remove(self, item: Item) -> None:
        self.ledger.remove(_texts(item, "key"))


class NotesToolbox(_RecordingToolbox):
    """For a deep task: the web, and a tool that adds notes."""

    last_turn = "You have no tool calls left. Write the report now, from your notes."

    def __init__(self, web: WebTools) -> None:
        super().__init__(web, (_NOTE, self._note))
        self.notebook = Notebook(self.evidence)

    def status(self) -> str:
        return f"{self.notebook.status()}\n{super().status()}".rstrip()

    def objection(self, reply: str) -> str:
        unsupported = "You have no notes, so the report can cite nothing. Add notes first, or write it again as it is."
        return super().objection(reply) or ("" if self.notebook.notes else self._object_once(unsupported))

    def response(self, reply: str) -> str:
        return self.notebook.cite(reply)

    def _note(self, item: Item) -> None:
        self.notebook.add(_text(item, "claim"), _text(item, "url"), _text(item, "quote"))


def _citation(item: Item) -> tuple[str, str, list[str]]:
    return _text(item, "url"), _text(item, "quote"), _texts(item, "derived_from")


def _text(item: Item, name: str) -> str:
    return _scalar(item.get(name))


def _texts(item: Item, name: str) -> list[str]:
    value = item.get(name)
    return [_scalar(part) for part in value] if isinstance(value, list) else [_scalar(value)] if _scalar(value) else []


def _scalar(value: object) -> str:
    return str(value).encode("utf-8", "replace").decode().strip() if isinstance(value, str | int | float) else ""


def _sorted_words(query: str) -> str:
    return " ".join(sorted(query.casefold().split()))
